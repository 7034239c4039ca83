//! The command line through which an agent calls hookbox.

use std::time::Duration;

use serde_json::{Value, json};

use crate::protocol::{Agent, EventKind};
use crate::text::shell_word;

/// The longest timeout that Codex allows while it exits, and hookbox's own deadline within that.
const SHORT_TIMEOUT_SECONDS: u64 = 3;
const SHORT_DEADLINE_SECONDS: &str = "2.5";

/// The timeout of other entries that set one, and hookbox's own deadline within that.
const TIMEOUT_SECONDS: u64 = 600;
const DEADLINE_SECONDS: &str = "595";

/// The shell in which an agent runs a [`shell_line`](Invocation::shell_line).
pub(in crate::agents) const SHELL_NAME: &str = if cfg!(windows) { "powershell" } else { "bash" };

/// What the model is told where an entry's line gets no answer from hookbox.
pub(in crate::agents) const NO_ANSWER: &str = "hookbox failed or is missing, so this was blocked \
    to be safe. Ask the user to run hookbox doctor, or to install hookbox again.";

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

    /// The timeout for an entry that has [`args_with_deadline`](Self::args_with_deadline).
    pub fn timeout(event: EventKind) -> Duration {
        Duration::from_secs(if event.rules().short_timeout {
            SHORT_TIMEOUT_SECONDS
        } else {
            TIMEOUT_SECONDS
        })
    }

    /// As [`args`](Self::args), for an entry that sets its own [`timeout`](Self::timeout).
    pub fn args_with_deadline<'a>(
        &'a self,
        agent: Agent,
        event: EventKind,
        flags: &[&'a str],
    ) -> Vec<&'a str> {
        if event.rules().short_timeout {
            return self.args(agent, event, flags);
        }
        self.args(
            agent,
            event,
            &[&["--deadline", DEADLINE_SECONDS], flags].concat(),
        )
    }

    /// A line for an agent that has no `onFailure`. If hookbox fails, the line prints `refusal` and
    /// exits with 2, or without one exits with 1. `refusal` must not hold a single quote.
    pub fn shell_line(&self, args: &[&str], refusal: Option<&str>) -> String {
        if cfg!(windows) {
            let run = windows_line(&self.program, args);
            return match refusal {
                Some(text) => format!("{run} ; if (-not $?) {{ echo '{text}'; exit 2 }}"),
                None => format!("{run} ; if (-not $?) {{ exit 1 }}"),
            };
        }
        let words = [self.program.as_str()]
            .into_iter()
            .chain(args.iter().copied());
        let run = words.map(shell_word).collect::<Vec<_>>().join(" ");
        match refusal {
            Some(text) => format!("{run} || {{ echo '{text}'; exit 2; }}"),
            None => format!("{run} || exit 1"),
        }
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

/// The line has to work in PowerShell, which reads one that starts with a quote as a string, and
/// in bash, which removes backslashes. So a path gets forward slashes, and quotes only around the
/// parts that need them.
pub(in crate::agents) fn windows_line(program: &str, args: &[&str]) -> String {
    let quote_word = |word: &&str| {
        let parts: Vec<_> = word.split(['\\', '/']).map(quote_part).collect();
        parts.join("/")
    };
    let words: Vec<_> = [program].iter().chain(args).map(quote_word).collect();
    words.join(" ")
}

fn quote_part(part: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.:~".contains(c);
    if part.chars().all(is_plain) {
        return part.to_owned();
    }
    // Double quotes work in cmd.exe too. But inside them a shell still expands `$` and backticks,
    // and PowerShell ends them at a curly quote.
    let quote_for = |c: &char| {
        if "$`“”„".contains(*c) {
            '\''
        } else {
            '"'
        }
    };
    let characters: Vec<_> = part.chars().collect();
    let runs = characters.chunk_by(|left, right| quote_for(left) == quote_for(right));
    runs.map(|run| {
        let quote = quote_for(&run[0]);
        format!("{quote}{}{quote}", String::from_iter(run))
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_line_has_quotes_only_where_it_needs_them() {
        let line = |program| windows_line(program, &["hook", "--agent", "codex"]);
        assert_eq!(
            line(r"C:\Users\zoë\.cargo\bin\hookbox.exe"),
            "C:/Users/zoë/.cargo/bin/hookbox.exe hook --agent codex"
        );
        let spaced = line(r"C:\Program Files (x86)\hookbox.exe");
        assert_eq!(
            spaced,
            r#"C:/"Program Files (x86)"/hookbox.exe hook --agent codex"#
        );
        assert!(crate::config::calls_hookbox(&spaced));
    }

    #[test]
    fn a_shell_expands_nothing_in_a_windows_line() {
        let line = windows_line(r"C:\Users\o'b$(x)`\hookbox.exe", &[]);
        assert_eq!(line, r#"C:/Users/"o'b"'$'"(x)"'`'/hookbox.exe"#);
    }
}
