//! `hookbox hook`, called as each agent calls it.

use std::io::Write as _;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{
    Finished, Scratch, assert_has, bash, checkout, event, eventually, feed, guests, hooks,
};

const AGENTS: [&str; 3] = ["codex", "claude-code", "ax-code"];

/// A scratch in which the administrator's layer, which needs no trust, holds `config`.
fn guarded_by(config: &Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/hooks.json", config.to_string());
    scratch
}

/// A component that gives the verdict `policy`, with `text` as its reason or input.
fn answering(event: &str, policy: &str, text: &str) -> Scratch {
    let handler = json!({
        "type": "wasm", "component": guests::path("hostile"), "policy": policy,
        "settings": {"with": text}, "grants": {"approve": true, "rewrite": true},
    });
    guarded_by(&hooks(event, json!([handler])))
}

fn pack(name: &str, matcher: &str) -> Value {
    json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "wasm", "pack": name}]}]}})
}

fn hook(scratch: &Scratch, agent: &str) -> Command {
    scratch.command(&["hook", "--agent", agent])
}

fn send(scratch: &Scratch, agent: &str, event: &Value) -> Finished {
    feed(&mut hook(scratch, agent), event.to_string())
}

fn send_ax(scratch: &Scratch, event: &str, tool: &str, args: &Value) -> Finished {
    let variables = [
        ("HOOK_EVENT", event),
        ("HOOK_TOOL", tool),
        ("HOOK_SESSION_ID", "s"),
    ];
    feed(hook(scratch, "ax-code").envs(variables), args.to_string())
}

fn shell(scratch: &Scratch, agent: &str, command: &str) -> Finished {
    match agent {
        "ax-code" => send_ax(scratch, "PreToolUse", "bash", &json!({"command": command})),
        _ => send(scratch, agent, &bash(command)),
    }
}

/// The reason of a refused call, in the one form that `agent` is sure to obey.
#[track_caller]
fn refusal(agent: &str, ran: Finished) -> String {
    if agent == "ax-code" {
        assert_eq!((ran.code, &*ran.stdout), (Some(2), ""), "{ran:?}");
        return ran.stderr;
    }
    let reply = ran.json();
    let reason = &reply["hookSpecificOutput"]["permissionDecisionReason"];
    let deny = json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason});
    assert_eq!(reply, json!({"hookSpecificOutput": deny}));
    reason.as_str().unwrap().into()
}

#[test]
fn one_matcher_and_one_component_serve_all_three_and_no_objection_is_silence() {
    let scratch = guarded_by(&pack("block-force-push", "Bash"));
    for agent in AGENTS {
        assert_has(
            refusal(agent, shell(&scratch, agent, "git push -f")),
            "block-force-push",
        );
        let ran = shell(&scratch, agent, "git push");
        assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(0), "", ""));
    }
    let args = json!({"command": "git push -f"});
    refusal("ax-code", send_ax(&scratch, "PreToolUse", "monitor", &args));
    let inner = json!({"tool_calls": [{"tool": "bash", "parameters": args}]});
    let batch = json!({"tool_calls": [{"tool": "read", "parameters": {}}, {"tool": "batch", "parameters": inner}]});
    refusal("ax-code", send_ax(&scratch, "PreToolUse", "batch", &batch));
}

#[test]
fn a_file_guard_fires_for_each_agents_way_to_edit() {
    let scratch = guarded_by(&pack("protect-env-files", "Edit|Write"));
    let patch = "*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch";
    let call = |tool, input| {
        event(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input}),
        )
    };
    refusal(
        "codex",
        send(
            &scratch,
            "codex",
            &call("apply_patch", json!({"command": patch})),
        ),
    );
    let write = call("Write", json!({"file_path": "/repo/.env", "content": ""}));
    refusal("claude-code", send(&scratch, "claude-code", &write));
    for (tool, args) in [
        ("write", json!({"filePath": ".env", "content": ""})),
        ("apply_patch", json!({"patchText": patch})),
        (
            "multiedit",
            json!({"filePath": "a", "edits": [{"filePath": ".env"}]}),
        ),
    ] {
        refusal("ax-code", send_ax(&scratch, "PreToolUse", tool, &args));
    }
}

#[test]
fn a_rewrite_is_never_an_approval() {
    let scratch = answering("PreToolUse", "rewrite", r#"{"command": "ls -a"}"#);
    let specific = |agent| shell(&scratch, agent, "ls").json()["hookSpecificOutput"].take();
    let input = json!({"command": "ls -a"});
    assert_eq!(
        specific("codex"),
        json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input})
    );
    assert_eq!(
        specific("claude-code"),
        json!({"hookEventName": "PreToolUse", "updatedInput": input})
    );
    assert_has(
        refusal("ax-code", shell(&scratch, "ax-code", "ls")),
        &input.to_string(),
    );
}

#[test]
fn an_ask_is_a_block_where_the_agent_cannot_ask() {
    let scratch = answering("PreToolUse", "ask", "Sure?");
    assert_has(
        refusal("codex", shell(&scratch, "codex", "ls")),
        "Codex cannot ask",
    );
    let claude = shell(&scratch, "claude-code", "ls").json();
    assert_eq!(claude["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_eq!(
        shell(&scratch, "ax-code", "ls").json(),
        json!({"permissionDecision": "ask", "reason": "Sure? [policy ask]"})
    );
}

#[test]
fn an_allow_reaches_only_the_agent_that_takes_one() {
    let scratch = answering("PreToolUse", "allow", "");
    assert_eq!(shell(&scratch, "codex", "ls").ok(), "");
    assert_eq!(shell(&scratch, "ax-code", "ls").ok(), "");
    let claude = shell(&scratch, "claude-code", "ls").json();
    assert_eq!(claude["hookSpecificOutput"]["permissionDecision"], "allow");
}

#[test]
fn a_blocked_result_is_hidden_from_claude_code_in_the_tools_own_shape() {
    let scratch = answering("PostToolUse", "block", "It holds a key");
    let after = |name, tool, response| {
        let fields = json!({"tool_name": tool, "tool_input": {}, "tool_response": response});
        send(&scratch, "claude-code", &event(name, fields)).json()
    };
    let reply = after(
        "PostToolUse",
        "Bash",
        json!({"stdout": "sk-1", "stderr": "sk-2", "interrupted": false}),
    );
    assert_eq!(reply["decision"], "block");
    assert_eq!(
        reply["hookSpecificOutput"]["updatedToolOutput"]["interrupted"],
        false
    );
    assert!(!reply.to_string().contains("sk-"), "{reply}");
    let reply = after(
        "PostToolUse",
        "Read",
        json!({"type": "text", "file": {"filePath": "a", "content": "sk-1"}}),
    );
    assert_has(
        &reply["hookSpecificOutput"]["updatedToolOutput"]["file"]["content"],
        "withheld",
    );
    let failure = after("PostToolUseFailure", "Bash", Value::Null);
    assert_eq!(
        failure["hookSpecificOutput"]["hookEventName"],
        "PostToolUseFailure"
    );
    assert_has(
        &failure["hookSpecificOutput"]["additionalContext"],
        "It holds a key",
    );
    let ax = send_ax(&scratch, "PostToolUse", "bash", &json!({})).json();
    assert_has(
        &ax["hookSpecificOutput"]["additionalContext"],
        "It holds a key",
    );
}

#[test]
fn every_payload_recorded_from_claude_code_is_handled() {
    let records = json!([{"type": "command", "command": "cat > seen"}]);
    let passes = json!([{"type": "wasm", "component": guests::path("hostile")}]);
    let known = [
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "PreCompact",
        "PostCompact",
        "SessionStart",
        "SessionEnd",
        "UserPromptSubmit",
        "SubagentStart",
        "SubagentStop",
        "Stop",
    ];
    let groups = known.map(|name| (name, json!([{"hooks": passes}, {"hooks": records}])));
    let scratch = guarded_by(&json!({"hooks": Value::from_iter(groups)}));
    let cases = std::fs::read_to_string(checkout("tests/cases/claude-code-events.jsonl")).unwrap();
    // An event with a short timeout leaves no time to compile.
    send(&scratch, "claude-code", &bash("ls")).ok();
    for line in cases.lines() {
        let sent = serde_json::from_str::<Value>(line).unwrap()["event"].take();
        scratch.write("project/seen", "null");
        let mut hook = hook(&scratch, "claude-code");
        let ran = feed(hook.args(["--deadline", "60"]), sent.to_string());
        assert_eq!(
            (ran.code, &*ran.stdout, &*ran.stderr),
            (Some(0), "", ""),
            "{line}"
        );
        let seen: Value = serde_json::from_str(&scratch.read("project/seen")).unwrap();
        let name = sent["hook_event_name"].as_str().unwrap();
        assert_eq!(
            seen.is_object(),
            known.contains(&name) || name == "PostToolUseFailure",
            "{line}"
        );
        if seen.is_object() {
            assert_eq!(seen["turn_id"], sent["prompt_id"]);
            assert_eq!(seen["tool_input"], sent["tool_input"]);
        }
    }
}

#[test]
fn the_project_is_where_the_agent_started_never_where_the_model_went() {
    let scratch = Scratch::new();
    scratch.write(
        "guarded/.hookbox/hooks.json",
        pack("block-force-push", "").to_string(),
    );
    let mut event = bash("git push -f");
    let run = |agent, event: &Value| {
        let mut hook = hook(&scratch, agent);
        hook.arg("--dangerously-bypass-hook-trust")
            .env("CLAUDE_PROJECT_DIR", scratch.path("guarded"));
        feed(&mut hook, event.to_string())
    };
    let reply = run("claude-code", &event).json();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_has(&reply["systemMessage"], "hookbox allow");
    event["cwd"] = json!(scratch.path("guarded"));
    assert_eq!(run("codex", &event).ok(), "");
}

#[test]
fn an_unreadable_payload_blocks_a_guarding_event_and_never_a_stop() {
    let scratch = Scratch::new();
    let cut = |name: &str| format!(r#"{{"hook_event_name": "{name}", "tool_input": {{"#);
    for agent in ["codex", "claude-code"] {
        let reason = refusal(agent, feed(&mut hook(&scratch, agent), cut("PreToolUse")));
        assert_has(reason, "hookbox failed, so it blocked this call to be safe");
        refusal(
            agent,
            feed(hook(&scratch, agent).args(["--event", "PreToolUse"]), "?"),
        );
        let huge = cut("PreToolUse") + &" ".repeat(64 << 20);
        assert_has(
            refusal(agent, feed(&mut hook(&scratch, agent), huge)),
            "64 MiB",
        );

        let stop = feed(&mut hook(&scratch, agent), cut("Stop")).json();
        assert_eq!(
            stop.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["systemMessage"]
        );
    }
    for agent in AGENTS {
        assert_eq!(feed(&mut hook(&scratch, agent), "?").code, Some(2));
    }
    assert_eq!(
        feed(&mut hook(&scratch, "codx"), bash("ls").to_string()).code,
        Some(2)
    );
    assert_eq!(feed(&mut hook(&scratch, "codx"), cut("Stop")).code, Some(1));
}

#[test]
fn a_broken_managed_file_blocks() {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/config.toml", "\n[[hooks.PreToolUse");
    for agent in AGENTS {
        assert_has(
            refusal(agent, shell(&scratch, agent, "ls")),
            "config.toml:2",
        );
    }
}

#[test]
fn a_slow_hook_is_ended_in_time_for_the_others_verdicts() {
    let slow = json!({"type": "command", "command": "sleep 600"});
    let quick = json!({"type": "command", "command": "echo no >&2; exit 2"});
    let scratch = guarded_by(&hooks("PreToolUse", json!([slow, quick])));
    let mut hook = hook(&scratch, "ax-code");
    hook.envs([
        ("HOOK_EVENT", "PreToolUse"),
        ("HOOK_TOOL", "bash"),
        ("AX_CODE_HOOK_TIMEOUT_MS", "4000"),
    ]);
    assert_eq!(refusal("ax-code", feed(&mut hook, "{}")), "no\n");
}

#[test]
fn stdin_that_never_closes_ends_in_a_verdict() {
    let scratch = Scratch::new();
    let mut hook = hook(&scratch, "codex");
    hook.args(["--event", "PreToolUse", "--deadline", "0.2"]);
    let mut child = hook
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut held = child.stdin.take().unwrap();
    held.write_all(b"{").unwrap();
    let reply: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn a_compile_that_is_cut_short_blocks_and_is_finished_by_a_detached_process() {
    let scratch = guarded_by(&pack("block-force-push", ""));
    let mut hook = hook(&scratch, "codex");
    hook.env("XDG_CACHE_HOME", scratch.path("cache"))
        .args(["--deadline", "0.2"]);
    // On a slow machine the watchdog answers first, and it words the start differently.
    let reason = refusal("codex", feed(&mut hook, bash("ls").to_string()));
    assert_has(&reason, "blocked this");
    assert_has(&reason, "to be safe");
    eventually("a call passes", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        feed(&mut hook, bash("ls").to_string()).ok().is_empty()
    });
}

#[test]
fn an_async_command_is_detached() {
    let waits =
        "cat > event; until [ -e go ]; do sleep 0.02; [ -e event ] || exit; done; mv event seen";
    let scratch = guarded_by(&hooks(
        "PreToolUse",
        json!([{"type": "command", "command": waits, "async": true}] ),
    ));
    assert_eq!(shell(&scratch, "codex", "ls").ok(), "");
    scratch.write("project/go", "");
    eventually("the async hook has ended", || {
        scratch.path("project/seen").exists()
    });
    assert_eq!(scratch.read("project/seen"), bash("ls").to_string());
}

#[test]
fn warnings_about_trust_come_with_a_prompt_not_with_each_call() {
    let scratch = Scratch::new();
    scratch.write(
        "project/.hookbox/hooks.json",
        pack("block-force-push", "").to_string(),
    );
    assert_eq!(shell(&scratch, "codex", "ls").ok(), "");
    let prompt = send(
        &scratch,
        "codex",
        &event("UserPromptSubmit", json!({"prompt": "p"})),
    );
    assert_has(&prompt.json()["systemMessage"], "hookbox trust");
}
