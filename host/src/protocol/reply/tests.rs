use serde_json::json;

use super::*;
use crate::protocol::EventKind::{
    Interrupt, PermissionRequest, PostToolUse, PreToolUse, SessionStart, Stop, SubagentStart,
};

fn read(kind: EventKind, reply: Value) -> Verdict {
    judge(kind, &reply.to_string())
}

/// A reply with `fields` under `hookSpecificOutput`.
fn specific(kind: EventKind, mut fields: Value) -> Verdict {
    fields["hookEventName"] = kind.name().into();
    read(kind, json!({"hookSpecificOutput": fields}))
}

#[track_caller]
fn assert_fails(verdict: Verdict, cause: &str) {
    let error = verdict.decision.unwrap_err();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_tool_call_is_denied_in_either_form() {
    let blocked = Verdict::new(Ok(Decision::block("no")));
    let deny = json!({"permissionDecision": "deny", "permissionDecisionReason": " no "});
    assert_eq!(specific(PreToolUse, deny), blocked);
    let block = json!({"decision": "block", "reason": " no "});
    assert_eq!(read(PreToolUse, block), blocked);
    assert_eq!(read(PreToolUse, json!({})), Verdict::pass());
}

#[test]
fn allow_only_carries_a_rewrite() {
    let updated_input = json!({"command": "ls"});
    let rewrite = json!({"permissionDecision": "allow", "updatedInput": updated_input});
    assert_eq!(
        specific(PreToolUse, rewrite).decision,
        Ok(Decision::Rewrite { updated_input })
    );
    let alone = json!({"permissionDecision": "allow"});
    assert_fails(specific(PreToolUse, alone), "needs `updatedInput`");
}

#[test]
fn a_reply_that_codex_refuses_fails_with_the_cause() {
    for (fields, cause) in [
        (json!({"permissionDecision": "deny"}), "not blank"),
        (json!({"permissionDecision": "ask"}), "cannot answer"),
        (json!({"permissionDecision": "Deny"}), "must be one of"),
        (json!({"updatedInput": {}}), "needs `permissionDecision"),
        (json!({"extra": 1}), "unknown key \"extra\""),
    ] {
        assert_fails(specific(PreToolUse, fields), cause);
    }
    for (kind, reply, cause) in [
        (PreToolUse, json!([]), "must be an object"),
        (PreToolUse, json!({"continue": false}), "does not support"),
        (PreToolUse, json!({"reason": "x"}), "needs `decision"),
        (
            PostToolUse,
            json!({"suppressOutput": true}),
            "does not support",
        ),
        (Stop, json!({"continue": null}), "true or false"),
        (Stop, json!({"decision": "block"}), "needs a `reason`"),
        (Interrupt, json!({"continue": true}), "unknown key"),
        (
            SessionStart,
            json!({"hookSpecificOutput": {}}),
            "hookEventName",
        ),
    ] {
        assert_fails(read(kind, reply), cause);
    }
    assert_fails(judge(Stop, "{"), "not a valid Stop reply");
}

#[test]
fn a_permission_request_is_answered_by_its_behavior() {
    let answer = |decision| specific(PermissionRequest, json!({"decision": decision}));
    assert_eq!(
        answer(json!({"behavior": "allow"})).decision,
        Ok(Decision::ALLOW)
    );
    assert_eq!(
        answer(json!({"behavior": "deny", "message": "no"})).decision,
        Ok(Decision::block("no"))
    );
    assert_fails(answer(json!({})), "needs a `behavior`");
    let reserved = json!({"behavior": "allow", "interrupt": true});
    assert_fails(answer(reserved), "`interrupt`");
}

#[test]
fn a_refused_reply_keeps_its_warning_and_loses_its_context() {
    let verdict = read(
        PreToolUse,
        json!({
            "systemMessage": "look",
            "stopReason": "x",
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "text"},
        }),
    );
    assert_eq!(verdict.warning.as_deref(), Some("look"));
    assert_eq!(verdict.context, None);
    assert_fails(verdict, "`stopReason`");
}

#[test]
fn a_stop_counts_only_on_events_that_can_stop() {
    let reply = json!({"continue": false, "stopReason": "enough"});
    let reason = Some("enough".to_owned());
    assert_eq!(
        read(Stop, reply.clone()).decision,
        Ok(Decision::Stop { reason })
    );
    assert_eq!(read(SubagentStart, reply), Verdict::pass());
}

#[test]
fn after_a_tool_the_model_reads_reason_and_the_entry_shows_stop_reason() {
    let reply = json!({"continue": false, "stopReason": "for the user", "reason": "for the model"});
    let verdict = read(PostToolUse, reply);
    let reason = Some("for the model".to_owned());
    assert_eq!(verdict.decision, Ok(Decision::Stop { reason }));
    assert_eq!(verdict.stop_entry.as_deref(), Some("for the user"));
}
