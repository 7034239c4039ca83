//! `docs/commands.md` is made from the program's own help, and must be up to date.

use std::{env, fs};

use crate::support::{HOOKBOX, Scratch, checkout, feed};

const INTRODUCTION: &str = "\
# Commands

<!-- Generated from the program's help by tests/reference.rs. Do not edit. -->

`hookbox COMMAND --help` prints the same text, and `hookbox --version` prints the version.
";

/// An option that this many commands have is described once, and not under each.
const SHARED_BY: usize = 3;

/// One line under a heading of the help: a command, an argument or an option.
#[derive(PartialEq)]
struct Row {
    heading: String,
    name: String,
    meaning: String,
}

struct Help {
    command: String,
    summary: String,
    usage: String,
    rows: Vec<Row>,
}

impl Help {
    /// Reads the short help, which has one line for each row. An empty `command` is the program.
    fn of(scratch: &Scratch, command: &str) -> Self {
        let mut program = scratch.program(HOOKBOX);
        let text = feed(program.args(command.split_whitespace()).arg("-h"), "").ok();
        let mut paragraphs = text.split("\n\n");
        let summary = paragraphs.next().unwrap().to_owned();
        let usage = paragraphs.next().unwrap().replace("Usage: ", "");
        let mut rows = Vec::new();
        for paragraph in paragraphs {
            let (heading, lines) = paragraph.split_once(":\n").unwrap();
            for line in lines.lines() {
                let (name, meaning) = line.trim().split_once("  ").expect(line);
                rows.push(Row {
                    heading: heading.to_owned(),
                    name: name.to_owned(),
                    meaning: escape(meaning.trim()),
                });
            }
        }
        rows.retain(|row| !["help", "-h, --help"].contains(&row.name.as_str()));
        Self {
            command: command.to_owned(),
            summary,
            usage,
            rows,
        }
    }

    fn link(&self) -> String {
        format!("[`{0}`](#{0})", self.command)
    }
}

/// Keeps Markdown from ending a table's cell, or from reading a star as emphasis.
fn escape(text: &str) -> String {
    text.replace('|', "\\|").replace('*', "\\*")
}

fn commands_with<'a>(commands: &'a [Help], row: &Row) -> Vec<&'a Help> {
    Vec::from_iter(commands.iter().filter(|help| help.rows.contains(row)))
}

/// A group with a heading of its own, such as the log's filters, is always shared.
fn is_shared(commands: &[Help], row: &Row) -> bool {
    match row.heading.as_str() {
        "Arguments" => false,
        "Options" => commands_with(commands, row).len() >= SHARED_BY,
        _ => true,
    }
}

fn command_section(commands: &[Help], help: &Help) -> String {
    let mut text = format!("\n## {}\n\n", help.command);
    text += &format!("{}.\n\n```text\n{}\n```\n", help.summary, help.usage);
    let (mut shared, own): (Vec<_>, Vec<_>) =
        help.rows.iter().partition(|row| is_shared(commands, row));
    if !own.is_empty() {
        text += "\n| Argument | Meaning |\n|---|---|\n";
    }
    for row in own {
        text += &format!("| `{}` | {} |\n", row.name, row.meaning);
    }
    shared.retain(|row| commands_with(commands, row).len() < commands.len());
    if !shared.is_empty() {
        let names = Vec::from_iter(shared.iter().map(|row| format!("`{}`", row.name))).join(", ");
        text += &format!("\n[Shared options](#shared-options): {names}.\n");
    }
    text
}

fn shared_section(commands: &[Help]) -> String {
    let mut rows = Vec::new();
    for row in commands.iter().flat_map(|help| &help.rows) {
        if is_shared(commands, row) && !rows.contains(&row) {
            rows.push(row);
        }
    }
    let mut text =
        String::from("\n## Shared options\n\n| Option | For | Meaning |\n|---|---|---|\n");
    for row in rows {
        let users = commands_with(commands, row);
        let users = if users.len() == commands.len() {
            "Every command".to_owned()
        } else {
            Vec::from_iter(users.iter().map(|help| format!("`{}`", help.command))).join(", ")
        };
        text += &format!("| `{}` | {users} | {} |\n", row.name, row.meaning);
    }
    text
}

fn reference() -> String {
    let scratch = Scratch::new();
    let listed = Help::of(&scratch, "").rows;
    let commands: Vec<_> = (listed.iter().filter(|row| row.heading == "Commands"))
        .map(|row| Help::of(&scratch, &row.name))
        .collect();
    assert!(commands.iter().any(|help| help.command == "doctor"));

    let links = Vec::from_iter(commands.iter().map(Help::link)).join(", ");
    let mut page = format!("{INTRODUCTION}\n{links}\n");
    for help in &commands {
        page += &command_section(&commands, help);
    }
    page + &shared_section(&commands)
}

#[test]
fn the_page_of_commands_is_up_to_date() {
    let (path, page) = (checkout("docs/commands.md"), reference());
    if env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "run: UPDATE_REFERENCE=1 cargo test --workspace --test e2e reference::"
    );
}
