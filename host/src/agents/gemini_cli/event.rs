//! Gemini's events, put into Codex's shape.

use std::path::Path;

use serde_json::Value;

use super::{result, tools};
use crate::agents::translate::{Draft, required_text};
use crate::protocol::{Agent, EventError, EventKind};

/// `PreCompress` is left out: it comes before every request, whether or not anything is compacted.
pub(super) const EVENTS: [EventKind; 6] = [
    EventKind::PreToolUse,
    EventKind::PostToolUse,
    EventKind::SessionStart,
    EventKind::SessionEnd,
    EventKind::UserPromptSubmit,
    EventKind::Stop,
];

pub(super) fn native_name(event: EventKind) -> &'static str {
    match event {
        EventKind::PreToolUse => "BeforeTool",
        EventKind::PostToolUse => "AfterTool",
        EventKind::UserPromptSubmit => "BeforeAgent",
        EventKind::Stop => "AfterAgent",
        other => other.name(),
    }
}

/// The name in Codex's shape of the event that Gemini calls `native`.
pub(super) fn common_name(native: &str) -> String {
    match EVENTS.into_iter().find(|&it| native_name(it) == native) {
        Some(event) => event.name().into(),
        None if native == "PreCompress" => Draft::foreign_name(Agent::GeminiCli, native),
        None => native.into(),
    }
}

pub(super) fn translate(payload: &Value, dir: &Path) -> Result<Draft, EventError> {
    let name = common_name(required_text(payload, &["hook_event_name"])?);
    let mut draft = Draft::new(&name, &payload["session_id"], &payload["cwd"], dir);
    let fields = [
        ("transcript_path", "transcript_path"),
        ("source", "source"),
        ("reason", "reason"),
        ("stop_hook_active", "stop_hook_active"),
        ("last_assistant_message", "prompt_response"),
    ];
    draft.copy(payload, &fields);
    match draft.kind() {
        Some(kind) if kind.is_tool_event() => {
            tools::set_call(&mut draft, payload)?;
            result::set_result(&mut draft, payload);
        }
        Some(EventKind::UserPromptSubmit) => {
            draft.set("prompt", payload["prompt"].clone());
            draft.mark_possible_continuation();
        }
        _ => {}
    }
    Ok(draft)
}
