//! Cursor starts Claude Code's hooks, but is not guarded. It must not be locked out, and no other
//! agent's call may pass for one of Cursor's. The payloads follow Cursor's documentation.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Finished, HOOKBOX, Scratch, assert_has, bash, feed};

const WARNING: &str = "hookbox does not guard Cursor";

fn payload(event: &str) -> Value {
    json!({
        "conversation_id": "conversation-1",
        "generation_id": "generation-1",
        "model": "model-1",
        "tool_name": "Shell",
        "tool_input": {"command": "ls", "working_directory": "/repo"},
        "cwd": "",
        "hook_event_name": event,
        "cursor_version": "3.15.0",
        "workspace_roots": ["/repo"],
    })
}

/// With no `--system-dir`, since Cursor drops every argument.
fn bare(scratch: &Scratch, stdin: &str) -> Finished {
    feed(&mut scratch.program(HOOKBOX), stdin)
}

fn hook(scratch: &Scratch, args: &str, stdin: &str) -> Finished {
    let args: Vec<&str> = ["hook"]
        .into_iter()
        .chain(args.split_whitespace())
        .collect();
    feed(&mut scratch.command(&args), stdin)
}

#[track_caller]
fn assert_only_warns(finished: &Finished, code: i32) {
    assert_eq!((finished.code, finished.stdout.as_str()), (Some(code), ""));
    assert_has(&finished.stderr, WARNING);
}

#[test]
fn a_bare_hookbox_exits_with_1_and_prints_its_help_on_stderr() {
    let scratch = Scratch::guarded();
    for stdin in ["", "junk", &bash("ls").to_string()] {
        let finished = bare(&scratch, stdin);
        assert_eq!(finished.stdout, "");
        assert_has(finished.error(), "Usage:");
    }
}

#[test]
fn a_bare_hookbox_does_not_wait_for_a_stdin_that_stays_open() {
    let scratch = Scratch::new();
    let mut command = scratch.program(HOOKBOX);
    command.stdin(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_bare_hookbox_warns_cursor() {
    let finished = bare(&Scratch::guarded(), &payload("preToolUse").to_string());
    assert_only_warns(&finished, 1);
    assert!(!finished.stderr.contains("Usage:"));
}

#[test]
fn cursor_gets_a_warning_and_no_block_from_any_entry() {
    let scratch = Scratch::guarded();
    let mut entries = vec![
        String::new(),
        "--agent cursor --event PreToolUse".to_owned(),
        "--agent claude-code --event UserPromptSubmit".to_owned(),
    ];
    let agents = "codex claude-code ax-code copilot-cli gemini-cli opencode".split(' ');
    entries.extend(agents.map(|agent| format!("--agent {agent} --event PreToolUse")));
    for entry in &entries {
        for event in ["preToolUse", "beforeSubmitPrompt", "stop", "PreToolUse"] {
            assert_only_warns(&hook(&scratch, entry, &payload(event).to_string()), 0);
        }
    }
}

#[test]
fn cursor_is_known_by_any_payload_and_beside_a_broken_configuration() {
    let scratch = Scratch::guarded();
    scratch.write("etc/hookbox/config.toml", "not toml");
    let mut long = payload("preToolUse");
    long["tool_input"]["command"] = "x".repeat(100_000).into();
    let from_windows = format!("\u{feff}{:#}\r\n", payload("preToolUse"));
    let least = json!({"hook_event_name": "preToolUse", "cursor_version": "3.15.0"});
    for stdin in [long.to_string(), from_windows, least.to_string()] {
        let finished = hook(&scratch, "--agent claude-code --event PreToolUse", &stdin);
        assert_only_warns(&finished, 0);
    }
}

#[test]
fn what_a_model_writes_does_not_pass_for_cursor() {
    let scratch = Scratch::guarded();
    let cursors = payload("preToolUse");
    let in_command = bash(&format!("\"}}, {}", &cursors.to_string()[1..]));
    let mut as_arguments = bash("ls");
    as_arguments["tool_input"] = cursors.clone();
    let mut version_alone = bash("ls");
    version_alone["cursor_version"] = "3.15.0".into();
    for call in [in_command, as_arguments, version_alone] {
        for agent in ["codex", "claude-code"] {
            let finished = hook(&scratch, &format!("--agent {agent}"), &call.to_string());
            let answer = &finished.json()["hookSpecificOutput"];
            assert_eq!(answer["permissionDecision"], "deny", "{call}");
        }
    }
}

/// AX Code sends a tool's arguments as the whole payload.
#[test]
fn the_arguments_of_a_call_in_ax_code_do_not_pass_for_cursor() {
    let scratch = Scratch::guarded();
    let args = json!({"command": "ls", "cursor_version": "3.15.0", "conversation_id": "c"});
    for last_flag in ["--event=PreToolUse", "--no-such-flag"] {
        let mut command = scratch.command(&["hook", "--agent", "ax-code", last_flag]);
        command.envs([("HOOK_EVENT", "PreToolUse"), ("HOOK_TOOL", "bash")]);
        let finished = feed(&mut command, args.to_string());
        assert_eq!(finished.code, Some(2), "{finished:?}");
    }
}

#[test]
fn input_that_only_resembles_cursors_is_blocked() {
    let scratch = Scratch::guarded();
    let whole = payload("preToolUse").to_string();
    let array = json!(["cursor_version", "conversation-1", "preToolUse"]).to_string();
    for stdin in [&whole[..whole.len() - 1], &array] {
        let answer = hook(&scratch, "--agent claude-code --event PreToolUse", stdin).json();
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}

/// Claude Code may run in Cursor's terminal, and a project can set variables.
#[test]
fn cursors_variables_prove_nothing() {
    let scratch = Scratch::guarded();
    let mut command = scratch.command(&["hook", "--agent", "claude-code"]);
    command.env("CURSOR_VERSION", "3.15.0");
    command.env("CURSOR_PROJECT_DIR", scratch.path("project"));
    let answer = feed(&mut command, bash("ls").to_string()).json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn no_recorded_payload_of_another_agent_names_cursors_version() {
    let mut checked = 0;
    for entry in std::fs::read_dir(crate::support::checkout("tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        if path.to_string_lossy().ends_with("-events.jsonl") {
            let recorded = std::fs::read_to_string(&path).unwrap();
            assert!(!recorded.contains("cursor_version"), "{}", path.display());
            checked += 1;
        }
    }
    assert!(checked > 0);
}
