//! AX Code, which names the event in variables, and hears a hook on three events only.

use std::env;
use std::path::Path;

use serde_json::json;

use super::{Answer, joined, never_blank};
use crate::protocol::ax_code::{Heading, cut_to_one_entry, in_own_words};
use crate::protocol::{Decision, Event, EventError, EventKind, JsonObject, Outcome};

pub(super) fn event_name() -> Option<String> {
    env::var("HOOK_EVENT").ok().filter(|name| !name.is_empty())
}

pub(super) fn decode(stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
    let unnamed = || EventError("has no name: AX Code sets it in `HOOK_EVENT`".into());
    let heading = Heading {
        event: &event_name().ok_or_else(unnamed)?,
        tool: &env::var("HOOK_TOOL").unwrap_or_default(),
        session: &env::var("HOOK_SESSION_ID").unwrap_or_default(),
        dir,
    };
    heading.with_payload(&JsonObject::parse(stdin)?.into_text())
}

pub(super) fn encode(kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Answer {
    let decision = &outcome.decision;
    let reason = never_blank(decision.reason().unwrap_or_default());
    let stdout = match (kind, decision, decision.updated_input()) {
        (EventKind::PostToolUse, ..) => feedback(outcome),
        // Some releases ignore a rewrite, and run the original input.
        (EventKind::PreToolUse, _, Some(input)) => {
            let tool = event.and_then(Event::envelope).map_or("", |it| &it.tool);
            return Answer::exit_2(format!(
                "A hook allows this call only with other arguments, and AX Code cannot swap \
                 them. Make the call again with exactly these: {}",
                in_own_words(tool, input.clone())
            ));
        }
        (EventKind::PreToolUse, Decision::Ask { .. }, _) => {
            Some(json!({"permissionDecision": "ask", "reason": reason}))
        }
        (
            EventKind::PreToolUse | EventKind::UserPromptSubmit,
            Decision::Block { .. } | Decision::Stop { .. },
            _,
        ) => return Answer::exit_2(reason),
        _ => None,
    };
    Answer {
        stdout,
        ..Answer::unheard(outcome)
    }
}

/// A result cannot be hidden, so a block's reason leads the feedback.
fn feedback(outcome: &Outcome) -> Option<serde_json::Value> {
    let reason = outcome.decision.reason().map(str::to_owned);
    let texts: Vec<_> = reason.into_iter().chain(outcome.context.clone()).collect();
    let text = cut_to_one_entry(&joined(&texts, "\n\n")?);
    Some(json!({"hookSpecificOutput": {"additionalContext": text}}))
}
