//! The command line through which an agent calls hookbox.

use serde_json::{Value, json};

use crate::protocol::{Agent, EventKind};

/// The longest timeout that Codex allows while it exits, and hookbox's own deadline within that.
const SHORT_TIMEOUT_SECONDS: u64 = 3;
const SHORT_DEADLINE_SECONDS: &str = "2.5";

/// What an installed entry runs.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// An absolute path whose last part is `hookbox`.
    pub program: String,
    pub system_dir: Option<String>,
}

/// The arguments that every entry starts with.
pub(in crate::agents) fn hook_args(agent: Agent, event: EventKind) -> Vec<&'static str> {
    vec!["hook", "--agent", agent.name(), "--event", event.name()]
}

impl Invocation {
    /// All the arguments for [`command_handler`](Self::command_handler), with the agent's own
    /// `flags`.
    pub fn args<'a>(&'a self, agent: Agent, event: EventKind, flags: &[&'a str]) -> Vec<&'a str> {
        let mut args = hook_args(agent, event);
        if event.rules().short_timeout {
            args.extend(["--deadline", SHORT_DEADLINE_SECONDS]);
        }
        args.extend(flags);
        if let Some(dir) = &self.system_dir {
            args.extend(["--system-dir", dir]);
        }
        args
    }

    /// A handler in the format of Codex and Claude Code. With `args` it runs without a shell.
    pub fn command_handler(event: EventKind, command: &str, args: Option<&[&str]>) -> Value {
        let mut handler = json!({"type": "command", "command": command});
        if let Some(args) = args {
            handler["args"] = args.into();
        }
        if event.rules().short_timeout {
            handler["timeout"] = SHORT_TIMEOUT_SECONDS.into();
        }
        if event.rules().guards {
            handler["onFailure"] = "block".into();
        }
        handler
    }
}
