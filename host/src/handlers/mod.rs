//! Each kind of handler turns a hook and an event into a verdict.

pub(crate) mod command;
pub(crate) mod mcp;
pub(crate) mod process;
pub(crate) mod rules;
pub(crate) mod wasm;
