//! The library, as an embedding agent uses it: sessions, progress and background hooks.

use std::sync::Mutex;
use std::time::Duration;

use hookbox::{Decision, Event, Host, HostBuilder, Layer, Progress, Session, Status};
use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, bash, event, hooks, is_running};

fn builder(scratch: &Scratch, config: &Value) -> HostBuilder {
    Host::builder()
        .discover(false)
        .layer(Layer::file(scratch.write("hooks.json", config.to_string())))
        .state_dir(scratch.path("state"))
        .cache_dir(Scratch::shared_cache().join("hookbox"))
}

fn open(scratch: &Scratch, builder: HostBuilder) -> Session {
    let hooks = builder.build().load(scratch.path("project")).unwrap();
    hooks.open_session().unwrap()
}

fn session(scratch: &Scratch, handlers: Value) -> Session {
    open(scratch, builder(scratch, &hooks("PreToolUse", handlers)))
}

fn ls() -> Event {
    Event::parse(bash("ls").to_string()).unwrap()
}

fn in_background(command: &str) -> Value {
    json!({"type": "command", "command": command, "async": true})
}

/// Unlike `support::eventually`, this lets the session's tasks run.
async fn until(mut holds: impl FnMut() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait)
        .await
        .unwrap();
}

fn lines(scratch: &Scratch, name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(scratch.path("project").join(name));
    text.unwrap_or_default().lines().map(String::from).collect()
}

#[tokio::test]
async fn progress_carries_the_status_message() {
    let scratch = Scratch::new();
    let session = session(
        &scratch,
        json!([{"type": "command", "command": "exit 1", "statusMessage": "Checking"}]),
    );
    let seen = Mutex::new(Vec::new());
    let note = |progress: Progress<'_>| {
        seen.lock().unwrap().push(match progress {
            Progress::Started { status_message, .. } => format!("{status_message:?}"),
            Progress::Completed(run) => format!("{:?}", run.status),
            _ => unreachable!(),
        });
    };
    session.dispatch_with_progress(&ls(), note).await;
    assert_eq!(*seen.lock().unwrap(), [r#"Some("Checking")"#, "Failed"]);
}

#[tokio::test]
async fn the_caller_can_choose_the_shell() {
    let scratch = Scratch::new();
    let config = hooks(
        "PreToolUse",
        json!([{"type": "command", "command": "the text"}]),
    );
    let echo = builder(&scratch, &config).shell("sh", ["-c", r#"echo "got $0" >&2; exit 2"#]);
    let outcome = open(&scratch, echo).dispatch(&ls()).await;
    assert_eq!(outcome.decision.reason(), Some("got the text"));
}

#[tokio::test]
async fn a_session_keeps_its_hooks_and_logs_nothing_unasked() {
    let scratch = Scratch::new();
    let session = session(
        &scratch,
        json!([{"type": "command", "command": "echo no >&2; exit 2"}]),
    );
    scratch.write("hooks.json", "{}");
    assert_eq!(session.dispatch(&ls()).await.decision.name(), "block");
    assert!(!scratch.path("state").exists());
}

#[tokio::test]
async fn dropping_a_dispatch_ends_its_hooks() {
    let scratch = Scratch::new();
    let session = session(
        &scratch,
        json!([{"type": "command", "command": "sleep 600 & echo $! > pid; wait"}]),
    );
    let event = ls();
    tokio::select! {
        outcome = session.dispatch(&event) => panic!("{outcome:?}"),
        () = until(|| !lines(&scratch, "pid").is_empty()) => {}
    }
    until(|| !is_running(&lines(&scratch, "pid")[0])).await;
}

#[tokio::test]
async fn a_background_hook_holds_nothing_up_decides_nothing_and_is_delivered_once() {
    let scratch = Scratch::new();
    let reply = json!({"systemMessage": "for you", "hookSpecificOutput": {
        "hookEventName": "PreToolUse", "additionalContext": "for the model",
        "permissionDecision": "deny", "permissionDecisionReason": "no",
    }});
    let waits = format!("until [ -e go ]; do sleep 0.01; done; echo '{reply}'");
    let session = session(&scratch, json!([in_background(&waits)]));
    let outcome = session.dispatch(&ls()).await;
    assert_eq!((outcome.decision, outcome.runs.len()), (Decision::None, 0));
    assert!(session.take_background().runs.is_empty());

    scratch.write("project/go", "");
    session.wait_for_background().await;
    let output = session.take_background();
    assert_eq!(output.context, ["for the model"]);
    assert_eq!(output.warnings[0], "for you");
    assert_has(&output.warnings[1], "an `async` hook cannot decide");
    assert!(session.take_background().context.is_empty());
}

#[tokio::test]
async fn eight_background_hooks_run_at_once_and_the_rest_wait() {
    let scratch = Scratch::new();
    let hook = in_background("echo $$ >> started; until [ -e go ]; do sleep 0.02; done");
    let session = session(&scratch, vec![hook; 11].into());
    session.dispatch(&ls()).await;
    until(|| lines(&scratch, "started").len() >= 8).await;
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert_eq!(lines(&scratch, "started").len(), 8);

    scratch.write("project/go", "");
    session.wait_for_background().await;
    let runs = session.take_background().runs;
    assert_eq!(
        runs.iter()
            .filter(|run| run.status == Status::Completed)
            .count(),
        11
    );
}

#[tokio::test]
async fn ending_a_session_cancels_background_hooks_and_drops_their_output() {
    let scratch = Scratch::new();
    let quick = in_background(r#"echo '{"systemMessage": "late"}'; echo > done"#);
    let session = session(
        &scratch,
        json!([quick, in_background("echo $$ > pid; sleep 600")]),
    );
    session.dispatch(&ls()).await;
    until(|| lines(&scratch, "pid").len() + lines(&scratch, "done").len() == 2).await;
    session.end().await;
    assert!(session.take_background().warnings.is_empty());
    until(|| !is_running(&lines(&scratch, "pid")[0])).await;
}

#[test]
fn dispatch_reports_background_hooks_apart_from_the_decision() {
    let scratch = Scratch::new();
    let config = hooks(
        "UserPromptSubmit",
        json!([in_background("sleep 0.1; echo later")]),
    );
    let outcome =
        scratch.dispatch_with(&config, &event("UserPromptSubmit", json!({"prompt": "p"})));
    assert_eq!(
        (&outcome["context"], &outcome["runs"]),
        (&json!([]), &json!([]))
    );
    assert_eq!(outcome["background"]["context"], json!(["later"]));
}

#[test]
fn a_session_end_hook_runs_in_the_foreground_and_for_a_second_by_default() {
    let config = hooks("SessionEnd", json!([in_background("sleep 600")]));
    let end = event("SessionEnd", json!({"reason": "other"}));
    let outcome = Scratch::new().dispatch_with(&config, &end);
    assert_has(&outcome["runs"][0]["entries"], "timed out after 1 s");
}

#[path = "../examples/agent-loop/main.rs"]
#[allow(dead_code, reason = "its `main` is for people")]
mod agent_loop;

#[tokio::test]
async fn the_example_agent_acts_on_every_kind_of_outcome() {
    let scratch = Scratch::new();
    let host = builder(&scratch, &json!({"hooks": {}}));
    let transcript = agent_loop::converse(host).await.unwrap().join("\n");
    for line in [
        "model reads: Today is a release day",
        "tool runs: npm ci",
        "model reads: refused: Never reboot",
        "person is asked: ",
        "approved by a hook",
        "script gets an error: That output holds a key",
        "script gets: output of cat build.log\nmodel reads: The log is long",
        "turn goes on: Run the tests first",
        "model reads: The linter found nothing",
    ] {
        assert_has(&transcript, line);
    }
}
