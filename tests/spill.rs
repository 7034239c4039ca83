//! Text that is too long for the model.

use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, event, hooks};

fn printing(bytes: usize) -> String {
    format!("head -c {bytes} /dev/zero | tr '\\0' x")
}

fn context(scratch: &Scratch, handler: Value, session: &str) -> Value {
    let start = event(
        "SessionStart",
        json!({"source": "startup", "session_id": session}),
    );
    scratch.dispatch_with(&hooks("SessionStart", json!([handler])), &start)
}

fn saved_path(text: &Value) -> &Path {
    let (_, path) = text
        .as_str()
        .unwrap()
        .split_once("Full hook output saved to: ")
        .unwrap();
    Path::new(path)
}

#[test]
fn past_the_limit_the_whole_text_goes_to_a_private_file() {
    let scratch = Scratch::new();
    let print = |bytes| json!({"type": "command", "command": printing(bytes)});
    assert_eq!(
        context(&scratch, print(10_000), "s")["context"][0],
        "x".repeat(10_000)
    );

    let outcome = context(&scratch, print(10_001), "s");
    assert_has(&outcome["context"][0], "original token count: 2501");
    assert_eq!(outcome["runs"][0]["entries"][0]["text"], "x".repeat(10_001));
    let path = saved_path(&outcome["context"][0]);
    assert_eq!(path.parent().unwrap(), scratch.path("tmp/hook_outputs/s"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "x".repeat(10_001));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(path), mode(path.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn a_handler_can_lower_or_lift_its_limit_for_context_only() {
    let scratch = Scratch::new();
    let limited = |bytes, limit| json!({"type": "command", "command": printing(bytes), "additionalContextLimit": limit});
    assert!(saved_path(&context(&scratch, limited(500, 100), "s")["context"][0]).exists());
    assert_eq!(
        context(&scratch, limited(50_000, 0), "s")["context"][0],
        "x".repeat(50_000)
    );

    let block = format!("{} >&2; exit 2", printing(50_000));
    let handlers = json!([{"type": "command", "command": block, "additionalContextLimit": 0}]);
    for (name, spills) in [("PostToolUse", true), ("Stop", true), ("PreToolUse", false)] {
        let event = event(name, json!({"tool_name": "Bash"}));
        let outcome = scratch.dispatch_with(&hooks(name, handlers.clone()), &event);
        assert_eq!(
            outcome["reason"].as_str().unwrap().len() < 50_000,
            spills,
            "{name}"
        );
    }
}

#[test]
fn a_session_id_never_escapes_the_directory() {
    let scratch = Scratch::new();
    let elsewhere = scratch.path("home").display().to_string();
    for session in [
        "../../home",
        &elsewhere,
        "..",
        "",
        "a\0b",
        &"s".repeat(5_000),
    ] {
        let outcome = context(
            &scratch,
            json!({"type": "command", "command": printing(20_000)}),
            session,
        );
        let path = saved_path(&outcome["context"][0]).canonicalize().unwrap();
        assert_eq!(
            path.ancestors().nth(2).unwrap(),
            scratch.path("tmp/hook_outputs")
        );
    }
}

#[test]
fn where_the_file_cannot_be_written_the_model_still_gets_the_preview() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(scratch.path("home"), scratch.path("tmp/hook_outputs")).unwrap();
    let outcome = context(
        &scratch,
        json!({"type": "command", "command": printing(20_000)}),
        "s",
    );
    assert_has(&outcome["context"][0], "tokens truncated");
    assert_has(&outcome["warnings"], "could not be saved");
    assert!(!scratch.path("home/s").exists());
}
