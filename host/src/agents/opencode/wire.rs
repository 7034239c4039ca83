//! hookbox answers its own plugin, always with one JSON object, so that silence is a failure.
//!
//! An ask is sent as a block, and an approval has no effect: a tool's hook can express neither.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{OpenCode, event};
use crate::agents::Adapter as _;
use crate::agents::settings::Invocation;
use crate::agents::wire::{FlatReply, Response, Wire};
use crate::protocol::{Decision, Event, EventError, EventKind, JsonObject, Outcome, parse_lossy};
use crate::session::Carries;

impl Wire for OpenCode {
    fn start_dir(&self) -> Option<PathBuf> {
        None
    }

    fn event_name(&self, stdin: &[u8]) -> Option<String> {
        event::name(&parse_lossy(str::from_utf8(stdin).ok()?).ok()?)
    }

    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
        self.parse_event(JsonObject::parse(stdin)?, dir)
    }

    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response {
        let mut reply = FlatReply::new("OpenCode", event, outcome);
        let mut block = reply.refusal_with_context();
        // A plugin cannot end a session or a turn, and at the end of one a block would continue it.
        let stops = matches!(outcome.decision, Decision::Stop { .. });
        if stops && !kind.is_tool_event() && kind != EventKind::UserPromptSubmit {
            reply.warnings.extend(block.take());
        }
        if block.is_some() {
            (reply.input, reply.context) = (None, None);
        }
        Response::json(FlatReply::object([
            ("warning", reply.warning().into()),
            ("block", block.into()),
            ("input", reply.input.into()),
            ("context", reply.context.into()),
        ]))
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["OPENCODE_SESSION_ID", "OPENCODE_PID", "OPENCODE"]
    }

    fn carries(&self, kind: EventKind) -> Carries {
        Carries {
            context: kind.rules().takes_context && kind != EventKind::PreToolUse,
            warnings: kind.reads_stdout(),
            held_context: EventKind::PostToolUse.runs_on(kind),
        }
    }

    /// OpenCode sets no limit, so this is the plugin's own.
    fn default_timeout(&self, _kind: Option<EventKind>) -> Duration {
        Invocation::timeout(EventKind::PreToolUse)
    }
}
