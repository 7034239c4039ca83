//! `hookbox replay` with facts, state, and events that the log has only a part of.

use serde_json::{Value, json};

use super::{STATE_DIR, counter, guard, hook, log, manage, state_files};
use crate::support::{Scratch, assert_has, bash, event};

/// A machine with these packs, which have been compiled.
fn with_packs(packs: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&["inspect", "--packs"]).ok();
    if !packs.is_empty() {
        scratch.run(&[&["add", "--user"], packs].concat()).ok();
    }
    scratch
}

/// Sends events as Claude Code would, from the project.
fn play(scratch: &Scratch, events: impl IntoIterator<Item = Value>) {
    for mut event in events {
        event["cwd"] = scratch.path("project").to_str().into();
        hook(scratch, "claude-code", &event);
    }
}

fn result(tool: &str, input: Value, response: Value) -> Value {
    let fields = json!({"tool_name": tool, "tool_input": input, "tool_response": response});
    event("PostToolUse", fields)
}

fn success(command: &str, output: &str) -> Value {
    result(
        "Bash",
        json!({"command": command}),
        json!({"stdout": output}),
    )
}

fn failure(command: &str) -> Value {
    let input = json!({"command": command});
    let fields = json!({"tool_name": "Bash", "tool_input": input, "error": "Exit code 2\nno"});
    event("PostToolUseFailure", fields)
}

fn edit() -> Value {
    let input = json!({"file_path": "a.rs", "content": "fn main() {}"});
    result("Write", input, json!({}))
}

fn stop() -> Value {
    let fields = json!({"stop_hook_active": false, "last_assistant_message": "Done"});
    event("Stop", fields)
}

/// Three failures, and the call that `stop-loops` then refuses.
fn a_loop() -> [Value; 4] {
    [
        failure("make"),
        failure("make"),
        failure("make"),
        bash("make"),
    ]
}

/// The events that would change, and the summary.
fn replay(scratch: &Scratch, args: &[&str]) -> (Vec<Value>, Value) {
    let printed = scratch.run(&[&["replay", "--json"], args].concat()).ok();
    let mut lines: Vec<Value> = printed.lines().map(|it| it.parse().unwrap()).collect();
    let summary = lines.pop().unwrap()["summary"].take();
    (lines, summary)
}

/// Asserts that nothing would change, and gives the summary.
#[track_caller]
fn unchanged(scratch: &Scratch, args: &[&str]) -> Value {
    let (changes, summary) = replay(scratch, &[args, &["--verbose"]].concat());
    assert_eq!(changes, [] as [Value; 0]);
    summary
}

fn decisions(scratch: &Scratch) -> Value {
    let records = log(scratch).into_iter();
    records
        .map(|mut record| record["decision"].take())
        .collect()
}

fn edit_log(scratch: &Scratch, change: impl FnOnce(&mut Vec<Value>)) {
    let mut records = log(scratch);
    change(&mut records);
    let lines: Vec<_> = records.iter().map(Value::to_string).collect();
    scratch.write(&format!("{STATE_DIR}/audit.jsonl"), lines.join("\n"));
}

#[test]
fn the_logged_branch_is_served_and_not_todays() {
    let scratch = with_packs(&["protect-branches"]);
    scratch.write("project/.git/objects/.keep", "");
    scratch.write("project/.git/refs/.keep", "");
    for branch in ["main", "topic"] {
        scratch.write("project/.git/HEAD", format!("ref: refs/heads/{branch}\n"));
        play(&scratch, [bash("git commit -m x")]);
    }
    assert_eq!(decisions(&scratch), json!(["block", "none"]));
    assert_eq!(unchanged(&scratch, &[])["judged"], 2);
}

#[test]
fn a_fact_that_was_not_logged_is_never_guessed() {
    let scratch = with_packs(&[]);
    play(&scratch, [bash("git commit"), bash("git push origin main")]);
    let (changes, summary) = replay(&scratch, &["protect-branches"]);
    assert_eq!([&summary["judged"], &summary["incomplete"]], [1, 1]);
    assert_eq!(changes.len(), 1);
    assert_has(&changes[0]["reason"], "This push would change");
}

#[test]
fn a_session_is_judged_without_its_content_and_its_stored_state_is_untouched() {
    let scratch = with_packs(&["require-tests", "stop-loops"]);
    let piped = |summary| success("cargo test | tail", summary);
    play(
        &scratch,
        [edit(), piped("test result: FAILED. 1 failed"), stop()],
    );
    play(
        &scratch,
        [edit(), piped("test result: ok. 1 passed"), stop()],
    );
    let none = "none";
    let expected = json!([none, none, "block", none, none, none]);
    assert_eq!(decisions(&scratch), expected);

    let stored = || {
        Vec::from_iter(
            state_files(&scratch)
                .iter()
                .map(|it| std::fs::read(it).unwrap()),
        )
    };
    let before = stored();
    assert_eq!(unchanged(&scratch, &[])["judged"], 6);
    assert_eq!(stored(), before);
}

#[test]
fn a_pack_that_was_never_on_is_tried_by_its_name() {
    let scratch = with_packs(&[]);
    let in_background = result(
        "Bash",
        json!({"command": "serve"}),
        json!({"backgroundTaskId": "1"}),
    );
    play(&scratch, [in_background]);
    play(&scratch, a_loop());
    let (changes, summary) = replay(&scratch, &["stop-loops"]);
    assert_eq!((changes.len(), &summary["judged"]), (1, &json!(5)));
    assert_has(&changes[0]["reason"], "failed 3 times");
    assert_has(
        scratch.run(&["replay", "stop-loop"]).error(),
        "`stop-loops`?",
    );
}

#[test]
fn a_line_of_the_first_release_has_no_exit_code_to_serve() {
    let scratch = with_packs(&[]);
    play(&scratch, [success("make", "ok")]);
    edit_log(&scratch, |records| {
        records[0].as_object_mut().unwrap().remove("exit_code");
    });
    let summary = unchanged(&scratch, &["stop-loops"]);
    assert_has(&summary["sessions_not_judged"][0]["reason"], "exit code");
}

#[test]
fn filters_choose_what_is_shown_and_not_what_the_state_is_made_of() {
    let scratch = with_packs(&["stop-loops"]);
    play(&scratch, a_loop());
    for filter in [["--last", "1"], ["--decision", "block"]] {
        let summary = unchanged(&scratch, &filter);
        assert_eq!([&summary["events"], &summary["judged"]], [1, 1]);
    }
}

#[test]
fn each_policy_takes_its_events_in_the_order_of_its_own_lock() {
    let scratch = with_packs(&["stop-loops", "require-tests"]);
    play(&scratch, a_loop());
    edit_log(&scratch, |records| {
        // The two policies saw the first two calls in opposite orders.
        records[0]["runs"][0]["sequence"] = 2.into();
        records[1]["runs"][0]["sequence"] = 1.into();
        records.reverse();
    });
    assert_eq!(decisions(&scratch)[0], "block");
    assert_eq!(unchanged(&scratch, &[])["judged"], 4);
}

#[test]
fn after_a_missing_line_the_rest_of_that_session_alone_is_not_judged() {
    let scratch = with_packs(&["stop-loops"]);
    play(&scratch, a_loop());
    play(
        &scratch,
        a_loop().map(|mut event| {
            event["session_id"] = "other".into();
            event
        }),
    );
    edit_log(&scratch, |records| drop(records.remove(1)));
    let summary = unchanged(&scratch, &[]);
    assert_eq!([&summary["judged"], &summary["incomplete"]], [5, 2]);
    let printed = scratch.run(&["replay"]).ok();
    assert_has(printed, "session session-1  stop-loops: earlier events");

    let (changes, summary) = replay(&scratch, &["--incomplete"]);
    assert_eq!((changes.len(), &summary["judged"]), (1, &json!(7)));
}

#[test]
fn masked_shell_text_ends_the_session_only_for_a_policy_with_state() {
    let scratch = with_packs(&["stop-loops", "block-force-push"]);
    let masked = bash("API_KEY=hunter2hunter2 make");
    play(&scratch, [bash("ls"), masked, bash("git push -f")]);
    let summary = unchanged(&scratch, &[]);
    let expected = json!({
        "block-force-push": {"judged": 2, "not_judged": 1},
        "stop-loops": {"judged": 1, "not_judged": 2},
    });
    assert_eq!(summary["policies"], expected);
    assert_eq!(summary["partly_judged"], 1);
}

#[test]
fn a_policy_that_reads_content_keeps_its_logged_answer_beside_those_that_are_judged() {
    let scratch = with_packs(&["redact-secrets", "stop-loops"]);
    let key = ["ghp", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2"].join("_");
    play(&scratch, [success("cat .token", &key)]);
    assert_eq!(decisions(&scratch), json!(["block"]));
    let expected = json!({
        "redact-secrets": {"judged": 0, "not_judged": 1},
        "stop-loops": {"judged": 1, "not_judged": 0},
    });
    assert_eq!(unchanged(&scratch, &["--check"])["policies"], expected);
}

#[test]
fn a_component_that_does_not_say_what_it_reads_loses_its_session_at_the_first_omission() {
    let scratch = Scratch::new();
    scratch.dispatch_with(&guard(counter("")), &super::in_session("earlier"));
    manage(&scratch, &guard(counter("")));
    let mut write = edit();
    write["hook_event_name"] = "PreToolUse".into();
    play(&scratch, [bash("ls"), bash("ls"), write, bash("ls")]);
    let summary = unchanged(&scratch, &[]);
    assert_eq!([&summary["judged"], &summary["incomplete"]], [2, 2]);
    assert_has(&summary["sessions_not_judged"][0]["reason"], "content");
}
