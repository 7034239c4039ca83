//! What `hookbox hook` remembers from one event to the next.

use serde_json::{Value, json};

use super::*;
use crate::support::{assert_has, bash, eventually};

const SESSIONS: &str = "home/.local/state/hookbox/sessions";

/// An `async` hook that has something for the model and for the user.
fn linting() -> Scratch {
    let reply = specific("PreToolUse", json!({"additionalContext": "lint failed"}));
    let script = prints(&with(reply, "systemMessage", "look at it"));
    with_hook("PreToolUse", with(command(&script), "async", true))
}

fn wait_for_lint(scratch: &Scratch) {
    eventually("the async hook's texts are kept", || {
        let files = scratch.files(SESSIONS);
        files.iter().any(|(_, bytes)| bytes.ends_with(b"}\n"))
    });
}

#[test]
fn an_async_hooks_texts_arrive_once_with_the_next_event_that_can_carry_them() {
    for agent in ["codex", "claude-code"] {
        let scratch = linting();
        assert_eq!(send(&scratch, agent, &bash("ls")).ok(), "");
        wait_for_lint(&scratch);
        let elsewhere = with(after_bash(""), "session_id", "another");
        assert_eq!(send(&scratch, agent, &elsewhere).ok(), "");
        let stop = send(&scratch, agent, &event("Stop", json!({}))).json();
        assert_eq!(stop, json!({"systemMessage": "look at it"}));
        let in_subagent = with(after_bash(""), "agent_id", "child");
        assert_eq!(send(&scratch, agent, &in_subagent).ok(), "");
        let context = specific("PostToolUse", json!({"additionalContext": "lint failed"}));
        assert_eq!(send(&scratch, agent, &after_bash("")).json(), context);
        assert_eq!(send(&scratch, agent, &after_bash("")).ok(), "");
    }
}

#[test]
fn under_ax_code_they_wait_for_a_tools_result() {
    let scratch = linting();
    send_ax(&scratch, "PreToolUse", "bash", "{}").ok();
    wait_for_lint(&scratch);
    assert_eq!(send_ax(&scratch, "UserPromptSubmit", "", "{}").ok(), "");
    assert_has(
        send_ax(&scratch, "PostToolUse", "bash", "{}").ok(),
        "lint failed",
    );
}

#[test]
fn a_stop_hook_that_always_blocks_is_overruled_after_eight_in_a_row() {
    let scratch = with_hook("Stop", command("echo again >&2; exit 2"));
    let stop = |is_continuation: bool| -> Value {
        let stop = event("Stop", json!({"stop_hook_active": is_continuation}));
        send(&scratch, "codex", &stop).json()
    };
    let blocks = |times| (0..times).all(|_| stop(true)["decision"] == "block");
    assert_eq!(send(&scratch, "codex", &bash("ls")).ok(), "");
    assert!(!scratch.path(SESSIONS).exists());

    assert!(blocks(5));
    send(&scratch, "codex", &bash("ls")).ok();
    assert!(blocks(8));
    let ninth = stop(true);
    assert_eq!(ninth.get("decision"), None);
    assert_has(&ninth["systemMessage"], "8 times in a row");
    assert_eq!(stop(false)["decision"], "block");

    // Without a count, the hook gets one block in each turn.
    std::fs::write(&scratch.files(SESSIONS)[0].0, "damaged\n").unwrap();
    assert_eq!(stop(false)["decision"], "block");
    assert_has(&stop(true)["systemMessage"], "delete that file");
}

#[test]
fn a_supplied_stop_hook_has_no_limit_as_in_codex() {
    let scratch = Scratch::new();
    let config = hooks("Stop", json!([command("echo again >&2; exit 2")]));
    for _ in 0..10 {
        let outcome = scratch.dispatch_with(&config, &event("Stop", json!({})));
        assert_eq!(outcome["decision"], "block");
    }
}
