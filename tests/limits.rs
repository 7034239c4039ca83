//! Machines with a limit on the size of files, or with accounts in a directory service.

use serde_json::{Value, json};

use crate::support::{HOOKBOX, Scratch, assert_has, bash, feed, hooks};

/// The outcome of `ls` under `handler`, after a line of shell and with an empty cache.
fn dispatch_after(setup: &str, handler: Value) -> Value {
    let scratch = Scratch::new();
    let dispatcher = scratch.dispatcher(&hooks("PreToolUse", json!([handler])));
    let mut command = scratch.program("sh");
    command
        .args(["-c", &format!("{setup}; exec \"$@\""), "sh", HOOKBOX])
        .args(dispatcher.get_args())
        .env("XDG_CACHE_HOME", scratch.path("cache"));
    feed(&mut command, bash("ls").to_string()).json()
}

#[test]
fn a_pack_runs_where_neither_its_code_nor_its_memory_fits_in_a_file() {
    let pack = json!({"type": "wasm", "pack": "block-force-push", "timeout": 600});
    let outcome = dispatch_after("ulimit -f 64", pack);
    assert_eq!(outcome["runs"][0]["status"], "completed", "{outcome}");
    assert_has(&outcome["warnings"], "ulimit -f");
}

#[test]
fn a_command_hook_inherits_what_happens_at_the_limit() {
    let script = "head -c 9999 /dev/zero > big; [ $? -gt 128 ] && echo killed >&2 || echo refused >&2; exit 2";
    let hook = json!({"type": "command", "command": script});
    for (setup, expected) in [("true", "killed"), ("trap '' XFSZ", "refused")] {
        let outcome = dispatch_after(&format!("{setup}; ulimit -c 0; ulimit -f 1"), hook.clone());
        assert!(
            outcome["reason"].as_str().unwrap().ends_with(expected),
            "{outcome}"
        );
    }
}

/// A static glibc crashes when `nsswitch.conf` makes it load a module such as `sss` to find the
/// user's shell.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn glibc_is_linked_dynamically() {
    let scratch = Scratch::new();
    let mut command = scratch.program(HOOKBOX);
    // The dynamic loader then lists the libraries, and does not run the program.
    command.env("LD_TRACE_LOADED_OBJECTS", "1");
    assert_has(feed(&mut command, "").ok(), "libc.so");
}
