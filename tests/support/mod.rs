//! What the tests share.

pub mod cases;
pub mod guests;
pub mod layers;
pub mod pages;
mod scratch;
pub mod server;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use scratch::{Finished, Scratch, feed};
use serde_json::{Value, json};

pub const HOOKBOX: &str = env!("CARGO_BIN_EXE_hookbox");

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

/// An event as Codex sends it, with `fields` added.
pub fn event(name: &str, fields: Value) -> Value {
    let mut event = json!({
        "session_id": "session-1",
        "turn_id": "turn-1",
        "transcript_path": null,
        "cwd": "/repo",
        "hook_event_name": name,
        "model": "model-1",
        "permission_mode": "default",
    });
    let Value::Object(fields) = fields else {
        panic!("fields are an object");
    };
    event.as_object_mut().unwrap().extend(fields);
    event
}

/// Codex's `PreToolUse` for a shell command.
pub fn bash(command: &str) -> Value {
    event(
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call-1"}),
    )
}

/// A configuration with one group of `handlers`.
pub fn hooks(event: &str, handlers: Value) -> Value {
    json!({"hooks": {event: [{"hooks": handlers}]}})
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether a process exists and is no zombie.
pub fn is_running(pid: &str) -> bool {
    let ps = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output();
    ps.unwrap()
        .stdout
        .trim_ascii()
        .first()
        .is_some_and(|state| *state != b'Z')
}

/// Asserts that a text, or a JSON value's text, holds `part`.
#[track_caller]
pub fn assert_has(whole: impl ToString, part: &str) {
    let whole = whole.to_string();
    assert!(whole.contains(part), "{part:?} is not in: {whole}");
}
