//! Trust: what runs is what was reviewed.

mod clones;
mod copies;
mod faults;
mod guards;
mod moves;
mod native;
mod prompts;
mod provenance;

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use serde_json::json;

use crate::support::layers::{
    MANAGED, PROJECT, STORE, USER, blocker, component, entry, native, passer,
};
use crate::support::{Scratch, assert_has, bash, checkout, event, eventually, feed};

#[test]
fn a_hook_that_was_never_trusted_is_skipped_with_the_command_that_fixes_it() {
    let scratch = Scratch::new();
    scratch.write("project/.hookbox/guard.wasm", blocker());
    scratch.write(PROJECT, component("guard", ""));
    let outcome = scratch.call();
    assert_eq!(outcome["runs"], json!([]));
    let key = scratch.listed("key").remove(0);
    let key = key.as_str().unwrap();
    assert_has(&outcome["warnings"], &format!("hookbox trust {key}"));

    let project = scratch.files("project");
    scratch.run(&["trust", key]).ok();
    let outcome = scratch.call();
    assert_eq!(outcome["decision"], "block");
    assert_eq!(outcome["warnings"], json!([]));
    assert_eq!(scratch.files("project"), project);
}

#[test]
fn inside_an_agent_warnings_come_with_prompts_and_not_with_every_call() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("echo no >&2; exit 2"));
    let hook = |event: serde_json::Value| {
        feed(
            &mut scratch.command(&["hook", "--agent", "codex"]),
            event.to_string(),
        )
        .ok()
    };
    assert_eq!(hook(bash("ls")), "");
    let prompt = event("UserPromptSubmit", json!({"prompt": "hello"}));
    assert_has(hook(prompt), "hookbox trust");
}

#[test]
fn the_store_is_private_and_the_cache_is_filled() {
    let scratch = Scratch::guarded();
    for (file, _) in scratch.files(STORE) {
        for path in [&*file, file.parent().unwrap()] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
        }
    }
    let mut trust = scratch.command(&["trust", "--all"]);
    feed(trust.env("XDG_CACHE_HOME", scratch.path("cache")), "").ok();
    let compiled = |(_, bytes): &(_, Vec<u8>)| bytes.len() > 1024;
    assert!(scratch.files("cache").iter().any(compiled));
}

#[test]
fn a_key_may_be_a_name_or_any_unique_part() {
    let scratch = Scratch::new();
    for name in ["no-db", "no-db-writes", "no-curl"] {
        scratch.write(&format!("project/.hookbox/{name}.wasm"), passer());
    }
    let entries = ["no-db", "no-db-writes", "no-curl"].map(|name| component(name, ""));
    scratch.write(PROJECT, entries.concat());
    let ambiguous = scratch.run(&["trust", "no-"]).error();
    assert_has(&ambiguous, "several hooks");
    assert_has(&ambiguous, "project:pre_tool_use:no-curl:");
    assert_has(scratch.run(&["trust", "no-curk"]).error(), "`no-curl`");
    scratch.run(&["trust", ""]).error();
    scratch.run(&["trust", "no-db", "curl"]).ok();
    assert_eq!(scratch.listed("trust"), ["trusted", "untrusted", "trusted"]);
}

#[test]
fn what_would_not_run_is_not_trusted_and_holds_up_nothing_else() {
    let scratch = Scratch::new();
    scratch.write("project/.hookbox/good.wasm", passer());
    scratch.write("project/.hookbox/junk.wasm", "junk");
    let entries = [
        component("junk", ""),
        component("absent", ""),
        entry("type = 'wasm'\npack = 'block-force-push'\nsettings = { no_such = 1 }"),
        component("good", &format!("sha256 = '{}'", "0".repeat(64))),
        component("good", ""),
    ];
    scratch.write(PROJECT, entries.concat());
    let errors = scratch.run(&["trust", "--all"]).error();
    for cause in ["does not load", "absent.wasm", "no_such", "allows only"] {
        assert_has(&errors, cause);
    }
    let trust = scratch.listed("trust");
    assert_eq!(trust[..4], ["untrusted"; 4]);
    assert_eq!(trust[4], "trusted");
}

#[test]
fn a_hook_is_disabled_until_it_is_enabled() {
    let scratch = Scratch::guarded();
    scratch.run(&["disable", "guard"]).ok();
    let outcome = scratch.call();
    assert_eq!(outcome["decision"], "none");
    assert_has(&outcome["warnings"], "hookbox enable");
    assert_eq!(scratch.listed("enabled"), [false]);

    // Neither trusting it nor deleting its entry switches it on.
    scratch.run(&["trust", "--all"]).ok();
    scratch.write(PROJECT, "");
    assert_eq!(scratch.call()["decision"], "none");
    scratch.run(&["enable", "guard"]).ok();
    assert_eq!(scratch.call()["decision"], "block");
}

#[test]
fn a_pause_ends_by_itself() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("echo no >&2; exit 2"));
    scratch.run(&["disable", "exit", "--for", "15m"]).ok();
    scratch.run(&["trust", "--all"]).ok();
    assert_has(&scratch.call()["warnings"], "is disabled for about 1");
    for period in ["soon", "0s", "500000000000years"] {
        scratch.run(&["disable", "exit", "--for", period]).error();
    }

    scratch.run(&["disable", "exit", "--for", "1s"]).ok();
    eventually("the pause is over", || {
        scratch.call()["decision"] == "block"
    });
    assert_eq!(scratch.listed("enabled"), [true]);
}

#[test]
fn a_managed_hook_needs_no_trust_and_cannot_be_disabled() {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/guard.wasm", blocker());
    scratch.write(MANAGED, component("guard", ""));
    assert_has(scratch.run(&["disable", "guard"]).error(), "managed");
    assert_eq!(scratch.listed("trust"), ["managed"]);
    assert_eq!(scratch.call()["decision"], "block");
}

#[test]
fn an_administrator_can_rule_out_approved_copies_too() {
    let scratch = Scratch::guarded();
    scratch.write(PROJECT, "");
    scratch.write(MANAGED, "allow_managed_hooks_and_components_only = true");
    assert_eq!(scratch.call()["decision"], "block");
    scratch.write(MANAGED, "allow_managed_hooks_only = true");
    assert_eq!(scratch.call()["runs"], json!([]));
}

#[test]
fn a_bypass_runs_what_is_written_except_what_is_disabled_and_records_nothing() {
    let scratch = Scratch::guarded();
    scratch.write("project/.hookbox/guard.wasm", passer());
    let entries = component("guard", "") + &native("echo one") + &native("echo two; exit 2");
    scratch.write(PROJECT, entries);
    scratch.run(&["disable", "two"]).ok();
    let store = scratch.files(STORE);
    let bypass = || scratch.call_with(|it| it.arg("--dangerously-bypass-hook-trust"));
    let outcome = bypass();
    assert_eq!(outcome["decision"], "none");
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 2);
    assert_eq!(scratch.files(STORE), store);

    scratch.write(PROJECT, "");
    assert_eq!(bypass()["decision"], "block");
}

#[test]
fn a_repository_cannot_trust_itself_through_a_store_that_it_brings() {
    let scratch = Scratch::guarded();
    scratch.write("home/.config/hookbox/planted.wasm", blocker());
    scratch.write(USER, component("planted", ""));
    scratch.run(&["trust", "--all"]).ok();
    fs::remove_file(scratch.path(USER)).unwrap();
    let inside = scratch.path("project/.state");
    fs::rename(scratch.path("home/.local/state"), &inside).unwrap();
    symlink(&inside, scratch.path("link")).unwrap();

    for state in [inside, scratch.path("link"), ".state".into()] {
        let outcome = scratch.call_with(|it| it.env("XDG_STATE_HOME", &state));
        assert_eq!(outcome["runs"], json!([]), "{state:?}");
        if state.is_absolute() {
            assert_has(&outcome["warnings"], "is inside");
            let mut trust = scratch.command(&["trust", "--all"]);
            let refusal = feed(trust.env("XDG_STATE_HOME", &state), "").error();
            assert_has(refusal, "XDG_STATE_HOME");
        }
    }
}

#[test]
fn in_the_home_directory_the_users_hooks_work_and_a_projects_do_not() {
    let scratch = Scratch::new();
    scratch.write("home/.git/HEAD", "ref: refs/heads/main\n");
    scratch.write(USER, native("echo mine"));
    scratch.write("home/.hookbox/config.toml", native("echo brought"));
    let mut trust = scratch.command(&["trust", "--all"]);
    assert_has(
        feed(trust.current_dir(scratch.path("home")), "").error(),
        "is inside",
    );
    let outcome = scratch.call_with(|it| it.current_dir(scratch.path("home")));
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 1);
    assert_has(&outcome["runs"][0]["key"], ".config/hookbox");
}

/// Never regenerate these files: they are what users have on disk.
#[test]
fn a_store_of_format_version_1_keeps_opening() {
    use sha2::Digest as _;
    let scratch = Scratch::new();
    let fixture = |name: &str| fs::read(checkout("tests/fixtures/trust-v1").join(name)).unwrap();
    let hex = |bytes: &[u8]| hex::encode(sha2::Sha256::digest(bytes));
    let layer = scratch.path("project/.git").display().to_string();
    let layer_file = String::from_utf8(fixture("project.json")).unwrap();
    let layer_file = layer_file.replace("{{LAYER}}", &layer);
    scratch.write(
        &format!("{STORE}/layers/{}.json", hex(layer.as_bytes())),
        layer_file,
    );
    scratch.write(&format!("{STORE}/user.json"), fixture("user.json"));
    let guard = fixture("guard.wasm");
    scratch.write(&format!("{STORE}/components/{}.wasm", hex(&guard)), guard);
    scratch.write(USER, fixture("config.toml"));

    assert_eq!(
        scratch.listed("trust"),
        ["trusted", "trusted", "trusted", "modified"]
    );
    assert_eq!(scratch.listed("enabled"), [true, false, false, true]);
    assert_eq!(scratch.call()["decision"], "block");
}
