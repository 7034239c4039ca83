//! The only way out to stdout and stderr. Hooks, events and files can hold escape sequences, so
//! nothing is written raw, and a closed stream is an error, never a panic.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal as _, Write as _};

use anyhow::Context as _;
use serde::Serialize;

/// Prints a line for a person.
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

/// JSON in which whatever a terminal would act on is escaped.
pub(super) fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    Ok(escaped(json, |c| format!("\\u{:04x}", u32::from(c))))
}

fn write_line(mut line: String) -> anyhow::Result<()> {
    line.push('\n');
    (io::stdout().lock().write_all(line.as_bytes())).context("cannot write to stdout")
}

/// Prints `warning: ...` or the like on stderr.
pub(super) fn complain(label: &str, message: impl Display) {
    print_to_stderr(&format!("{label}: {message}"));
}

pub(super) fn print_to_stderr(text: &str) {
    let line = printable(text) + "\n";
    // There is nowhere left to report a closed stderr.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Shows what a question is about, where the question will be.
pub(super) fn show(text: &str) {
    // There is nowhere left to report a closed stderr.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// Whether there is a person to ask.
pub(super) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question whose default is no. Without a terminal that is the answer.
pub(super) fn confirm(question: &str) -> anyhow::Result<bool> {
    if !is_interactive() {
        return Ok(false);
    }
    write!(io::stderr(), "{} [y/N] ", printable(question))?;
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .context("cannot read the answer")?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// Indents the later lines of `text`, so that a hook's words cannot pass for a line of ours.
pub(super) fn hanging(text: &str, indent: usize) -> String {
    let mut lines = text.trim_end().lines();
    let mut result = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let _ = write!(result, "\n{:indent$}{line}", "");
    }
    result
}

pub(super) fn printable(text: &str) -> String {
    escaped(text.to_owned(), |c| c.escape_default().to_string())
}

fn escaped(text: String, escape: impl Fn(char) -> String) -> String {
    // Besides controls, the marks that reorder text or break a line.
    let is_active = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text;
    }
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        match is_active(c) {
            true => result += &escape(c),
            false => result.push(c),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_shown_and_other_scripts_kept() {
        let text = "\u{1b}[2J\r\u{9b}\u{202e}日本語\n";
        assert_eq!(printable(text), "\\u{1b}[2J\\r\\u{9b}\\u{202e}日本語\n");
        let json = json_line(&text).unwrap();
        assert!(!json.contains(['\u{1b}', '\u{9b}', '\u{202e}']));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
