//! What a pull changes, and how that meets the person's own decisions.

use std::fs;

use serde_json::json;

use super::{NOBODY, OBSERVE, SIGNATURE, Team, guards};
use crate::support::assert_has;
use crate::support::layers::{PROJECT, STORE, component, passer};

#[test]
fn an_addition_a_change_and_a_removal_take_effect_at_once() {
    let team = Team::following(&component("a", OBSERVE));
    assert_eq!(team.mate.blockers(), NOBODY);
    team.publish(&guards(&["a", "b"]));
    assert_eq!(team.mate.blockers(), ["a", "b"]);
    team.lead.write("project/.hookbox/a.wasm", passer());
    team.publish(&guards(&["a", "b"]));
    assert_eq!(team.mate.blockers(), ["b"]);
    team.publish("");
    assert_eq!(team.mate.blockers(), NOBODY);
    assert_eq!(team.mate.warnings(), json!([]));
}

#[test]
fn a_signature_also_changes_and_removes_what_the_person_had_approved() {
    let team = Team::new();
    let first = team.publish(&(component("a", OBSERVE) + &guards(&["b"])));
    team.mate.run(&["trust", "--all"]).ok();
    team.trust_signer("lead");
    for _ in 0..2 {
        team.publish(&guards(&["a"]));
        assert_eq!(team.mate.blockers(), ["a"]);
        assert_eq!(team.mate.warnings(), json!([]));
    }
    // That the person once approved `observe` is no way back to it.
    team.mate.check_out("project", &first);
    fs::remove_file(team.mate.path(SIGNATURE)).unwrap();
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn the_persons_later_decision_holds_until_the_next_signature() {
    let team = Team::following(&guards(&["a", "b"]));
    team.mate.run(&["remove", "b"]).ok();
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.write(PROJECT, component("a", OBSERVE));
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.run(&["trust", "--all"]).ok();
    assert_eq!(team.mate.blockers(), NOBODY);

    team.publish(&guards(&["a", "b"]));
    team.mate.call();
    team.mate.write(PROJECT, component("a", OBSERVE));
    assert_eq!(team.mate.blockers(), ["a", "b"]);
}

#[test]
fn trusting_an_old_branch_leaves_no_way_to_switch_the_signed_guards_off_later() {
    let team = Team::following(&component("a", OBSERVE));
    let old_branch = team.pull();
    team.publish(&guards(&["a", "b"]));
    team.mate.call();
    // The second round shows that a person can decide again.
    for old_entry in [OBSERVE, "mode = 'observe'\ntimeout = 9"] {
        team.mate.check_out("project", &old_branch);
        team.mate.write(PROJECT, component("a", old_entry));
        team.mate.run(&["trust", "--all"]).ok();
        assert_eq!(team.mate.blockers(), NOBODY);

        team.pull();
        assert_eq!(team.mate.blockers(), ["a", "b"]);
        team.mate.write(PROJECT, component("a", "timeout = 1"));
        assert_eq!(team.mate.blockers(), ["a", "b"]);
        fs::remove_dir_all(team.mate.path("project/.hookbox")).unwrap();
        assert_eq!(team.mate.blockers(), ["a", "b"]);
    }
    // A version that the person approved still runs where it is written.
    team.mate.check_out("project", &old_branch);
    assert_eq!(team.mate.blockers(), ["b"]);
}

#[test]
fn a_pause_outlasts_a_signed_change_and_approves_nothing() {
    let team = Team::following(&guards(&["a", "b"]));
    team.mate.run(&["disable", "b"]).ok();
    team.publish(&(guards(&["a"]) + &component("b", "timeout = 9")));
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.run(&["enable", "b"]).ok();
    assert_eq!(team.mate.blockers(), ["a", "b"]);
    team.remove_signer("lead").ok();
    assert_eq!(team.mate.blockers(), NOBODY);
}

#[test]
fn a_signature_that_follows_a_later_time_is_later_still() {
    let team = Team::following(&component("a", OBSERVE));
    team.sign_by_hand("lead", "hookbox", |statement| {
        statement["time"] = "2999-01-01T00:00:00Z".into();
    });
    let from_the_future = team.pull();
    team.mate.call();

    team.lead.write(PROJECT, guards(&["a"]));
    assert_has(team.sign("lead").stderr, "check the clock");
    assert_eq!(team.lead.statement()["time"], "2999-01-01T00:00:00.001Z");
    team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.check_out("project", &from_the_future);
    assert_eq!(team.mate.blockers(), ["a"]);

    team.sign_by_hand("lead", "hookbox", |statement| {
        statement["time"] = "9999-12-31T23:59:59.999Z".into();
    });
    assert_has(team.sign("lead").error(), "--new-id");
}

#[test]
fn the_id_outlasts_a_lost_a_conflicted_and_a_swapped_signature() {
    let team = Team::following(&guards(&["a"]));
    let id = team.lead.statement()["id"].take();
    let foreign = Team::following("").lead.read(SIGNATURE);
    let conflicted = format!("<<<<<<< HEAD\n{foreign}=======\n");
    for replacement in [None, Some(&conflicted), Some(&foreign)] {
        fs::remove_file(team.lead.path(SIGNATURE)).unwrap();
        replacement.map(|text| team.lead.write(SIGNATURE, text));
        team.sign("lead").ok();
        assert_eq!(team.lead.statement()["id"], id);
    }

    // Without a memory of the id, a new one would cut every clone off.
    fs::remove_dir_all(team.lead.path(STORE)).unwrap();
    team.lead.write(SIGNATURE, conflicted);
    assert_has(team.sign("lead").error(), "merge conflict");
}

#[test]
fn a_person_can_accept_a_new_id_or_an_older_signature() {
    let team = Team::following(&guards(&["a"]));
    let accept = || team.mate.run(&["trust", "--accept-signature"]);
    assert_has(accept().error(), "no trusted signer's signature");
    team.lead.write(PROJECT, guards(&["b"]));
    let key = team.key("lead");
    team.lead.run(&["sign", "--new-id", "--key", &key]).ok();
    let older = team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.write(PROJECT, "");
    assert_has(accept().error(), "emptied");
    team.pull();
    accept().ok();
    assert_eq!(team.mate.blockers(), ["b"]);

    team.publish(&guards(&["b", "c"]));
    assert_eq!(team.mate.blockers(), ["b", "c"]);
    team.mate.check_out("project", &older);
    assert_has(accept().ok(), "removes project:pre_tool_use:c:");
    assert_eq!(team.mate.blockers(), ["b"]);
}

#[test]
fn trust_repairs_the_copy_of_a_signed_component() {
    let team = Team::following(&guards(&["a"]));
    let copies = format!("{STORE}/components");
    let intact = team.mate.files(&copies);
    fs::write(&intact[0].0, "damaged").unwrap();
    team.mate.run(&["trust", "--all"]).ok();
    assert_eq!(team.mate.files(&copies), intact);
}
