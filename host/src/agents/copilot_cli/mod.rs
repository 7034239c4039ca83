//! GitHub Copilot CLI. hookbox has a hooks file of its own there.

#[cfg(feature = "cli")]
mod checks;
mod event;
#[cfg(feature = "cli")]
mod install;
mod tools;
#[cfg(feature = "cli")]
mod wire;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::translate::{Draft, Translator};
use crate::dirs::Dirs;
use crate::protocol::{EventError, JsonObject};

#[derive(Debug)]
pub(super) struct CopilotCli;

impl CopilotCli {
    /// Whether an event for Claude Code's entry comes from Copilot instead. Claude Code always
    /// names its transcript, and sends no time.
    pub fn has_sent(payload: &JsonObject) -> bool {
        let has = |wanted| payload.fields().any(|(name, _)| name == wanted);
        has("timestamp") && !has("transcript_path") && !has("permission_mode")
    }
}

impl Translator for CopilotCli {
    fn to_draft(&self, payload: &Value, dir: &Path) -> Result<Draft, EventError> {
        event::translate(payload, dir)
    }

    fn native_input(payload: &Value, input: Value) -> Value {
        tools::to_native_input(payload, input)
    }
}

fn user_dir(dirs: &Dirs) -> Option<PathBuf> {
    dirs.agent_home("COPILOT_HOME", ".copilot")
}
