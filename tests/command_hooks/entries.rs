//! The keys of an entry: where they are allowed, and which calls they select.

use serde_json::json;

use super::*;
use crate::support::{assert_has, bash};

#[test]
fn each_key_is_part_of_what_is_trusted() {
    let scratch = Scratch::new();
    let write = |handler| {
        let config = hooks("PreToolUse", json!([handler]));
        scratch.write("project/.hookbox/hooks.json", config.to_string());
    };
    write(moved("true"));
    scratch.run(&["trust", "--all"]).ok();
    for handler in [
        command("true"),
        with(moved("true"), "args", json!([])),
        with(moved("true"), "if", "Read"),
        with(moved("true"), "shell", "bash"),
        with(moved("true"), "mode", "observe"),
    ] {
        write(handler);
        assert_eq!(scratch.listed("trust"), ["modified"]);
    }
    let prompt = scratch.on_terminal(&["trust"], "n\n").stdout;
    assert!(
        prompt.contains("claude-code") && prompt.contains("observe"),
        "{prompt}"
    );
}

#[test]
fn a_supplied_file_refuses_the_keys_that_would_change_an_answer() {
    let scratch = Scratch::new();
    for (key, value) in [
        ("dialect", json!("claude-code")),
        ("mode", json!("observe")),
        ("view", json!(true)),
    ] {
        let config = hooks("PreToolUse", json!([with(command("true"), key, value)]));
        let error = feed(&mut scratch.dispatcher(&config), bash("ls").to_string()).error();
        assert_has(error, &format!("have no `{key}`"));
    }
    // Codex ignores the other keys, whatever they hold, and sets no variable.
    let script = "echo \"no$HOOKBOX_PROJECT\" >&2; exit 2";
    let handler = with(with(command(script), "args", 1), "if", "Read");
    let outcome = scratch.dispatch_with(&hooks("PreToolUse", json!([handler])), &bash("ls"));
    assert_eq!(outcome["reason"], "no");
}

#[test]
fn what_only_claude_code_can_run_is_named_as_such() {
    let on_call = |handler| hooks("PreToolUse", json!([handler]));
    for (config, advice) in [
        (
            hooks("Notification", json!([command("true")])),
            "Claude Code's own events",
        ),
        (json!({"permissions": {}}), "a setting of Claude Code's"),
        (
            on_call(json!({"type": "http", "url": "x"})),
            "keep it in Claude Code's settings",
        ),
        (
            on_call(with(moved("true"), "asyncRewake", true)),
            "a key of Claude Code's",
        ),
        (on_call(with(command("true"), "if", "Bash")), "add `dialect"),
        (
            on_call(with(moved("true"), "if", "Bash(git")),
            "one permission rule",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write("project/.hookbox/hooks.json", config.to_string());
        let ran = scratch.run(&["list"]);
        let said = ran.stdout + &ran.stderr;
        assert!(
            said.contains(advice) && !said.contains("did you mean"),
            "{said}"
        );
    }
}

#[test]
fn the_dialect_has_claude_codes_matchers_and_timeouts() {
    let group = |matcher| json!({"matcher": matcher, "hooks": [moved("echo >> ran")]});
    let scratch = with_config(&json!({"hooks": {
        "PostToolUse": [group("Read, Bash"), group("Read,Bash")],
        "UserPromptSubmit": [{"hooks": [moved("true")]}],
    }}));
    assert_eq!(scratch.dispatch(&after_bash(""))["warnings"], json!([]));
    scratch.dispatch(&with(
        after_bash(""),
        "hook_event_name",
        "PostToolUseFailure",
    ));
    assert_eq!(scratch.read("project/ran"), "\n");
    assert_eq!(scratch.listed("timeout"), [600, 600, 30]);
}

#[test]
fn an_if_selects_calls_and_an_uncertain_match_approves_nothing() {
    let allow = prints(&specific(
        "PreToolUse",
        json!({"permissionDecision": "allow"}),
    ));
    let scratch = with_hook(
        "PreToolUse",
        with(moved(&allow), "if", "Bash(git status *)"),
    );
    for (script, runs, decision) in [
        ("git status -s", 1, "allow"),
        ("ls", 0, "none"),
        ("rm $X", 1, "none"),
    ] {
        let outcome = scratch.dispatch(&bash(script));
        assert_eq!(outcome["runs"].as_array().unwrap().len(), runs, "{script}");
        assert_eq!(outcome["decision"], decision, "{script}");
    }
}
