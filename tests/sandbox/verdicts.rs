//! What a component is told, and what its answers count for beside those of other hooks.

use serde_json::{Value, json};

use super::{Rig, error, hostile, with};
use crate::support::{assert_has, bash, event, hooks};

fn rewrite(command: &str) -> Value {
    let entry = hostile("rewrite", json!({"command": command}));
    with(entry, json!({"grants": {"rewrite": true}}))
}

fn native_rewrite(command: &str) -> Value {
    let output = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "updatedInput": {"command": command},
    }});
    json!({"type": "command", "command": format!("echo '{output}'")})
}

fn allow() -> Value {
    with(hostile("allow", ""), json!({"grants": {"approve": true}}))
}

/// `entry`, acting only where the call's input holds `text`.
fn only_on(text: &str, mut entry: Value) -> Value {
    entry["settings"]["if"] = text.into();
    entry
}

fn observing(entry: Value) -> Value {
    with(entry, json!({"mode": "observe"}))
}

/// The outcome of the command `original`.
fn outcome(handlers: Value) -> Value {
    Rig::new().resident(&hooks("PreToolUse", handlers), &bash("original"))
}

fn rejudged(outcome: &Value) -> Vec<bool> {
    let runs = outcome["runs"].as_array().unwrap().iter();
    runs.map(|run| run["rejudged"] == true).collect()
}

#[test]
fn a_guard_judges_what_a_component_or_a_command_rewrote() {
    for rewriter in [rewrite("danger"), native_rewrite("danger")] {
        let outcome = outcome(json!([only_on("danger", hostile("block", "no")), rewriter]));
        assert_eq!(outcome["decision"], "block", "{outcome}");
        assert_eq!(outcome["updated_input"], Value::Null);
        assert_eq!(rejudged(&outcome), [false, false, true]);
    }
}

#[test]
fn a_rewrite_does_not_undo_a_block_or_an_ask() {
    let objection = |policy| only_on("original", hostile(policy, "no"));
    let blocked = outcome(json!([objection("block"), rewrite("new")]));
    assert_eq!(blocked["decision"], "block");

    let asked = outcome(json!([objection("ask"), rewrite("new")]));
    assert_eq!(asked["decision"], "ask");
    assert_eq!(asked["updated_input"]["command"], "new");
}

#[test]
fn an_ask_or_a_failure_in_the_second_pass_stands() {
    for (policy, decision) in [("ask", "ask"), ("panic", "block")] {
        let outcome = outcome(json!([
            rewrite("new"),
            only_on("new", hostile(policy, "no"))
        ]));
        assert_eq!(outcome["decision"], decision, "{outcome}");
    }
}

#[test]
fn an_allow_counts_only_for_the_input_that_runs() {
    for (approved, decision) in [("original", "rewrite"), ("new", "allow")] {
        let outcome = outcome(json!([only_on(approved, allow()), rewrite("new")]));
        assert_eq!(outcome["decision"], decision, "{outcome}");
        assert_eq!(outcome["updated_input"]["command"], "new");
    }
}

#[test]
fn the_last_components_rewrite_wins_with_a_warning() {
    let outcome = outcome(json!([
        rewrite("one"),
        rewrite("two"),
        native_rewrite("three")
    ]));
    assert_eq!(outcome["decision"], "rewrite");
    assert_eq!(outcome["updated_input"]["command"], "two");
    assert_has(&outcome["warnings"], "rewrote this call in different ways");
    assert_eq!(rejudged(&outcome), [false, false, false, true]);
}

#[test]
fn a_further_rewrite_is_ignored() {
    let outcome = outcome(json!([rewrite("new"), only_on("new", rewrite("newer"))]));
    assert_eq!(outcome["updated_input"]["command"], "new", "{outcome}");
}

#[test]
fn an_unusable_rewrite_fails_the_run() {
    let grants = json!({"grants": {"rewrite": true}});
    for (input, message) in [("{", "is not JSON"), ("{}", "no string `command`")] {
        let outcome = outcome(json!([with(hostile("rewrite", input), grants.clone())]));
        assert_eq!(outcome["decision"], "block");
        assert_has(error(&outcome["runs"][0]), message);
    }
}

#[test]
fn block_beats_ask_which_beats_allow() {
    let (ask, block) = (hostile("ask", "sure?"), hostile("block", "no"));
    assert_eq!(outcome(json!([allow(), ask]))["decision"], "ask");
    assert_eq!(outcome(json!([allow(), ask, block]))["decision"], "block");
    assert_eq!(outcome(json!([hostile("stop", "no")]))["decision"], "block");
}

#[test]
fn an_observer_is_recorded_and_changes_nothing() {
    let entries = [
        hostile("block", "no"),
        hostile("ask", "sure?"),
        hostile("panic", "oh"),
        allow(),
        rewrite("new"),
    ];
    let outcome = outcome(json!(entries.map(observing)));
    assert_eq!(outcome["decision"], "none", "{outcome}");
    assert_eq!(outcome["updated_input"], Value::Null);
    let runs = outcome["runs"].as_array().unwrap();
    assert_eq!(runs.len(), 5);
    assert!(runs.iter().all(|run| run["observed"] == true));
    assert_eq!(runs[0]["status"], "blocked");
}

#[test]
fn each_field_has_one_place_in_the_input() {
    let rig = Rig::new();
    let call = json!({"tool_name": "Read", "tool_input": {"a": 1}, "tool_response": [2]});
    for (name, fields, expected) in [
        (
            "PostToolUse",
            call,
            r#"name: "Read", id: None, input: "{\"a\":1}" }, response: Some("[2]") }), extra: "{}""#,
        ),
        (
            "UserPromptSubmit",
            json!({"prompt": "héllo", "later": {"b": null}}),
            r#"UserPromptSubmit("héllo"), extra: "{\"later\":{\"b\":null}}""#,
        ),
        (
            "UserPromptSubmit",
            json!({"prompt": ["in parts"]}),
            r#"UserPromptSubmit("[\"in parts\"]")"#,
        ),
        (
            "SubagentStop",
            json!({"agent_id": "7", "agent_type": "explorer", "stop_hook_active": true}),
            r#"id: Some("7"), kind: "explorer" }), event: Event::SubagentStop(TurnEnd { stop-hook-active: true"#,
        ),
        (
            "PreModelRequest",
            json!({"request_id": "r", "kind": "turn"}),
            r#"id: Some("r"), kind: Some("turn")"#,
        ),
    ] {
        let config = hooks(name, json!([hostile("echo", "")]));
        let outcome = rig.resident(&config, &event(name, fields));
        let input = outcome["runs"][0]["entries"][0]["text"].as_str().unwrap();
        assert_has(input, expected);
        let project = rig.scratch.path("project");
        assert_has(input, &format!(r#"agent: "codex", project: {project:?}"#));
        assert_has(input, r#"session-id: "session-1", cwd: "/repo""#);
    }
}
