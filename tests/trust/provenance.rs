//! A refusal says so when it comes from an approved copy, or from a managed guard.

use serde_json::Value;

use crate::support::layers::{MANAGED, PROJECT, entry};
use crate::support::{Scratch, assert_has, bash, feed};

fn pack(keys: &str) -> String {
    entry(&format!("type = 'wasm'\npack = 'block-force-push'\n{keys}"))
}

/// What the model and the user are told about a force push.
fn refusal(scratch: &Scratch) -> (String, String) {
    let mut hook = scratch.command(&["hook", "--agent", "claude-code"]);
    let answer = feed(&mut hook, bash("git push --force").to_string()).json();
    let output = &answer["hookSpecificOutput"];
    assert_eq!(output["permissionDecision"], "deny");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    (
        text(&output["permissionDecisionReason"]),
        text(&answer["systemMessage"]),
    )
}

#[test]
fn each_refusal_by_an_approved_copy_names_the_pending_update() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, pack(""));
    scratch.run(&["trust", "--all"]).ok();
    assert!(!format!("{:?}", refusal(&scratch)).contains("approved"));

    for (layer, state) in [
        (pack("mode = 'observe'"), "has changed since it was trusted"),
        (String::new(), "is no longer in the configuration"),
    ] {
        scratch.write(PROJECT, layer);
        for _ in 0..2 {
            let (reason, message) = refusal(&scratch);
            assert_has(reason, "as it was last approved");
            for part in ["comes from an approved copy", state, "`hookbox trust "] {
                assert_has(&message, part);
            }
        }
        let outcome = scratch.dispatch(&bash("git push --force"));
        assert_eq!(outcome["warnings"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_managed_refusal_names_the_entry_that_cannot_change_it() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, pack(""));
    // An entry that agrees with the managed one is not worth a word.
    scratch.write(PROJECT, pack(""));
    scratch.run(&["trust", "--all"]).ok();
    let (reason, message) = refusal(&scratch);
    assert_eq!(reason.matches("An administrator manages").count(), 1);
    assert_eq!(message, "");

    scratch.write(PROJECT, pack("settings.disable = ['force']"));
    scratch.run(&["trust", "--all"]).ok();
    let (_, message) = refusal(&scratch);
    for part in [PROJECT, MANAGED, "which this entry cannot change"] {
        assert_has(&message, part);
    }
}

#[test]
fn a_rules_refusal_says_where_it_comes_from_too() {
    let rule = "[[rule]]\nname = 'no-push'\ncommand = 'git push'\nreason = 'No.'";
    let scratch = Scratch::new();
    scratch.write(PROJECT, rule);
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(refusal(&scratch).0, "No. [rule no-push]");
    scratch.write(PROJECT, "");
    assert_has(refusal(&scratch).0, "as it was last approved");
    scratch.write(MANAGED, rule);
    assert_has(refusal(&scratch).0, "An administrator manages");
}
