//! Copilot CLI, Gemini CLI and OpenCode, whose events and answers hookbox translates.

mod answers;
mod doctor;
mod events;
mod install;
mod recorded;

use serde_json::{Value, json};

use crate::support::{Finished, Scratch, feed};

const COPILOT: &str = "copilot-cli";
const GEMINI: &str = "gemini-cli";
const OPENCODE: &str = "opencode";
const AGENTS: [&str; 3] = [COPILOT, GEMINI, OPENCODE];

const EVENTS: [&str; 11] = [
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PreCompact",
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "PostCompact",
];

/// A scratch whose managed layer, which needs no trust, runs `command` on `events`.
fn running(events: &[&str], command: &str) -> Scratch {
    let scratch = Scratch::new();
    let group = json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks: Value = events.iter().map(|name| (*name, group.clone())).collect();
    scratch.write(
        "etc/hookbox/hooks.json",
        json!({"hooks": hooks}).to_string(),
    );
    scratch
}

/// A scratch whose one hook saves each event for [`seen`].
fn recording() -> Scratch {
    running(&EVENTS, r#"{ cat; echo; } >> "$HOME/seen""#)
}

/// The events that hooks get for `payload`.
#[track_caller]
fn seen(scratch: &Scratch, agent: &str, payload: &Value) -> Vec<Value> {
    scratch.write("home/seen", "");
    let answer = send(scratch, agent, payload).ok();
    let no_objection: &[&str] = if agent == COPILOT {
        &[""]
    } else {
        &["", "{}\n"]
    };
    assert!(no_objection.contains(&&*answer), "{payload}: {answer}");
    let lines = scratch.read("home/seen");
    let events = lines.lines().filter(|line| !line.is_empty());
    events.map(|it| serde_json::from_str(it).unwrap()).collect()
}

fn send(scratch: &Scratch, agent: &str, payload: &Value) -> Finished {
    let mut hook = scratch.command(&["hook", "--agent", agent]);
    feed(&mut hook, payload.to_string())
}

/// The answer to `payload`, without Copilot's lines of progress.
#[track_caller]
fn answer(scratch: &Scratch, agent: &str, payload: &Value) -> Value {
    let printed = send(scratch, agent, payload).ok();
    serde_json::from_str(printed.lines().last().unwrap_or("null")).unwrap()
}

/// The reason in `answer`, if it refuses a call in the one form that `agent` obeys.
fn refusal<'a>(agent: &str, answer: &'a Value) -> Option<&'a str> {
    match agent {
        COPILOT if answer["permissionDecision"] == "deny" => {
            answer["permissionDecisionReason"].as_str()
        }
        GEMINI if answer["decision"] == "deny" => answer["reason"].as_str(),
        OPENCODE => answer["block"].as_str(),
        _ => None,
    }
}

/// What `agent` sends before a tool. OpenCode's is that of version 1.
fn call(agent: &str, tool: &str, args: Value) -> Value {
    match agent {
        COPILOT => json!({"sessionId": "s", "toolName": tool, "toolArgs": args}),
        GEMINI => json!({
            "session_id": "s", "hook_event_name": "BeforeTool", "tool_name": tool, "tool_input": args,
        }),
        _ => json!({"input": {"tool": tool, "sessionID": "s"}, "output": {"args": args}}),
    }
}

fn shell(agent: &str, command: &str) -> Value {
    let tool = if agent == GEMINI {
        "run_shell_command"
    } else {
        "bash"
    };
    call(agent, tool, json!({"command": command}))
}

/// What `agent` sends after a shell command that printed `output`.
fn shell_result(agent: &str, output: &str) -> Value {
    let mut payload = shell(agent, "make");
    match agent {
        COPILOT => payload["toolResult"] = json!({"textResultForLlm": output}),
        GEMINI => {
            payload["hook_event_name"] = "AfterTool".into();
            payload["tool_response"] = json!({"llmContent": output});
        }
        _ => {
            payload["input"]["args"] = payload["output"]["args"].take();
            payload["output"] = json!({"output": output});
        }
    }
    payload
}

fn prompt(agent: &str, text: &str) -> Value {
    match agent {
        COPILOT => json!({"sessionId": "s", "prompt": text}),
        GEMINI => json!({"session_id": "s", "hook_event_name": "BeforeAgent", "prompt": text}),
        _ => json!({"input": {"sessionID": "s"}, "output": {"parts": [{"text": text}]}}),
    }
}

fn turn_end(agent: &str) -> Value {
    match agent {
        COPILOT => json!({"sessionId": "s", "stopReason": "end_turn", "stop_hook_active": true}),
        GEMINI => {
            json!({"session_id": "s", "hook_event_name": "AfterAgent", "stop_hook_active": true})
        }
        _ => {
            json!({"input": {"event": {"type": "session.idle", "properties": {"sessionID": "s"}}}})
        }
    }
}

/// The file to which `install` writes, without and with `--managed`.
fn installed_files(agent: &str) -> [&'static str; 2] {
    match agent {
        COPILOT => [
            "home/.copilot/hooks/hookbox.json",
            "etc/github-copilot/policy.d/hookbox.json",
        ],
        GEMINI => ["home/.gemini/settings.json", "etc/gemini-cli/settings.json"],
        _ => [
            "home/.config/opencode/plugins/hookbox.js",
            "etc/opencode/plugins/hookbox.js",
        ],
    }
}
