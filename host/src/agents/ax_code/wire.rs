//! AX Code names the event in environment variables, and reads a hook's answer on three events.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::event::{Header, native_tool};
use super::feedback::cut_to_one_entry;
use super::tools::to_native_input;
use super::{AxCode, discovery};
use crate::agents::wire::{Response, Stdout, Wire, join_non_blank, non_blank_reason};
use crate::diagnostic::DiagnosticCode;
use crate::protocol::{
    Decision, Event, EventError, EventErrorKind, EventKind, JsonObject, Outcome,
};
use crate::session::Carries;

const NOT_REPLACED: &str = "A hook wanted to replace this result, which AX Code cannot do. It may \
    hold something that you should not use or repeat.";
const ORIGINAL_IS_SHOWN: &str = "a hook wanted to replace a tool's result, which AX Code cannot do, \
    so the model sees the original";

impl Wire for AxCode {
    fn start_dir(&self) -> Option<PathBuf> {
        None
    }

    fn event_name(&self, _stdin: &[u8]) -> Option<String> {
        variable("HOOK_EVENT")
    }

    fn decode(&self, stdin: Vec<u8>, dir: &Path) -> Result<Event, EventError> {
        let event = self.event_name(&stdin).ok_or_else(|| {
            let problem = "has no name: AX Code sets it in `HOOK_EVENT`";
            EventError::new(EventErrorKind::MissingField, problem)
        })?;
        let header = Header {
            event: &event,
            tool: &variable("HOOK_TOOL").unwrap_or_default(),
            session: &variable("HOOK_SESSION_ID").unwrap_or_default(),
            dir,
        };
        header.with_payload(JsonObject::parse(stdin)?.as_str())
    }

    fn encode(&self, kind: EventKind, event: Option<&Event>, outcome: &Outcome) -> Response {
        let decision = &outcome.decision;
        // Some releases ignore a rewrite, and run the original input.
        if kind == EventKind::PreToolUse
            && let Some(input) = decision.updated_input()
        {
            return Response::block_by_exit_code(format!(
                "A hook allows this call only with other arguments, and AX Code cannot swap \
                 them. Make the call again with exactly these: {}",
                to_native_input(event.map_or("", native_tool), input.clone())
            ));
        }
        let reason = non_blank_reason(decision.reason().unwrap_or_default());
        let stdout = match (kind, decision) {
            (EventKind::PostToolUse, _) => feedback(outcome),
            (EventKind::PreToolUse, Decision::Ask { .. }) => {
                Stdout::Json(json!({"permissionDecision": "ask", "reason": reason}))
            }
            (EventKind::PreToolUse | EventKind::UserPromptSubmit, _) if decision.is_refusal() => {
                return Response::block_by_exit_code(reason);
            }
            _ => Stdout::Nothing,
        };
        let mut warnings = warnings_fit_for_model(outcome);
        if outcome.updated_output.is_some() {
            warnings.push(ORIGINAL_IS_SHOWN.into());
        }
        Response {
            stdout,
            stderr: join_non_blank(&warnings, "\n"),
            ..Response::default()
        }
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["AX_CODE", "AX_CODE_PID"]
    }

    fn carries(&self, kind: EventKind) -> Carries {
        let is_read = kind == EventKind::PostToolUse;
        Carries {
            context: is_read,
            warnings: is_read,
            held_context: is_read,
        }
    }

    fn default_timeout(&self, _kind: Option<EventKind>) -> Duration {
        discovery::timeout()
    }
}

/// AX Code can make stderr the reason that the model reads, so it never mentions `hookbox allow`.
fn warnings_fit_for_model(outcome: &Outcome) -> Vec<String> {
    let mut warnings = outcome.warnings.clone();
    for diagnostic in &outcome.diagnostics {
        if diagnostic.code() == DiagnosticCode::Exception {
            warnings.retain(|warning| *warning != diagnostic.to_string());
        }
    }
    warnings
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// AX Code cannot hide a result, so a block's reason goes to the model ahead of the context.
fn feedback(outcome: &Outcome) -> Stdout {
    let reason = match outcome.updated_output {
        Some(_) => Some(NOT_REPLACED.to_owned()),
        None => outcome.decision.reason().map(str::to_owned),
    };
    let texts: Vec<_> = reason.into_iter().chain(outcome.context.clone()).collect();
    let Some(text) = join_non_blank(&texts, "\n\n") else {
        return Stdout::Nothing;
    };
    Stdout::Json(json!({"hookSpecificOutput": {"additionalContext": cut_to_one_entry(&text)}}))
}
