//! What a policy may ask, and what the log keeps of the answers.

use std::fs::File;
use std::io::Write as _;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{assert_blocked, curious, guard, hook, log, manage, run, seen};
use crate::support::{Scratch, bash, event, feed, hooks};

fn on_main() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
    scratch
}

fn answer(scratch: &Scratch, question: &str, path: &str) -> String {
    seen(&run(scratch, curious(question, path, &["facts"])))
}

/// A shell call that has ended, with `fields` added.
pub(super) fn after_shell(name: &str, command: &str, fields: Value) -> Value {
    let mut ended = event(name, fields);
    ended["tool_name"] = "Bash".into();
    ended["tool_input"] = json!({"command": command});
    ended["tool_use_id"] = "call-1".into();
    ended
}

fn exit_code(scratch: &Scratch, agent: &str, grants: &[&str], event: &Value) -> String {
    let name = event["hook_event_name"].as_str().unwrap();
    let config = hooks(name, json!([curious("exit-code", "", grants)]));
    let mut command = scratch.dispatcher(&config);
    seen(&feed(command.args(["--agent", agent]), event.to_string()).json())
}

pub(super) fn transcript_line(id: &str, exit_code: i32, output: &str) -> String {
    let item = json!({"id": id, "aggregated_output": output, "exit_code": exit_code});
    let payload = json!({"type": "item_completed", "item": item});
    format!("{}\n", json!({"type": "event_msg", "payload": payload}))
}

#[test]
fn a_policy_learns_the_branch_and_what_is_at_a_path() {
    let scratch = on_main();
    symlink("../home/new", scratch.path("project/link")).unwrap();
    let target = scratch.path("home/new").display().to_string();
    for (question, path, expected) in [
        ("branch", "$PROJECT/src/new.rs", r#"Some(Some("main"))"#),
        ("branch", "$PROJECT/link", "None"),
        ("kind", "$PROJECT", "PathKind::Directory"),
        ("kind", "$PROJECT/link", "PathKind::Symlink"),
        ("kind", "$PROJECT/.git/HEAD", "PathKind::File"),
        ("kind", "$PROJECT/.git/HEAD/x", "PathKind::Missing"),
        ("real-path", "$PROJECT/link", &target),
        ("kind", "link", "undetermined"),
        ("kind", "/a\0b", "undetermined"),
    ] {
        assert_eq!(answer(&scratch, question, path), expected, "{path}");
    }
}

#[test]
fn questions_take_the_grant_and_have_limits() {
    let scratch = on_main();
    for question in ["branch", "kind", "real-path"] {
        let outcome = run(&scratch, curious(question, "$PROJECT", &[]));
        assert_eq!(seen(&outcome), "not-granted");
    }
    let greedy = curious("everything", "", &["facts"]);
    assert_blocked(&run(&scratch, greedy), "limit of 1000 facts");
    let long_value = curious("logged", &"x".repeat(65), &[]);
    assert_blocked(&run(&scratch, long_value), "limit of 64 bytes");
}

#[test]
fn the_log_holds_each_fact_unless_it_looks_like_a_key() {
    let scratch = on_main();
    let project = scratch.path("project");
    let key_as_path = format!("/ghp_{}", "A1b2".repeat(9));
    for (entry, facts) in [
        (
            curious("branch", "$PROJECT", &["facts"]),
            json!([{"question": {"git_checkout": project}, "answer": {"checkout":
                {"root": project, "repository": project.join(".git"), "branch": "main"}}}]),
        ),
        (
            curious("logged", "first", &[]),
            json!([{"question": {"logged": "name"}, "answer": {"text": "first"}}]),
        ),
        (curious("kind", &key_as_path, &["facts"]), Value::Null),
    ] {
        manage(&scratch, &guard(entry));
        scratch.dispatch(&bash("ls"));
        hook(&scratch, "codex", &bash("ls")).ok();
        assert_eq!(log(&scratch).pop().unwrap()["runs"][0]["facts"], facts);
    }
}

#[test]
fn claude_codes_exit_code_needs_no_grant_and_is_always_logged() {
    let scratch = Scratch::new();
    let success = |result| after_shell("PostToolUse", "x", json!({"tool_response": result}));
    let failure = |error| after_shell("PostToolUseFailure", "x", json!({"error": error}));
    for (event, code) in [
        (
            success(json!({"stdout": "", "interrupted": false})),
            Some(0),
        ),
        (success(json!({"stdout": "", "interrupted": true})), None),
        (success(json!({"backgroundTaskId": "b1"})), None),
        (
            success(json!({"returnCodeInterpretation": "No matches"})),
            None,
        ),
        (failure("Exit code 101\nExit code 3"), Some(101)),
        (failure("Command timed out\nExit code 3"), None),
        (bash("ls"), None),
    ] {
        let expected = code.map_or("undetermined".into(), |code| code.to_string());
        assert_eq!(exit_code(&scratch, "claude-code", &[], &event), expected);
        manage(&scratch, &guard(curious("logged", "", &[])));
        hook(&scratch, "claude-code", &event).ok();
        assert_eq!(log(&scratch).pop().unwrap()["exit_code"], json!(code));
    }
}

#[test]
fn codexs_exit_code_is_read_from_the_end_of_its_transcript() {
    let scratch = Scratch::new();
    let path = scratch.path("transcript.jsonl");
    let event = after_shell("PostToolUse", "x", json!({"transcript_path": path}));
    let code = || exit_code(&scratch, "codex", &["facts"], &event);
    assert_eq!(code(), "undetermined");

    File::create(&path).unwrap().set_len(1 << 36).unwrap();
    assert_eq!(code(), "undetermined");
    let mut transcript = File::options().append(true).open(&path).unwrap();
    let forged = transcript_line("call-1", 0, "");
    let own = transcript_line("call-1", 7, &"output\n".repeat(20_000));
    let another_calls = transcript_line("call-10", 1, &forged);
    write!(transcript, "\n{own}{another_calls}{{\"cut short").unwrap();
    assert_eq!(code(), "7");
    assert_eq!(exit_code(&scratch, "codex", &[], &event), "not-granted");

    for (policy, logged) in [("exit-code", json!(7)), ("logged", Value::Null)] {
        let entry = curious(policy, "", &["facts"]);
        manage(&scratch, &hooks("PostToolUse", json!([entry])));
        hook(&scratch, "codex", &event).ok();
        assert_eq!(log(&scratch).pop().unwrap()["exit_code"], logged);
    }

    std::fs::remove_file(&path).unwrap();
    feed(scratch.program("mkfifo").arg(&path), "").ok();
    assert_eq!(code(), "undetermined");
}

#[test]
fn a_granted_file_has_its_size() {
    let scratch = Scratch::new();
    scratch.write("project/list.txt", "four");
    let mut entry = curious("size", "list.txt", &[]);
    entry["grants"]["read"] = json!(["list.txt"]);
    assert_eq!(seen(&run(&scratch, entry)), "4");
}
