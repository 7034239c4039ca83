//! Claude Code. It always runs its own hooks itself, so hookbox never loads them.

#[cfg(feature = "cli")]
mod checks;
mod exit_code;
#[cfg(feature = "cli")]
mod import;
#[cfg(feature = "cli")]
mod install;
#[cfg(feature = "cli")]
mod schema;
#[cfg(feature = "cli")]
mod tool_output;
#[cfg(feature = "cli")]
mod wire;

use std::path::Path;

use super::Adapter;
use super::copilot_cli::CopilotCli;
use crate::config::AgentDiscovery;
use crate::protocol::{Event, EventError, JsonObject};
use crate::session::AgentHooks;

#[derive(Debug)]
pub(super) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn parse_event(&self, payload: JsonObject, dir: &Path) -> Result<Event, EventError> {
        // Copilot CLI runs the hooks in a project's `.claude/settings.json` too.
        if CopilotCli::has_sent(&payload) {
            return CopilotCli.parse_event(payload, dir);
        }
        Event::from_object(payload.with_alias("prompt_id", "turn_id"))
    }

    fn discovery(&self) -> Option<&'static dyn AgentDiscovery> {
        None
    }

    fn agent_hooks(&self) -> Option<&'static dyn AgentHooks> {
        None
    }

    fn approves_on_permission_request(&self) -> bool {
        false
    }
}
