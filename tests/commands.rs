//! Command hooks as processes: where they run, and how they end.

use std::io::Write as _;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, bash, event, eventually, feed, hooks, is_running};

const DENY: &str = r#"echo '{"decision": "block", "reason": "no"}'"#;

fn command(text: &str, timeout: u64) -> Value {
    hooks(
        "PreToolUse",
        json!([{"type": "command", "command": text, "timeout": timeout}]),
    )
}

fn error_of(outcome: &Value) -> &Value {
    assert_eq!(
        outcome["runs"][0]["entries"][0]["kind"], "error",
        "{outcome}"
    );
    &outcome["runs"][0]["entries"][0]["text"]
}

/// The id that a hook wrote to `project/pid`.
fn recorded_pid(scratch: &Scratch) -> String {
    let read = || std::fs::read_to_string(scratch.path("project/pid")).unwrap_or_default();
    eventually("the hook has started", || read().ends_with('\n'));
    read()
}

#[test]
fn a_hook_gets_the_payload_as_it_came_in_the_sessions_directory() {
    let scratch = Scratch::new();
    let payload = r#"{ "hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": "/",
        "permission_mode": "aNewMode", "later": [1.50, "\u00e9"] }"#;
    let config = command("cat > seen; pwd > dir; printf %s \"$API_KEY\" > env", 30);
    feed(scratch.dispatcher(&config).env("API_KEY", "k"), payload).json();
    assert_eq!(scratch.read("project/seen"), payload);
    assert_eq!(
        scratch.read("project/dir").trim(),
        scratch.path("project").to_str().unwrap()
    );
    assert_eq!(scratch.read("project/env"), "k");
}

#[test]
fn an_unknown_event_is_no_error() {
    let outcome = Scratch::new().dispatch_with(&command(DENY, 30), &event("Later", json!({})));
    assert_eq!(
        (&outcome["event"], &outcome["decision"]),
        (&json!("Later"), &json!("none"))
    );
}

#[test]
fn hooks_start_together() {
    let meet = |mine: &str, other: &str| {
        let text = format!("touch {mine}; until [ -e {other} ]; do sleep 0.01; done");
        json!({"type": "command", "command": text, "timeout": 60})
    };
    let config = hooks("PreToolUse", json!([meet("a", "b"), meet("b", "a")]));
    let outcome = Scratch::new().dispatch_with(&config, &bash("ls"));
    assert_eq!(outcome["runs"][0]["status"], "completed");
    assert_eq!(outcome["runs"][1]["status"], "completed");
}

#[test]
fn a_hook_that_never_reads_a_large_event_keeps_its_verdict() {
    let event = bash(&"x".repeat(2 << 20));
    for text in [DENY.to_owned(), format!("exec 0<&-; sleep 0.1; {DENY}")] {
        let outcome = Scratch::new().dispatch_with(&command(&text, 60), &event);
        assert_eq!(outcome["reason"], "no", "{text}");
    }
}

#[test]
fn the_deadline_ends_a_group_that_ignores_signals_and_stdin() {
    let scratch = Scratch::new();
    let config = command("trap '' TERM INT; sleep 600 & echo $! > pid; wait", 1);
    let outcome = scratch.dispatch_with(&config, &bash(&"x".repeat(1 << 20)));
    assert_has(error_of(&outcome), "timed out after 1 s; raise `timeout`");
    assert_eq!(outcome["decision"], "none");
    assert_has(&outcome["warnings"], "timed out");
    let pid = recorded_pid(&scratch);
    eventually("the hook's child has ended", || !is_running(&pid));
}

#[test]
fn a_flood_is_ended_and_names_the_limit() {
    let outcome = Scratch::new().dispatch_with(&command("yes", 600), &bash("ls"));
    assert_has(error_of(&outcome), "limit of 16 MiB to stdout");
}

#[test]
fn a_flood_on_the_other_stream_loses_no_verdict() {
    let flood = "head -c 17000000 /dev/zero";
    for text in [
        format!("{flood} >&2; {DENY}"),
        format!("{flood}; echo no >&2; exit 2"),
    ] {
        let outcome = Scratch::new().dispatch_with(&command(&text, 600), &bash("ls"));
        assert_eq!(outcome["reason"], "no", "{text}");
    }
}

#[test]
fn a_child_that_holds_the_pipes_is_ended_and_the_verdict_kept() {
    let scratch = Scratch::new();
    let config = command(&format!("sleep 600 & echo $! > pid; {DENY}"), 600);
    let outcome = scratch.dispatch_with(&config, &bash("ls"));
    assert_eq!(outcome["reason"], "no");
    assert_has(
        &outcome["warnings"],
        "left a child process that kept its output open",
    );
    let pid = recorded_pid(&scratch);
    eventually("the child has ended", || !is_running(&pid));
}

#[test]
fn a_child_that_lets_go_of_the_pipes_lives_on() {
    let scratch = Scratch::new();
    let child = "(until [ -e go ]; do sleep 0.02; [ -e here ] || exit; done; touch lived)";
    let config = command(&format!("touch here; {child} >/dev/null 2>&1 &"), 600);
    assert_eq!(
        scratch.dispatch_with(&config, &bash("ls"))["warnings"],
        json!([])
    );
    scratch.write("project/go", "");
    eventually("the child has gone on", || {
        scratch.path("project/lived").exists()
    });
}

#[test]
fn a_greeting_before_the_json_keeps_codexs_outcome_and_is_shown() {
    let config = command(&format!("echo Welcome back; {DENY}"), 30);
    let outcome = Scratch::new().dispatch_with(&config, &bash("ls"));
    assert_eq!(outcome["decision"], "none");
    assert_has(&outcome["warnings"], "Welcome back");
}

#[test]
fn a_missing_script_that_exits_2_is_reported_as_broken() {
    let outcome = Scratch::new().dispatch_with(&command("python3 gone.py", 60), &bash("ls"));
    assert_eq!(outcome["decision"], "block");
    assert_has(
        &outcome["warnings"],
        "suggests that the command itself is broken",
    );
}

#[test]
fn a_failure_under_on_failure_block_says_which_hook_broke_and_how() {
    let handler = json!({"type": "command", "command": "kill -SEGV $$", "onFailure": "block"});
    let outcome = Scratch::new().dispatch_with(&hooks("PreToolUse", json!([handler])), &bash("ls"));
    assert_eq!(outcome["runs"][0]["status"], "blocked");
    for part in ["`kill -SEGV $$`", "hooks.json:1", "is broken", "signal 11"] {
        assert_has(&outcome["reason"], part);
    }
}

#[test]
fn a_signal_leaves_no_hook_running() {
    let text = "trap '' TERM INT; sleep 600 & echo $! > pid; wait";
    let in_background = json!([{"type": "command", "command": text, "async": true}]);
    let event = bash("ls");
    let requests = format!(
        "{}\n{}\n",
        json!({"jsonrpc": "2.0", "method": "v1/session.open", "params": {"session": "s"}}),
        json!({"jsonrpc": "2.0", "method": "v1/session.dispatch", "params": {"session": "s", "event": event}}),
    );
    for (subcommand, config, stdin) in [
        ("dispatch", command(text, 600), event.to_string()),
        (
            "dispatch",
            hooks("PreToolUse", in_background),
            event.to_string(),
        ),
        ("hook", command(text, 600), event.to_string()),
        ("serve", command(text, 600), requests),
    ] {
        for (signal, code) in [("-INT", 130), ("-TERM", 143)] {
            let scratch = Scratch::new();
            let config = scratch.write("hooks.json", config.to_string());
            let mut hookbox = scratch.command(&[subcommand, "--config", config.to_str().unwrap()]);
            let mut child = hookbox
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            child
                .stdin
                .take()
                .unwrap()
                .write_all(stdin.as_bytes())
                .unwrap();
            let pid = recorded_pid(&scratch);
            feed(
                Command::new("kill").args([signal, &child.id().to_string()]),
                "",
            )
            .ok();
            assert_eq!(child.wait().unwrap().code(), Some(code), "{subcommand}");
            eventually("the hook has ended", || !is_running(&pid));
        }
    }
}
