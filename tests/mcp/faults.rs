//! Servers that stall, die or will not leave.

use std::io::Write as _;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::{by_tool, call, dispatch, dispatcher, failure, hook, received, session, start, stdio};
use crate::support::{Scratch, assert_has, bash, eventually, is_running};

#[test]
fn the_shorter_timeout_applies_and_the_server_is_told() {
    let scratch = Scratch::new();
    let server = stdio(json!({"tool_timeout_sec": 0.2}));
    let outcome = dispatch(&scratch, server, hook("stall", json!({})), &bash("ls"));
    assert_has(
        failure(&outcome),
        "after 0.2 s; raise its `tool_timeout_sec`",
    );
    let cancelled = received(&scratch, "notifications/cancelled");
    assert_eq!(
        cancelled[0]["params"]["requestId"],
        received(&scratch, "tools/call")[0]["id"]
    );
}

#[tokio::test]
async fn a_connection_outlives_a_call_that_timed_out() {
    let scratch = Scratch::new();
    let hooks = [hook("pid", json!({})), hook("stall", json!({"timeout": 1}))];
    let session = session(&scratch, stdio(json!({})), &hooks);
    // Hooks that come together share one start.
    let (pid, same) = tokio::join!(call(&session, "pid"), call(&session, "pid"));
    assert_has(call(&session, "stall").await, "after 1 s; raise `timeout`");
    assert_eq!([same, call(&session, "pid").await], [&*pid, &*pid]);
    assert_eq!(received(&scratch, "notifications/cancelled").len(), 1);

    session.end().await;
    assert!(!is_running(&pid));
    assert_has(call(&session, "pid").await, "the session has ended");
}

#[tokio::test]
async fn a_slow_server_goes_on_starting_and_the_next_hook_waits_for_it() {
    let scratch = Scratch::new();
    let hooks = [hook("pid", json!({})), hook("noisy", json!({"timeout": 1}))];
    let session = session(&scratch, stdio(json!({"env": {"WAIT_FOR": "go"}})), &hooks);
    assert_has(call(&session, "noisy").await, "timed out");
    let (pid, _) = tokio::join!(call(&session, "pid"), async {
        scratch.write("project/go", "")
    });
    let [started] = &received(&scratch, "initialize")[..] else {
        panic!("it was started again");
    };
    assert_eq!(started["pid"].to_string(), pid);
}

#[test]
fn a_server_that_never_starts_is_given_up_on() {
    let server = stdio(json!({"env": {"WAIT_FOR": "never"}, "startup_timeout_ms": 200}));
    let outcome = dispatch(&Scratch::new(), server, hook("pid", json!({})), &bash("ls"));
    assert_has(
        failure(&outcome),
        "within 0.2 s; raise its `startup_timeout_sec`",
    );
}

#[test]
fn a_crash_at_start_shows_the_servers_last_words() {
    let server = stdio(json!({"args": ["-c", "import no_such_module"]}));
    let outcome = dispatch(&Scratch::new(), server, hook("pid", json!({})), &bash("ls"));
    assert_has(failure(&outcome), "`box` exited with code 1: Traceback");
    assert_has(failure(&outcome), "no_such_module");
}

#[test]
fn a_server_that_exits_on_discover_is_started_again_and_initialized() {
    let scratch = Scratch::new();
    let server = stdio(json!({"env": {"CRASH_ON_UNKNOWN": "1"}}));
    let outcome = dispatch(&scratch, server, hook("pid", json!({})), &start("startup"));
    let [initialize] = &received(&scratch, "initialize")[..] else {
        panic!("{outcome}");
    };
    assert_eq!(outcome["context"], json!([initialize["pid"].to_string()]));
    assert_eq!(initialize["params"]["protocolVersion"], "2025-06-18");
    assert_eq!(received(&scratch, "server/discover").len(), 1);
}

#[tokio::test]
async fn a_server_that_dies_fails_its_call_and_is_started_again() {
    let scratch = Scratch::new();
    let hooks = [hook("pid", json!({})), hook("die", json!({}))];
    let session = session(&scratch, stdio(json!({})), &hooks);
    let first = call(&session, "pid").await;
    assert_has(
        call(&session, "die").await,
        "exited with code 3: out of cheese",
    );
    let second = call(&session, "pid").await;
    assert_eq!(
        received(&scratch, "tools/call").len(),
        3,
        "no call is repeated"
    );

    // Between calls, its death costs no hook anything.
    signal("KILL", &second);
    eventually("the server is dead", || !is_running(&second));
    tokio::time::sleep(Duration::from_millis(50)).await;
    let third = call(&session, "pid").await;
    assert!(
        first != second && second != third && is_running(&third),
        "{third}"
    );
}

#[tokio::test]
async fn noise_is_ignored_and_a_flood_is_refused() {
    let scratch = Scratch::new();
    let hooks = [hook("noisy", json!({})), hook("flood", json!({}))];
    let session = session(&scratch, stdio(json!({})), &hooks);
    assert_has(call(&session, "flood").await, "the limit of 16 MiB");
    assert_eq!(call(&session, "noisy").await, "heard");
}

#[tokio::test]
async fn ending_or_dropping_a_session_ends_the_servers_whole_group() {
    for is_dropped in [false, true] {
        let scratch = Scratch::new();
        let session = session(&scratch, stdio(json!({})), &[hook("fork", json!({}))]);
        tokio::select! {
            said = call(&session, "fork") => panic!("{said}"),
            () = until(|| forked(&scratch).is_some()) => {}
        }
        if is_dropped {
            drop(session);
        } else {
            session.end().await;
        }
        until(|| !forked(&scratch).unwrap().iter().any(|pid| is_running(pid))).await;
    }
}

#[test]
fn a_signal_ends_the_servers_whole_group() {
    for name in ["INT", "TERM"] {
        let scratch = Scratch::new();
        let hooks = by_tool(&[hook("fork", json!({}))]);
        let mut command = dispatcher(&scratch, stdio(json!({})), hooks);
        let mut hookbox = command.stdin(Stdio::piped()).spawn().unwrap();
        write!(hookbox.stdin.take().unwrap(), "{}", start("fork")).unwrap();
        eventually("the server has a child", || forked(&scratch).is_some());
        signal(name, &hookbox.id().to_string());
        assert!(!hookbox.wait().unwrap().success());
        let pids = forked(&scratch).unwrap();
        eventually("both are gone", || !pids.iter().any(|pid| is_running(pid)));
    }
}

/// The server and its child, once it has one.
fn forked(scratch: &Scratch) -> Option<[String; 2]> {
    let child = std::fs::read_to_string(scratch.path("project/child.pid")).ok()?;
    let server = received(scratch, "initialize").first()?["pid"].to_string();
    (!child.is_empty()).then_some([server, child])
}

/// As `eventually`, while the runtime goes on.
async fn until(holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), poll)
        .await
        .unwrap();
}

fn signal(name: &str, pid: &str) {
    let script = r#"kill -s "$0" "$1""#;
    assert!(
        Command::new("sh")
            .args(["-c", script, name, pid])
            .status()
            .unwrap()
            .success()
    );
}
