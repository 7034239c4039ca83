//! Refusing a call that runs `hookbox allow` or `hookbox sign`, whichever hooks are configured.

use super::{RunContext, Runner};
use crate::config::{Hook, PERSON_ONLY_COMMANDS};
use crate::protocol::tools::{self, ToolKind};
use crate::protocol::{Event, EventKind, Run, parse_lossy};

/// Whether the event needs [`refusal`]. This only looks for words: shell text is parsed inside the
/// sandbox, and nowhere else.
pub(super) fn may_apply(event: &Event) -> bool {
    event.kind() == Some(EventKind::PreToolUse) && calls(event).any(mentions_command)
}

/// The run of the built-in guard, if it refuses. It is no configured hook, so its start and end
/// are not reported.
pub(super) async fn refusal(runner: &Runner, context: RunContext<'_>) -> Option<Run> {
    let quiet = RunContext {
        progress: &|_| {},
        ..context
    };
    for call in calls(context.event).filter(|call| mentions_command(call)) {
        let finished = runner
            .run(Hook::person_only(), quiet.with_event(call))
            .await;
        if finished.run.decision.is_refusal() {
            return Some(finished.run);
        }
    }
    None
}

fn calls(event: &Event) -> impl Iterator<Item = &Event> {
    std::iter::once(event).chain(event.batch())
}

fn mentions_command(call: &Event) -> bool {
    let tool = call.text("tool_name").unwrap_or_default();
    if tools::kind(&tool) != Some(ToolKind::Shell) {
        return false;
    }
    let Some(Ok(input)) = call.json("tool_input").map(parse_lossy) else {
        return false;
    };
    // Quotes and escapes can split a word, and Windows ignores case.
    let mut text = input["command"].as_str().unwrap_or_default().to_owned();
    text.retain(|c| !matches!(c, '\'' | '"' | '\\' | '`' | '^'));
    text.make_ascii_lowercase();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    text.contains("hookbox") && words.any(|word| PERSON_ONLY_COMMANDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn applies(tool: &str, command: &str) -> bool {
        let event = json!({
            "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {"command": command},
        });
        may_apply(&Event::parse(event.to_string()).unwrap())
    }

    #[test]
    fn only_shell_text_with_both_words_needs_the_sandbox() {
        assert!(applies("Bash", "hook'box' al\\low"));
        assert!(applies("PowerShell", r"& C:\bin\HookBox.exe sign"));
        assert!(!applies("Bash", "hookbox list; cat design.md"));
        assert!(!applies("Bash", "ufw allow 22"));
        assert!(!applies("apply_patch", "hookbox allow"));
    }
}
