//! Each agent's wire format and settings file.

pub(crate) mod settings;
pub(crate) mod wire;
