//! AX Code's reading of its own hooks.

/// An event as AX Code's own hooks receive it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Envelope {
    pub tool: String,
    pub session: String,
    /// Compact JSON, for stdin.
    pub args: String,
}
