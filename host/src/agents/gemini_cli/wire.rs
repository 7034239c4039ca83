//! Gemini reads one JSON object. Without one it would take stderr for the answer.
//!
//! An ask is sent as a block: a headless run would wait for ever, and nothing tells a hook that a
//! run is headless. An approval has no effect there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::GeminiCli;
use super::event::{common_name, native_name};
use crate::agents::Adapter as _;
use crate::agents::wire::{FlatReply, Response, Wire, dir_in_variable, scan_event_name};
use crate::protocol::{Decision, Event, EventError, EventKind, JsonObject, Outcome};
use crate::session::Carries;

pub(super) const PROJECT_DIR_VARIABLE: &str = "GEMINI_PROJECT_DIR";

impl Wire for GeminiCli {
    fn start_dir(&self) -> Option<PathBuf> {
        dir_in_variable(PROJECT_DIR_VARIABLE)
    }

    fn event_name(&self, stdin: &[u8]) -> Option<String> {
        Some(common_name(&scan_event_name(stdin)?))
    }

    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
        self.parse_event(JsonObject::parse(stdin)?, dir)
    }

    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response {
        let mut reply = FlatReply::new("Gemini CLI", event, outcome);
        let stops = matches!(outcome.decision, Decision::Stop { .. });
        let stop_reason = match outcome.reason_to_end_turn() {
            // After a tool this text replaces the result, so it must be the refusal's own.
            reason if stops || reason.is_some() => reply.refusal.clone().or(reason.map(Into::into)),
            _ => None,
        };
        // At the end of a turn a denial would continue it.
        let denies = kind.rules().takes_block && !(kind == EventKind::Stop && stops);
        let reason = reply.refusal_with_context().filter(|_| denies);
        if kind == EventKind::SessionStart {
            // At start-up `continue: false` stops nothing, so the person has to be told.
            reply.warnings.extend(stop_reason.clone());
        }
        let specific = match (reply.input.take(), reply.context.take()) {
            _ if reason.is_some() => None,
            (Some(input), _) => Some(("tool_input", input)),
            (None, context) => context.map(|text| ("additionalContext", text.into())),
        };
        let specific = specific
            .map(|(field, value)| json!({"hookEventName": native_name(kind), field: value}));
        Response::json(FlatReply::object([
            ("decision", reason.is_some().then_some("deny").into()),
            ("reason", reason.into()),
            ("continue", stop_reason.is_some().then_some(false).into()),
            ("stopReason", stop_reason.into()),
            ("hookSpecificOutput", specific.into()),
            ("systemMessage", reply.warning().into()),
        ]))
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["GEMINI_CLI"]
    }

    fn carries(&self, kind: EventKind) -> Carries {
        Carries {
            context: kind.rules().takes_context && kind != EventKind::PreToolUse,
            warnings: kind.reads_stdout(),
            held_context: kind == EventKind::PostToolUse,
        }
    }

    fn default_timeout(&self, _kind: Option<EventKind>) -> Duration {
        Duration::from_secs(60)
    }
}
