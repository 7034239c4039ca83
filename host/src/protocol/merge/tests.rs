use std::time::Duration;

use serde_json::json;

use super::*;
use crate::protocol::EventKind::{PostToolUse, PreToolUse, Stop, UserPromptSubmit};
use crate::protocol::component::RunDetails;
use crate::protocol::{Effects, Status};

fn run(name: &str, decision: Decision) -> Run {
    Run {
        key: name.into(),
        name: name.into(),
        kind: HandlerKind::Command,
        status: Status::Completed,
        decision,
        entries: Vec::new(),
        duration: Duration::ZERO,
        fuel: None,
        digest: None,
        note: None,
        rejudged: false,
        observed: false,
        unrepeatable: false,
        overridden: None,
        effects: Effects::default(),
        details: RunDetails::default(),
    }
}

fn stop(reason: &str) -> Decision {
    Decision::Stop {
        reason: Some(reason.into()),
    }
}

fn rewrite(command: &str) -> Decision {
    Decision::Rewrite {
        updated_input: json!({"command": command}),
    }
}

fn call(tool: &str, input: &str) -> Event {
    let payload =
        format!(r#"{{"hook_event_name":"PreToolUse","tool_name":"{tool}","tool_input":{input}}}"#);
    Event::parse(payload).unwrap()
}

/// The decision on a shell call, where the runs finished in the order given.
fn merged(kind: EventKind, runs: &[Run]) -> Decision {
    let event = call("Bash", r#"{"command": "ls"}"#);
    decide(kind, runs, winning_rewrite(&event, runs, |index| index))
}

fn merged_decisions(kind: EventKind, decisions: &[Decision]) -> Decision {
    let runs: Vec<_> = decisions
        .iter()
        .map(|decision| run("a", decision.clone()))
        .collect();
    merged(kind, &runs)
}

#[test]
fn the_stricter_decision_wins_in_either_order() {
    let weakest_first = [
        Decision::None,
        Decision::ALLOW,
        Decision::ask("sure?"),
        Decision::block("no"),
    ];
    for (rank, stricter) in weakest_first.iter().enumerate() {
        for weaker in &weakest_first[..rank] {
            for [first, second] in [[weaker, stricter], [stricter, weaker]] {
                assert_eq!(combine(first.clone(), second.clone()), *stricter);
                let both = [first.clone(), second.clone()];
                assert_eq!(merged_decisions(PreToolUse, &both), *stricter);
            }
        }
    }
}

#[test]
fn the_first_reason_and_the_last_rewrite_are_kept() {
    let steps = [
        rewrite("one"),
        Decision::ask("first"),
        Decision::ask("second"),
        rewrite("two"),
    ];
    let expected = Decision::Ask {
        reason: "first".into(),
        updated_input: Some(json!({"command": "two"})),
    };
    assert_eq!(merged_decisions(PreToolUse, &steps), expected);
    assert_eq!(steps.into_iter().fold(Decision::None, combine), expected);
}

#[test]
fn refusals_are_joined_only_where_the_model_reads_them_all() {
    let blocks = [Decision::block("a"), Decision::block("b")];
    assert_eq!(merged_decisions(PreToolUse, &blocks), Decision::block("a"));
    assert_eq!(merged_decisions(Stop, &blocks), Decision::block("a\n\nb"));

    let mixed = [Decision::block("a"), stop("b")];
    assert_eq!(merged_decisions(UserPromptSubmit, &mixed), stop("b"));
    assert_eq!(merged_decisions(Stop, &mixed), stop("b"));
    assert_eq!(
        merged_decisions(PostToolUse, &mixed),
        Decision::block("a\n\nb")
    );
}

#[test]
fn a_hook_in_observe_mode_decides_nothing() {
    for decision in [Decision::block("no"), Decision::ALLOW, rewrite("x")] {
        let observer = Run {
            observed: true,
            ..run("a", decision)
        };
        assert_eq!(merged(PreToolUse, &[observer]), Decision::None);
    }
}

#[test]
fn an_approval_counts_only_for_the_input_that_the_hook_saw() {
    let mut runs = vec![run("a", Decision::ALLOW), run("b", rewrite("x"))];
    assert_eq!(merged(PreToolUse, &runs), rewrite("x"));

    runs.push(Run {
        rejudged: true,
        ..run("a", Decision::ALLOW)
    });
    let updated_input = Some(json!({"command": "x"}));
    assert_eq!(merged(PreToolUse, &runs), Decision::Allow { updated_input });
}

#[test]
fn a_components_rewrite_beats_the_native_hook_that_finished_last() {
    let event = call("Bash", "{}");
    let mut runs = vec![run("slow", rewrite("1")), run("fast", rewrite("2"))];
    let first_is_slowest = |index: usize| std::cmp::Reverse(index);
    let won = winning_rewrite(&event, &runs, first_is_slowest).unwrap();
    assert_eq!(
        won.conflict.as_deref(),
        Some("hooks rewrote this call in different ways: `slow` won over `fast`")
    );

    runs[1].kind = HandlerKind::Wasm;
    let won = winning_rewrite(&event, &runs, first_is_slowest).unwrap();
    assert_eq!((won.winner, won.input), (1, Ok(json!({"command": "2"}))));
}

#[test]
fn an_unusable_rewrite_blocks() {
    let updated_input = json!({"cmd": "x"});
    assert_eq!(
        merged_decisions(PreToolUse, &[Decision::Rewrite { updated_input }]),
        Decision::block(
            "The hook `a` rewrote this call, but the new input has no string `command`"
        )
    );
}

#[test]
fn a_rewrite_never_loses_a_shells_other_arguments() {
    let new = json!({"command": "safe", "workdir": "/ignored"});
    let odd = call("Bash", r#"{"command": "\ud83d", "workdir": "/a"}"#);
    assert_eq!(
        rewritten_input(&odd, &new),
        Ok(json!({"command": "safe", "workdir": "/a"}))
    );
    let unreadable = call("Bash", r#"{"command": "ls", "timeout": 1e999}"#);
    let error = rewritten_input(&unreadable, &new).unwrap_err();
    assert!(error.contains("other arguments cannot be read"), "{error}");
    assert_eq!(rewritten_input(&call("mcp__a__b", "{}"), &new), Ok(new));
}
