//! The model-labelled cases of `packs/tests/cases/rules`. The commands are data. Never run them.
//!
//! | A line that starts with | Is |
//! |---|---|
//! | `rule ` | A rule, in JSON. Several in a row are one layer |
//! | `match `, `pass ` | A shell command that some rule of that layer matches, or that none does |
//! | `match:TOOL `, `pass:TOOL ` | The JSON input of another tool, or the text for `PowerShell` or `prompt` |
//! | `\|` | One more line of the case above |

use std::fs;
use std::path::Path;

use hookbox_sdk::facts::PathKind;
use hookbox_sdk::{Event, Value, json};

use crate::rules::{layer, matched};

/// The project `/repo` is on `main`, and has two more worktrees.
fn on_disk(event: Event) -> Event {
    event
        .with_branch("main")
        .with_worktree("/work/fix", Some("fix/login"))
        .with_worktree("/repo/.trees/next", Some("release/2"))
        .with_worktree("/work/detached", None)
        .with_path("migrations/001.sql", PathKind::File)
        .with_path("/work/fix/migrations/001.sql", PathKind::File)
        .with_path("src/main.rs", PathKind::File)
        .with_path("backup", PathKind::File)
        .with_symlink("outside", "/etc")
        .with_symlink("inside", "src")
}

fn event(tool: &str, text: &str) -> Event {
    match tool {
        "" => Event::bash(text),
        "PowerShell" => Event::tool(tool, json!({ "command": text })),
        "apply_patch" => {
            let patch = format!("*** Begin Patch\n{text}\n*** End Patch");
            Event::tool(tool, json!({ "command": patch }))
        }
        "prompt" => Event::prompt(text),
        _ => Event::tool(tool, serde_json::from_str(text).unwrap()),
    }
}

#[track_caller]
fn assert_cases(file: &str) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/rules");
    let text = fs::read_to_string(directory.join(file)).unwrap();
    let text = text.replace("\r\n", "\n").replace("\n|", "\r");
    let (mut rules, mut has_cases) = (Vec::<Value>::new(), false);
    let mut wrong = Vec::new();
    for line in text
        .lines()
        .filter(|it| !it.is_empty() && !it.starts_with('#'))
    {
        let (label, rest) = line.split_once(' ').unwrap();
        let (label, tool) = label.split_once(':').unwrap_or((label, ""));
        if label == "rule" {
            if std::mem::take(&mut has_cases) {
                rules.clear();
            }
            rules.push(serde_json::from_str(rest).unwrap());
            continue;
        }
        assert!(matches!(label, "match" | "pass"), "{line}");
        has_cases = true;
        let event = on_disk(event(tool, &rest.replace('\r', "\n")));
        if matched(&layer(json!(rules)), &event).is_empty() == (label == "match") {
            wrong.push(format!("{line:?} under {}", rules[0]));
        }
    }
    assert!(has_cases);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn command_patterns() {
    assert_cases("commands.txt");
}

#[test]
fn path_patterns() {
    assert_cases("paths.txt");
}

#[test]
fn conditions_tools_and_prompts() {
    assert_cases("conditions.txt");
}

#[test]
fn approvals() {
    assert_cases("allow.txt");
}
