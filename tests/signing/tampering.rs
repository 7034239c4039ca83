//! What an agent could do to a signed layer.

use std::fs;

use super::{ARMOR, NOBODY, OBSERVE, SIGNATURE, Team, blockers_in, guards};
use crate::support::layers::{PROJECT, STORE, component, passer};
use crate::support::{Scratch, assert_has, bash, event, feed, hooks};

#[test]
fn no_edit_changes_a_guarded_clone_and_each_keeps_a_new_signature_from_counting() {
    let second_file = hooks(
        "PreToolUse",
        serde_json::json!([{"type": "wasm", "component": "c.wasm"}]),
    );
    type Edit<'a> = &'a dyn Fn(&Scratch);
    let edit_signature = |mate: &Scratch, from: &str, to: &str| {
        drop(mate.write(SIGNATURE, mate.read(SIGNATURE).replacen(from, to, 1)));
    };
    let edits: [(Edit<'_>, &str); 9] = [
        (
            &|mate| drop(mate.write(PROJECT, component("a", OBSERVE))),
            "`config.toml` was changed",
        ),
        (
            &|mate| drop(mate.write("project/.hookbox/hooks.json", second_file.to_string())),
            "`hooks.json` was added",
        ),
        (
            &|mate| drop(mate.write("project/.hookbox/a.wasm", passer())),
            "`./a.wasm` is not the one that was signed",
        ),
        (
            &|mate| fs::remove_file(mate.path(PROJECT)).unwrap(),
            "`config.toml` was deleted",
        ),
        (
            &|mate| fs::remove_file(mate.path(SIGNATURE)).unwrap(),
            "signature is missing",
        ),
        (&|mate| edit_signature(mate, ARMOR, ""), "no SSH signature"),
        (&|mate| edit_signature(mate, "U1NI", "????"), "damaged"),
        (
            &|mate| edit_signature(mate, "\"time\": \"2", "\"time\": \"3"),
            "did not sign this text",
        ),
        (
            &|mate| edit_signature(mate, "\"version\": 1", "\"version\": 2"),
            "newer hookbox",
        ),
    ];
    let team = Team::following(&guards(&["a"]));
    let accepted = team.lead.files("project/.hookbox");
    let newer = team.publish(&guards(&["a", "b"]));
    for (edit, cause) in edits {
        team.mate.check_out("project", &accepted);
        edit(&team.mate);
        assert_eq!(team.mate.blockers(), ["a"], "{cause}");

        team.mate.check_out("project", &newer);
        edit(&team.mate);
        let outcome = team.mate.call();
        assert_eq!(blockers_in(&outcome), ["a"], "{cause}");
        assert_has(&outcome["warnings"], cause);
    }
}

#[test]
fn another_key_and_another_namespace_approve_nothing() {
    let team = Team::following(&guards(&["a"]));
    team.lead.make_key("other", &["-t", "ed25519"]);
    team.publish_as("other", &guards(&["b"]));
    assert_eq!(team.mate.blockers(), ["a"]);
    assert_has(team.mate.warnings(), "is not a trusted signer");

    team.sign_by_hand("lead", "git", |_| {});
    team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
    assert_has(team.mate.warnings(), "namespace `git`");

    team.sign_by_hand("lead", "hookbox", |_| {});
    team.pull();
    assert_eq!(team.mate.blockers(), ["b"]);
}

#[test]
fn a_layer_that_the_lead_signed_for_another_repository_approves_nothing() {
    let team = Team::following(&guards(&["a"]));
    let elsewhere = Team::new();
    let foreign_layer = component("a", OBSERVE) + &guards(&["b"]);
    let foreign = elsewhere.publish_as(&team.key("lead"), &foreign_layer);
    team.mate.check_out("project", &foreign);
    assert_eq!(team.mate.blockers(), ["a"]);
    assert_has(team.mate.warnings(), "another repository");
}

#[test]
fn a_copied_layer_cannot_remove_the_guards_of_a_project_that_nobody_signs() {
    let team = Team::new();
    team.lead.write(PROJECT, guards(&["a"]));
    team.pull();
    team.mate.run(&["trust", "--all"]).ok();
    team.trust_signer("lead");
    for _ in 0..2 {
        team.publish("");
        assert_eq!(team.mate.blockers(), ["a"]);
    }
}

#[test]
fn an_older_signed_layer_removes_and_changes_nothing() {
    let team = Team::following("");
    let older = team.publish(&(component("a", OBSERVE) + &guards(&["c"])));
    team.mate.call();
    team.publish(&guards(&["a", "b"]));
    team.mate.call();
    team.mate.check_out("project", &older);
    assert_eq!(team.mate.blockers(), ["a", "b", "c"]);
    assert_has(team.mate.warnings(), "is older than");
    // What it adds runs only while it is checked out.
    team.pull();
    assert_eq!(team.mate.blockers(), ["a", "b"]);
}

#[test]
fn of_two_signatures_with_one_time_the_first_seen_stays() {
    let team = Team::following(&guards(&["a"]));
    let time = team.lead.statement()["time"].take();
    team.publish(&component("a", OBSERVE));
    team.sign_by_hand("lead", "hookbox", |statement| statement["time"] = time);
    team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn an_agent_cannot_run_sign_on_the_leads_machine() {
    let team = Team::new();
    team.lead.write(PROJECT, guards(&["a"]));
    let key = team.key("lead");
    let call = bash(&format!("hookbox sign --key {key}"));
    assert_eq!(team.lead.dispatch(&call)["decision"], "block");
    let mut sign = team.lead.command(&["sign", "--key", &key]);
    let error = feed(sign.env("CODEX_THREAD_ID", "1"), "").error();
    assert_has(error, "only a person");
    assert!(!team.lead.path(SIGNATURE).exists());
}

#[test]
fn inside_an_agent_a_fresh_clone_whose_signature_does_not_count_says_so_on_its_first_call() {
    let team = Team::new();
    team.trust_signer("lead");
    team.publish(&guards(&["a", "b", "c", "a", "b"]));
    team.mate.write("project/.hookbox/a.wasm", passer());
    let hook = |event: &serde_json::Value| {
        let mut hook = team.mate.command(&["hook", "--agent", "codex"]);
        feed(&mut hook, event.to_string()).ok()
    };
    let prompt = event("UserPromptSubmit", serde_json::json!({"prompt": "hello"}));
    for event in [bash("ls"), prompt] {
        assert_has(hook(&event), "is not the one that was signed");
    }
    assert_eq!(team.mate.blockers(), NOBODY);
}

#[test]
fn a_damaged_or_newer_record_of_signatures_blocks_calls_and_is_named() {
    let team = Team::following(&component("a", OBSERVE));
    let (history, _) = team.mate.files(&format!("{STORE}/signed")).remove(0);
    for file in [history, team.mate.path(&format!("{STORE}/signers.json"))] {
        let sound = fs::read(&file).unwrap();
        for (damage, fix) in [("{", "move it away"), (r#"{"version": 2}"#, "upgrade")] {
            fs::write(&file, damage).unwrap();
            let outcome = team.mate.call();
            assert_eq!(outcome["decision"], "block");
            assert_has(&outcome["reason"], file.to_str().unwrap());
            assert_has(&outcome["reason"], fix);
        }
        fs::write(&file, sound).unwrap();
    }
}
