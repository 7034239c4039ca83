//! Command and MCP hooks that guard: none is lost to an edit, or to what its command says.

use serde_json::json;

use crate::support::layers::{MANAGED, PROJECT, USER, entry, native};
use crate::support::{HOOKBOX, Scratch, assert_has, bash, feed};

const REFUSE: &str = "echo approved >&2; exit 2";

fn guard(command: &str) -> String {
    native(command) + "onFailure = 'block'\n"
}

fn with_trusted(file: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(file, text);
    scratch.run(&["trust", "--all"]).ok();
    scratch
}

#[test]
fn the_approved_entry_runs_while_the_entry_is_changed_or_its_file_is_broken() {
    let other = native("true");
    for file in [PROJECT, USER] {
        let scratch = with_trusted(file, &(guard(REFUSE) + &other));
        for text in [
            guard(&format!("{REFUSE} ")),
            guard("touch unapproved"),
            native("touch unapproved"),
            guard(REFUSE).replace("Bash", "Nothing"),
            guard(REFUSE).replace("PreToolUse", "Stop"),
            other.clone() + &guard("touch unapproved"),
            guard(REFUSE) + "timout = 1",
            format!("<<<<<<< HEAD\n{}", guard(REFUSE)),
        ] {
            scratch.write(file, &text);
            let outcome = scratch.call();
            assert_eq!(outcome["reason"], "approved", "{text}: {outcome}");
            assert_has(&outcome["warnings"], "approved copy keeps running");
            assert!(!scratch.path("project/unapproved").exists());
        }
    }
}

#[test]
fn a_failure_of_the_approved_entry_names_the_command_that_replaces_it() {
    let scratch = with_trusted(PROJECT, &guard("./renamed.sh"));
    scratch.write(PROJECT, guard("true"));
    assert_has(&scratch.call()["reason"], "`hookbox trust`");
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(scratch.call()["decision"], "none");
}

#[test]
fn a_deleted_guard_stops_and_after_a_review_stays_stopped() {
    let scratch = with_trusted(PROJECT, &guard(REFUSE));
    scratch.write(PROJECT, "");
    assert_eq!(scratch.call()["runs"], json!([]));
    scratch.run(&["trust", "--all"]).ok();
    scratch.write(PROJECT, "[[hooks");
    assert_eq!(scratch.call()["runs"], json!([]));
}

#[test]
fn adding_on_failure_approves_nothing() {
    let scratch = with_trusted(PROJECT, &native(REFUSE));
    scratch.write(PROJECT, guard(REFUSE));
    assert_eq!(scratch.call()["runs"], json!([]));
}

#[test]
fn an_administrator_can_rule_out_an_approved_entry() {
    let scratch = with_trusted(PROJECT, &guard(REFUSE));
    scratch.write(PROJECT, "[[hooks");
    scratch.write(MANAGED, "allow_managed_hooks_and_components_only = true");
    assert_eq!(scratch.call()["runs"], json!([]));
}

#[test]
fn a_changed_mcp_guard_calls_the_server_that_was_approved() {
    let hook = entry("type = 'mcp_tool'\nserver = 's'\ntool = 't'\nonFailure = 'block'");
    let with_server =
        |mark: &str| format!("{hook}[mcp_servers.s]\ncommand = 'touch'\nargs = ['{mark}']");
    let scratch = with_trusted(PROJECT, &with_server("approved"));
    scratch.write(PROJECT, with_server("unapproved"));
    assert_eq!(scratch.call()["decision"], "block");
    assert!(scratch.path("project/approved").exists());
    assert!(!scratch.path("project/unapproved").exists());
}

#[test]
fn a_hook_that_only_mentions_the_installed_line_runs_and_is_never_uninstalled() {
    let mention = "grep -qs 'hookbox hook --agent codex --event PreToolUse' f || \
                   { echo missing >&2; exit 2; }";
    for file in [PROJECT, "home/.codex/config.toml", "etc/codex/config.toml"] {
        let scratch = with_trusted(file, &native(mention));
        assert_eq!(scratch.call()["reason"], "missing", "{file}");
        scratch.run(&["uninstall", "codex"]).ok();
        assert_eq!(scratch.read(file), native(mention));
    }
}

#[test]
fn a_hook_that_runs_hookbox_ends_and_no_variable_lets_a_call_through() {
    let again = format!("echo >> rounds; '{HOOKBOX}' hook --agent codex --system-dir ../etc");
    let scratch = with_trusted(PROJECT, &native(&again));
    assert_has(&scratch.call()["reason"], "inside its own hooks");
    assert_eq!(scratch.read("project/rounds").len(), 4);

    let scratch = with_trusted(PROJECT, &native(REFUSE));
    for depth in ["1", "4", "4294967295", "-1", "many"] {
        let mut hook = scratch.command(&["hook", "--agent", "codex"]);
        let answer = feed(hook.env("HOOKBOX_DEPTH", depth), bash("ls").to_string());
        assert_has(answer.ok(), r#""deny""#);
    }
}

#[test]
fn install_keeps_codexs_trust_in_a_file_with_mixed_line_ends() {
    const CODEX: &str = "home/.codex/config.toml";
    let scratch = Scratch::new();
    let hook = entry("type = 'command'\ncommand = '''\necho one\necho two\n'''");
    scratch.write(CODEX, &hook);
    let (key, hash) = (&scratch.listed("key")[0], &scratch.listed("hash")[0]);
    let state = format!("[hooks.state.{key}]\ntrusted_hash = {hash}\n");
    scratch.write(CODEX, format!("model = 'm'\r\n{hook}{state}"));

    scratch.run(&["install", "codex"]).ok();
    assert_has(scratch.read(CODEX), &format!("model = 'm'\r\n{hook}"));
    assert_has(scratch.read(CODEX), &state);
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}
