//! `hookbox import`.

mod claude_code;
mod codex;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::install::{CLAUDE, CLAUDE_MANAGED, edit, install_from, value};
use crate::support::{Finished, HOOKBOX, Scratch, assert_has, bash, feed, hooks};

const LAYER: &str = "home/.config/hookbox/config.toml";
const LAYER_JSON: &str = "home/.config/hookbox/hooks.json";
const RECORD: &str = "home/.local/state/hookbox/imports.json";
const GUARD: &str = "echo not today >&2; exit 2";

fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// Claude Code with `settings`, and then with hookbox.
fn claude_code_with(settings: &Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(CLAUDE, format!("{settings:#}\n"));
    scratch.run(&["install", "claude-code"]).ok();
    scratch
}

fn guarded() -> Scratch {
    claude_code_with(&hooks("PreToolUse", json!([command(GUARD)])))
}

fn import(scratch: &Scratch, agent: &str) -> Finished {
    scratch.run(&["import", agent, "--yes"])
}

/// Whether `hookbox hook` refuses a shell command with the words of [`GUARD`].
fn is_guarded(scratch: &Scratch, agent: &str) -> bool {
    let mut hook = scratch.command(&["hook", "--agent", agent]);
    let answer = feed(&mut hook, bash("ls").to_string()).ok();
    answer.contains("\"deny\"") && answer.contains("not today")
}

/// Every file of the scratch directory, with its bytes.
fn all_files(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    fn collect(dir: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
        for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
            if entry.file_type().unwrap().is_dir() {
                collect(&entry.path(), files);
            } else if entry.file_type().unwrap().is_file() {
                files.insert(entry.path(), fs::read(entry.path()).unwrap());
            }
        }
    }
    let mut files = BTreeMap::new();
    collect(scratch.root(), &mut files);
    files
}

#[track_caller]
fn assert_refuses(scratch: &Scratch, agent: &str, cause: &str) {
    let before = all_files(scratch);
    let error = import(scratch, agent).error();
    assert_has(&error, "nothing was imported");
    assert_has(&error, cause);
    assert_eq!(all_files(scratch), before);
}

#[test]
fn a_moved_hook_serves_every_agent_and_a_second_run_changes_nothing() {
    let scratch = guarded();
    assert!(!is_guarded(&scratch, "claude-code"));
    let shown = import(&scratch, "claude-code").ok();
    for part in [GUARD, "PreToolUse", "no sandbox", "Moved 1 hook"] {
        assert_has(&shown, part);
    }
    assert!(is_guarded(&scratch, "claude-code") && is_guarded(&scratch, "codex"));
    assert!(!scratch.read(CLAUDE).contains(GUARD));
    assert_has(scratch.read(LAYER), "dialect = \"claude-code\"");
    scratch.run(&["doctor"]).ok();

    let before = all_files(&scratch);
    assert_has(import(&scratch, "claude-code").ok(), "nothing to import");
    assert_eq!(all_files(&scratch), before);
}

#[test]
fn nothing_is_written_in_a_dry_run_or_with_nobody_to_ask() {
    let scratch = guarded();
    let before = all_files(&scratch);
    let shown = scratch.run(&["import", "claude-code", "--dry-run"]).ok();
    assert_has(&shown, GUARD);
    assert_has(&shown, "Would move 1 hook");
    assert_has(scratch.run(&["import", "claude-code"]).error(), "--yes");
    assert_eq!(all_files(&scratch), before);
}

#[test]
fn on_a_terminal_each_hook_is_shown_and_a_declined_one_stays() {
    let handlers = json!([command(GUARD), command("echo second")]);
    let scratch = claude_code_with(&hooks("PreToolUse", handlers));
    let shown = scratch.on_terminal(&["import", "claude-code"], "y\n\n");
    let shown = shown.ok();
    let prompts: Vec<_> = shown.split("[y/N]").collect();
    assert_has(prompts[0], GUARD);
    assert_has(prompts[1], "echo second");
    assert!(is_guarded(&scratch, "claude-code"));
    assert_has(scratch.read(CLAUDE), "echo second");
    assert!(!scratch.read(LAYER).contains("echo second"));
}

#[test]
fn it_refuses_unless_calls_reach_hookbox() {
    let scratch = guarded();
    assert_refuses(&scratch, "codex", "hookbox install codex");
    assert_refuses(&scratch, "ax-code", "only from each project");

    let program = install_from(&scratch, "tools", "claude-code");
    fs::remove_file(program).unwrap();
    assert_refuses(&scratch, "claude-code", "does not reach hookbox");

    let scratch = guarded();
    edit(&scratch, CLAUDE, |settings| {
        settings["hooks"]["PreToolUse"][1]["matcher"] = "Read".into();
    });
    assert_refuses(&scratch, "claude-code", "its matcher");
}

#[test]
fn entries_in_one_projects_settings_are_not_enough() {
    let scratch = guarded();
    scratch.write("project/.claude/settings.json", scratch.read(CLAUDE));
    scratch.run(&["uninstall", "claude-code"]).ok();
    assert_refuses(&scratch, "claude-code", "not installed in your settings");
}

#[test]
fn it_refuses_unless_the_moved_hooks_would_be_allowed_to_run() {
    let managed = "etc/hookbox/config.toml";
    for (file, text, cause) in [
        (managed, "allow_managed_hooks_only = true", "administrator"),
        (
            managed,
            "allow_managed_hooks_and_components_only = true",
            "administrator",
        ),
        (managed, "<<<<<<< ours", "the managed layer is broken"),
        (LAYER, "<<<<<<< ours", "config.toml:1"),
    ] {
        let scratch = guarded();
        scratch.write(file, text);
        assert_refuses(&scratch, "claude-code", cause);
    }
}

#[test]
fn hooks_that_are_switched_off_stay_off_beside_a_managed_install() {
    for (file, key) in [
        (CLAUDE, "disableAllHooks"),
        (CLAUDE_MANAGED, "allowManagedHooksOnly"),
    ] {
        let scratch = guarded();
        scratch.run(&["install", "claude-code", "--managed"]).ok();
        edit(&scratch, file, |settings| settings[key] = true.into());
        assert_refuses(&scratch, "claude-code", key);
    }
}

#[test]
fn it_refuses_a_layer_that_is_a_link_to_the_agents_file() {
    let scratch = guarded();
    fs::create_dir_all(scratch.path("home/.config/hookbox")).unwrap();
    symlink(scratch.path(CLAUDE), scratch.path(LAYER_JSON)).unwrap();
    assert_refuses(&scratch, "claude-code", "hooks.json");
}

#[test]
fn if_the_hooks_cannot_be_added_they_stay_with_the_agent() {
    let scratch = guarded();
    let before = scratch.read(CLAUDE);
    scratch.write(RECORD, r#"{"version": 2, "hooks": []}"#);
    assert_has(import(&scratch, "claude-code").error(), "another version");
    assert_eq!(scratch.read(CLAUDE), before);
    assert!(!scratch.path(LAYER).exists());
}

#[test]
fn if_the_agents_file_cannot_be_replaced_the_hooks_run_from_both_places() {
    // The probe runs this program, which stands for an agent that saves its settings meanwhile.
    let scratch = guarded();
    let program = install_from(&scratch, "tools", "claude-code");
    fs::remove_file(&program).unwrap();
    let script = format!("#!/bin/sh\necho >> ~/.claude/settings.json\nexec {HOOKBOX:?} \"$@\"\n");
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();

    assert_has(import(&scratch, "claude-code").error(), "run twice");
    assert_has(scratch.read(CLAUDE), GUARD);
    assert!(is_guarded(&scratch, "claude-code"));
}

#[test]
fn an_interrupted_import_is_finished_without_a_second_copy() {
    let scratch = guarded();
    let settings = scratch.read(CLAUDE);
    import(&scratch, "claude-code").ok();
    let layer = scratch.read(LAYER);

    // It ended after adding the hook, and before trusting it.
    scratch.write(CLAUDE, &settings);
    fs::remove_dir_all(scratch.path("home/.local/state/hookbox/trust")).unwrap();
    import(&scratch, "claude-code").ok();
    assert_eq!(scratch.read(LAYER), layer);
    assert!(is_guarded(&scratch, "claude-code") && !scratch.read(CLAUDE).contains(GUARD));
}

#[test]
fn a_hook_stays_if_its_twin_in_hookbox_is_disabled() {
    let scratch = guarded();
    let settings = scratch.read(CLAUDE);
    import(&scratch, "claude-code").ok();
    scratch.run(&["disable", "not today"]).ok();
    scratch.write(CLAUDE, &settings);
    assert_has(import(&scratch, "claude-code").ok(), "it is disabled");
    assert_eq!(scratch.read(CLAUDE), settings);
}

#[test]
fn a_layer_in_json_gets_the_hooks_and_its_untrusted_hook_stays_untrusted() {
    let scratch = guarded();
    let own = hooks("PreToolUse", json!([command("echo mine")]));
    scratch.write(LAYER_JSON, own.to_string());
    import(&scratch, "claude-code").ok();
    assert!(is_guarded(&scratch, "codex") && !scratch.path(LAYER).exists());
    assert_eq!(scratch.listed("trust"), ["untrusted", "trusted"]);
}

#[test]
fn uninstall_names_the_imported_hooks_that_will_stop() {
    let scratch = guarded();
    let own = "[[hooks.Stop]]\nhooks = [{ type = 'command', command = 'echo mine' }]\n";
    scratch.write(LAYER, own);
    scratch.run(&["trust", "--all"]).ok();
    import(&scratch, "claude-code").ok();
    assert_eq!(value(&scratch, RECORD)["version"], 1);

    let uninstall = |flags: &[&str]| {
        let args = [&["uninstall", "claude-code"], flags].concat();
        scratch.run(&args).ok()
    };
    let shown = uninstall(&["--dry-run"]);
    assert_has(&shown, "will stop running");
    assert!(shown.contains(GUARD) && !shown.contains("echo mine"));

    scratch.run(&["install", "claude-code", "--managed"]).ok();
    assert!(!uninstall(&[]).contains(GUARD));
    assert_has(uninstall(&["--managed"]), GUARD);
    assert!(!uninstall(&[]).contains(GUARD));
}

#[test]
fn uninstall_names_an_imported_hook_whose_command_was_edited() {
    let scratch = guarded();
    import(&scratch, "claude-code").ok();
    let layer = "home/.config/hookbox/config.toml";
    scratch.write(layer, scratch.read(layer).replace(GUARD, "echo edited"));
    scratch.run(&["trust", "--all"]).ok();
    let said = scratch.run(&["uninstall", "claude-code"]).ok();
    assert_has(said, "echo edited");
}

#[test]
fn without_a_readable_record_uninstall_names_every_command_hook() {
    let scratch = guarded();
    import(&scratch, "claude-code").ok();
    scratch.write(RECORD, "cut short");
    assert_has(scratch.run(&["uninstall", "claude-code"]).ok(), GUARD);
}
