//! The store under crowds, crashes, damage and full disks.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::layers::{MANAGED, PROJECT, STORE, USER, component, native};
use crate::support::{Scratch, assert_has, event, feed};

fn many_natives(count: usize) -> String {
    (0..count)
        .map(|n| native(&format!("echo hook-{n}.")))
        .collect()
}

#[test]
fn twenty_trust_commands_at_once_lose_no_entry() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, many_natives(20));
    std::thread::scope(|scope| {
        for n in 0..20 {
            let scratch = &scratch;
            scope.spawn(move || scratch.run(&["trust", &format!("hook-{n}.")]).ok());
        }
    });
    assert_eq!(scratch.listed("trust"), ["trusted"; 20]);
}

#[test]
fn a_trust_killed_at_any_moment_leaves_the_store_whole() {
    let scratch = Scratch::guarded();
    let entries = |round: u32| many_natives(40).replace("hook-", &format!("round-{round}-"));
    scratch.write(PROJECT, component("guard", "") + &entries(0));
    let started = Instant::now();
    scratch.run(&["trust", "--all"]).ok();
    let whole_run = started.elapsed().min(Duration::from_millis(300));
    for round in 1..=10 {
        scratch.write(PROJECT, component("guard", "") + &entries(round));
        let mut trust = scratch.command(&["trust", "--all"]);
        let mut child = trust.stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * round / 10);
        child.kill().unwrap();
        child.wait().unwrap();
        let trust = scratch.listed("trust");
        assert_eq!(trust[0], "trusted");
        assert!(trust[1..].iter().all(|it| *it == trust[1]), "{trust:?}");
    }
    // The lock went with its holder.
    scratch.run(&["trust", "--all"]).ok();
}

#[test]
fn a_trust_cut_off_in_the_middle_of_its_write_leaves_the_store_whole() {
    let scratch = Scratch::guarded();
    scratch.write(PROJECT, component("guard", "") + &many_natives(40));
    let error = scratch
        .run_after("ulimit -f 2", &["trust", "--all"])
        .error();
    assert_has(error, "File too large");
    assert_eq!(scratch.listed("trust")[..2], ["trusted", "untrusted"]);
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(scratch.listed("trust"), ["trusted"; 41]);
}

#[test]
fn a_write_that_fails_loses_nothing() {
    let scratch = Scratch::guarded();
    scratch.write(PROJECT, component("guard", "") + &many_natives(20));
    scratch.run(&["trust", "--all"]).ok();
    scratch.write(PROJECT, component("guard", "") + &native("echo new"));
    let before = (scratch.files(STORE), scratch.files("project"));
    // The configuration fits in one block, and the store does not.
    let commands: [&[&str]; 4] = [
        &["trust", "--all"],
        &["disable", "guard"],
        &["remove", "guard"],
        &["add", ".hookbox/guard.wasm", "--event", "Stop"],
    ];
    for args in commands {
        let error = scratch.run_after("ulimit -f 1", args).error();
        assert_has(error, "trust store cannot be written");
        assert!(
            before == (scratch.files(STORE), scratch.files("project")),
            "{args:?}"
        );
    }
}

#[test]
fn a_damaged_or_newer_store_blocks_the_guarding_events_and_is_never_overwritten() {
    let scratch = Scratch::guarded();
    let (layer_file, sound) = scratch.files(&format!("{STORE}/layers")).remove(0);
    let sound = String::from_utf8(sound).unwrap();
    let damages = [
        (sound[..sound.len() / 2].to_owned(), "move it away"),
        (String::new(), "move it away"),
        ("\0\0\0".into(), "move it away"),
        (r#"{"version": 1}"#.into(), "move it away"),
        (
            sound.replace(r#""version":1"#, r#""version":2"#),
            "upgrade hookbox",
        ),
        (
            r#"{"version": 7, "anything": []}"#.into(),
            "upgrade hookbox",
        ),
    ];
    let files = [scratch.path(STORE).join("user.json"), layer_file];
    for file in &files {
        for (text, remedy) in &damages {
            fs::write(file, text).unwrap();
            let outcome = scratch.call();
            assert_eq!(outcome["runs"], json!([]));
            assert_has(&outcome["reason"], remedy);
            assert_has(&outcome["reason"], file.to_str().unwrap());
            assert_has(scratch.run(&["trust", "--all"]).error(), remedy);
            assert_eq!(fs::read_to_string(file).unwrap(), *text);
        }
        let decision = |name| {
            scratch.dispatch(&event(
                name,
                json!({"tool_name": "Bash", "tool_input": {}, "prompt": ""}),
            ))["decision"]
                .clone()
        };
        let events = ["PermissionRequest", "UserPromptSubmit", "Stop"];
        assert_eq!(events.map(decision), ["block", "block", "none"]);
        for args in [
            ["disable", "guard"],
            ["remove", "guard"],
            ["add", "protect-hooks"],
        ] {
            assert_has(scratch.run(&args).error(), "upgrade hookbox");
        }
        fs::remove_file(file).unwrap();
    }
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}

#[test]
fn another_projects_file_is_never_read() {
    let scratch = Scratch::guarded();
    let (layer_file, _) = scratch.files(&format!("{STORE}/layers")).remove(0);
    fs::write(layer_file, "junk").unwrap();
    let outcome = scratch.call_with(|it| it.current_dir(scratch.path("tmp")));
    assert_eq!(outcome["decision"], "none");
}

#[test]
fn without_a_home_managed_hooks_run_and_the_others_say_what_to_set() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, native("echo managed >&2; exit 2"));
    scratch.write(PROJECT, native("true"));
    scratch.write(USER, "");
    let homes = [
        ("nowhere".into(), "set HOME"),
        (scratch.path(USER), "cannot be written"),
    ];
    for (home, cause) in homes {
        let outcome = scratch.call_with(|it| it.env("HOME", &home));
        assert_eq!(outcome["reason"], "managed", "{outcome}");
        assert_has(&outcome["warnings"], "is not trusted");
        let mut trust = scratch.command(&["trust", "--all"]);
        assert_has(feed(trust.env("HOME", &home), "").error(), cause);
    }
    assert_eq!(scratch.files("project").len(), 1);
}

#[test]
fn an_entry_from_a_newer_release_fails_alone_and_can_be_removed() {
    let newer = [
        (r#""pack":"from-the-future""#, "from-the-future"),
        (
            r#""pack":"block-secrets","grants":{"teleport":true}"#,
            "block-secrets",
        ),
    ];
    for (keys, name) in newer {
        let scratch = Scratch::new();
        scratch
            .run(&[
                "add",
                "block-secrets",
                "--event",
                "PreToolUse",
                "--matcher",
                "Bash",
            ])
            .ok();
        let (file, _) = scratch.files(&format!("{STORE}/layers")).remove(0);
        let stored = fs::read_to_string(&file).unwrap();
        fs::write(&file, stored.replace(r#""pack":"block-secrets""#, keys)).unwrap();
        scratch.write(PROJECT, "");

        let outcome = scratch.call();
        assert_eq!(outcome["decision"], "block");
        assert_has(&outcome["reason"], name);
        assert_has(&outcome["reason"], "upgrade hookbox");
        assert_has(&outcome["warnings"], "hookbox remove");
        let prompt = event("UserPromptSubmit", json!({"prompt": "hello"}));
        assert_eq!(scratch.dispatch(&prompt)["decision"], "none");

        scratch.run(&["remove", name]).ok();
        assert_eq!(scratch.call()["decision"], "none");
        assert_has(fs::read_to_string(&file).unwrap(), keys);
    }
}
