//! Every payload that was recorded from the real agents, as a hook gets it.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use super::{COPILOT, GEMINI, OPENCODE, recording, seen};
use crate::support::checkout;

/// The event that hooks get for each recorded payload of `agent`, by the case's id. `expected`
/// names the event for a case, or none if no hook is to run.
fn translate_all(
    agent: &str,
    expected: impl Fn(&Value) -> Option<String>,
) -> HashMap<String, Value> {
    let scratch = recording();
    scratch.write(
        "home/.copilot/mcp-config.json",
        r#"{"mcpServers": {"my-notes": {}}}"#,
    );
    scratch.write(
        "home/.config/opencode/opencode.jsonc",
        r#"{"mcp": {"my_notes": {},}} // mine"#,
    );
    let cases = fs::read_to_string(checkout(&format!("tests/cases/{agent}-events.jsonl"))).unwrap();
    let mut events = HashMap::new();
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let id = case["id"].as_str().unwrap();
        let mut seen = seen(&scratch, agent, &case["event"]);
        let names: Vec<_> = seen
            .iter()
            .map(|it| it["hook_event_name"].clone())
            .collect();
        assert_eq!(names, Vec::from_iter(expected(&case)), "{id}");
        if let Some(event) = seen.pop() {
            assert_is_in_codexs_shape(id, &event);
            events.insert(id.to_owned(), event);
        }
    }
    events
}

fn assert_is_in_codexs_shape(id: &str, event: &Value) {
    assert_ne!(event["session_id"], "", "{id}");
    let input = &event["tool_input"];
    let texts: &[&str] = match event["tool_name"].as_str() {
        Some("Bash" | "apply_patch") => &["command"],
        Some("Read") => &["file_path"],
        Some("Write") => &["file_path", "content"],
        Some("Edit") if event["hook_event_name"] == "PermissionRequest" => &["file_path"],
        Some("Edit") => &["file_path", "old_string", "new_string"],
        Some("Grep") => &["pattern"],
        Some("WebFetch") => &["url"],
        Some("WebSearch") => &["query"],
        Some("Agent") => &["prompt", "subagent_type"],
        Some("Glob" | "read_bash" | "read_mcp_resource" | "complete_task" | "execute") | None => {
            &[]
        }
        Some(mcp) if mcp.starts_with("mcp__my-notes__") || mcp.starts_with("mcp__my_notes__") => {
            &["text"]
        }
        Some(other) => panic!("{id}: {other} has not been translated"),
    };
    for name in texts {
        assert!(input[name].is_string(), "{id}: {input} lacks {name}");
    }
    let text = match event["hook_event_name"].as_str().unwrap() {
        "PostToolUse" => "tool_response",
        "PostToolUseFailure" => "error",
        "UserPromptSubmit" => "prompt",
        _ => "cwd",
    };
    assert!(event[text].is_string(), "{id}: {event} lacks {text}");
}

#[track_caller]
fn assert_fields(event: &Value, wanted: Value) {
    for (name, value) in wanted.as_object().unwrap() {
        assert_eq!(&event[name], value, "{name} of {event}");
    }
}

#[test]
fn copilots_payloads_in_both_spellings() {
    let events = translate_all(COPILOT, |case| {
        let key = case["registered_as"].as_str().unwrap();
        let in_subagent = case["id"].as_str().unwrap().ends_with("in-subagent");
        let capitalised = key[..1].to_uppercase() + &key[1..];
        match capitalised.as_str() {
            "AgentStop" | "Stop" => (!in_subagent).then(|| "Stop".into()),
            "UserPromptSubmitted" => Some("UserPromptSubmit".into()),
            "UserPromptTransformed" | "PreMcpToolCall" | "Notification" | "ErrorOccurred" => None,
            name => Some(name.into()),
        }
    });
    let event = |id: &str| &events[&format!("copilot-{id}")];
    let failed =
        json!({"exit_code": 1, "tool_response": "cat: missing: No such file or directory"});
    assert_fields(event("postToolUse-bash-2"), failed.clone());
    assert_fields(event("PostToolUse-Bash-2"), failed);
    assert_fields(event("postToolUse-bash"), json!({"exit_code": 0}));
    assert_fields(event("postToolUse-bash-3"), json!({"exit_code": null}));
    assert_fields(
        event("PreToolUse-Edit-2"),
        json!({"tool_name": "apply_patch"}),
    );
    assert_fields(event("sessionStart-new"), json!({"source": "startup"}));
    assert_fields(
        event("subagentStop"),
        json!({"last_assistant_message": "said"}),
    );
    for id in [
        "preToolUse-my-notes-add_note",
        "permissionRequest-my-notes/add_note",
    ] {
        assert_fields(event(id), json!({"tool_name": "mcp__my-notes__add_note"}));
    }
    assert_fields(
        event("preToolUse-bash-in-subagent"),
        json!({"session_id": event("preToolUse-bash")["session_id"], "agent_type": "task"}),
    );
}

#[test]
fn geminis_payloads() {
    let events = translate_all(GEMINI, |case| {
        Some(match case["event"]["hook_event_name"].as_str().unwrap() {
            "BeforeTool" => "PreToolUse".into(),
            "AfterTool" => "PostToolUse".into(),
            "BeforeAgent" => "UserPromptSubmit".into(),
            "AfterAgent" => "Stop".into(),
            name @ ("SessionStart" | "SessionEnd") => name.into(),
            _ => return None,
        })
    });
    let event = |id: &str| &events[&format!("gemini-{id}")];
    assert_fields(
        event("AfterTool-run_shell_command-2"),
        json!({
            "cwd": "/home/dev/project/src", "exit_code": 1,
            "tool_response": "cat: missing: No such file or directory",
        }),
    );
    assert_fields(
        event("AfterTool-run_shell_command"),
        json!({"exit_code": 0, "tool_response": "hello"}),
    );
    assert_fields(
        event("AfterTool-run_shell_command-3"),
        json!({"exit_code": null}),
    );
    assert_fields(
        event("AfterTool-mcp_my_notes_add_note"),
        json!({"tool_name": "mcp__my_notes__add_note", "tool_response": "noted"}),
    );
    assert_fields(
        event("AfterAgent"),
        json!({"last_assistant_message": "done"}),
    );
    for (id, path) in [
        ("BeforeTool-write_file-corrected-path", "w.txt"),
        ("BeforeTool-write_file-corrected-path-2", "a.b"),
        (
            "AfterTool-replace-corrected-path",
            "/home/dev/project/deep/dir/key.txt",
        ),
    ] {
        assert_eq!(event(id)["tool_input"]["file_path"], path);
    }
}

#[test]
fn opencodes_payloads_in_both_versions() {
    let events = translate_all(OPENCODE, |case| {
        let (id, hook) = (case["id"].as_str().unwrap(), case["hook"].as_str().unwrap());
        let name = match hook {
            "tool.execute.before" => "PreToolUse",
            "tool.execute.after" if case["event"]["status"] == "error" => "PostToolUseFailure",
            "tool.execute.after" => "PostToolUse",
            "chat.message" | "session.prompt" => "UserPromptSubmit",
            _ if id.ends_with("session.created-2") => "SubagentStart",
            _ if id.contains("session.created") => "SessionStart",
            _ if id.contains("session.idle") => "Stop",
            _ => return None,
        };
        Some(name.into())
    });
    for id in [
        "opencode1-tool.execute.after-bash-2",
        "opencode2-tool.execute.after-shell-2",
    ] {
        let output = "cat: missing: No such file or directory\n";
        let wanted = json!({"exit_code": 1, "tool_response": output, "tool_use_id": "call_0002"});
        assert_fields(&events[id], wanted);
        assert!(
            events[id]["cwd"]
                .as_str()
                .unwrap()
                .ends_with("/project/src")
        );
    }
    let prompt = events["opencode1-chat.message"]["prompt"].as_str().unwrap();
    assert!(prompt.contains("1: gamma") && prompt.contains("go, and see"));
}
