//! AX Code. It has its own names for tools and arguments, and its own rules for running the hooks
//! in `.ax-code/hooks.json`.

#[cfg(feature = "cli")]
mod checks;
mod discovery;
mod event;
mod feedback;
#[cfg(feature = "cli")]
mod import;
#[cfg(feature = "cli")]
mod install;
mod packs;
mod process;
pub(crate) mod reply;
mod run;
mod tools;
#[cfg(feature = "cli")]
mod wire;

use std::path::Path;

use super::Adapter;
use crate::config::AgentDiscovery;
use crate::facts::ExitCodes;
use crate::protocol::{Event, EventError, JsonObject};
use crate::session::AgentHooks;

#[derive(Debug)]
pub(super) struct AxCode;

impl Adapter for AxCode {
    fn parse_event(&self, payload: JsonObject, dir: &Path) -> Result<Event, EventError> {
        event::parse(&payload, dir)
    }

    fn discovery(&self) -> Option<&'static dyn AgentDiscovery> {
        Some(&Self)
    }

    fn agent_hooks(&self) -> Option<&'static dyn AgentHooks> {
        Some(&Self)
    }

    fn approves_on_permission_request(&self) -> bool {
        false
    }

    fn joins_mcp_names(&self) -> bool {
        true
    }
}

/// AX Code tells its hooks nothing of a command's result.
impl ExitCodes for AxCode {
    fn exit_code_in_event(&self, _event: &Event) -> Option<i32> {
        None
    }

    fn uses_transcript(&self) -> bool {
        false
    }

    fn exit_code_in_transcript(&self, _event: &Event) -> Option<i32> {
        None
    }
}
