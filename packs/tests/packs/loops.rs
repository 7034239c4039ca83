//! `stop-loops`

use hookbox_packs::StopLoops;
use hookbox_sdk::{Event, Policy, Session, Verdict, json};

fn failure(command: &str) -> Event {
    Event::bash(command).with_output("no").with_exit_code(1)
}

fn used(tool: &str) -> Event {
    Event::tool(tool, json!({"file_path": "a.rs"})).with_output("")
}

/// The verdict on `make` after these events.
fn retry_after(events: impl IntoIterator<Item = Event>) -> Verdict {
    let mut session = Session::new(StopLoops::default());
    for event in events {
        session.judge(event).assert_pass();
    }
    session.judge(Event::bash("make"))
}

#[test]
fn the_fourth_try_is_blocked_in_each_agent() {
    let claude = Event::bash("make").with_agent("claude-code");
    let powershell = Event::tool(
        "PowerShell",
        json!({"command": "make\n", "description": "x"}),
    );
    for failed in [
        failure("make"),
        claude.with_error("Exit code 2\nno"),
        powershell.with_error("Exit code 1"),
    ] {
        retry_after(vec![failed.clone(); 2]).assert_pass();
        retry_after(vec![failed; 3]).assert_block("Change your approach");
    }
}

#[test]
fn an_edit_another_command_or_a_prompt_starts_afresh() {
    let interrupted = Event::bash("make")
        .with_error("")
        .with_extra(json!({"is_interrupt": true}));
    for between in [
        used("Edit"),
        used("mcp__docker__restart"),
        Event::prompt("try again"),
        failure("make test"),
        failure("make").with_cwd("/repo/web"),
        failure("make").with_subagent("a", "worker"),
        failure("make").with_exit_code(0),
        Event::bash("make").with_output("its exit code is unknown"),
        interrupted,
    ] {
        let mut events = vec![failure("make"); 3];
        events.push(between);
        retry_after(events.clone()).assert_pass();
        events.push(failure("make"));
        retry_after(events).assert_pass();
    }
}

#[test]
fn reading_or_a_call_that_never_ran_changes_nothing() {
    for between in [
        used("Read"),
        used("Edit").with_error("no match"),
        Event::bash("ls"),
    ] {
        let events = [failure("make"), failure("make"), between, failure("make")];
        retry_after(events).assert_block("3 times");
    }
}

#[test]
fn the_state_is_small_and_holds_no_command() {
    let mut session = Session::new(StopLoops::from_settings(json!({"max_failures": 1})).unwrap());
    let command = "echo private; ".repeat(5000);
    session.judge(failure(&command)).assert_pass();
    session.judge(Event::bash(command)).assert_block("once");
    let state = session.state().to_string();
    assert!(state.len() < 100 && !state.contains("private"));
    assert!(StopLoops::from_settings(json!({"max_failures": 0})).is_err());
}
