//! What is in `examples/`, built from source and run as its README says.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, checkout, feed, guests};

const POLICIES: [&str; 5] = [
    "no-lockfile-edits",
    "no-prod-db",
    "project-notes",
    "same-branch",
    "use-pnpm",
];

fn dispatch(scratch: &Scratch, config: &Path, event: &str) -> Value {
    let mut dispatch = scratch.command(&["dispatch", "--json"]);
    dispatch
        .arg("--config")
        .arg(config)
        .arg(checkout("examples").join(event));
    feed(&mut dispatch, "").json()
}

#[test]
fn the_quickstart_blocks_beside_a_shell_hook() {
    let config = checkout("examples/quickstart/hooks.toml");
    let outcome = dispatch(&Scratch::new(), &config, "quickstart/force-push.json");
    assert_eq!(outcome["decision"], "block");
    assert_has(&outcome["reason"], "[policy block-force-push");
    assert_eq!(outcome["warnings"], json!(["The agent wants to push."]));
}

#[test]
fn each_policy_passes_its_cases() {
    for name in POLICIES {
        let scratch = Scratch::new();
        let mut test = scratch.command(&["test"]);
        test.arg("--component")
            .arg(guests::path(name))
            .current_dir(checkout("examples").join(name));
        assert_has(feed(&mut test, "").ok(), " passed, 0 failed");
    }
}

#[test]
fn the_mixed_configuration_answers_each_sample_event() {
    let scratch = Scratch::new();
    for name in POLICIES {
        scratch.write(
            &format!("{name}/{name}.wasm"),
            fs::read(guests::path(name)).unwrap(),
        );
    }
    for file in ["hooks.toml", "warn-of-drops.sh"] {
        let text = fs::read(checkout("examples/mixed").join(file)).unwrap();
        scratch.write(&format!("project/{file}"), text);
    }
    let outcome = |event: &str| dispatch(&scratch, Path::new("hooks.toml"), event);

    let psql = outcome("events/pre-tool-use-psql.json");
    assert_has(&psql["reason"], "is production");
    assert_eq!(
        psql["warnings"],
        json!(["The agent wants to drop a table."])
    );
    let npm = outcome("events/pre-tool-use-npm.json");
    assert_eq!(npm["updated_input"], json!({"command": "pnpm install"}));
    assert_has(
        &outcome("events/pre-tool-use-patch.json")["reason"],
        "is generated",
    );
    assert_has(
        &outcome("events/session-start.json")["context"],
        "This machine runs",
    );
    let observed = outcome("quickstart/force-push.json");
    assert_eq!(observed["decision"], "none");
    assert_eq!(observed["runs"][2]["status"], "blocked");

    for event in [
        "permission-request",
        "post-tool-use",
        "session-end",
        "stop",
        "user-prompt-submit",
    ] {
        assert_eq!(outcome(&format!("events/{event}.json"))["decision"], "none");
    }
}
