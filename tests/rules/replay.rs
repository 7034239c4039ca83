//! Judging the default log again with rules.

use serde_json::{Value, json};

use super::{TEAM, answer, ban, rule, tool, trusted};
use crate::support::layers::PROJECT;
use crate::support::{Scratch, bash};

#[track_caller]
fn summary(scratch: &Scratch, candidate: &[&str]) -> Value {
    let lines = scratch
        .run(&[&["replay", "--json"], candidate].concat())
        .ok();
    let mut last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    last["summary"].take()
}

fn write(scratch: &Scratch, path: &str) -> Value {
    let path = scratch.path("project").join(path);
    tool("Write", json!({"file_path": path, "content": "drop table"}))
}

#[test]
fn a_session_replays_to_the_same_decisions_with_its_state_and_its_facts() {
    let scratch = trusted(TEAM);
    let migration = scratch.write("project/migrations/1.sql", "");
    for event in [
        bash("git push"),
        tool(
            "WebFetch",
            json!({"url": "https://example.com", "prompt": "Read it"}),
        ),
        bash("git push"),
        write(&scratch, "migrations/1.sql"),
    ] {
        answer(&scratch, "claude-code", event);
    }
    std::fs::remove_file(migration).unwrap();
    let summary = summary(&scratch, &[]);
    let counts = ["judged", "verdicts_changed", "fuel_changed"].map(|it| &summary[it]);
    assert_eq!(counts, [4, 0, 0], "{summary}");
}

#[test]
fn only_the_rules_that_need_what_the_log_lacks_are_left_out() {
    let scratch = trusted(ban("one"));
    answer(&scratch, "claude-code", write(&scratch, "a.sql"));
    let on_sql = |name, when| rule(name, &format!("write = '*.sql'\nreason = 'No.'\n{when}"));
    let config = [
        on_sql("by-path", ""),
        on_sql("by-content", "when.content = 'drop'"),
        on_sql("by-fact", "when.exists = true"),
    ];
    scratch.write("project/new.toml", config.concat());
    let summary = summary(&scratch, &["new.toml"]);
    let judged = ["by-path", "by-content", "by-fact"].map(|it| &summary["policies"][it]["judged"]);
    assert_eq!(judged, [1, 0, 0], "{summary}");
    assert_eq!(summary["decisions_changed"], 1);
}

#[test]
fn a_rule_is_tried_by_its_name_before_it_is_trusted() {
    let scratch = trusted(ban("one"));
    for command in ["make", "curl example.com", "make"] {
        answer(&scratch, "codex", bash(command));
    }
    let web = rule("web", "command = 'curl'\naction = 'log'");
    let config = ban("one") + &web + &ban("make") + "when.after = 'web'";
    scratch.write(PROJECT, config);
    assert_eq!(summary(&scratch, &[])["decisions_changed"], 0);
    assert_eq!(summary(&scratch, &["no-make"])["decisions_changed"], 1);
}
