//! The signature of a project's layer, and the SSH keys that make one. What a signature approves is
//! decided in `trust`.

mod file;
mod signer;
mod statement;
mod time;

#[cfg(feature = "cli")]
pub(crate) use file::NAMESPACE;
pub(crate) use file::{FILE_NAME, Signature};
pub(crate) use signer::Signer;
pub(crate) use statement::Statement;
pub(crate) use time::Time;
