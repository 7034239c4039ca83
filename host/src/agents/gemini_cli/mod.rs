//! Gemini CLI. Its settings have Claude Code's layout, but its events, tools and answers differ.

#[cfg(feature = "cli")]
mod checks;
#[cfg(feature = "cli")]
mod env_file;
mod event;
#[cfg(feature = "cli")]
mod folder_trust;
#[cfg(feature = "cli")]
mod install;
mod paths;
mod result;
mod tools;
#[cfg(feature = "cli")]
mod wire;

use std::path::Path;

use serde_json::Value;

use super::translate::{Draft, Translator};
use crate::protocol::EventError;

#[derive(Debug)]
pub(super) struct GeminiCli;

impl Translator for GeminiCli {
    fn to_draft(&self, payload: &Value, dir: &Path) -> Result<Draft, EventError> {
        event::translate(payload, dir)
    }

    fn native_input(payload: &Value, input: Value) -> Value {
        tools::to_native_input(payload, input)
    }
}
