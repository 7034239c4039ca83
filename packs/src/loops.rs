//! `stop-loops`

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;

use hookbox_sdk::files::Access;
use hookbox_sdk::{Description, Event, EventKind, Policy, ToolCall, Verdict, tools};

use crate::catalog::{pack, rule_enum};
use crate::guard;

pack! {
    /// Blocks a command that keeps failing while nothing changes.
    pub struct StopLoops {
        /// How many times in a row a command may fail.
        max_failures: NonZeroUsize,
    }
    rules = Rule::INFO;
}

impl Default for StopLoops {
    fn default() -> Self {
        Self {
            max_failures: const { NonZeroUsize::new(3).unwrap() },
        }
    }
}

rule_enum! {
    /// A command that has just failed `max_failures` times, with nothing else in between.
    RepeatedFailure: Block,
}

/// The last command, if it failed and nothing has happened since.
#[derive(Default, serde::Deserialize, serde::Serialize)]
#[serde(default)]
struct Streak {
    /// A hash, so that the state is small and holds no secret.
    command: String,
    failures: usize,
}

impl Policy for StopLoops {
    const DESCRIPTION: Description = Description::new(
        "stop-loops",
        "Blocks a command that has just failed three times in a row",
    )
    .events(&[
        EventKind::PreToolUse,
        EventKind::PostToolUse,
        EventKind::PostToolUseFailure,
        EventKind::UserPromptSubmit,
    ])
    .matcher(tools::CHANGES)
    .needs_facts()
    .needs_state();

    fn judge(&self, event: &Event) -> Verdict {
        event.update_state(|streak: &mut Streak| {
            if event.kind() == EventKind::PreToolUse {
                return self.before_call(event, streak);
            }
            // Only what has really run counts, because another hook may block a call.
            streak.record(event);
            Verdict::pass()
        })
    }

    fn reads_content(&self, _: &Event) -> bool {
        false
    }
}

impl StopLoops {
    fn before_call(&self, event: &Event, streak: &Streak) -> Verdict {
        let failures = streak.failures;
        if failures < self.max_failures.get()
            || command_hash(event).as_ref() != Some(&streak.command)
        {
            return Verdict::pass();
        }
        let times = match failures {
            1 => "once".to_owned(),
            _ => format!("{failures} times in a row"),
        };
        Verdict::block(format!(
            "This command has just failed {times}, and nothing has changed since. Change your \
             approach: read the error and fix its cause, or try a different command. If you are \
             stuck, stop and tell the user."
        ))
        .rule(guard::name(Rule::RepeatedFailure))
    }
}

impl Streak {
    fn record(&mut self, event: &Event) {
        let ends_streak = match (event.kind(), event.tool_call()) {
            (EventKind::UserPromptSubmit, _) => true,
            (EventKind::PostToolUse | EventKind::PostToolUseFailure, Some(call))
                if call.is_shell() =>
            {
                match command_hash(event).filter(|_| has_failed(event)) {
                    Some(command) => return self.add_failure(command),
                    None => true,
                }
            }
            (EventKind::PostToolUse, Some(call)) => may_change_something(event, call),
            _ => false,
        };
        if ends_streak {
            *self = Self::default();
        }
    }

    fn add_failure(&mut self, command: String) {
        if self.command != command {
            *self = Self {
                command,
                failures: 0,
            };
        }
        self.failures = self.failures.saturating_add(1);
    }
}

/// The same text in another directory, or from another subagent, is another command.
fn command_hash(event: &Event) -> Option<String> {
    let call = event.tool_call().filter(|call| call.is_shell())?;
    let directory = event.path(&call.text("workdir").unwrap_or_default());
    let mut hasher = DefaultHasher::new();
    (
        call.text("command")?.trim(),
        directory.as_str(),
        event.subagent_id(),
    )
        .hash(&mut hasher);
    Some(format!("{:016x}", hasher.finish()))
}

fn has_failed(event: &Event) -> bool {
    if event.kind() == EventKind::PostToolUseFailure {
        return event.extra("is_interrupt").is_none_or(|it| it != true);
    }
    event.exit_code().is_ok_and(|code| code != 0)
}

/// An MCP tool may do anything, unless it is known to only read files.
fn may_change_something(event: &Event, call: ToolCall<'_>) -> bool {
    let files = event.files();
    files.iter().any(|file| file.access() != Access::Read)
        || files.is_empty() && call.name().starts_with("mcp__")
}
