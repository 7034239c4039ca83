//! `hookbox doctor --require`.

use serde_json::{Value, json};

use super::installed;
use crate::install::{CLAUDE, edit};
use crate::support::layers::{MANAGED, PROJECT, USER, blocker, component, entry, native, passer};
use crate::support::{Scratch, assert_has};

/// What `--json` says about `name`. The exit code and the text must agree with it.
#[track_caller]
fn require(scratch: &Scratch, name: &str) -> Value {
    let ran = scratch.run(&["doctor", "--json", "--require", name]);
    let mut report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let required = report["required"][0].take();
    assert_eq!(required["name"], name);
    if required["enforced"] == false {
        assert!(ran.code == Some(1) && report["ok"] == false);
        assert_has(&report["sections"], &format!("`{name}` is not enforced"));
    }
    required
}

#[track_caller]
fn assert_not_enforced(scratch: &Scratch, name: &str, reason: &str) {
    let required = require(scratch, name);
    assert_eq!(required["enforced"], false, "{required}");
    assert_has(&required["reason"], reason);
}

fn pack(name: &str, keys: &str) -> String {
    entry(&format!("type = 'wasm'\npack = '{name}'\n{keys}"))
}

fn guarded() -> Scratch {
    let scratch = Scratch::guarded();
    scratch.run(&["install", "claude-code"]).ok();
    scratch
}

#[test]
fn every_name_must_be_enforced_and_exact() {
    let scratch = guarded();
    scratch.write(MANAGED, native("true"));
    let said = scratch.run(&["doctor", "--require", "guard", "managed:true"]);
    assert_has(
        said.ok(),
        "`guard` is enforced in claude-code, from the project layer",
    );
    let key = scratch.listed("key").pop().unwrap();
    let required = require(&scratch, key.as_str().unwrap());
    assert_eq!(required["agents"], json!(["claude-code"]));

    let args = ["doctor", "--require", "guard", "--require", "other"];
    assert_eq!(scratch.run(&args).code, Some(1));
    assert_not_enforced(&scratch, "guar", "did you mean `guard`?");
    assert_not_enforced(&scratch, "", "no guard of that name");
    assert_not_enforced(&scratch, "managed:guard", "only has its name");
}

#[test]
fn recommended_stands_for_each_of_its_packs() {
    let scratch = guarded();
    scratch.run(&["add", "recommended", "--managed"]).ok();
    let require_all = ["doctor", "--require", "managed:recommended"];
    let said = scratch.run(&require_all).ok();
    assert_has(said, "`managed:protect-hooks` is enforced");

    scratch.write(MANAGED, pack("protect-hooks", ""));
    let ran = scratch.run(&require_all);
    assert_eq!(ran.code, Some(1));
    assert_has(ran.stdout, "`managed:block-force-push` is not enforced");
}

#[test]
fn an_untrusted_or_disabled_guard_is_not_enforced_but_an_approved_copy_is() {
    let scratch = guarded();
    let observing = component("guard", "mode = 'observe'");
    scratch.write(PROJECT, observing + &native("false"));
    assert_eq!(require(&scratch, "guard")["enforced"], true);
    assert_not_enforced(&scratch, "false", "is not trusted");
    scratch.run(&["disable", "guard", "--for", "1h"]).ok();
    assert_not_enforced(&scratch, "guard", "is disabled");
}

#[test]
fn a_guard_that_could_not_refuse_is_not_enforced() {
    let scratch = installed("claude-code");
    scratch.write("etc/hookbox/guard.wasm", blocker());
    let on = |event, matcher| {
        native("true")
            .replace("PreToolUse", event)
            .replace("Bash", matcher)
    };
    let background = entry("type = 'command'\ncommand = 'true'\nasync = true");
    let push = "block-force-push";
    let all_disabled = "settings.disable = ['force', 'forced-refspec', 'mirror', 'force-with-lease', 'unreadable']";
    for (layer, name, reason) in [
        (component("guard", "mode = 'observe'"), "guard", "observe"),
        (component("gone", ""), "gone", "gone.wasm"),
        (on("PreToolUse", "bash"), "true", "can never fire"),
        (on("SessionEnd", "*"), "true", "can refuse anything"),
        (background, "true", "`async`"),
        (pack(push, "settings.action = 'warn'"), push, "never blocks"),
        (pack(push, all_disabled), push, "never blocks"),
        (pack("log-bash-commands", ""), "log-bash-commands", "never"),
        (
            format!("typo = 1\n{}", native("true")),
            "true",
            "every call",
        ),
    ] {
        scratch.write(MANAGED, layer);
        assert_not_enforced(&scratch, name, reason);
    }
}

#[test]
fn a_guard_is_enforced_only_where_an_agent_calls_hookbox() {
    let scratch = Scratch::guarded();
    assert_not_enforced(&scratch, "guard", "no agent");
    // Codex runs an entry only once it is approved there.
    scratch.run(&["install", "codex"]).ok();
    assert_not_enforced(&scratch, "guard", "no agent");
    scratch.run(&["install", "claude-code"]).ok();
    assert_eq!(require(&scratch, "guard")["agents"], json!(["claude-code"]));
    edit(&scratch, CLAUDE, |it| it["disableAllHooks"] = true.into());
    assert_not_enforced(&scratch, "guard", "no agent");
}

#[test]
fn a_guard_that_only_has_the_name_does_not_count() {
    let scratch = installed("claude-code");
    let push = "block-force-push";
    scratch.write("etc/hookbox/no-prod.wasm", blocker());
    scratch.write(MANAGED, component("no-prod", "mode = 'observe'"));
    for name in ["no-prod", push] {
        scratch.write(&format!("project/.hookbox/{name}.wasm"), passer());
    }
    scratch.write(PROJECT, component("no-prod", "") + &component(push, ""));
    scratch.run(&["trust", "--all"]).ok();
    assert_not_enforced(&scratch, "no-prod", "observe mode");
    assert_not_enforced(&scratch, push, "only has its name");
    assert_eq!(require(&scratch, "project:no-prod")["enforced"], true);

    // The real pack counts in any layer.
    scratch.write(MANAGED, pack(push, "mode = 'observe'"));
    scratch.write(USER, pack(push, ""));
    scratch.run(&["trust", "--all"]).ok();
    let required = require(&scratch, push);
    assert!(required["enforced"] == true && required["source"] == "user");
}

#[test]
fn a_rule_is_enforced_only_if_it_can_block_or_ask() {
    let scratch = installed("claude-code");
    let rule = |name: &str, keys: &str| {
        format!("[[rule]]\nname = '{name}'\ncommand = 'terraform apply'\n{keys}\n")
    };
    let rules = [
        rule("asks", "action = 'ask'\nreason = 'No.'"),
        rule("logs", "action = 'log'"),
        rule("warns", "action = 'warn'\nreason = 'No.'"),
        rule("waits", "when.after = 'logs'\nreason = 'No.'"),
    ];
    scratch.write(PROJECT, rules.concat());
    scratch.run(&["trust", "--all"]).ok();
    scratch.run(&["doctor", "--require", "asks", "waits"]).ok();
    assert_not_enforced(&scratch, "logs", "never blocks or asks");
    assert_not_enforced(&scratch, "warns", "never blocks or asks");

    scratch.run(&["disable", "logs"]).ok();
    assert_not_enforced(&scratch, "waits", "`after` cannot hold");
    scratch.write(
        MANAGED,
        rule("misses", "reason = 'No.'\nmatch = ['tofu apply']"),
    );
    assert_not_enforced(&scratch, "misses", "tofu apply");
}

#[test]
fn a_rule_is_not_enforced_in_an_agent_that_it_leaves_out() {
    let scratch = installed("claude-code");
    for (condition, is_enforced) in [
        ("when.agent = 'codex'", false),
        ("unless.agent = 'claude-code'", false),
        ("when = [{ agent = 'codex' }, { branch = 'main' }]", true),
        ("unless = { agent = 'claude-code', branch = 'dev' }", true),
    ] {
        let rule = format!("[[rule]]\nname = 'r'\ncommand = 'helm'\nreason = 'No.'\n{condition}");
        scratch.write(MANAGED, rule);
        let required = require(&scratch, "r");
        assert_eq!(required["enforced"], is_enforced, "{condition}: {required}");
    }
}

#[test]
fn a_guard_is_not_enforced_if_the_agents_command_does_not_load_it() {
    let scratch = installed("claude-code");
    scratch.write(MANAGED, native("true"));
    assert_eq!(require(&scratch, "true")["enforced"], true);

    // The other managed layer has a guard of the same name, which only observes.
    let observing = native("true") + "mode = 'observe'";
    scratch.write("other/hookbox/config.toml", observing);
    edit(&scratch, CLAUDE, |settings| {
        let args = &mut settings["hooks"]["PreToolUse"][0]["hooks"][0]["args"];
        *args.as_array_mut().unwrap().last_mut().unwrap() = json!(scratch.path("other"));
    });
    assert_not_enforced(&scratch, "true", "loads other hooks");
}
