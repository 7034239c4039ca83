//! Approved guards keep running when git's files change, or the project moves.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::copies::git;
use crate::support::layers::{PROJECT, USER, native};
use crate::support::{Scratch, assert_has, bash, event, feed};

const GUARD: &str = "echo guarded >&2; exit 2";
const FOLDER_RECORDS: &str = "home/.local/state/hookbox/folders";

fn trust_in(scratch: &Scratch, dir: &str) {
    let mut trust = scratch.command(&["trust", "--all"]);
    feed(trust.current_dir(scratch.path(dir)), "").ok();
}

/// A repository whose command guard is committed and trusted.
fn guarded_repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native(GUARD));
    scratch.write("project/sub/file", "");
    for line in ["init -q", "add .", "commit -qm guard"] {
        git(&scratch, line);
    }
    trust_in(&scratch, "project");
    scratch
}

/// What `hookbox hook` prints for an agent that started in `dir`.
fn answer(scratch: &Scratch, dir: &str, event: &Value) -> String {
    let mut hook = scratch.command(&["hook", "--agent", "codex"]);
    feed(hook.current_dir(scratch.path(dir)), event.to_string()).ok()
}

#[track_caller]
fn assert_guarded(scratch: &Scratch, dir: &str) {
    let outcome = scratch.call_with(|it| it.current_dir(scratch.path(dir)));
    assert_eq!(outcome["reason"], "guarded", "{outcome}");
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 1);
    assert_eq!(outcome["warnings"], json!([]));
}

#[track_caller]
fn assert_nothing_runs(scratch: &Scratch, dir: &str) {
    let outcome = scratch.call_with(|it| it.current_dir(scratch.path(dir)));
    assert_eq!(outcome["runs"], json!([]));
}

fn rename(scratch: &Scratch, from: &str, to: &str) {
    fs::rename(scratch.path(from), scratch.path(to)).unwrap();
}

#[test]
fn no_new_or_deleted_repository_switches_a_guard_off() {
    // A store of release 0.1.0 has no records of folders.
    for has_folder_records in [true, false] {
        let scratch = guarded_repository();
        if !has_folder_records {
            fs::remove_dir_all(scratch.path(FOLDER_RECORDS)).unwrap();
        }
        for line in [
            "init -q sub",
            "init -q --separate-git-dir ../elsewhere",
            "init -q ..",
        ] {
            git(&scratch, line);
            assert_guarded(&scratch, "project/sub");
        }
        fs::remove_file(scratch.path("project/.git")).unwrap();
        assert_guarded(&scratch, "project/sub");
        assert_guarded(&scratch, "project");

        // A submodule's `.git` is a file.
        fs::remove_dir_all(scratch.path("project/sub/.git")).unwrap();
        scratch.write("project/sub/.git", "gitdir: ../.git/modules/sub\n");
        assert_guarded(&scratch, "project/sub");
    }
}

#[test]
fn a_layer_further_down_keeps_its_approvals_when_the_top_of_the_checkout_changes() {
    let scratch = Scratch::new();
    scratch.write("project/sub/.hookbox/config.toml", native(GUARD));
    git(&scratch, "init -q");
    trust_in(&scratch, "project/sub");
    fs::remove_dir_all(scratch.path(FOLDER_RECORDS)).unwrap();

    git(&scratch, "init -q sub");
    assert_guarded(&scratch, "project/sub");
    for repository in ["project/sub/.git", "project/.git"] {
        fs::remove_dir_all(scratch.path(repository)).unwrap();
    }
    assert_guarded(&scratch, "project/sub");
}

#[test]
fn a_repository_inside_the_project_cannot_supply_the_script_of_a_guard() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("sh ./guard.sh"));
    scratch.write("project/guard.sh", GUARD);
    trust_in(&scratch, "project");
    scratch.write("project/vendor/guard.sh", "exit 0");
    git(&scratch, "init -q vendor");
    assert_guarded(&scratch, "project/vendor");
}

#[test]
fn a_path_in_a_guards_settings_keeps_its_meaning_after_git_init() {
    let scratch = Scratch::new();
    git(&scratch, "init -q");
    let paths = r#"paths=["sub/secret.txt"]"#;
    scratch
        .run(&["add", "protect-env-files", "--set", paths])
        .ok();
    let secret = scratch.write("project/sub/secret.txt", "");
    let assert_blocked = || {
        let mut dispatch = scratch.command(&["dispatch", "--json"]);
        let call = bash(&format!("cat {}", secret.display())).to_string();
        let outcome = feed(dispatch.current_dir(scratch.path("project/sub")), call).json();
        assert_has(&outcome["reason"], "secret.txt");
    };
    assert_blocked();
    git(&scratch, "init -q ..");
    fs::remove_dir_all(scratch.path("project/.git")).unwrap();
    assert_blocked();
    git(&scratch, "init -q sub");
    assert_blocked();
}

#[test]
fn a_replay_has_the_guards_from_above_an_inner_repository() {
    let scratch = Scratch::new();
    git(&scratch, "init -q");
    scratch.run(&["add", "block-force-push"]).ok();
    git(&scratch, "init -q sub");
    let refusal = answer(&scratch, "project/sub", &bash("git push --force"));
    assert_has(refusal, "block-force-push");

    let mut replay = scratch.command(&["replay", "--json"]);
    let report = feed(replay.current_dir(scratch.path("project/sub")), "").json();
    assert_eq!(report["summary"]["judged"], 1);
    assert_eq!(report["summary"]["decisions_changed"], 0);
}

#[test]
fn a_moved_project_keeps_its_approvals_and_a_copy_gets_none() {
    let scratch = guarded_repository();
    feed(scratch.program("cp").args(["-a", ".", "../copy"]), "").ok();
    git(&scratch, "clone -q . ../clone");
    rename(&scratch, "project", "renamed");
    assert_guarded(&scratch, "renamed/sub");
    assert_nothing_runs(&scratch, "copy");
    assert_nothing_runs(&scratch, "clone");

    fs::create_dir(scratch.path("links")).unwrap();
    let layer = scratch.path("renamed/.hookbox");
    symlink(layer, scratch.path("links/.hookbox")).unwrap();
    assert_nothing_runs(&scratch, "links");
}

#[test]
fn a_worktree_keeps_its_guards_when_its_link_breaks() {
    let scratch = guarded_repository();
    git(&scratch, "worktree add -q ../second");
    assert_has(answer(&scratch, "second", &bash("ls")), "guarded");

    rename(&scratch, "second", "moved");
    assert_guarded(&scratch, "moved");
    rename(&scratch, "project", "renamed");
    assert_guarded(&scratch, "moved");
    fs::remove_file(scratch.path("moved/.git")).unwrap();
    assert_guarded(&scratch, "moved");
}

#[test]
fn a_worktree_inside_its_checkout_runs_each_guard_once() {
    let scratch = guarded_repository();
    git(&scratch, "worktree add -q trees/second");
    assert_guarded(&scratch, "project/trees/second");
}

#[test]
fn a_project_that_cannot_be_recognized_warns_on_the_first_call_of_each_session() {
    let scratch = guarded_repository();
    git(&scratch, "clone -q . ../other-disk");
    let mut call = bash("ls");
    assert_has(answer(&scratch, "other-disk", &call), "hookbox trust");
    assert_eq!(answer(&scratch, "other-disk", &call), "");
    call["session_id"] = "session-2".into();
    assert_has(answer(&scratch, "other-disk", &call), "hookbox trust");
}

#[test]
fn a_branch_without_the_layer_is_mentioned_once_a_session() {
    let scratch = Scratch::guarded();
    fs::remove_dir_all(scratch.path("project/.hookbox")).unwrap();
    let prompt = event("UserPromptSubmit", json!({"prompt": "hello"}));
    assert_has(answer(&scratch, "project", &prompt), "keeps running");
    assert_eq!(answer(&scratch, "project", &prompt), "");
}

#[test]
fn the_users_guards_run_in_any_directory_that_holds_the_store() {
    let scratch = Scratch::new();
    scratch.write(USER, native(GUARD));
    trust_in(&scratch, "project");
    git(&scratch, "init -q ../home/.local/state");
    for dir in ["", "/state", "/state/hookbox", "/state/hookbox/trust"] {
        assert_guarded(&scratch, &format!("home/.local{dir}"));
    }

    let state = scratch.path("data/state");
    let mut trust = scratch.command(&["trust", "--all"]);
    feed(trust.env("XDG_STATE_HOME", &state), "").ok();
    git(&scratch, "init -q ../data");
    let outcome = scratch.call_with(|it| {
        it.env("XDG_STATE_HOME", &state)
            .current_dir(scratch.path("data"))
    });
    assert_eq!(outcome["reason"], "guarded");
}

#[test]
fn trust_names_the_layers_further_down_that_it_did_not_review() {
    let scratch = guarded_repository();
    scratch.write("project/sub/deep/.hookbox/config.toml", native("true"));
    assert_has(
        scratch.run(&["trust", "--all"]).ok(),
        "project/sub/deep/.hookbox",
    );
    trust_in(&scratch, "project/sub/deep");
    assert_has(scratch.run(&["trust", "--all"]).ok(), "No hook is waiting");
}
