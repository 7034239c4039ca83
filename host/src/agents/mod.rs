//! Each agent's wire format and settings file.

pub(crate) mod wire;
