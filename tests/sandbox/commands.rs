//! A plain WASI command answers as a command hook does, within a component's grants.

use serde_json::{Value, json};

use super::{Rig, entry, error, guard, with};
use crate::support::{assert_has, event, guests};

/// `tests/guests/hostile/src/bin/command.rs` does as `orders` say.
fn run(keys: Value, orders: Value) -> Value {
    let config = guard(with(entry(&guests::path("hostile-command")), keys));
    let call = json!({"tool_name": "Orders", "tool_input": orders});
    let (rig, event) = (Rig::new(), event("PreToolUse", call));
    let outcome = rig.scratch.dispatch_with(&config, &event);
    let resident = rig.resident(&config, &event);
    for field in ["/decision", "/reason", "/runs/0/fuel"] {
        assert_eq!(outcome.pointer(field), resident.pointer(field));
    }
    outcome
}

fn print(mut output: Value) -> Value {
    output["hookEventName"] = "PreToolUse".into();
    json!({"stdout": json!({"hookSpecificOutput": output}).to_string()})
}

#[test]
fn silence_passes_and_json_decides() {
    let silent = run(json!({}), json!({}));
    assert_eq!(silent["decision"], "none");
    assert!(silent["runs"][0]["fuel"].as_u64().unwrap() > 0);

    let deny = json!({"permissionDecision": "deny", "permissionDecisionReason": "no"});
    assert_eq!(run(json!({}), print(deny))["reason"], "no");
}

#[test]
fn exit_2_blocks_and_exit_1_is_explained() {
    let blocked = run(json!({}), json!({"stderr": "no", "exit": 2}));
    assert_eq!(blocked["reason"], "no");

    let failed = run(json!({}), json!({"stderr": "why", "exit": 1}));
    assert_eq!(failed["decision"], "block");
    assert_has(error(&failed["runs"][0]), "print a JSON decision");
    assert_has(error(&failed["runs"][0]), "Its stderr: why");
}

#[test]
fn a_rewrite_needs_its_grant() {
    let rewrite = print(json!({"permissionDecision": "allow", "updatedInput": {"a": 1}}));
    let refused = run(json!({}), rewrite.clone());
    assert_has(error(&refused["runs"][0]), "rewrite = true");
    let granted = run(json!({"grants": {"rewrite": true}}), rewrite);
    assert_eq!(granted["updated_input"], json!({"a": 1}));
}

#[test]
fn an_approval_needs_its_grant() {
    let output = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
    let orders = json!({"stdout": json!({"hookSpecificOutput": output}).to_string()});
    let call = json!({"tool_name": "Orders", "tool_input": orders});
    let (rig, request) = (Rig::new(), event("PermissionRequest", call));
    for (approve, decision) in [(false, "block"), (true, "allow")] {
        let grants = json!({"grants": {"approve": approve}});
        let entry = with(entry(&guests::path("hostile-command")), grants);
        let config = crate::support::hooks("PermissionRequest", json!([entry]));
        assert_eq!(rig.resident(&config, &request)["decision"], decision);
    }
}

#[test]
fn settings_come_in_a_variable() {
    let orders = json!({"stdout": r#"{"systemMessage": $SETTINGS}"#});
    let outcome = run(json!({"settings": {"a": 1}}), orders);
    assert_eq!(outcome["warnings"], json!([r#"{"a":1}"#]));
}

#[test]
fn a_flood_is_ended() {
    let outcome = run(json!({}), json!({"flood": true}));
    assert_has(error(&outcome["runs"][0]), "limit of 16 MiB to stdout");
}
