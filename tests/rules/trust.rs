//! A rule's life in the trust store, and its examples.

use hookbox::{Host, TrustErrorKind};
use serde_json::{Value, json};

use super::{TEAM, ban, decision, rule, trusted};
use crate::support::layers::{PROJECT, STORE, USER};
use crate::support::{Scratch, assert_has};

#[test]
fn the_prompt_shows_a_rule_in_words_and_what_has_changed() {
    let scratch = Scratch::new();
    let allow = rule("status", "command = 'git status'\naction = 'allow'");
    scratch.write(PROJECT, format!("{TEAM}{allow}"));
    let shown = scratch.on_terminal(&["trust"], &"y\n".repeat(5)).ok();
    for part in [
        "`terraform apply` or `terraform destroy`",
        "the option --context is `prod*`; or the variable AWS_PROFILE is `prod*`",
        "this session has matched `read-the-web`",
        "approve calls, so that you are not asked",
    ] {
        assert_has(&shown, part);
    }
    scratch.write(PROJECT, TEAM.replace("git push", "git pull") + &allow);
    let shown = scratch.on_terminal(&["trust"], "n\n").stdout;
    assert_has(shown, r#"command: "`git push`" -> "`git pull`""#);
}

#[test]
fn the_approved_rule_runs_until_a_person_says_otherwise() {
    let scratch = trusted(ban("git push"));
    let decisions = || ["git push", "git pull"].map(|it| decision(&scratch, it));
    let as_prompt = rule("no-git", "prompt = 'git'\nreason = 'No.'");
    for edited in [as_prompt, String::new(), "[[rule".into(), ban("git pull")] {
        scratch.write(PROJECT, edited);
        assert_eq!(decisions(), ["block", "none"]);
        assert_has(&scratch.call()["warnings"], "approved copy keeps running");
    }
    scratch.run(&["trust", "no-git"]).ok();
    assert_eq!(decisions(), ["none", "block"]);
    scratch.write(PROJECT, "");
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(decisions(), ["none", "none"]);
}

#[test]
fn an_approved_copy_still_follows_the_rule_that_it_waits_for() {
    let scratch = trusted(ban("one") + &ban("two") + "when.after = 'no-one'");
    scratch.write(PROJECT, "");
    let decisions = ["two", "one", "two"].map(|it| decision(&scratch, it));
    assert_eq!(decisions, ["none", "block", "block"]);
}

#[test]
fn moving_and_inserting_rules_keeps_their_keys_and_their_trust() {
    let scratch = trusted(ban("one") + &ban("two"));
    let keys = scratch.listed("key");
    scratch.write(PROJECT, ban("new") + &ban("two"));
    let moved = json!({"rule": [{"reason": "No.", "command": ["one"], "name": "no-one"}]});
    scratch.write("project/.hookbox/hooks.json", moved.to_string());
    assert_eq!(scratch.listed("trust"), ["trusted", "untrusted", "trusted"]);
    let after = scratch.listed("key");
    assert_eq!([&after[0], &after[2]], [&keys[0], &keys[1]]);
}

#[test]
fn one_rule_is_disabled_enabled_and_removed_by_its_name() {
    let rest = format!("# Keep this.\n{}", ban("one"));
    let scratch = trusted(format!(
        "{rest}\n{}[rule.unless]\nagent = 'ax-code'\n",
        ban("two")
    ));
    let decisions = || ["one", "two"].map(|it| decision(&scratch, it));
    scratch.run(&["disable", "no-two"]).ok();
    assert_eq!(decisions(), ["block", "none"]);
    scratch.run(&["enable", "no-two"]).ok();
    assert_eq!(decisions(), ["block", "block"]);
    scratch.run(&["remove", "no-two"]).ok();
    assert_eq!(decisions(), ["block", "none"]);
    assert_eq!(scratch.read(PROJECT), rest);
}

#[test]
fn a_rule_that_another_waits_for_is_not_lost_silently() {
    let scratch = trusted(TEAM);
    let refusal = scratch.run(&["remove", "read-the-web"]).error();
    assert_has(refusal, "`push-after-web`");
    assert_eq!(scratch.read(PROJECT), TEAM);
    scratch.run(&["disable", "read-the-web"]).ok();
    assert_has(scratch.run(&["doctor"]).stdout, "its `after` cannot hold");
}

#[test]
fn a_rule_that_fails_its_examples_is_refused_and_reported() {
    let scratch = trusted(ban("git push"));
    let wrong = ban("git push") + "match = ['git push', 'git pull']\nno_match = 'sudo git push'\n";
    scratch.write(PROJECT, wrong + &ban("two"));
    let refusal = scratch.run(&["trust", "--all"]).error();
    for report in [refusal, scratch.run(&["doctor"]).stdout] {
        for part in ["config.toml:1", "`git pull`", "`sudo git push`"] {
            assert_has(&report, part);
        }
    }
    assert_eq!(scratch.listed("trust"), ["modified", "trusted"]);
}

#[test]
fn an_example_may_need_two_allow_rules() {
    let first = rule("ls", "command = 'ls'\naction = 'allow'\nmatch = 'ls; pwd'");
    let scratch = trusted(first + &rule("pwd", "command = 'pwd'\naction = 'allow'"));
    assert_eq!(decision(&scratch, "ls; pwd"), "allow");
}

#[tokio::test]
async fn the_library_checks_examples_too() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, ban("one") + "match = 'two'\n" + &ban("three"));
    let builder = Host::builder().system_dir(scratch.path("etc"));
    let builder = builder.cache_dir(Scratch::shared_cache().join("hookbox"));
    let host = builder.state_dir(scratch.path("state")).build();
    let project = scratch.path("project");
    let pending = host.pending(&project).unwrap();
    for (name, expected) in [
        ("no-one", Err(TrustErrorKind::Config)),
        ("no-three", Ok(())),
    ] {
        let shown = pending.iter().find(|it| it.name() == name).unwrap();
        let result = host.trust(&project, shown.key(), shown.fingerprint()).await;
        assert_eq!(result.map_err(|error| error.kind()), expected);
    }
}

#[test]
fn a_rule_is_stored_as_a_component_and_one_from_a_newer_release_fails_by_itself() {
    let scratch = Scratch::new();
    scratch.write(USER, ban("one") + "action = 'warn'\n" + &ban("two"));
    scratch.run(&["trust", "--all"]).ok();
    let file = format!("{STORE}/user.json");
    let mut store: Value = serde_json::from_str(&scratch.read(&file)).unwrap();
    let definition = &mut store["hooks"][0]["approved"][0]["definition"];
    // Release 0.1.0 can read these keys, and no others.
    let expected = json!({"event": "PreToolUse", "handler": {
        "type": "wasm", "component": "(a rule, which needs hookbox 0.2)", "policy": "no-one",
        "settings": {"name": "no-one", "command": ["one"], "action": "warn", "reason": "No."},
        "onFailure": "continue",
    }});
    assert_eq!(*definition, expected);

    definition["handler"]["settings"]["weekday"] = "Friday".into();
    scratch.write(&file, store.to_string());
    assert_has(&scratch.call()["warnings"], "upgrade hookbox");
    assert_eq!(
        ["ls", "two"].map(|it| decision(&scratch, it)),
        ["none", "block"]
    );
}
