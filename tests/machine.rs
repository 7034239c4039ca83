//! Sharing a machine: with other users, other agents, other processes and a pager.

use std::fs;
use std::os::unix::fs::{MetadataExt as _, chown};
use std::process::Stdio;

use crate::install::{CLAUDE, CODEX};
use crate::support::layers::{PROJECT, native, passer};
use crate::support::{Scratch, assert_has, bash, feed};

const ANOTHER_USER: u32 = 4242;

#[test]
fn root_writes_nothing_into_another_users_home() {
    let scratch = Scratch::new();
    if fs::metadata(scratch.root()).unwrap().uid() != 0 {
        eprintln!("skipped: only root can write there");
        return;
    }
    scratch.run(&["install", "codex"]).ok();
    fs::remove_dir_all(scratch.path("home/.local")).unwrap();
    for path in ["home", "home/.codex", CODEX] {
        chown(scratch.path(path), Some(ANOTHER_USER), None).unwrap();
    }
    let before = scratch.files("home");
    scratch.write("project/guard.wasm", passer());
    let run = |line: &str| {
        let mut command = scratch.command(&line.split(' ').collect::<Vec<_>>());
        feed(command.env_remove("XDG_CACHE_HOME"), bash("ls").to_string())
    };
    for line in [
        "install codex --managed",
        "install claude-code --managed",
        "add guard.wasm --event PreToolUse --managed",
        "doctor",
        "hook --agent claude-code",
        "uninstall codex --managed",
        "uninstall claude-code --managed",
    ] {
        run(line).ok();
    }
    // The records of the managed installs were kept elsewhere, and were used.
    for gone in ["etc/codex", "etc/hookbox-installs"] {
        assert!(!scratch.path(gone).exists(), "{gone}");
    }
    for line in [
        "install claude-code",
        "uninstall codex",
        "add guard.wasm --event PreToolUse --user",
        "add guard.wasm --event PreToolUse",
    ] {
        assert_has(run(line).error(), "belongs to another user");
    }
    assert_eq!(scratch.files("home"), before);
    assert_eq!(fs::read_dir(scratch.path("home")).unwrap().count(), 1);
}

#[test]
fn uninstall_names_the_agents_that_still_call_hookbox() {
    let scratch = Scratch::new();
    for agent in ["codex", "claude-code", "ax-code"] {
        scratch.run(&["install", agent]).ok();
    }
    scratch.run(&["install", "claude-code", "--managed"]).ok();
    let said = scratch.run(&["uninstall"]).ok();
    assert_has(&said, ": sudo hookbox uninstall claude-code --managed");
    assert_has(&said, ": hookbox uninstall ax-code");

    scratch.run(&["uninstall", "claude-code", "--managed"]).ok();
    scratch.run(&["install", "claude-code"]).ok();
    assert_has(
        scratch.run(&["uninstall"]).ok(),
        ": hookbox uninstall claude-code",
    );
    scratch.run(&["uninstall", "ax-code"]).ok();
    assert!(
        !scratch
            .run(&["uninstall", "claude-code"])
            .ok()
            .contains("still")
    );
}

#[test]
fn installs_at_the_same_time_all_succeed_and_can_be_undone() {
    let scratch = Scratch::new();
    let original = "{ \"hooks\": {}, \"model\": \"mine\" }";
    scratch.write(CLAUDE, original);
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| scratch.run(&["install", "claude-code"]).ok());
        }
    });
    scratch.run(&["uninstall", "claude-code"]).ok();
    assert_eq!(scratch.read(CLAUDE), original);
}

#[test]
fn a_command_whose_reader_has_gone_finishes_quietly_with_its_own_exit_code() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("true"));
    feed(&mut scratch.command(&["hook"]), bash("ls").to_string()).ok();
    for (line, code) in [
        ("doctor", 1),
        ("trust --all", 0),
        ("install claude-code", 0),
        ("add block-force-push", 0),
        ("doctor", 0),
        ("list", 0),
        ("list --json", 0),
        ("log", 0),
        ("log --summary", 0),
        ("inspect --packs", 0),
        ("man", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.command(&line.split(' ').collect::<Vec<_>>());
        let output = command
            .stdin(Stdio::null())
            .stdout(writer)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{line}: {stderr}");
        assert!(
            !stderr.contains("error") && !stderr.contains("pipe"),
            "{line}: {stderr}"
        );
    }
}
