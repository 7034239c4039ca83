//! Command hooks in hookbox's own layers, under every agent.

mod answers;
mod entries;
mod environment;
mod events;
mod sessions;
mod view;

use serde_json::{Value, json};

use crate::support::{Finished, Scratch, event, feed, hooks};

const AGENTS: [&str; 3] = ["codex", "claude-code", "ax-code"];

/// A scratch whose managed layer, which needs no trust, holds `config`.
fn with_config(config: &Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/hooks.json", config.to_string());
    scratch
}

fn with_hook(event: &str, handler: Value) -> Scratch {
    with_config(&hooks(event, json!([handler])))
}

fn command(script: &str) -> Value {
    json!({"type": "command", "command": script})
}

/// A hook that was written for Claude Code.
fn moved(script: &str) -> Value {
    with(command(script), "dialect", "claude-code")
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// A script that prints `reply`.
fn prints(reply: &Value) -> String {
    format!("printf '%s\\n' '{reply}'")
}

/// A reply with `fields` in its `hookSpecificOutput`.
fn specific(event: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": with(fields, "hookEventName", event)})
}

fn after_bash(stdout: &str) -> Value {
    let response = json!({"stdout": stdout, "stderr": "", "interrupted": false});
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "env"}});
    event("PostToolUse", with(call, "tool_response", response))
}

/// Sends `hookbox hook` an event as Codex or Claude Code does.
fn send(scratch: &Scratch, agent: &str, event: &Value) -> Finished {
    feed(
        &mut scratch.command(&["hook", "--agent", agent]),
        event.to_string(),
    )
}

fn send_ax(scratch: &Scratch, event: &str, tool: &str, args: &str) -> Finished {
    let mut hook = scratch.command(&["hook", "--agent", "ax-code"]);
    hook.envs([
        ("HOOK_EVENT", event),
        ("HOOK_TOOL", tool),
        ("HOOK_SESSION_ID", "s"),
    ]);
    feed(&mut hook, args)
}
