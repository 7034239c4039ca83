//! MCP tool hooks: the protocol's rules, against a real server.

mod embedded;
mod faults;
mod http;

use std::path::PathBuf;

use hookbox::{Event, Host, HostBuilder, Layer, Session};
use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, bash, checkout, event, feed};

fn server_script() -> PathBuf {
    checkout("tests/mcp/server.py")
}

/// An entry of `[mcp_servers]` for the test server, with `keys` added.
fn stdio(keys: Value) -> Value {
    with(
        json!({"command": "python3", "args": [server_script()]}),
        keys,
    )
}

fn hook(tool: &str, keys: Value) -> Value {
    with(
        json!({"type": "mcp_tool", "server": "box", "tool": tool}),
        keys,
    )
}

fn with(mut object: Value, keys: Value) -> Value {
    let keys = keys.as_object().unwrap().clone();
    object.as_object_mut().unwrap().extend(keys);
    object
}

/// Each hook runs for the `SessionStart` whose source is its tool, so its text becomes context.
fn by_tool(hooks: &[Value]) -> Value {
    let group = |hook: &Value| json!({"matcher": hook["tool"], "hooks": [hook]});
    json!({"SessionStart": hooks.iter().map(group).collect::<Vec<_>>()})
}

fn start(tool: &str) -> Value {
    event("SessionStart", json!({"source": tool}))
}

fn configure(scratch: &Scratch, server: Value, hooks: Value) -> PathBuf {
    let config = json!({"mcp_servers": {"box": server}, "hooks": hooks});
    scratch.write("config.toml", toml::to_string(&config).unwrap())
}

fn dispatcher(scratch: &Scratch, server: Value, hooks: Value) -> std::process::Command {
    let mut command = scratch.command(&["dispatch", "--json"]);
    command
        .arg("--config")
        .arg(configure(scratch, server, hooks));
    command
}

/// The outcome of `event` under one hook.
fn dispatch(scratch: &Scratch, server: Value, hook: Value, event: &Value) -> Value {
    let hooks = json!({event["hook_event_name"].as_str().unwrap(): [{"hooks": [hook]}]});
    feed(&mut dispatcher(scratch, server, hooks), event.to_string()).json()
}

fn open(builder: HostBuilder, scratch: &Scratch, server: Value, hooks: &[Value]) -> Session {
    let layer = Layer::file(configure(scratch, server, by_tool(hooks)));
    let builder = builder.discover(false).layer(layer);
    let host = (builder
        .system_dir(scratch.path("etc"))
        .state_dir(scratch.path("state")))
    .build();
    host.load(scratch.path("project"))
        .unwrap()
        .open_session()
        .unwrap()
}

fn session(scratch: &Scratch, server: Value, hooks: &[Value]) -> Session {
    open(Host::builder(), scratch, server, hooks)
}

/// What the hook for `tool` said: its context, or its error.
async fn call(session: &Session, tool: &str) -> String {
    let event = Event::parse(start(tool).to_string()).unwrap();
    session.dispatch(&event).await.runs[0].entries[0]
        .text
        .clone()
}

/// The messages with this method that the server got.
fn received(scratch: &Scratch, method: &str) -> Vec<Value> {
    let log = std::fs::read_to_string(scratch.path("project/received.jsonl")).unwrap_or_default();
    let messages = log
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages
        .filter(|message| message["method"] == method)
        .collect()
}

fn text(text: impl ToString) -> Value {
    json!({"type": "text", "text": text.to_string()})
}

/// Asserts that the one run failed without blocking, and gives its error.
#[track_caller]
fn failure(outcome: &Value) -> &str {
    assert_eq!(outcome["decision"], "none", "{outcome}");
    assert_eq!(outcome["runs"][0]["status"], "failed", "{outcome}");
    outcome["runs"][0]["entries"][0]["text"].as_str().unwrap()
}

#[test]
fn a_results_text_is_read_as_a_commands_stdout() {
    let deny = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "not ${tool_input.command}",
    }});
    // An MCP hook is synchronous whatever it asks for.
    let hook = hook(
        "reply",
        json!({"input": {"content": [text(deny)]}, "async": true}),
    );
    let outcome = dispatch(&Scratch::new(), stdio(json!({})), hook, &bash("ls"));
    assert_eq!(
        (&outcome["decision"], &outcome["reason"]),
        (&json!("block"), &json!("not ls"))
    );
    assert_eq!(outcome["runs"][0]["type"], "mcp_tool");
}

#[test]
fn text_blocks_are_joined_and_the_rest_is_ignored() {
    let image = json!({"type": "image", "data": "", "mimeType": "image/png"});
    for (content, context) in [
        (
            json!([text("one"), image, text("two")]),
            json!(["one\ntwo"]),
        ),
        (json!([]), json!([])),
    ] {
        let result = json!({"content": content, "structuredContent": {"continue": false}});
        let hook = hook("reply", json!({"input": result}));
        let outcome = dispatch(&Scratch::new(), stdio(json!({})), hook, &start("startup"));
        assert_eq!(
            (&outcome["context"], &outcome["decision"]),
            (&context, &json!("none"))
        );
    }
}

#[test]
fn the_server_gets_the_filled_input_and_one_call() {
    let scratch = Scratch::new();
    let input = json!({"all": "${tool_input}", "list": [{"line": "$ ${tool_input.command}"}]});
    let hook = hook("pid", json!({"input": input}));
    // The hook has no matcher, so it would run on its own call if that raised an event.
    let outcome = dispatch(&scratch, stdio(json!({})), hook, &bash("ls"));
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 1);

    let [call] = &received(&scratch, "tools/call")[..] else {
        panic!("{outcome}");
    };
    let filled = json!({"all": {"command": "ls"}, "list": [{"line": "$ ls"}]});
    assert_eq!(call["params"]["arguments"], filled);
    assert_eq!(call["params"]["_meta"]["threadId"], "session-1");
    assert_eq!(received(&scratch, "server/discover").len(), 1);
    assert_eq!(received(&scratch, "tools/list").len(), 0);
    assert_eq!(
        received(&scratch, "EOF").len(),
        1,
        "it was let to end by itself"
    );
}

#[test]
fn a_server_is_started_only_for_a_call() {
    let scratch = Scratch::new();
    let hooks = by_tool(&[hook("pid", json!({"input": {"x": "${agent_id}"}}))]);
    let mut command = dispatcher(&scratch, stdio(json!({})), hooks);
    assert_eq!(
        feed(&mut command, start("other").to_string()).json()["runs"],
        json!([])
    );
    let outcome = feed(&mut command, start("pid").to_string()).json();
    assert_has(failure(&outcome), "needs `${agent_id}`");
    assert!(!scratch.path("project/received.jsonl").exists());
}

#[test]
fn an_error_or_a_missing_server_or_tool_does_not_block_unless_asked_to() {
    let is_error = json!({"input": {"isError": true, "content": [text("no database")]}});
    for (server, hook, error) in [
        (
            json!({}),
            hook("reply", is_error),
            "reported an error: no database",
        ),
        (
            json!({}),
            hook("nope", json!({})),
            "error -32602: Unknown tool: nope",
        ),
        (
            json!({}),
            hook("pid", json!({"server": "bax"})),
            "did you mean `box`?",
        ),
        (
            json!({"enabled": false}),
            hook("pid", json!({})),
            "`enabled = false`",
        ),
        (
            json!({"disabled_tools": ["pid"]}),
            hook("pid", json!({})),
            "`disabled_tools`",
        ),
        (
            json!({"enabled_tools": ["reply"]}),
            hook("pid", json!({})),
            "`enabled_tools`",
        ),
        (
            json!({"command": "no-such-program"}),
            hook("pid", json!({})),
            "no-such-program",
        ),
        (
            json!({"cwd": "gone"}),
            hook("pid", json!({})),
            "gone does not exist",
        ),
    ] {
        let (scratch, server) = (Scratch::new(), stdio(server));
        let outcome = dispatch(&scratch, server.clone(), hook.clone(), &bash("ls"));
        assert_has(failure(&outcome), error);
        assert_has(&outcome["warnings"], error);

        let guard = with(hook, json!({"onFailure": "block"}));
        let outcome = dispatch(&scratch, server, guard, &bash("ls"));
        assert_eq!(outcome["decision"], "block");
        assert_has(&outcome["reason"], error);
    }
}

#[test]
fn a_server_gets_a_reduced_environment_in_the_sessions_directory() {
    let scratch = Scratch::new();
    let server = stdio(json!({"env": {"LITERAL": "${HOME}"}, "env_vars": ["PASSED"]}));
    let mut command = dispatcher(&scratch, server, by_tool(&[hook("environment", json!({}))]));
    command.envs([("PASSED", "1"), ("WITHHELD", "1")]);
    command.envs([
        ("SSL_CERT_FILE", "/ca.pem"),
        ("NODE_EXTRA_CA_CERTS", "ca.pem"),
    ]);
    let outcome = feed(&mut command, start("environment").to_string()).json();
    let seen = outcome["context"][0].as_str().unwrap();
    assert!(seen.starts_with(scratch.path("project").to_str().unwrap()));
    for variable in [" HOME=/", " TMPDIR=/", " LITERAL=${HOME}", " PASSED=1"] {
        assert_has(seen, variable);
    }
    assert_has(seen, " SSL_CERT_FILE=/ca.pem");
    let absolute = scratch.path("project/ca.pem");
    assert_has(
        seen,
        &format!(" NODE_EXTRA_CA_CERTS={}", absolute.display()),
    );
    assert!(!seen.contains("WITHHELD") && !seen.contains("XDG_CACHE_HOME"));
}

#[test]
fn an_elicitation_is_declined_where_nobody_can_be_asked() {
    let hook = hook("elicit", json!({}));
    let outcome = dispatch(&Scratch::new(), stdio(json!({})), hook, &start("startup"));
    assert_eq!(outcome["context"], json!(["decline"]));
}

#[test]
fn session_end_does_not_support_it() {
    let end = event("SessionEnd", json!({"reason": "other"}));
    let outcome = dispatch(
        &Scratch::new(),
        stdio(json!({})),
        hook("pid", json!({})),
        &end,
    );
    assert_eq!(outcome["runs"], json!([]));
    assert_has(&outcome["warnings"], "SessionEnd");
}

#[test]
fn a_hook_needs_trust_before_its_server_starts() {
    let scratch = Scratch::new();
    configure(
        &scratch,
        stdio(json!({})),
        by_tool(&[hook("pid", json!({}))]),
    );
    scratch.write("home/.codex/config.toml", scratch.read("config.toml"));
    assert_eq!(
        scratch.dispatch(&start("pid"))["skipped"][0]["reason"],
        "untrusted"
    );
    assert!(!scratch.path("project/received.jsonl").exists());

    let mut command = scratch.command(&["dispatch", "--json", "--dangerously-bypass-hook-trust"]);
    let outcome = feed(&mut command, start("pid").to_string()).json();
    assert_eq!(outcome["runs"][0]["status"], "completed");
}

#[test]
fn inside_an_agent_it_runs_on_hookboxs_own_connection() {
    let scratch = Scratch::new();
    let config = configure(
        &scratch,
        stdio(json!({})),
        by_tool(&[hook("pid", json!({}))]),
    );
    let mut command = scratch.command(&["hook", "--agent", "codex"]);
    command.arg("--config").arg(config);
    feed(&mut command, start("pid").to_string()).ok();
    assert_eq!(received(&scratch, "tools/call").len(), 1);
}
