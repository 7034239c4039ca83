//! Reading a finished hook process by Codex's rules: its exit code, stdout and stderr.

use std::time::Duration;

use super::kind::{PlainText, ReplyShape};
use super::{Decision, EventKind, MAX_OUTPUT_BYTES, Verdict, reply};
use crate::files::MIB;
use crate::text::excerpt;

/// How a command or a plain WASI command ended, and what it printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finished {
    pub exit: Exit,
    pub stdout: Captured,
    pub stderr: Captured,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
    /// It was killed because it kept writing past the output limit.
    Flooded,
    NotStarted(String),
}

/// The start of an output stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Captured {
    pub bytes: Vec<u8>,
    /// There was more than the limit allows.
    pub overflowed: bool,
}

impl Finished {
    pub fn without_output(exit: Exit) -> Self {
        Self {
            exit,
            stdout: Captured::default(),
            stderr: Captured::default(),
        }
    }
}

pub(crate) fn judge(kind: EventKind, process: &Finished) -> Verdict {
    let stderr = String::from_utf8_lossy(&process.stderr.bytes);
    let stderr = stderr.trim();
    match process.exit {
        Exit::Code(0) if process.stdout.overflowed => Verdict::failed(too_much("stdout")),
        Exit::Code(0) => judge_stdout(kind, &String::from_utf8_lossy(&process.stdout.bytes)),
        Exit::Code(2) if kind.rules().takes_block && !stderr.is_empty() => Verdict {
            host_warning: looks_broken(stderr).then(|| {
                "blocked with exit 2, but its message suggests that the command itself is \
                 broken: check it with `hookbox doctor`"
                    .into()
            }),
            ..Verdict::new(Ok(Decision::block(stderr)))
        },
        Exit::Code(2) if kind.rules().takes_block => {
            Verdict::failed("it exited with code 2, which blocks only with a reason on stderr")
        }
        Exit::Code(_) if kind.rules().error_is_stderr && !stderr.is_empty() => {
            Verdict::failed(stderr)
        }
        _ => Verdict::failed(failure(process)),
    }
}

/// Describes how a process failed.
pub(crate) fn failure(process: &Finished) -> String {
    let stderr = String::from_utf8_lossy(&process.stderr.bytes);
    match &process.exit {
        Exit::Code(code) => with_stderr(format!("it exited with code {code}"), &stderr),
        Exit::Signal(signal) => with_stderr(format!("it was killed by signal {signal}"), &stderr),
        Exit::TimedOut(limit) => timed_out(*limit),
        Exit::Flooded if process.stdout.overflowed => too_much("stdout"),
        Exit::Flooded => too_much("stderr"),
        Exit::NotStarted(cause) => format!("it could not be started: {cause}"),
    }
}

fn too_much(stream: &str) -> String {
    let limit = MAX_OUTPUT_BYTES / MIB;
    format!("it wrote more than the limit of {limit} MiB to {stream}")
}

pub(crate) fn timed_out(limit: Duration) -> String {
    let seconds = limit.as_secs_f64();
    format!("it timed out after {seconds} s; raise `timeout` if it needs longer")
}

/// Reads the stdout of a command that exited 0, or the text of an MCP tool's result.
pub(crate) fn judge_stdout(kind: EventKind, stdout: &str) -> Verdict {
    let rules = kind.rules();
    let text = stdout.trim();
    if text.is_empty() || rules.reply == ReplyShape::Unread {
        return Verdict::pass();
    }
    if text.starts_with(['{', '[']) {
        return reply::judge(kind, text);
    }
    let verdict = match rules.plain_text {
        PlainText::Ignored => Verdict::pass(),
        PlainText::Context => Verdict {
            context: Some(text.to_owned()),
            ..Verdict::pass()
        },
        PlainText::Fails => Verdict::failed(format!(
            "it printed {:?}, but {kind} takes only a JSON object or no output",
            excerpt(text, 80)
        )),
    };
    Verdict {
        host_warning: warning_for_hidden_reply(text),
        ..verdict
    }
}

/// A warning if plain text on stdout has a JSON reply inside it.
pub(super) fn warning_for_hidden_reply(stdout: &str) -> Option<String> {
    Some(format!(
        "printed {:?} before its JSON, so all of its output counts as plain text and its verdict \
         is lost: send other text to stderr",
        excerpt(text_before_reply(stdout)?, 80)
    ))
}

/// The greeting or byte order mark that hides a JSON reply from Codex.
fn text_before_reply(stdout: &str) -> Option<&str> {
    const REPLY_KEYS: [&str; 4] = [
        "\"hookSpecificOutput\"",
        "\"decision\"",
        "\"continue\"",
        "\"systemMessage\"",
    ];
    let field = REPLY_KEYS.iter().filter_map(|key| stdout.find(key)).min()?;
    let reply = stdout[..field].rfind('{')?;
    Some(&stdout[..reply])
}

/// Python and the shells exit 2 for a missing script or a syntax error, which reads as a block.
fn looks_broken(stderr: &str) -> bool {
    let first_line = stderr.lines().next().unwrap_or_default();
    let cannot_open = first_line.contains("can't open") || first_line.contains("cannot open");
    (cannot_open && first_line.contains("No such file"))
        || first_line.contains(": syntax error")
        || first_line.contains(": Syntax error")
        || first_line.contains(": unexpected EOF while looking for")
}

/// Adds the end of `stderr`, where the cause of a crash usually is.
pub(crate) fn with_stderr(error: String, stderr: &str) -> String {
    const SHOWN_BYTES: usize = 2_000;
    let stderr = stderr.trim();
    if stderr.is_empty() {
        return error;
    }
    match stderr.len().saturating_sub(SHOWN_BYTES) {
        0 => format!("{error}: {stderr}"),
        hidden => format!("{error}: …{}", &stderr[stderr.ceil_char_boundary(hidden)..]),
    }
}
