//! The key `requires`.

use serde_json::json;

use crate::support::layers::{MANAGED, PROJECT, USER, component, native};
use crate::support::{Scratch, assert_has, bash, feed};

const TOO_NEW: &str = "a_later_key = 1\nrequires = '99.1'\n";
const MESSAGE: &str = concat!(
    "config.toml:2: this layer requires hookbox 99.1 or later, and this is hookbox ",
    env!("CARGO_PKG_VERSION")
);

#[test]
fn this_version_and_older_ones_are_accepted_in_every_layer() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, "requires = '0.2'\n");
    scratch.write(USER, "requires = '0.1'\n");
    let version = env!("CARGO_PKG_VERSION");
    scratch.write(PROJECT, format!("requires = '{version}'\n"));
    assert_eq!(scratch.call()["warnings"], json!([]));
    let supplied = scratch.dispatch_with(&json!({"requires": "0.2"}), &bash("ls"));
    assert_eq!(supplied["warnings"], json!([]));
}

#[test]
fn a_managed_layer_that_is_too_new_blocks_and_names_only_the_version() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, TOO_NEW);
    scratch.write("etc/hookbox/hooks.json", r#"{"a_later_key": 1}"#);
    let outcome = scratch.call();
    assert_eq!(outcome["decision"], "block");
    assert_has(&outcome["reason"], MESSAGE);
    assert!(!outcome.to_string().contains("a_later_key"));
}

#[test]
fn a_project_that_is_too_new_keeps_its_approved_guards_and_says_why_nothing_else_is_approved() {
    let scratch = Scratch::guarded();
    let entries = component("guard", "a_later_key = 1") + &native("true");
    scratch.write(PROJECT, format!("{TOO_NEW}{entries}"));
    let answer = feed(&mut scratch.command(&["hook"]), bash("ls").to_string()).json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_has(&answer["systemMessage"], MESSAGE);
    for command in [&["list"][..], &["trust", "--all"], &["doctor"]] {
        let ran = scratch.run(command);
        assert_eq!(ran.code, Some(1));
        let said = ran.stdout + &ran.stderr;
        assert_has(&said, MESSAGE);
        assert!(!said.contains("a_later_key"), "{said}");
    }
}

#[test]
fn a_supplied_layer_that_is_too_new_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("project/config.toml", TOO_NEW);
    let listed = scratch.run(&["list", "--config", "config.toml"]);
    assert_has(listed.error(), MESSAGE);
}

#[test]
fn a_value_that_is_no_version_is_an_error() {
    for value in ["0.2", "''", "'>=0.2'", "'latest'", "['0.2']"] {
        let scratch = Scratch::new();
        scratch.write(USER, format!("requires = {value}\n"));
        let error = scratch.run(&["list"]).error();
        assert_has(
            error,
            "config.toml:1: `requires` must be the oldest version",
        );
    }
}
