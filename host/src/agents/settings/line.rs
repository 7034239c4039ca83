//! The handler through which an agent calls hookbox.

use serde_json::{Value, json};

use crate::config;
use crate::protocol::{Agent, EventKind};
use crate::text::shell_word;

/// The longest that Codex waits while it leaves, and hookbox's own deadline within that.
const HURRIED_TIMEOUT: u64 = 3;
const HURRIED_DEADLINE: &str = "2.5";

/// What an installed line runs.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// An absolute path whose last part is `hookbox`.
    pub program: String,
    pub system_dir: Option<String>,
}

/// The events of `agent` that hooks can do something with. Codex's two model-request events are
/// left out: they would start a process for each request, and no answer has any effect.
pub(crate) fn events(agent: Agent) -> impl Iterator<Item = EventKind> {
    use EventKind::*;
    (EventKind::ALL.into_iter()).filter(move |event| match event {
        PreModelRequest | PostModelRequest => false,
        PostToolUseFailure => agent != Agent::Codex,
        Interrupt => agent != Agent::ClaudeCode,
        PermissionRequest | SubagentStart => agent != Agent::AxCode,
        _ => true,
    })
}

impl Invocation {
    /// `defers`: the line stands back wherever an administrator has installed hookbox too.
    pub(super) fn handler(&self, agent: Agent, event: EventKind, defers: bool) -> Value {
        let rules = event.rules();
        let mut args = vec!["hook", "--agent", agent.name(), "--event", event.name()];
        if agent == Agent::AxCode {
            let command = from_path(&args.join(" "), rules.guards);
            return json!({"event": event, "protocol": "claude-code", "command": command});
        }
        if rules.hurried {
            args.extend(["--deadline", HURRIED_DEADLINE]);
        }
        if defers {
            args.push("--unless-managed");
        }
        if let Some(dir) = &self.system_dir {
            args.extend(["--system-dir", dir]);
        }
        let mut handler = json!({"type": "command"});
        if agent == Agent::ClaudeCode {
            // With `args` there is no shell: one process fewer, and nothing to quote.
            handler["command"] = self.program.as_str().into();
            handler["args"] = args.into();
        } else if cfg!(windows) {
            handler["command"] = for_windows(&self.program, &args).into();
        } else {
            handler["command"] = for_posix(&self.program, &args, rules.guards).into();
        }
        if rules.hurried {
            handler["timeout"] = HURRIED_TIMEOUT.into();
        }
        if rules.guards {
            handler["onFailure"] = "block".into();
        }
        handler
    }
}

/// `onFailure` alone would block too, but with nothing to say except "exit 127".
fn for_posix(program: &str, args: &[&str], guards: bool) -> String {
    let program = shell_word(program);
    let args: Vec<_> = args.iter().map(|arg| shell_word(arg)).collect();
    let run = format!("exec {program} {}", args.join(" "));
    let gone = "hookbox has been moved or deleted. Ask the user to install it again.";
    match guards {
        true => format!("[ -x {program} ] || {{ echo '{gone}' >&2; exit 2; }}; {run}"),
        false => run,
    }
}

/// PowerShell takes a line that opens with a quote for a string, and bash eats backslashes. So a
/// path gets forward slashes, and quotes only around the parts that need them.
fn for_windows(program: &str, args: &[&str]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.:~".contains(c);
    let part = |part: &str| match part.chars().all(is_plain) {
        true => part.to_owned(),
        false => format!("\"{part}\""),
    };
    let word = |word: &&str| Vec::from_iter(word.split(['\\', '/']).map(part)).join("/");
    Vec::from_iter([program].iter().chain(args).map(word)).join(" ")
}

/// AX Code's file is shared by a team, and it has no `onFailure`: the shell stays to see a crash.
fn from_path(args: &str, guards: bool) -> String {
    let missing = "This project is guarded by hookbox, which is not on PATH. Ask the user to \
                   install it: cargo install --locked --path host, in a checkout of hookbox.";
    match guards {
        true => format!(
            "command -v hookbox >/dev/null || {{ echo '{missing}' >&2; exit 2; }}; \
             hookbox {args} || exit 2"
        ),
        false => format!("exec hookbox {args}"),
    }
}

/// A handler's program and `args`, if it runs without a shell.
pub(crate) fn exec_form(handler: &Value) -> Option<(&str, Vec<&str>)> {
    let args = handler["args"].as_array()?.iter().map(Value::as_str);
    Some((handler["command"].as_str()?, args.collect::<Option<_>>()?))
}

/// The handler's command line, if it calls `hookbox hook`.
pub(super) fn call(handler: &Value) -> Option<String> {
    let line = match exec_form(handler) {
        Some((program, args)) => format!("{program} {}", args.join(" ")),
        None => handler["command"].as_str()?.to_owned(),
    };
    config::calls_hookbox(&line).then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_line_has_quotes_only_where_it_needs_them() {
        let line = |program| for_windows(program, &["hook", "--agent", "codex"]);
        assert_eq!(
            line(r"C:\Users\zoë\.cargo\bin\hookbox.exe"),
            "C:/Users/zoë/.cargo/bin/hookbox.exe hook --agent codex"
        );
        let spaced = line(r"C:\Program Files (x86)\hookbox.exe");
        assert_eq!(
            spaced,
            r#"C:/"Program Files (x86)"/hookbox.exe hook --agent codex"#
        );
        assert!(config::calls_hookbox(&spaced));
    }
}
