//! The ways to use a file.

/// What a call would do to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Read its contents. An argument of a program that the SDK does not know counts as this.
    Read,
    /// Create it, or change its contents.
    Write,
    /// Delete it.
    Delete,
    /// Give it another name, which is listed as a [`Access::Write`].
    Move,
    /// Change its mode or its owner.
    Permissions,
}
