//! `hookbox doctor`.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use serde_json::{Value, json};

use crate::install::{AX, CLAUDE, CLAUDE_MANAGED, CODEX, CODEX_TOML, edit, install_from, value};
use crate::support::{Finished, HOOKBOX, Scratch, assert_has, bash, feed, hooks};

mod guards;
mod required;

const LAYER: &str = "project/.hookbox/hooks.json";

fn installed(agent: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&["install", agent]).ok();
    scratch
}

/// Asserts that doctor finds a problem, and that it says each of `parts`.
#[track_caller]
fn assert_problem(ran: Finished, parts: &[&str]) {
    assert_eq!(ran.code, Some(1), "{}{}", ran.stdout, ran.stderr);
    assert_has(&ran.stdout, "PROBLEM");
    parts.iter().for_each(|part| assert_has(&ran.stdout, part));
}

fn doctor(scratch: &Scratch) -> Finished {
    scratch.run(&["doctor"])
}

/// Records approval of the user's hooks as Codex does. Its hashes are those that `list` shows,
/// but `list` leaves hookbox's own entries out, so they are worked out here.
fn approve_in_codex(scratch: &Scratch) {
    use sha2::{Digest as _, Sha256};
    let mut state = String::new();
    for (event, groups) in value(scratch, CODEX)["hooks"].as_object().unwrap() {
        let snake: String = event
            .chars()
            .enumerate()
            .flat_map(|(at, c)| [(at > 0 && c.is_uppercase()).then_some('_'), Some(c)])
            .flatten()
            .collect::<String>()
            .to_lowercase();
        for (position, group) in groups.as_array().unwrap().iter().enumerate() {
            let mut handler = json!({"async": false, "timeout": 600});
            let written = group["hooks"][0].as_object().unwrap().clone();
            handler.as_object_mut().unwrap().extend(written);
            let mut hashed = json!({"event_name": snake, "hooks": [handler]});
            hashed.sort_all_objects();
            let hash = hex::encode(Sha256::digest(hashed.to_string()));
            let key = format!("{}:{snake}:{position}:0", scratch.path(CODEX).display());
            state += &format!("[hooks.state.{key:?}]\ntrusted_hash = \"sha256:{hash}\"\n");
        }
    }
    scratch.write(CODEX_TOML, state);
}

fn set_up(scratch: &Scratch, handler: Value) {
    scratch.write(LAYER, hooks("PreToolUse", json!([handler])).to_string());
    scratch.run(&["trust", "--all"]).ok();
}

#[test]
fn without_an_install_nothing_is_guarded() {
    assert_problem(doctor(&Scratch::new()), &["hookbox install codex"]);
    let scratch = installed("claude-code");
    assert_has(doctor(&scratch).ok(), "hookbox add recommended");
    assert_problem(
        scratch.run(&["doctor", "--agent", "codex"]),
        &["not installed"],
    );
}

#[test]
fn a_probe_runs_no_hook_and_is_not_an_event_seen() {
    let scratch = installed("claude-code");
    set_up(&scratch, json!({"type": "command", "command": "touch ran"}));
    let first_event = || {
        let mut report = scratch.run(&["doctor", "--json"]).json();
        assert_eq!(report["ok"], true);
        report["sections"][1]["events"][0].take()
    };
    let unseen = json!({"event": "PreToolUse", "probe": "ok", "last_seen": null});
    assert_eq!([first_event(), first_event()], [unseen.clone(), unseen]);
    assert!(!scratch.path("project/ran").exists());

    let mut hook = scratch.command(&["hook", "--agent", "claude-code"]);
    feed(&mut hook, bash("ls").to_string()).ok();
    assert!(first_event()["last_seen"].is_string());
    assert_has(doctor(&scratch).ok(), "s ago");
}

#[test]
fn codex_must_have_approved_the_entries_as_they_stand() {
    let scratch = Scratch::new();
    assert_has(scratch.run(&["install", "codex"]).ok(), "/hooks");
    assert_problem(doctor(&scratch), &["not trusted by Codex", "/hooks"]);
    approve_in_codex(&scratch);
    doctor(&scratch).ok();
    assert_has(
        scratch.run(&["install", "codex"]).ok(),
        "nothing to approve",
    );

    let approved = scratch.read(CODEX_TOML);
    scratch.write(
        CODEX_TOML,
        approved.replacen("trusted_hash", "enabled = false\ntrusted_hash", 1),
    );
    assert_problem(
        doctor(&scratch),
        &["disabled in Codex", "affects PreToolUse."],
    );
    scratch.write(CODEX_TOML, approved);
    install_from(&scratch, "moved", "codex");
    assert_problem(doctor(&scratch), &["has changed"]);
}

#[test]
fn whatever_keeps_codex_from_loading_the_entries_is_named() {
    let requirements = "etc/codex/requirements.toml";
    for (file, text, cause) in [
        (
            "etc/codex/config.toml",
            "features.hooks = false",
            "switches Codex's hooks off",
        ),
        (
            requirements,
            "allow_managed_hooks_only = true",
            "only managed hooks",
        ),
        ("etc/codex/config.toml", "not toml", "would not start"),
    ] {
        let scratch = installed("codex");
        approve_in_codex(&scratch);
        scratch.write(file, text);
        assert_problem(doctor(&scratch), &[cause, file]);
    }
    let scratch = installed("codex");
    approve_in_codex(&scratch);
    edit(&scratch, CODEX, |it| {
        it["hooks"]["Stop"][0]["hooks"][0]["type"] = "wasm".into()
    });
    assert_problem(doctor(&scratch), &["would not load hookbox", "wasm"]);
}

#[test]
fn whatever_switches_claude_codes_hooks_off_is_named() {
    let local = "project/.claude/settings.local.json";
    for (file, key) in [
        (local, "disableAllHooks"),
        (CLAUDE_MANAGED, "allowManagedHooksOnly"),
        (
            "etc/claude-code/managed-settings.d/10.json",
            "strictPluginOnlyCustomization",
        ),
    ] {
        let scratch = installed("claude-code");
        scratch.write(file, json!({key: true}).to_string());
        assert_problem(doctor(&scratch), &[file, key, "--managed"]);
        scratch.run(&["install", "claude-code", "--managed"]).ok();
        doctor(&scratch).ok();
    }
    let scratch = installed("claude-code");
    let safe_mode = feed(
        scratch
            .command(&["doctor"])
            .env("CLAUDE_CODE_SAFE_MODE", "1"),
        "",
    );
    assert_problem(safe_mode, &["unset CLAUDE_CODE_SAFE_MODE"]);
}

#[test]
fn a_weakened_entry_is_found_and_install_fixes_it() {
    let scratch = installed("claude-code");
    for (pointer, key, new, cause) in [
        ("/0", "matcher", json!("Bash"), "its matcher \"Bash\""),
        ("/0/hooks/0", "async", json!(true), "weakened by `async`"),
        (
            "/0/hooks/0",
            "timeout",
            json!("5"),
            "ignores this whole file",
        ),
        ("/0", "hooks", json!([]), "no entry for PreToolUse"),
    ] {
        edit(&scratch, CLAUDE, |it| {
            it["hooks"]["PreToolUse"].pointer_mut(pointer).unwrap()[key] = new;
        });
        assert_problem(doctor(&scratch), &[cause]);
        scratch.run(&["install", "claude-code"]).ok();
        doctor(&scratch).ok();
    }
    scratch.write(CLAUDE, format!("// mine\n{}", scratch.read(CLAUDE)));
    assert_problem(doctor(&scratch), &["settings.json:1", "has a comment"]);
}

#[test]
fn a_vanished_binary_fails_the_probe() {
    for agent in ["codex", "claude-code"] {
        let scratch = Scratch::new();
        fs::remove_file(install_from(&scratch, "old", agent)).unwrap();
        let fix = format!("fix: run `hookbox install {agent}`");
        assert_problem(doctor(&scratch), &["does not reach hookbox", &fix]);
    }
}

#[test]
fn a_greeting_ahead_of_the_answer_is_shown() {
    let scratch = installed("codex");
    edit(&scratch, CODEX, |it| {
        let line = &mut it["hooks"]["PreToolUse"][0]["hooks"][0]["command"];
        *line = format!("echo Welcome; {}", line.as_str().unwrap()).into();
    });
    approve_in_codex(&scratch);
    assert_problem(doctor(&scratch), &["also prints \"Welcome\""]);
}

#[test]
fn ax_code_needs_its_switch_and_hookbox_on_path() {
    let scratch = installed("ax-code");
    let with_path = |path: &Path| {
        let mut doctor = scratch.command(&["doctor"]);
        feed(
            doctor
                .env("AX_CODE_TRUST_PROJECT_CONFIG", "1")
                .env("PATH", path),
            "",
        )
    };
    with_path(Path::new(HOOKBOX).parent().unwrap()).ok();
    assert_problem(with_path(scratch.root()), &["not on PATH"]);

    // Without the switch the file may be a stranger's, and none of it is run.
    scratch.write(
        AX,
        scratch
            .read(AX)
            .replace("\"hookbox hook", "\"touch ran; hookbox hook"),
    );
    assert_has(scratch.read(AX), "touch ran");
    assert_problem(doctor(&scratch), &["AX_CODE_TRUST_PROJECT_CONFIG=1"]);
    assert!(!scratch.path("project/ran").exists());
}

#[test]
fn an_untrusted_changed_or_disabled_guard_names_the_command_that_fixes_it() {
    let scratch = installed("claude-code");
    let guard = |command: &str| json!({"type": "command", "command": command});
    scratch.write(
        LAYER,
        hooks("PreToolUse", json!([guard("true")])).to_string(),
    );
    assert_problem(doctor(&scratch), &["not trusted", "hookbox trust"]);
    set_up(&scratch, guard("false"));
    doctor(&scratch).ok();
    scratch.write(LAYER, scratch.read(LAYER).replace("false", "true"));
    assert_problem(doctor(&scratch), &["has changed", "hookbox trust"]);

    set_up(
        &scratch,
        json!({"type": "wasm", "pack": "block-force-push"}),
    );
    scratch.run(&["disable", "block-force-push"]).ok();
    assert_problem(doctor(&scratch), &["hookbox enable"]);
    scratch.run(&["enable", "block-force-push"]).ok();
    // The approved copy keeps guarding.
    fs::remove_file(scratch.path(LAYER)).unwrap();
    assert_has(doctor(&scratch).ok(), "keeps running");
}

#[test]
fn a_missing_script_is_found_without_running_anything() {
    let scratch = installed("claude-code");
    scratch.write("project/plain.sh", "#!/bin/sh\n");
    let crlf = scratch.write("project/crlf.sh", "#!/bin/sh\r\n");
    fs::set_permissions(crlf, fs::Permissions::from_mode(0o755)).unwrap();
    let check = |command: &str| {
        set_up(&scratch, json!({"type": "command", "command": command}));
        doctor(&scratch)
    };
    for (command, cause) in [
        (
            "python3 guards/check.py --strict",
            "project/guards/check.py does not exist",
        ),
        (
            "A=1 sh \"$(git rev-parse --show-toplevel)/a b.sh\"",
            "project/a b.sh does not",
        ),
        ("~/bin/guard >/dev/null", "home/bin/guard does not exist"),
        ("no-such-guard; true", "`no-such-guard` is not on PATH"),
        ("./plain.sh", "chmod +x"),
        ("./crlf.sh", "Windows line ends"),
    ] {
        assert_problem(check(command), &[cause, "hookbox remove"]);
    }
    for sound in [
        "sh plain.sh",
        "python3 -c 'import os.path'",
        "cd sub && ./guard",
        "[ -x ./optional ] && ./optional",
        "./optional || true",
        "\"$TOOLS/guard\"",
        "(true)",
        "echo no >&2; exit 2",
    ] {
        check(sound).ok();
    }

    let own = json!([{"type": "command", "command": "python3 \"$CLAUDE_PROJECT_DIR\"/gone.py"}]);
    scratch.write(
        "project/.claude/settings.json",
        hooks("PreToolUse", own).to_string(),
    );
    assert_problem(doctor(&scratch), &["project/gone.py does not exist"]);
}

#[test]
fn a_component_that_does_not_load_or_take_its_settings_is_found() {
    let scratch = installed("claude-code");
    scratch.write("etc/hookbox/junk.wasm", "not a component");
    for (handler, cause) in [
        (json!({"component": "junk.wasm"}), "the hook `junk`"),
        (
            json!({"component": "gone.wasm"}),
            "gone.wasm cannot be read",
        ),
        (
            json!({"pack": "block-force-push", "settings": {"colour": 1}}),
            "colour",
        ),
        (json!({"pack": "block-force-push", "fule": 1}), "fuel"),
    ] {
        let mut handler = handler;
        handler["type"] = "wasm".into();
        scratch.write(
            "etc/hookbox/hooks.json",
            hooks("PreToolUse", json!([handler])).to_string(),
        );
        assert_problem(doctor(&scratch), &[cause]);
    }
}

#[test]
fn two_different_lines_for_claude_code_are_a_warning() {
    let scratch = Scratch::new();
    let mut as_root = scratch.command(&["install", "claude-code", "--managed"]);
    as_root.env("HOME", scratch.path("root"));
    scratch.run(&["install", "claude-code"]).ok();
    feed(&mut as_root, "").ok();
    assert!(!doctor(&scratch).ok().contains("twice"));
    edit(&scratch, CLAUDE, |it| {
        let args = it["hooks"]["Stop"][0]["hooks"][0]["args"].as_array_mut();
        args.unwrap().push("--deadline=9".into());
    });
    assert_has(doctor(&scratch).ok(), "twice for Stop");
}
