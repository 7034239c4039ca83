//! `hookbox test` on a project's whole layer.

use std::fs;

use crate::support::layers::{MANAGED, PROJECT, USER, blocker, component, entry, native};
use crate::support::{Scratch, assert_has, feed, guests};

const CASES: &str = "project/.hookbox/cases.toml";

fn pack(name: &str) -> String {
    entry(&format!("type = 'wasm'\npack = '{name}'"))
}

fn case(command: &str, expect: &str) -> String {
    format!("[[case]]\ncommand = {command:?}\nexpect = '{expect}'\n")
}

fn project(config: &str, cases: &[String]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/topic\n");
    scratch.write(PROJECT, config);
    scratch.write(CASES, cases.concat());
    scratch
}

/// What a failing `hookbox test` printed.
#[track_caller]
fn failure(scratch: &Scratch) -> String {
    let ran = scratch.run(&["test"]);
    ran.stdout.clone() + &ran.error()
}

#[test]
fn the_untrusted_layer_is_tested_alone_from_any_directory_and_nothing_is_stored() {
    let on_main = case("git commit -m x", "block") + "facts = { branch = 'main' }\n";
    let cases = [case("git push -f", "block"), case("ls", "pass"), on_main];
    let scratch = project(
        &(pack("block-force-push") + &pack("protect-branches")),
        &cases,
    );
    scratch.write(USER, native("echo mine >&2; exit 2"));
    scratch.run(&["trust", "mine"]).ok();
    scratch.write(MANAGED, "allow_managed_hooks_only = true\n[broken");
    scratch.write("project/src/main.py", "");

    let before = scratch.files("home");
    for dir in ["project", "project/src", "project/.hookbox"] {
        let ran = feed(
            scratch.command(&["test"]).current_dir(scratch.path(dir)),
            "",
        );
        assert_has(ran.ok(), "3 passed, 0 failed");
    }
    assert_eq!(scratch.files("home"), before);
}

#[test]
fn every_example_of_a_rule_is_a_test_even_without_cases() {
    let rule = "[[rule]]\nname = 'no-deploy'\ncommand = 'fly deploy'\nreason = 'No.'\n";
    let scratch = Scratch::new();
    scratch.write(PROJECT, rule);
    assert_has(failure(&scratch), "there is nothing to test");

    let examples =
        |wrong| format!("{rule}match = ['sudo fly deploy']\nno_match = ['fly', {wrong}]");
    scratch.write(PROJECT, examples(""));
    assert_has(scratch.run(&["test"]).ok(), "2 passed, 0 failed");
    scratch.write(PROJECT, examples("'fly deploy --now'"));
    scratch.write(CASES, case("fly deploy", "block"));
    let printed = failure(&scratch);
    assert_has(&printed, "config.toml:1: no-deploy: fly deploy --now");
    assert_has(&printed, "3 passed, 1 failed");
}

#[test]
fn cases_give_rules_their_facts_their_session_and_their_agent() {
    let rules = "
        [[rule]]
        name = 'keep-migrations'
        write = 'migrations/**'
        when = { exists = true }
        reason = 'Add a new one.'
        [[rule]]
        name = 'web'
        tool = 'WebFetch'
        action = 'log'
        [[rule]]
        name = 'push-after-web'
        command = 'git push'
        when = { after = 'web', agent = 'claude-code' }
        action = 'ask'
        reason = 'Sure?'";
    let write =
        "[[case]]\ntool = 'Write'\ninput = { file_path = 'migrations/1.sql', content = '' }\n";
    let in_session = "session = 'a'\nagent = 'claude-code'\n";
    let cases = [
        format!("{write}expect = 'pass'\n"),
        format!("{write}facts.paths = {{ 'migrations/1.sql' = 'file' }}\nexpect = 'block'\n"),
        format!("[[case]]\ntool = 'WebFetch'\nexpect = 'pass'\n{in_session}"),
        case("git push", "ask") + in_session,
        case("git push", "pass") + "session = 'a'\n",
        case("git push", "pass") + "agent = 'claude-code'\n",
    ];
    let scratch = project(rules, &cases);
    scratch.write("project/migrations/1.sql", "");
    assert_has(scratch.run(&["test"]).ok(), "6 passed");
    // A command hook moves the cases into the real project, and changes no result.
    scratch.write(PROJECT, format!("{rules}\n{}", native("true")));
    assert_has(scratch.run(&["test"]).ok(), "6 passed");
}

#[test]
fn what_is_on_disk_counts_and_not_what_was_approved_or_disabled() {
    let scratch = project(&pack("block-force-push"), &[case("git push -f", "block")]);
    scratch.run(&["trust", "--all"]).ok();
    scratch.run(&["disable", "block-force-push"]).ok();
    scratch.run(&["test"]).ok();

    scratch.write(PROJECT, pack("block-force-push") + "mode = 'observe'");
    let printed = failure(&scratch);
    assert_has(
        &printed,
        "cases.toml:1: git push -f\n        expected block, got pass",
    );
    assert_has(
        &printed,
        "`block-force-push` said block, but it only observes",
    );
    assert_has(&printed, "run    git push -f");
    scratch.write(PROJECT, pack("block-secrets"));
    assert_has(failure(&scratch), "0 passed, 1 failed");
}

#[test]
fn a_command_or_mcp_hook_runs_only_while_it_is_trusted() {
    let mcp = entry("type = 'mcp_tool'\nserver = 'own'\ntool = 'judge'")
        + "[mcp_servers.own]\ncommand = 'touch'\nargs = ['served']\n";
    let config = |script| [pack("block-force-push"), native(script), mcp.clone()].concat();
    let scratch = project(&config("touch ran"), &[case("ls", "pass")]);
    let printed = scratch.run(&["test"]).ok();
    assert_has(
        &printed,
        "`touch ran` is not run, because it is not trusted",
    );
    assert_has(
        &printed,
        "`own/judge` is not run, because it is not trusted",
    );
    assert!(!scratch.path("project/ran").exists());

    scratch.run(&["trust", "touch ran"]).ok();
    scratch.run(&["test"]).ok();
    assert!(scratch.path("project/ran").exists());
    scratch.write(PROJECT, config("touch changed"));
    scratch.run(&["test"]).ok();
    assert!(!scratch.path("project/changed").exists());
    assert!(!scratch.path("project/served").exists());
}

#[test]
fn an_untrusted_component_reads_no_file_and_no_variable() {
    let grants = "grants = { read = ['.'], env = ['TOKEN'] }\n";
    let reads = format!("{grants}policy = 'read'\nsettings = {{ with = 'deploy-key' }}");
    let looks = format!("{grants}policy = 'env'");
    let config = component("nosy", &reads) + &component("nosy", &looks);
    // The failure prints what the two policies saw.
    let scratch = project(&config, &[case("ls", "pass") + "warning = 'absent'"]);
    scratch.write("project/deploy-key", "file-secret");
    let nosy = scratch.path("project/.hookbox/nosy.wasm");
    fs::copy(guests::path("hostile"), nosy).unwrap();
    let test = || feed(scratch.command(&["test"]).env("TOKEN", "env-secret"), "").stdout;

    let printed = test();
    assert_has(&printed, "runs without its `read` and `env` grants");
    assert_has(&printed, "refused: NotFound");
    assert!(!printed.contains("-secret"), "{printed}");

    scratch.run(&["trust", "--all"]).ok();
    let printed = test();
    assert_has(&printed, "file-secret");
    assert_has(&printed, "env-secret");
}

#[test]
fn a_layer_further_down_is_tested_from_there_with_those_above_it() {
    let above = [case("git push -f", "block"), case("cat .env", "pass")];
    let scratch = project(&pack("block-force-push"), &above);
    scratch.write(
        "project/api/.hookbox/config.toml",
        pack("protect-env-files"),
    );
    let below = case("git push -f", "block") + &case("cat .env", "block");
    scratch.write("project/api/.hookbox/cases.toml", below);
    let mut test = scratch.command(&["test"]);
    let ran = feed(test.current_dir(scratch.path("project/api")), "");
    assert_has(ran.ok(), "4 passed");
}

#[test]
fn a_broken_layer_is_no_pass() {
    let good = pack("block-force-push");
    let unreached = |hook: String| good.clone() + &hook.replace("Bash", "Read");
    for (config, error) in [
        (good.clone() + "[half", "config.toml:6"),
        (good.replace("PreToolUse", "PreToolUs"), "PreToolUs"),
        (unreached(component("gone", "")), "gone.wasm"),
        (unreached(good.clone() + "settings = { typo = 1 }"), "typo"),
    ] {
        let printed = failure(&project(&config, &[case("ls", "pass")]));
        assert_has(&printed, error);
        assert_has(&printed, "nothing was tested");
    }

    let scratch = project(&component("crash", ""), &[case("ls", "block")]);
    scratch.write("project/.hookbox/crash.wasm", blocker());
    assert_has(
        failure(&scratch),
        "expected block, got error: the hook `crash`",
    );
}

#[test]
fn nothing_to_test_is_no_pass() {
    let scratch = Scratch::new();
    assert_has(failure(&scratch), "there is nothing to test");
    scratch.write(PROJECT, pack("block-force-push"));
    assert_has(failure(&scratch), "there is nothing to test");
    scratch.write(CASES, "");
    assert_has(failure(&scratch), "would test nothing");
    scratch.write(CASES, case("ls", "pass"));
    for config in [String::new(), native("true")] {
        scratch.write(PROJECT, config);
        assert_has(failure(&scratch), "would test nothing");
    }
}

#[test]
fn the_cases_cannot_change_the_layer() {
    let ls = case("ls", "pass");
    for (cases, error) in [
        (
            format!("grants = {{ env = ['A'] }}\n{ls}"),
            "remove `grants`",
        ),
        (format!("policy = 'a'\n{ls}"), "remove `policy`"),
        (
            format!("project = '../..'\n{ls}"),
            "can only be this project",
        ),
        (format!("{ls}settings = {{}}"), "toml:1: remove `settings`"),
        (format!("{ls}state = 1"), "the same `session`"),
    ] {
        assert_has(failure(&project(&pack("block-secrets"), &[cases])), error);
    }
}

#[test]
fn a_policys_own_cases_still_come_first() {
    let scratch = project(&pack("block-force-push"), &[case("ls", "pass")]);
    scratch.write("project/policy/Cargo.toml", "[package]\nname = 'policy'");
    scratch.write("project/policy/cases.toml", "");
    scratch.write("project/policy/src/lib.rs", "");
    for (dir, file) in [("policy", "cases.toml"), ("policy/src", "../cases.toml")] {
        let mut test = scratch.command(&["test"]);
        let ran = feed(test.current_dir(scratch.path("project").join(dir)), "");
        assert_has(ran.error(), &format!("error: {file} has no [[case]]"));
    }
}

#[test]
fn naming_a_layers_cases_tests_that_layer() {
    let scratch = project("", &[]);
    scratch.write("project/api/.hookbox/config.toml", pack("block-force-push"));
    scratch.write(
        "project/api/.hookbox/cases.toml",
        case("git push -f", "block"),
    );
    fs::remove_file(scratch.path(CASES)).unwrap();
    let printed = scratch.run(&["test", "api/.hookbox/cases.toml"]).ok();
    assert_has(printed, "1 passed, 0 failed");
}
