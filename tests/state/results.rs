//! A policy that replaces a tool's result.

use serde_json::{Value, json};

use super::facts::after_shell;
use super::{assert_blocked, curious, hook, log, manage, run};
use crate::support::{Scratch, assert_has, feed, hooks};

const NEW_TEXT: &str = "  the new result\n";

fn replacing(event: &str, grants: &[&str]) -> Value {
    hooks(event, json!([curious("replace", NEW_TEXT, grants)]))
}

fn result() -> Value {
    after_shell(
        "PostToolUse",
        "ls",
        json!({"tool_response": {"stdout": "old"}}),
    )
}

#[test]
fn each_agent_gets_the_new_result_in_its_own_form_and_the_log_does_not() {
    let scratch = Scratch::new();
    manage(&scratch, &replacing("PostToolUse", &["rewrite"]));
    let new_result = json!({"stdout": NEW_TEXT, "stderr": ""});
    let outcome = scratch.dispatch(&result());
    assert_eq!(outcome["decision"], "block");
    assert_eq!(outcome["reason"], NEW_TEXT);
    assert_eq!(outcome["updated_output"], new_result);

    let codex = hook(&scratch, "codex", &result()).json();
    assert_eq!(codex, json!({"decision": "block", "reason": NEW_TEXT}));
    let claude = hook(&scratch, "claude-code", &result()).json();
    assert_eq!(
        claude["hookSpecificOutput"]["updatedToolOutput"],
        new_result
    );
    assert_eq!(claude["decision"], Value::Null);

    let mut ax_code = scratch.command(&["hook", "--agent", "ax-code"]);
    ax_code
        .env("HOOK_EVENT", "PostToolUse")
        .env("HOOK_TOOL", "bash");
    let ax_code = feed(&mut ax_code, r#"{"command": "ls"}"#);
    assert_has(&ax_code.stderr, "AX Code cannot");
    assert!(!ax_code.stdout.contains("new result"));

    let records = log(&scratch);
    assert_eq!(records.len(), 3);
    assert!(!json!(records).to_string().contains("new result"));
}

#[test]
fn replacing_takes_the_rewrite_grant() {
    let outcome = Scratch::new().dispatch_with(&replacing("PostToolUse", &[]), &result());
    assert_eq!(outcome["runs"][0]["status"], "failed");
    assert_eq!(outcome["updated_output"], Value::Null);
    assert_has(&outcome["warnings"], "rewrite = true");
}

#[test]
fn no_other_event_takes_a_new_result_and_the_user_is_told() {
    let scratch = Scratch::new();
    let before_the_call = run(&scratch, curious("replace", NEW_TEXT, &["rewrite"]));
    assert_blocked(&before_the_call, "PreToolUse cannot take");

    manage(&scratch, &replacing("PostToolUseFailure", &["rewrite"]));
    let failure = after_shell("PostToolUseFailure", "ls", json!({"error": "Exit code 1"}));
    let reply = hook(&scratch, "claude-code", &failure).json();
    assert_has(&reply["systemMessage"], "PostToolUseFailure cannot take");
}
