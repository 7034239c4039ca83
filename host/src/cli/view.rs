//! Printing how a call was parsed.

use super::format::{label_if, one_line};
use super::terminal::say;
use crate::text::shell_word;
use crate::view::{Command, File, View};

/// How many commands, and how many files, are listed.
const MAX_LISTED: usize = 30;

/// Prints a line for each command and each file, with `indent` spaces before it.
pub(super) fn print_view(view: &View, indent: usize) -> anyhow::Result<()> {
    let mut lines = first_lines(&view.commands, command_line, "commands");
    lines.extend(first_lines(&view.files, file_line, "files"));
    if let Some(cause) = &view.unreadable {
        lines.push(format!("unreadable: {cause}"));
    }
    if lines.is_empty() {
        lines.push("no command and no file".into());
    }
    for line in lines {
        let line = one_line(&line).replace(char::REPLACEMENT_CHARACTER, "<unknown>");
        say!("{:indent$}{line}", "")?;
    }
    Ok(())
}

fn first_lines<T>(items: &[T], line: fn(&T) -> String, plural: &str) -> Vec<String> {
    let mut lines: Vec<_> = items.iter().take(MAX_LISTED).map(line).collect();
    if items.len() > MAX_LISTED {
        lines.push(format!("and {} more {plural}", items.len() - MAX_LISTED));
    }
    lines
}

fn command_line(command: &Command) -> String {
    let variables = command.env.iter();
    let variables = variables.map(|(name, value)| format!("{name}={}", shell_word(value)));
    let words = std::iter::once(&command.program).chain(&command.args);
    let words = words.map(|word| shell_word(word).into_owned());
    format!(
        "run    {}  (in {}){}",
        Vec::from_iter(variables.chain(words)).join(" "),
        command.dir,
        label_if(command.remote, "remote")
    )
}

fn file_line(file: &File) -> String {
    format!(
        "{:6} {}{}{}{}",
        file.access,
        file.path,
        label_if(file.glob, "a pattern"),
        label_if(file.recursive, "and all below it"),
        label_if(file.remote, "remote")
    )
}
