//! What each verdict becomes, in the exact form that each agent obeys.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{
    AGENTS, COPILOT, GEMINI, OPENCODE, answer, call, prompt, refusal, running, send, shell,
    shell_result, turn_end,
};
use crate::support::{Scratch, assert_has, feed, hooks};

/// A scratch whose one hook prints `reply`, which is read as Claude Code would read it.
fn replying(event: &str, reply: Value) -> Scratch {
    let scratch = Scratch::new();
    let command = format!("echo '{reply}'");
    let handler = json!({"type": "command", "command": command, "dialect": "claude-code"});
    scratch.write(
        "etc/hookbox/hooks.json",
        hooks(event, json!([handler])).to_string(),
    );
    scratch
}

fn replying_with(event: &str, mut specific: Value) -> Scratch {
    specific["hookEventName"] = event.into();
    replying(event, json!({"hookSpecificOutput": specific}))
}

fn answers(scratch: &Scratch, payload: impl Fn(&str) -> Value) -> [Value; 3] {
    AGENTS.map(|agent| answer(scratch, agent, &payload(agent)))
}

fn blocks(reason: &str) -> [Value; 3] {
    [
        json!({"decision": "block", "reason": reason}),
        json!({"decision": "deny", "reason": reason}),
        json!({"block": reason}),
    ]
}

#[test]
fn a_block_has_the_form_that_its_event_takes() {
    let events = [
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "UserPromptSubmit",
        "Stop",
    ];
    let scratch = running(&events, "printf no >&2; exit 2");
    let mut denials = blocks("no");
    denials[0] = json!({"permissionDecision": "deny", "permissionDecisionReason": "no"});
    assert_eq!(answers(&scratch, |agent| shell(agent, "ls")), denials);
    assert_eq!(
        answers(&scratch, |agent| shell_result(agent, "a")),
        blocks("no")
    );
    assert_eq!(answers(&scratch, |agent| prompt(agent, "go")), blocks("no"));
    assert_eq!(answers(&scratch, turn_end), blocks("no"));

    let request = json!({"toolName": "bash", "toolInput": {"command": "ls"}});
    assert_eq!(
        answer(&scratch, COPILOT, &request),
        json!({"behavior": "deny", "message": "no"})
    );
    let failure = json!({"toolName": "view", "toolArgs": {"path": "a"}, "error": "missing"});
    assert_eq!(
        answer(&scratch, COPILOT, &failure),
        json!({"additionalContext": "no"})
    );
}

#[test]
fn only_copilot_can_ask() {
    let ask = json!({"permissionDecision": "ask", "permissionDecisionReason": "Sure?"});
    let scratch = replying_with("PreToolUse", ask.clone());
    assert_eq!(answer(&scratch, COPILOT, &shell(COPILOT, "ls")), ask);
    for agent in [GEMINI, OPENCODE] {
        let answer = answer(&scratch, agent, &shell(agent, "ls"));
        assert_has(
            refusal(agent, &answer).unwrap(),
            "Sure?\nA hook wants a person to approve",
        );
    }
}

#[test]
fn an_approval_is_never_sent_as_it_would_override_copilots_deny_rules() {
    let scratch = replying_with("PreToolUse", json!({"permissionDecision": "allow"}));
    assert_eq!(
        answers(&scratch, |agent| shell(agent, "ls")),
        [Value::Null, json!({}), json!({})]
    );
    let scratch = replying_with(
        "PermissionRequest",
        json!({"decision": {"behavior": "allow"}}),
    );
    let request = json!({"toolName": "bash", "toolInput": {"command": "ls"}});
    assert_eq!(send(&scratch, COPILOT, &request).ok(), "");
}

#[test]
fn a_rewrite_has_the_agents_own_arguments_and_stays_in_its_directory() {
    let edit = json!({"file_path": "b", "old_string": "x", "new_string": "y"});
    let ls = json!({"command": "ls", "workdir": "/"});
    for (agent, tool, args, rewritten, native) in [
        (
            COPILOT,
            "edit",
            json!({"path": "a"}),
            &edit,
            json!({"path": "b", "old_str": "x", "new_str": "y"}),
        ),
        (
            COPILOT,
            "apply_patch",
            json!("old"),
            &json!({"command": "new"}),
            json!("new"),
        ),
        (
            GEMINI,
            "run_shell_command",
            json!({"dir_path": "src"}),
            &json!({"command": "ls"}),
            json!({"command": "ls", "dir_path": "src"}),
        ),
        (
            GEMINI,
            "web_fetch",
            json!({"prompt": "Get http://a"}),
            &json!({"prompt": "Get http://a", "url": "https://a"}),
            json!({"prompt": "Get https://a"}),
        ),
        (
            OPENCODE,
            "bash",
            json!({"command": "a"}),
            &ls,
            json!({"command": "ls"}),
        ),
        (
            OPENCODE,
            "edit",
            json!({"filePath": "a"}),
            &edit,
            json!({"filePath": "b", "oldString": "x", "newString": "y"}),
        ),
        (
            OPENCODE,
            "read",
            json!({"path": "a"}),
            &json!({"file_path": "b"}),
            json!({"path": "b"}),
        ),
    ] {
        let scratch = replying_with("PreToolUse", json!({"updatedInput": rewritten}));
        let payload = call(agent, tool, args);
        let wanted = match agent {
            COPILOT => json!({"modifiedArgs": native}),
            GEMINI => {
                json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": native}})
            }
            _ => json!({"input": native}),
        };
        assert_eq!(answer(&scratch, agent, &payload), wanted);
        let mut dispatch = scratch.command(&["dispatch", "--agent", agent, "--json"]);
        assert_eq!(
            feed(&mut dispatch, payload.to_string()).json()["updated_input"],
            native
        );
    }
}

#[test]
fn context_from_before_a_tool_comes_with_its_result_where_it_cannot_come_sooner() {
    let scratch = replying_with("PreToolUse", json!({"additionalContext": "Mind it."}));
    assert_eq!(
        answer(&scratch, COPILOT, &shell(COPILOT, "ls")),
        json!({"additionalContext": "Mind it."})
    );
    for (agent, pointer) in [
        (GEMINI, "/hookSpecificOutput/additionalContext"),
        (OPENCODE, "/context"),
    ] {
        assert_eq!(answer(&scratch, agent, &shell(agent, "ls")), json!({}));
        let result = shell_result(agent, "a");
        assert_eq!(
            answer(&scratch, agent, &result).pointer(pointer).unwrap(),
            "Mind it."
        );
        assert_eq!(answer(&scratch, agent, &result), json!({}));
    }
}

#[test]
fn a_warning_goes_to_the_user_and_never_to_stderr() {
    let scratch = replying("PreToolUse", json!({"systemMessage": "Look."}));
    let printed = AGENTS.map(|agent| {
        let ran = send(&scratch, agent, &shell(agent, "ls"));
        assert_eq!(ran.stderr, "");
        ran.ok()
    });
    let wanted = [
        "{\"type\":\"progress\",\"message\":\"Look.\"}\n{}\n",
        "{\"systemMessage\":\"Look.\"}\n",
        "{\"warning\":\"Look.\"}\n",
    ];
    assert_eq!(printed, wanted);
}

#[test]
fn a_stop_refuses_a_result_and_does_not_continue_a_turn() {
    let stop = json!({"continue": false, "stopReason": "Halt."});
    let scratch = replying("PostToolUse", stop.clone());
    let mut wanted = blocks("Halt.");
    wanted[1] =
        json!({"decision": "deny", "reason": "Halt.", "continue": false, "stopReason": "Halt."});
    assert_eq!(answers(&scratch, |agent| shell_result(agent, "a")), wanted);
    let scratch = replying("Stop", stop.clone());
    assert_eq!(
        answers(&scratch, turn_end),
        [Value::Null, stop, json!({"warning": "Halt."})]
    );
}

#[test]
fn a_turn_ends_although_each_continuation_comes_back_as_a_prompt() {
    for agent in [COPILOT, GEMINI] {
        let scratch = running(&["Stop"], "printf again >&2; exit 2");
        let goes_on = |_: &u32| {
            answer(&scratch, agent, &prompt(agent, "again"));
            answer(&scratch, agent, &turn_end(agent))["reason"] == "again"
        };
        assert_eq!((0..12).take_while(goes_on).count(), 8);
    }
}

#[test]
fn an_unreadable_event_or_a_late_answer_blocks_the_call() {
    let scratch = Scratch::new();
    for agent in AGENTS {
        let args = ["hook", "--agent", agent, "--event", "PreToolUse"];
        for payload in ["{half", "{}", &call(agent, "", json!({})).to_string()] {
            let answer = feed(&mut scratch.command(&args), payload).json();
            assert_has(refusal(agent, &answer).unwrap(), "hookbox failed");
        }
        let unnamed = feed(&mut scratch.command(&args[..3]), "{half");
        assert_eq!((unnamed.code, &*unnamed.stdout), (Some(2), ""));
        assert_has(unnamed.stderr, "hookbox failed");
        let misused = feed(
            scratch.command(&args).arg("--no-such-flag"),
            shell(agent, "ls").to_string(),
        );
        assert_eq!(misused.code, Some(2));

        // Stdin never closes, so only hookbox's own deadline can end this.
        let mut late = scratch.command(&args);
        late.args(["--deadline", "0.05"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = late.spawn().unwrap();
        let _open = child.stdin.take();
        let answer = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert_has(refusal(agent, &answer).unwrap(), "no answer");
    }
}

#[test]
fn allow_refuses_to_run_in_an_agents_shell() {
    let scratch = Scratch::new();
    for name in [
        "COPILOT_CLI",
        "COPILOT_AGENT_SESSION_ID",
        "GEMINI_CLI",
        "OPENCODE",
        "OPENCODE_SESSION_ID",
    ] {
        let refused = feed(scratch.command(&["allow", "--yes"]).env(name, "1"), "");
        assert_has(refused.error(), name);
    }
}
