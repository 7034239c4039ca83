//! What the program's commands do, apart from parsing arguments and printing.
//!
//! Everything here returns values, so it can be tested without starting a process.

#[cfg(feature = "cli")]
pub(crate) mod allow;
#[cfg(feature = "cli")]
pub(crate) mod build;
#[cfg(feature = "cli")]
pub(crate) mod catalog;
#[cfg(feature = "cli")]
pub(crate) mod check;
#[cfg(feature = "cli")]
pub(crate) mod doctor;
pub(crate) mod hooks;
#[cfg(feature = "cli")]
pub(crate) mod import;
#[cfg(feature = "cli")]
pub(crate) mod init;
#[cfg(feature = "cli")]
pub(crate) mod inspect;
#[cfg(feature = "cli")]
pub(crate) mod install;
#[cfg(feature = "cli")]
pub(crate) mod log;
#[cfg(feature = "cli")]
mod matcher;
#[cfg(feature = "cli")]
pub(crate) mod new;
#[cfg(feature = "cli")]
pub(crate) mod package;
#[cfg(feature = "cli")]
pub(crate) mod policy_test;
#[cfg(feature = "cli")]
pub(crate) mod precompile;
#[cfg(feature = "cli")]
pub(crate) mod push;
#[cfg(feature = "cli")]
pub(crate) mod replay;
pub(crate) mod rule_examples;
#[cfg(feature = "cli")]
pub(crate) mod sdk_copy;
#[cfg(feature = "cli")]
pub(crate) mod sign;
