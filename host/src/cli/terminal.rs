//! Printing to stdout and stderr, and asking questions.
//!
//! Every command prints through this module. It escapes whatever a terminal would act on, and it
//! reports a closed stdout as an error, where `println!` would panic, or else ignores it.

use std::fmt::Display;
use std::io::{self, IsTerminal as _, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context as _;
use serde::Serialize;

use crate::escape::{json_line, printable};

/// Like `println!`, but escapes the text and returns a `Result`.
macro_rules! say {
    () => { $crate::cli::terminal::print_line("") };
    ($($format:tt)+) => { $crate::cli::terminal::print_line(&format!($($format)+)) };
}
pub(super) use say;

pub(super) fn print_line(text: &str) -> anyhow::Result<()> {
    write_line(printable(text))
}

/// Prints one line of JSON.
pub(super) fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    write_line(json_line(value)?)
}

fn write_line(mut line: String) -> anyhow::Result<()> {
    line.push('\n');
    match io::stdout()
        .write_all(line.as_bytes())
        .context("cannot write to stdout")
    {
        Err(error) if is_closed_pipe(&error) && IGNORES_CLOSED_PIPE.load(Ordering::Relaxed) => {
            Ok(())
        }
        written => written,
    }
}

static IGNORES_CLOSED_PIPE: AtomicBool = AtomicBool::new(false);

/// Drops what is printed once the reader has gone, as after `| head`. The command then still
/// finishes its work, and exits with the code that it would have had.
pub(super) fn ignore_closed_pipe() {
    IGNORES_CLOSED_PIPE.store(true, Ordering::Relaxed);
}

pub(super) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
}

/// Prints `error: MESSAGE` on stderr.
pub(super) fn error(message: impl Display) {
    print_to_stderr(&format!("error: {message}"));
}

/// Prints `warning: MESSAGE` on stderr.
pub(super) fn warn(message: impl Display) {
    print_to_stderr(&format!("warning: {message}"));
}

/// Prints `note: MESSAGE` on stderr.
pub(super) fn note(message: impl Display) {
    print_to_stderr(&format!("note: {message}"));
}

pub(super) fn print_to_stderr(text: &str) {
    let line = printable(text) + "\n";
    // If stderr is closed, there is nowhere left to report that.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Shows what the next question is about. Questions are asked on stderr.
pub(super) fn show(text: &str) {
    print_to_stderr(text);
}

/// Whether there is a person to ask.
pub(super) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a yes-or-no question. The default is no, which is also the answer without a terminal.
pub(super) fn confirm(question: &str) -> anyhow::Result<bool> {
    if !is_interactive() {
        return Ok(false);
    }
    write!(io::stderr(), "{} [y/N] ", printable(question))?;
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .context("cannot read the answer")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Gives `text` a hanging indent: every line but the first is indented. This keeps a hook's text
/// from looking like a line that hookbox wrote.
pub(super) fn hanging(text: &str, indent: usize) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines.join(&format!("\n{:indent$}", ""))
}
