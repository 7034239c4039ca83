//! A component's approved copy is what runs.

use std::fs;

use serde_json::json;

use crate::support::layers::{PROJECT, STORE, blocker, component, native, passer};
use crate::support::{Scratch, assert_has};

const GUARD: &str = "project/.hookbox/guard.wasm";

pub(super) fn git(scratch: &Scratch, line: &str) {
    scratch.git(&line.split(' ').collect::<Vec<_>>());
}

#[track_caller]
fn assert_copy_runs(scratch: &Scratch) {
    let outcome = scratch.call();
    assert_eq!(outcome["decision"], "block", "{outcome}");
    let digest = <sha2::Sha256 as sha2::Digest>::digest(blocker());
    assert_has(&outcome["runs"], &hex::encode(digest));
    assert_has(&outcome["warnings"], "approved copy keeps running");
}

#[test]
fn no_edit_switches_a_guard_off() {
    let entries = [
        component("guard", "mode = 'observe'"),
        component("guard", "onFailure = 'continue'"),
        component("guard", "mdoe = 'observe'"),
        component("guard", "").replace("Bash", "Nothing"),
        component("guard", "").replace("PreToolUse", "Stop"),
        component("other", ""),
        "[[hooks".into(),
        String::new(),
    ];
    let scratch = Scratch::guarded();
    for text in entries {
        scratch.write(PROJECT, text);
        assert_copy_runs(&scratch);
    }
    scratch.write(PROJECT, component("guard", ""));
    for bytes in [passer(), b"junk".into(), Vec::new()] {
        scratch.write(GUARD, bytes);
        assert_copy_runs(&scratch);
        assert_eq!(scratch.listed("trust"), ["modified"]);
    }
    fs::remove_file(scratch.path(GUARD)).unwrap();
    assert_copy_runs(&scratch);
    assert_has(scratch.run(&["trust", "--all"]).error(), "guard.wasm");
    fs::remove_dir_all(scratch.path("project/.hookbox")).unwrap();
    assert_copy_runs(&scratch);
}

#[test]
fn a_deleted_layer_still_guards_an_agent_that_starts_below_it() {
    let scratch = Scratch::guarded();
    scratch.write("project/src/.hookbox/config.toml", "");
    fs::remove_dir_all(scratch.path("project/.hookbox")).unwrap();
    let outcome = scratch.call_with(|it| it.current_dir(scratch.path("project/src")));
    assert_eq!(outcome["decision"], "block");
}

#[test]
fn reordering_needs_no_new_approval() {
    let scratch = Scratch::guarded();
    scratch.write("project/.hookbox/other.wasm", passer());
    let mut entries = [
        component("guard", ""),
        component("other", ""),
        native("true"),
    ];
    scratch.write(PROJECT, entries.concat());
    scratch.run(&["trust", "--all"]).ok();
    entries.reverse();
    scratch.write(PROJECT, entries.concat());
    assert_eq!(scratch.listed("trust"), ["trusted"; 3]);
    assert_eq!(scratch.call()["warnings"], json!([]));
}

#[test]
fn every_version_stays_approved_and_the_latest_stands_in() {
    let scratch = Scratch::guarded();
    scratch.write(GUARD, passer());
    scratch.run(&["trust", "guard"]).ok();
    assert_eq!(scratch.call()["decision"], "none");

    scratch.write(GUARD, blocker());
    let outcome = scratch.call();
    assert_eq!(outcome["decision"], "block");
    assert_eq!(outcome["warnings"], json!([]));
    scratch.write(GUARD, "junk");
    assert_eq!(scratch.call()["decision"], "none");
}

#[test]
fn bytes_approved_under_one_entry_are_not_approved_under_another() {
    let scratch = Scratch::guarded();
    scratch.write(GUARD, passer());
    scratch.write(PROJECT, component("guard", "grants.approve = true"));
    scratch.run(&["trust", "guard"]).ok();
    scratch.write(GUARD, blocker());
    assert_eq!(scratch.listed("trust"), ["modified"]);
}

#[test]
fn trust_accepts_a_deletion_but_never_a_broken_file_or_a_failed_update() {
    let scratch = Scratch::guarded();
    for text in ["[[hooks".into(), component("absent", "")] {
        scratch.write(PROJECT, text);
        scratch.run(&["trust", "--all"]).error();
        assert_copy_runs(&scratch);
    }
    scratch.write(PROJECT, "");
    assert_has(scratch.run(&["trust", "--all"]).ok(), "Retired");
    let outcome = scratch.call();
    assert_eq!(
        (&outcome["runs"], &outcome["warnings"]),
        (&json!([]), &json!([]))
    );

    // As on going back to a branch that has it.
    scratch.write(PROJECT, component("guard", ""));
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}

#[test]
fn a_new_matcher_replaces_the_old_one_in_one_step() {
    let scratch = Scratch::guarded();
    scratch.write(PROJECT, component("guard", "").replace("Bash", "Edit"));
    scratch.run(&["trust", "guard"]).ok();
    assert_eq!(scratch.listed("matcher"), ["Edit"]);
}

#[test]
fn one_of_two_entries_for_a_component_cannot_stand_in_for_the_other() {
    let scratch = Scratch::guarded();
    let (strict, lax) = (
        component("guard", ""),
        component("guard", "mode = 'observe'"),
    );
    scratch.write(PROJECT, format!("{lax}{strict}"));
    scratch.run(&["trust", "--all"]).ok();
    for text in [lax.clone(), lax.repeat(2)] {
        scratch.write(PROJECT, text);
        assert_copy_runs(&scratch);
        let keys = scratch.listed("key");
        assert!(keys.len() == 2 && keys[0] != keys[1], "{keys:?}");
    }
}

#[test]
fn a_second_worktree_shares_approvals_and_a_copy_of_the_repository_does_not() {
    let scratch = Scratch::guarded();
    scratch.write(PROJECT, component("guard", "") + &native("true"));
    scratch.run(&["trust", "--all"]).ok();
    for line in [
        "init -q",
        "add .",
        "commit -qm guard",
        "worktree add -q ../second",
    ] {
        git(&scratch, line);
    }
    let call_in = |dir: &str| scratch.call_with(|it| it.current_dir(scratch.path(dir)));
    let outcome = call_in("second");
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 2);
    assert_eq!(outcome["warnings"], json!([]));

    git(&scratch, "clone -q . ../clone");
    assert_eq!(call_in("clone")["runs"], json!([]));
    // Claiming to be that worktree is not enough.
    fs::remove_dir_all(scratch.path("clone/.git")).unwrap();
    fs::copy(scratch.path("second/.git"), scratch.path("clone/.git")).unwrap();
    assert_eq!(call_in("clone")["runs"], json!([]));

    fs::remove_dir_all(scratch.path("second/.hookbox")).unwrap();
    assert_eq!(call_in("second")["decision"], "block");
}

#[test]
fn a_tampered_copy_never_runs_and_trust_repairs_it() {
    let scratch = Scratch::new();
    scratch.write(GUARD, passer());
    scratch.write(PROJECT, component("guard", ""));
    scratch.run(&["trust", "--all"]).ok();
    let (copy, _) = scratch.files(&format!("{STORE}/components")).remove(0);
    fs::write(copy, [passer(), vec![0, 2, 1, b'x']].concat()).unwrap();
    let cold = || scratch.call_with(|it| it.env("XDG_CACHE_HOME", scratch.path("cold")));
    assert_has(&cold()["reason"], "is broken");
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(cold()["decision"], "none");
}
