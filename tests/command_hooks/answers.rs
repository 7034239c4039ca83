//! What a hook's answer means, in each dialect.

use serde_json::{Value, json};

use super::*;
use crate::support::{assert_has, bash};

/// What `agent` is told to do about a shell call, and why.
#[track_caller]
fn permission(scratch: &Scratch, agent: &str) -> (String, String) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    if agent != "ax-code" {
        let reply = &send(scratch, agent, &bash("ls")).json()["hookSpecificOutput"];
        return (
            text(&reply["permissionDecision"]),
            text(&reply["permissionDecisionReason"]),
        );
    }
    let ran = send_ax(scratch, "PreToolUse", "bash", r#"{"command": "ls"}"#);
    if ran.code == Some(2) {
        return ("deny".into(), ran.stderr);
    }
    let reply = ran.json();
    (text(&reply["permissionDecision"]), text(&reply["reason"]))
}

fn decides(decision: &str) -> Value {
    let fields = json!({"permissionDecision": decision, "permissionDecisionReason": "not that"});
    specific("PreToolUse", fields)
}

#[test]
fn whatever_one_agent_takes_for_a_refusal_stops_the_call_under_all_of_them() {
    let deny = prints(&decides("deny"));
    let bare = specific("PreToolUse", json!({"permissionDecision": "deny"}));
    let rewrites = specific(
        "PreToolUse",
        json!({"permissionDecision": "deny", "updatedInput": {}}),
    );
    for (script, reason) in [
        ("echo 'not that'; exit 2".into(), "not that"),
        ("exit 2".into(), "no reason"),
        (format!("{deny}; exit 2"), "not that"),
        (format!("{deny}; exit 1"), "not that"),
        (format!("{}; exit 2", prints(&decides("allow"))), "not that"),
        (prints(&with(decides("deny"), "extra", 1)), "not that"),
        (
            prints(&with(decides("deny"), "suppressOutput", true)),
            "not that",
        ),
        (
            prints(&with(decides("deny"), "continue", false)),
            "not that",
        ),
        (prints(&bare), "no reason"),
        (prints(&rewrites), "no reason"),
        (prints(&json!({"decision": "block"})), "no reason"),
        (
            format!("echo '[profile] Hello {{you}}'; {deny}; echo bye"),
            "not that",
        ),
        (format!("printf '\u{feff}'; {deny}"), "not that"),
        (format!("{deny} | iconv -t UTF-16"), "not that"),
        (
            prints(&json!({"decision": "deny", "reason": "no way"})),
            "no way",
        ),
        (deny.replace("not that", r"not that \ud83d"), "not that"),
    ] {
        for handler in [command(&script), moved(&script)] {
            let scratch = with_hook("PreToolUse", handler);
            for agent in AGENTS {
                let (decision, given) = permission(&scratch, agent);
                assert_eq!(decision, "deny", "{agent}: {script}");
                assert_has(given, reason);
            }
        }
    }
}

#[test]
fn an_ask_is_an_ask() {
    let scratch = with_hook("PreToolUse", command(&prints(&decides("ask"))));
    assert_eq!(scratch.call()["decision"], "ask");
    let decisions = AGENTS.map(|agent| permission(&scratch, agent).0);
    assert_eq!(decisions, ["deny", "ask", "ask"]);
}

#[test]
fn a_refusal_counts_on_the_other_events_but_not_where_a_text_only_quotes_one() {
    let block = prints(&json!({"decision": "block", "extra": 1}));
    let interrupts = json!({"decision": {"behavior": "deny", "interrupt": true}});
    for (name, script, decision) in [
        ("UserPromptSubmit", format!("echo hello; {block}"), "block"),
        ("UserPromptSubmit", format!("{block}; exit 1"), "block"),
        ("UserPromptSubmit", format!("{block}; echo done"), "block"),
        (
            "UserPromptSubmit",
            format!("echo Print; {block}; echo to refuse."),
            "none",
        ),
        ("Stop", "exit 2".into(), "block"),
        ("PreCompact", "exit 2".into(), "stop"),
        (
            "PermissionRequest",
            prints(&specific("PermissionRequest", interrupts)),
            "block",
        ),
    ] {
        let outcome =
            with_hook(name, command(&script)).dispatch(&event(name, json!({"tool_name": "Bash"})));
        assert_eq!(outcome["decision"], decision, "{name}: {script}");
    }
}

#[test]
fn only_the_dialect_lets_allow_approve_a_call() {
    let allow = prints(&decides("allow"));
    let outcome = with_hook("PreToolUse", command(&allow)).call();
    assert_eq!(outcome["decision"], "none");
    assert_has(&outcome["warnings"], "add `dialect");

    let scratch = with_hook("PreToolUse", moved(&allow));
    let approval = specific("PreToolUse", json!({"permissionDecision": "allow"}));
    assert_eq!(send(&scratch, "claude-code", &bash("ls")).json(), approval);
    assert_eq!(send(&scratch, "codex", &bash("ls")).ok(), "");
}

#[test]
fn a_moved_hook_gives_claude_code_the_answer_that_it_gave_before() {
    let input = json!({"command": "ls -l", "timeout": 5});
    let request = with(bash("ls"), "hook_event_name", "PermissionRequest");
    let output = json!({"stdout": "KEY=***", "stderr": "", "interrupted": false});
    let ends_turn = with(
        with(decides("deny"), "continue", false),
        "stopReason",
        "enough",
    );
    for (sent, reply) in [
        (
            bash("ls"),
            specific("PreToolUse", json!({"updatedInput": input})),
        ),
        (
            bash("ls"),
            specific(
                "PreToolUse",
                json!({"permissionDecision": "allow", "updatedInput": input}),
            ),
        ),
        (bash("ls"), ends_turn),
        (
            request,
            specific(
                "PermissionRequest",
                json!({"decision": {"behavior": "allow", "updatedInput": input}}),
            ),
        ),
        (
            after_bash("KEY=1"),
            specific("PostToolUse", json!({"updatedToolOutput": output})),
        ),
        (
            after_bash("KEY=1"),
            json!({"decision": "block", "reason": "fix the lint"}),
        ),
        (
            after_bash("KEY=1"),
            json!({"continue": false, "stopReason": "enough"}),
        ),
        (
            event("Stop", json!({})),
            json!({"decision": "block", "reason": "go on"}),
        ),
    ] {
        let script = prints(&with(reply.clone(), "suppressOutput", true));
        let scratch = with_hook(sent["hook_event_name"].as_str().unwrap(), moved(&script));
        assert_eq!(send(&scratch, "claude-code", &sent).json(), reply);
    }
    let scratch = with_hook("Stop", moved("echo '[done]'"));
    assert_eq!(
        send(&scratch, "claude-code", &event("Stop", json!({}))).ok(),
        ""
    );
}

fn replaces(text: &str) -> Value {
    let output = json!({"stdout": text, "stderr": ""});
    // The first line is the hook's name, which is logged.
    let reply = specific("PostToolUse", json!({"updatedToolOutput": output}));
    moved(&format!("true\n{}", prints(&reply)))
}

#[test]
fn a_replaced_result_is_a_block_with_the_new_text_and_is_not_logged() {
    let scratch = with_hook("PostToolUse", replaces("new text"));
    let outcome = scratch.dispatch(&after_bash("old"));
    assert_eq!(
        (&outcome["decision"], &outcome["reason"]),
        (&json!("block"), &json!("new text"))
    );
    assert_eq!(
        outcome["updated_output"],
        json!({"stdout": "new text", "stderr": ""})
    );
    let reply = send(&scratch, "codex", &after_bash("old")).json();
    assert_eq!(reply, json!({"decision": "block", "reason": "new text"}));
    let log = scratch.read("home/.local/state/hookbox/audit.jsonl");
    assert!(
        log.contains("was replaced") && !log.contains("new text"),
        "{log}"
    );
}

#[test]
fn a_replacement_never_shows_what_another_hook_hid() {
    for other in [replaces("other text"), command("echo hidden >&2; exit 2")] {
        let scratch = with_config(&hooks("PostToolUse", json!([replaces("new text"), other])));
        let reply = send(&scratch, "claude-code", &after_bash("old")).ok();
        assert!(
            reply.contains("withheld this result") && !reply.contains(" text"),
            "{reply}"
        );
    }
}

#[test]
fn a_hook_in_observe_mode_is_only_recorded() {
    let scratch = with_hook("PreToolUse", with(command("exit 2"), "mode", "observe"));
    let outcome = scratch.call();
    let run = &outcome["runs"][0];
    assert_eq!(outcome["decision"], "none");
    assert_eq!(
        (&run["verdict"], &run["observed"]),
        (&json!("block"), &json!(true))
    );
}
