//! `hookbox log`, on a log that an early version wrote.

use serde_json::{Value, json};

use super::{LOG, hook, json_lines};
use crate::support::{Scratch, assert_has, bash, checkout};

/// Never regenerate this file: it stands for the logs on users' disks.
fn version_1() -> String {
    std::fs::read_to_string(checkout("tests/audit/version-1.jsonl")).unwrap()
}

fn logged() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(LOG, version_1());
    scratch
}

#[test]
fn version_1_keeps_opening() {
    let shown = logged().run(&["log", "--json"]);
    assert_eq!(shown.stderr, "");
    assert_eq!(json_lines(&shown.ok()), json_lines(&version_1()));

    let replayed = json_lines(&logged().run(&["replay", "--json"]).ok());
    assert_eq!(replayed.last().unwrap()["summary"]["judged"], 5);
}

#[test]
fn filters_combine() {
    let (scratch, all) = (logged(), json_lines(&version_1()));
    for (filters, wanted) in [
        ("--event userpromptsubmit", &[3][..]),
        ("--decision block", &[1]),
        ("--hook block-force-push", &[0, 1, 2]),
        ("--hook no-prod-db --decision block", &[4]),
        ("--session b", &[3, 4]),
        ("--agent claude-code", &[3, 4]),
        ("--project /repos/other", &[4]),
        ("--since 2026-03-02", &[2, 3, 4]),
        ("--since 2026-03-02T10:00", &[3, 4]),
        ("--since 1000years --last 2 --event PreToolUse", &[2, 4]),
        ("--since 1s", &[]),
        ("-n 0", &[]),
    ] {
        let args: Vec<_> = ["log", "--json"]
            .into_iter()
            .chain(filters.split(' '))
            .collect();
        let wanted: Vec<Value> = wanted.iter().map(|&line| all[line].clone()).collect();
        assert_eq!(json_lines(&scratch.run(&args).ok()), wanted, "{filters}");
    }
    assert_has(
        scratch.run(&["log", "--since", "soon"]).error(),
        "such as 30m",
    );
    assert_has(
        scratch.run(&["log", "--file", "gone"]).error(),
        "gone does not exist",
    );
}

#[test]
fn it_sums_up_by_hook() {
    let summary = logged().run(&["log", "--summary", "--json"]).json();
    assert_eq!(
        summary["decisions"],
        json!({"block": 1, "none": 3, "rewrite": 1})
    );
    let hooks = summary["hooks"].as_array().unwrap();
    let guard = hooks
        .iter()
        .find(|it| it["name"] == "block-force-push")
        .unwrap();
    assert_eq!(guard["verdicts"], json!({"block": 1, "pass": 3}));
    assert_eq!(
        (&guard["max_fuel"], &guard["total_duration_us"]),
        (&json!(48210), &json!(250))
    );
    assert_has(
        logged().run(&["log", "--summary"]).ok(),
        "no-prod-db (observed)",
    );
}

#[test]
fn foreign_lines_are_counted_and_passed_over() {
    let scratch = Scratch::new();
    let saved = format!("\u{feff}{}\r\n", version_1().replace('\n', "\r\n"));
    let foreign = b"[1]\n\xff\0\n{\"version\":2}\n{\"version\":1,\"time\":";
    scratch.write(LOG, [saved.as_bytes(), foreign].concat());
    let shown = scratch.run(&["log", "--json"]);
    assert_has(
        &shown.stderr,
        "incomplete or were not written by hookbox: 3",
    );
    assert_has(&shown.stderr, "newer format: 1");
    assert_eq!(json_lines(&shown.ok()).len(), 5);
}

#[test]
fn an_events_text_cannot_act_on_the_terminal_or_forge_a_line() {
    let scratch = Scratch::new();
    hook(
        &scratch,
        &bash("ls \u{1b}[2J\u{9b}\u{202e}\r\nforged 日本語"),
    )
    .ok();
    for args in [&["log"][..], &["log", "--json"]] {
        let shown = scratch.run(args).ok();
        assert!(
            !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']) && shown.contains("日本語")
        );
        assert_eq!(shown.lines().count(), 1);
    }
}

#[test]
fn an_empty_log_says_who_writes_it() {
    let shown = Scratch::new().run(&["log"]);
    assert_has(&shown.stderr, "`hookbox hook` and `hookbox serve`");
    assert_eq!(shown.ok(), "");
}
