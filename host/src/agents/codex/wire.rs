//! Codex ignores a whole answer if it has one field that the event does not take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Codex;
use crate::agents::wire::{JsonReply, Response, Wire, cannot_ask, scan_event_name};
use crate::protocol::{Decision, Event, EventError, EventKind, Outcome};
use crate::session::Carries;

impl Wire for Codex {
    fn start_dir(&self) -> Option<PathBuf> {
        None
    }

    fn event_name(&self, stdin: &[u8]) -> Option<String> {
        scan_event_name(stdin)
    }

    fn decode(&self, stdin: Vec<u8>, _dir: &Path) -> Result<Event, EventError> {
        Event::parse(stdin)
    }

    fn encode(&self, kind: EventKind, _event: Option<&Event>, outcome: &Outcome) -> Response {
        if !kind.reads_stdout() {
            return Response::warnings_only(outcome);
        }
        let mut reply = JsonReply::new(kind, outcome);
        match (kind, &outcome.decision) {
            (EventKind::PreToolUse, decision) => pre_tool_use(&mut reply, decision),
            (EventKind::PermissionRequest, decision) => reply.permission_request(decision),
            // Nothing that a hook prints keeps a subagent from starting.
            (EventKind::SubagentStart, Decision::Stop { reason }) => {
                reply.warnings.extend(reason.clone());
            }
            (_, Decision::Stop { reason }) => reply.stop(reason.as_deref()),
            (_, Decision::Block { reason }) => reply.block(reason),
            _ => {}
        }
        reply.finish()
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &[
            "CODEX_THREAD_ID",
            "CODEX_SANDBOX",
            "CODEX_SANDBOX_NETWORK_DISABLED",
        ]
    }

    fn carries(&self, kind: EventKind) -> Carries {
        JsonReply::carries(kind)
    }

    fn default_timeout(&self, kind: Option<EventKind>) -> Duration {
        match kind {
            Some(kind) if kind.rules().short_timeout => Duration::from_secs(1),
            _ => Duration::from_secs(600),
        }
    }
}

fn pre_tool_use(reply: &mut JsonReply, decision: &Decision) {
    match decision {
        Decision::Block { .. } | Decision::Stop { .. } => {
            reply.permission("deny", decision.reason().unwrap_or_default());
        }
        Decision::Ask { reason, .. } => reply.permission("deny", &cannot_ask("Codex", reason)),
        // Here `allow` only carries a rewrite: it approves nothing, and alone it is an error.
        _ => {
            if let Some(input) = decision.updated_input() {
                reply.set_specific("permissionDecision", "allow");
                reply.set_specific("updatedInput", input.clone());
            }
        }
    }
}
