//! In Claude Code, `allow` skips the permission prompt, and a block after a tool does not hide the
//! tool's result unless the hook also replaces it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::{ClaudeCode, tool_output};
use crate::agents::Adapter as _;
use crate::agents::copilot_cli::CopilotCli;
use crate::agents::wire::{JsonReply, Response, Wire, dir_in_variable, scan_event_name};
use crate::protocol::{Decision, Event, EventError, EventKind, JsonObject, Outcome};
use crate::session::Carries;

pub(super) const PROJECT_DIR_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
const NOT_REPLACED: &str = "a hook wanted to replace the output of a tool that failed, which \
    Claude Code cannot do, so the model sees the original";

impl Wire for ClaudeCode {
    /// The hook's working directory will not do, as it follows the model's `cd`.
    fn start_dir(&self) -> Option<PathBuf> {
        dir_in_variable(PROJECT_DIR_VARIABLE)
    }

    fn event_name(&self, stdin: &[u8]) -> Option<String> {
        scan_event_name(stdin)
    }

    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
        self.parse_event(JsonObject::parse(stdin)?, dir)
    }

    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response {
        // Copilot CLI has sent this event. It also reads a call's refusal in Claude Code's format.
        let is_translated = event.is_some_and(|event| event.native().is_some());
        if is_translated && !(kind == EventKind::PreToolUse && outcome.decision.is_refusal()) {
            return CopilotCli.encode(kind, event, outcome);
        }
        if !kind.reads_stdout() {
            return Response::warnings_only(outcome);
        }
        let mut reply = JsonReply::new(kind, outcome);
        match (kind, &outcome.decision) {
            (EventKind::PreToolUse, decision) => pre_tool_use(&mut reply, decision),
            (EventKind::PermissionRequest, _) => permission_request(&mut reply, outcome),
            (EventKind::PostToolUse, _) => tool_output::encode(&mut reply, event, outcome),
            (EventKind::PreCompact, Decision::Stop { reason }) => {
                return Response::block_by_exit_code(
                    reason.as_deref().unwrap_or("A hook prevented compaction"),
                );
            }
            // A failed tool's output cannot be hidden, and only context is known to follow it.
            (EventKind::PostToolUseFailure, _) if outcome.updated_output.is_some() => {
                reply.warnings.push(NOT_REPLACED.into());
            }
            (EventKind::PostToolUseFailure, Decision::Block { reason }) => {
                reply.context.push(reason.clone());
            }
            // At start-up `continue: false` stops nothing, so the person has to be told.
            (EventKind::SessionStart | EventKind::SubagentStart, Decision::Stop { reason }) => {
                reply.stop(reason.as_deref());
                reply.warnings.extend(reason.clone());
            }
            (EventKind::UserPromptSubmit, Decision::Stop { reason }) => {
                reply.block(reason.as_deref().unwrap_or_default());
                reply.stop(reason.as_deref());
            }
            (_, Decision::Stop { reason }) => reply.stop(reason.as_deref()),
            (_, Decision::Block { reason }) => reply.block(reason),
            _ => {}
        }
        if let Some(reason) = outcome.reason_to_end_turn() {
            reply.stop(Some(reason));
        }
        reply.finish()
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["CLAUDE_CODE_SESSION_ID", "CLAUDECODE"]
    }

    fn carries(&self, kind: EventKind) -> Carries {
        JsonReply::carries(kind)
    }

    fn default_timeout(&self, kind: Option<EventKind>) -> Duration {
        match kind {
            Some(EventKind::UserPromptSubmit) => Duration::from_secs(30),
            Some(kind) if kind.rules().short_timeout => Duration::from_secs(1),
            _ => Duration::from_secs(600),
        }
    }
}

fn permission_request(reply: &mut JsonReply, outcome: &Outcome) {
    let answer = match &outcome.decision {
        Decision::Allow {
            updated_input: Some(input),
        } => json!({"behavior": "allow", "updatedInput": input}),
        Decision::Block { reason } if outcome.reason_to_end_turn().is_some() => {
            json!({"behavior": "deny", "message": reason, "interrupt": true})
        }
        decision => return reply.permission_request(decision),
    };
    reply.set_specific("decision", answer);
}

fn pre_tool_use(reply: &mut JsonReply, decision: &Decision) {
    match decision {
        Decision::Block { .. } | Decision::Stop { .. } => {
            reply.permission("deny", decision.reason().unwrap_or_default());
        }
        Decision::Ask { reason, .. } => reply.permission("ask", reason),
        Decision::Allow { .. } => reply.set_specific("permissionDecision", "allow"),
        // Without a `permissionDecision`, permissions are checked on the new input.
        Decision::None | Decision::Rewrite { .. } => {}
    }
    if let Some(input) = decision.updated_input() {
        reply.set_specific("updatedInput", input.clone());
    }
}
