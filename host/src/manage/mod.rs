//! What the program's commands do, apart from parsing arguments and printing.
//!
//! Everything here returns values, so it can be tested without starting a process.

pub(crate) mod build;
pub(crate) mod hooks;
pub(crate) mod inspect;
pub(crate) mod log;
pub(crate) mod new;
pub(crate) mod policy_test;
pub(crate) mod replay;
