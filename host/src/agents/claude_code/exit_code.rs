//! Claude Code tells an exit code by which event it sends, and by the first line of the error.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ClaudeCode;
use crate::facts::ExitCodes;
use crate::protocol::{Event, EventKind};

/// The fields by which a result that counts as a success may not mean exit code 0.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShellResult {
    interrupted: Option<bool>,
    /// The command is still running.
    background_task_id: Option<IgnoredAny>,
    /// The code is one that Claude Code thinks harmless, such as grep's 1.
    return_code_interpretation: Option<IgnoredAny>,
}

impl ExitCodes for ClaudeCode {
    fn exit_code_in_event(&self, event: &Event) -> Option<i32> {
        // `Monitor` is a shell too, but returns while its command runs.
        if !matches!(&*event.text("tool_name")?, "Bash" | "PowerShell") {
            return None;
        }
        match event.kind()? {
            EventKind::PostToolUse if !hides_exit_code(event) => Some(0),
            EventKind::PostToolUseFailure if event.json("is_interrupt") != Some("true") => {
                let error = event.text("error")?;
                let code = error.lines().next()?.strip_prefix("Exit code ")?;
                code.trim().parse().ok()
            }
            _ => None,
        }
    }

    fn uses_transcript(&self) -> bool {
        false
    }

    fn exit_code_in_transcript(&self, _event: &Event) -> Option<i32> {
        None
    }
}

fn hides_exit_code(event: &Event) -> bool {
    let result = event.json("tool_response").unwrap_or_default();
    serde_json::from_str(result).is_ok_and(|result: ShellResult| {
        result.interrupted == Some(true)
            || result.background_task_id.is_some()
            || result.return_code_interpretation.is_some()
    })
}
