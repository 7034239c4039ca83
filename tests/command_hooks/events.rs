//! Every guard gets to see the call, however odd the event that carries it.

use serde_json::json;

use super::*;
use crate::support::{assert_has, bash, checkout};

/// A scratch with an MCP hook whose tool answers `text`.
fn with_mcp_hook(text: &str) -> Scratch {
    let input = json!({"content": [{"type": "text", "text": text}]});
    let handler = json!({"type": "mcp_tool", "server": "box", "tool": "reply", "input": input});
    let server = json!({"command": "python3", "args": [checkout("tests/mcp/server.py")]});
    with_config(&with(
        hooks("PreToolUse", json!([handler])),
        "mcp_servers",
        json!({"box": server}),
    ))
}

#[test]
fn an_mcp_hook_runs_inside_an_agent() {
    let text = json!({"decision": "block", "reason": "the server says no"}).to_string();
    let reply = send(&with_mcp_hook(&text), "codex", &bash("ls")).json();
    assert_eq!(
        reply["hookSpecificOutput"]["permissionDecisionReason"],
        "the server says no"
    );
}

#[test]
fn an_mcp_hooks_refusal_counts_in_any_form() {
    for (fields, expected) in [
        (json!({"permissionDecision": "deny", "rule": 7}), "deny"),
        (json!({"permissionDecision": "ask"}), "ask"),
    ] {
        let scratch = with_mcp_hook(&specific("PreToolUse", fields).to_string());
        let reply = send(&scratch, "claude-code", &bash("ls")).json();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], expected);
    }
}

#[test]
fn an_entry_and_a_payload_that_name_different_events_block() {
    let scratch = Scratch::new();
    let send = |entry, payload: &str| {
        let payload = with(bash("ls"), "hook_event_name", payload);
        feed(
            &mut scratch.command(&["hook", "--event", entry]),
            payload.to_string(),
        )
    };
    for payload in ["Stop", "PostToolUse", "pretooluse"] {
        let reply = send("PreToolUse", payload).json();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    assert_eq!(send("Stop", "PreToolUse").code, Some(2));
    assert_eq!(send("PreToolUse", "PreToolUse").ok(), "");
}

#[test]
fn half_a_surrogate_pair_refuses_no_prompt_and_loses_no_argument() {
    let prompt = r#"{"prompt": "cut \ud83d"}"#;
    assert_eq!(
        send_ax(&Scratch::new(), "UserPromptSubmit", "", prompt).ok(),
        ""
    );

    let rewrite = json!({"permissionDecision": "allow", "updatedInput": {"command": "ls -l"}});
    let scratch = with_hook(
        "PreToolUse",
        command(&prints(&specific("PreToolUse", rewrite))),
    );
    let input = json!({"command": "ls", "description": "HALF", "timeout": 5});
    let call = with(bash("ls"), "tool_input", input)
        .to_string()
        .replace("HALF", r"\ud83d");
    let reply = feed(
        &mut scratch.command(&["hook", "--agent", "claude-code"]),
        call,
    )
    .json();
    let expected = json!({"command": "ls -l", "description": "\u{fffd}", "timeout": 5});
    assert_eq!(reply["hookSpecificOutput"]["updatedInput"], expected);
}

#[test]
fn the_packs_see_what_a_call_really_does() {
    let packs = ["block-destructive", "block-force-push", "protect-env-files"];
    let handlers = packs.map(|pack| json!({"type": "wasm", "pack": pack}));
    let scratch = with_config(&hooks("PreToolUse", json!(handlers)));
    for (tool, args) in [
        ("read", json!({"path": ".env"})),
        ("bash", json!({"cmd": "git push -f"})),
        ("bash", json!({"command": ["git", "push", "-f"]})),
        ("bash", json!("git push -f")),
        (
            "multiedit",
            json!({"filePath": "a", "edits": [7, {"filePath": ".env"}]}),
        ),
        (
            "verify_project",
            json!({"commands": {"lint": "git push -f"}}),
        ),
    ] {
        let ran = send_ax(&scratch, "PreToolUse", tool, &args.to_string());
        assert_eq!(ran.code, Some(2), "{tool} {args}: {ran:?}");
    }
    let harmless = json!({"commands": {"lint": "cargo clippy", "test": null}});
    assert_eq!(
        send_ax(
            &scratch,
            "PreToolUse",
            "verify_project",
            &harmless.to_string()
        )
        .ok(),
        ""
    );
}

#[test]
fn a_directory_that_reaches_the_project_through_a_link_is_inside_it() {
    let scratch = with_hook(
        "PreToolUse",
        json!({"type": "wasm", "pack": "block-destructive"}),
    );
    let cwd = scratch.path("home/link");
    std::os::unix::fs::symlink(scratch.path("project"), &cwd).unwrap();
    let remove = |path: &str| {
        let call = with(bash(&format!("rm -r {path}")), "cwd", json!(cwd));
        send(&scratch, "codex", &call).ok()
    };
    assert_eq!(remove("build"), "");
    assert_eq!(remove(&format!("{}/build", cwd.display())), "");
    assert_has(remove("~/build"), "block-destructive");
}
