//! Commands and MCP hooks, in hookbox's layers and in Codex's.

use serde_json::json;

use crate::support::layers::{PROJECT, USER, native};
use crate::support::{Scratch, assert_has};

const CODEX: &str = "home/.codex/config.toml";

#[test]
fn a_native_hook_that_changed_is_skipped_until_it_is_trusted_again() {
    for file in [PROJECT, USER, CODEX] {
        let scratch = Scratch::new();
        scratch.write(file, native("echo one >&2; exit 2"));
        scratch.run(&["trust", "--all"]).ok();
        assert_eq!(scratch.call()["reason"], "one");

        let changed = native("echo two >&2; exit 2");
        scratch.write(file, &changed);
        let outcome = scratch.call();
        assert_eq!(outcome["runs"], json!([]));
        assert_has(&outcome["warnings"], "has changed");
        assert_eq!(scratch.listed("trust"), ["modified"]);
        scratch.run(&["trust", "echo two"]).ok();
        assert_eq!(scratch.call()["reason"], "two");
        assert_eq!(scratch.read(file), changed);

        // Codex's hash does not see a default that is written out.
        scratch.write(file, changed + "timeout = 600");
        assert_eq!(scratch.listed("trust"), ["trusted"]);
        scratch.write(file, "");
        let outcome = scratch.call();
        assert_eq!(
            (&outcome["runs"], &outcome["warnings"]),
            (&json!([]), &json!([]))
        );
    }
}

#[test]
fn approval_in_one_layer_does_not_carry_to_another() {
    let scratch = Scratch::new();
    scratch.write(USER, native("./check.sh"));
    scratch.run(&["trust", "--all"]).ok();
    scratch.write(PROJECT, native("./check.sh"));
    assert_eq!(scratch.listed("trust"), ["trusted", "untrusted"]);
}

#[test]
fn a_pause_follows_its_hook_and_not_its_position() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("echo noisy") + &native("echo guard"));
    scratch.run(&["disable", "noisy"]).ok();
    scratch.run(&["trust", "guard"]).ok();
    scratch.write(PROJECT, native("echo guard") + &native("echo noisy"));
    assert_eq!(scratch.listed("enabled"), [true, false]);
    assert_eq!(scratch.listed("trust"), ["trusted", "untrusted"]);
}

#[test]
fn what_codex_recorded_is_honoured_and_its_files_are_only_read() {
    let scratch = Scratch::new();
    let hook = native("echo no >&2; exit 2");
    scratch.write(CODEX, &hook);
    let (key, hash) = (&scratch.listed("key")[0], &scratch.listed("hash")[0]);
    let recorded = format!("{hook}[hooks.state.{key}]\ntrusted_hash = {hash}\n");
    scratch.write(CODEX, &recorded);
    let codex = scratch.files("home/.codex");
    assert_eq!(scratch.call()["decision"], "block");
    scratch.run(&["trust", "--all"]).ok();
    scratch.run(&["disable", "echo no"]).ok();
    assert_eq!(scratch.call()["decision"], "none");
    scratch.run(&["enable", "echo no"]).ok();
    assert_eq!(scratch.call()["decision"], "block");
    assert_has(scratch.run(&["remove", "echo no"]).error(), "only reads");
    assert_eq!(scratch.files("home/.codex"), codex);

    scratch.write(CODEX, recorded + "enabled = false");
    assert_has(scratch.run(&["enable", "echo no"]).error(), "hooks.state");
    assert_eq!(scratch.call()["decision"], "none");
    // Withdrawing trust in Codex still works, as none of that copied it.
    scratch.write(CODEX, hook);
    assert_eq!(scratch.listed("trust"), ["untrusted"]);
}

#[test]
fn trust_in_a_plugins_hook_covers_the_plugins_files() {
    let scratch = Scratch::new();
    let file = |name: &str| format!("home/.codex/plugins/cache/shop/lint/local/{name}");
    scratch.write(CODEX, "[plugins.'lint@shop']");
    scratch.write(&file(".codex-plugin/plugin.json"), "{}");
    let hooks = crate::support::hooks("Stop", json!([{"type": "command", "command": "./lint"}]));
    scratch.write(&file("hooks/hooks.json"), hooks.to_string());
    scratch.run(&["trust", "lint@shop"]).ok();
    assert_eq!(scratch.listed("trust"), ["trusted"]);
    scratch.write(&file("lint"), "new");
    assert_eq!(scratch.listed("trust"), ["modified"]);
    assert_has(
        scratch.on_terminal(&["trust"], "n\n").ok(),
        "the plugin's files",
    );
}

#[test]
fn a_broken_file_of_codexs_does_not_keep_a_guard_from_being_paused() {
    let scratch = Scratch::guarded();
    scratch.write(CODEX, "[[");
    assert_has(scratch.run(&["disable", "guard"]).ok(), "Disabled");
}
