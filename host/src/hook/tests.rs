use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::config::Layer;
use crate::host::Host;

type Stdin = Box<dyn Fn() -> io::Result<Vec<u8>>>;

/// A process whose only configuration is `config`.
struct Fake {
    stdin: Stdin,
    config: &'static str,
    dir: TempDir,
    detached: Mutex<Vec<(DetachedTask, String)>>,
}

impl Fake {
    fn reading(stdin: impl Fn() -> io::Result<Vec<u8>> + 'static) -> Self {
        Self {
            stdin: Box::new(stdin),
            config: "",
            dir: tempfile::tempdir().unwrap(),
            detached: Mutex::default(),
        }
    }

    fn with_stdin(text: impl ToString) -> Self {
        let text = text.to_string();
        Self::reading(move || Ok(text.clone().into()))
    }

    /// The answer to Codex, for an entry that is registered for `event`.
    fn respond(&self, event: Option<&str>) -> Delivery {
        let request = Request {
            event: event.map(str::to_owned),
            ..Request::default()
        };
        respond(&request, self, drop)
    }
}

impl Process for Fake {
    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        (self.stdin)()
    }

    fn working_dir(&self) -> PathBuf {
        self.dir.path().to_owned()
    }

    fn host_builder(&self) -> HostBuilder {
        let dir = self.dir.path();
        Host::builder()
            .discover(false)
            .layer(Layer::text(dir.join("hooks.toml"), self.config))
            .in_scratch_dir(dir)
    }

    fn detach(&self, task: DetachedTask, stdin: &str) -> io::Result<()> {
        self.detached.lock().unwrap().push((task, stdin.to_owned()));
        Ok(())
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> anyhow::Result<T> {
        block_on_components(work)
    }
}

fn call() -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}})
}

#[track_caller]
fn printed(delivery: &Delivery) -> &Value {
    match &delivery.response.stdout {
        Stdout::Json(json) => json,
        other => panic!("expected JSON, not {other:?}"),
    }
}

#[track_caller]
fn assert_denied(delivery: &Delivery, cause: &str) {
    let answer = &printed(delivery)["hookSpecificOutput"];
    assert_eq!(answer["permissionDecision"], "deny");
    let reason = answer["permissionDecisionReason"].as_str().unwrap();
    assert!(
        reason.starts_with("hookbox failed, so it blocked this call"),
        "{reason}"
    );
    assert!(reason.contains(cause), "{reason}");
    assert_eq!(delivery.exit_code_if_unprinted, Response::BLOCK);
}

#[test]
fn with_no_hook_there_is_no_objection() {
    let delivery = Fake::with_stdin(call()).respond(None);
    assert_eq!(delivery.response, Response::default());
}

#[test]
fn an_error_or_a_panic_denies_a_tool_call() {
    let registered = Some("PreToolUse");
    let closed = Fake::reading(|| Err(io::Error::other("the pipe broke")));
    assert_denied(
        &closed.respond(registered),
        "cannot read the event: the pipe broke",
    );
    let panicking = Fake::reading(|| panic!("a bug"));
    assert_denied(&panicking.respond(registered), "it panicked: a bug");
    let misconfigured = Fake {
        config: "[hooks",
        ..Fake::with_stdin(call())
    };
    assert_denied(&misconfigured.respond(registered), "hooks.toml:1");
}

#[test]
fn a_broken_payload_still_tells_which_event_it_is() {
    let cut_short = Fake::with_stdin(r#"{"hook_event_name": "PreToolUse", "tool_"#);
    assert_denied(&cut_short.respond(None), "not a JSON object");
    assert_denied(&cut_short.respond(Some("PreToolUs")), "not a JSON object");
}

#[test]
fn a_failure_on_an_unknown_event_blocks_by_exit_code() {
    let response = Fake::with_stdin("junk").respond(None).response;
    assert_eq!((response.stdout, response.exit_code), (Stdout::Nothing, 2));
    assert!(response.stderr.unwrap().starts_with("hookbox failed"));
}

#[test]
fn a_failure_at_the_end_of_a_turn_only_warns() {
    let delivery = Fake::with_stdin("").respond(Some("Stop"));
    let warning = "hookbox ran no hook for Stop: the event is empty: expected a JSON object. \
                   Run `hookbox doctor`.";
    assert_eq!(*printed(&delivery), json!({"systemMessage": warning}));
    assert_eq!(delivery.response.exit_code, 0);
    assert_eq!(delivery.exit_code_if_unprinted, 1);
}

#[test]
fn the_watchdog_denies_while_stdin_stays_open() {
    let (close_stdin, stdin_closed) = mpsc::channel::<()>();
    let (deliver, delivered) = mpsc::channel();
    let hanging = Fake::reading(move || {
        let _ = stdin_closed.recv();
        Ok(Vec::new())
    });
    let request = Request {
        event: Some("PreToolUse".into()),
        deadline: Some(Duration::from_millis(1)),
        ..Request::default()
    };
    respond(&request, &hanging, move |delivery| {
        deliver.send(delivery).unwrap();
        drop(close_stdin);
    });
    assert_denied(&delivered.recv().unwrap(), "it had no answer after 0.001 s");
}

#[test]
fn async_hooks_are_handed_to_a_detached_process() {
    let process = Fake {
        config: r#"hooks.PreToolUse = [{ hooks = [{ type = "command", command = "true", async = true }] }]"#,
        ..Fake::with_stdin(call())
    };
    assert_eq!(process.respond(None).response, Response::default());
    assert_eq!(
        *process.detached.lock().unwrap(),
        [(DetachedTask::RunAsyncHooks, call().to_string())]
    );
}

#[test]
fn a_probe_gets_its_own_answer() {
    let mut probe = call();
    probe["session_id"] = PROBE_SESSION.into();
    let response = Fake::with_stdin(probe).respond(None).response;
    assert_eq!(response.stdout, Stdout::Line(PROBE_ANSWER));
}

#[test]
fn a_mistyped_entry_blocks_unless_its_event_is_not_guarded() {
    assert_eq!(exit_code_for_usage_error(call().to_string().as_bytes()), 2);
    assert_eq!(exit_code_for_usage_error(b""), 2);
    assert_eq!(
        exit_code_for_usage_error(br#"{"hook_event_name": "Stop"}"#),
        1
    );
}

#[test]
fn the_time_limit_is_just_short_of_the_agents_timeout() {
    let request = Request::default();
    assert_eq!(
        request.time_limit(Some(EventKind::PreToolUse)),
        Duration::from_secs(595)
    );
    assert!(request.time_limit(Some(EventKind::SessionEnd)) < Duration::from_secs(1));
}
