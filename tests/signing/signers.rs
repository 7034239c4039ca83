//! Trusting and removing signers.

use serde_json::{Value, json};

use super::{NOBODY, OBSERVE, Team, guards};
use crate::support::assert_has;
use crate::support::layers::{MANAGED, PROJECT, STORE, USER, component};

#[test]
fn removing_a_signer_withdraws_only_what_nobody_else_approved() {
    let team = Team::following(&guards(&["a"]));
    team.lead.make_key("deputy", &["-t", "ed25519"]);
    team.trust_signer("deputy");
    team.publish_as("deputy", &guards(&["a", "b", "c"]));
    // `--all` is about what waits for a decision, so only the named hook becomes the person's own.
    team.mate.run(&["trust", "--all"]).ok();
    assert_has(team.mate.run(&["trust", "b"]).ok(), "Trusted");

    team.remove_signer("deputy").ok();
    assert_eq!(team.mate.blockers(), ["a", "b"]);
    assert_has(team.mate.warnings(), "is not a trusted signer");
    team.remove_signer("lead").ok();
    assert_eq!(team.mate.blockers(), ["b"]);
    assert_has(team.remove_signer("lead").error(), "not a trusted signer");

    team.trust_signer("deputy");
    assert_eq!(team.mate.blockers(), ["a", "b", "c"]);
}

#[test]
fn removing_a_signer_brings_back_what_it_changed_and_removed() {
    let team = Team::new();
    team.publish(&guards(&["a", "b"]));
    team.mate.run(&["trust", "--all"]).ok();
    let own_approvals = team.mate.files(&format!("{STORE}/layers"));
    team.trust_signer("lead");
    team.publish(&component("a", OBSERVE));
    assert_eq!(team.mate.blockers(), NOBODY);
    // So a release that knows no signatures reads them as before.
    assert!(team.mate.files(&format!("{STORE}/layers")) == own_approvals);

    let fingerprint = team.mate.listed("signer").remove(0);
    let fingerprint = fingerprint.as_str().unwrap();
    team.mate
        .run(&["trust", "--remove-signer", fingerprint])
        .ok();
    assert_eq!(team.mate.blockers(), ["a", "b"]);
    assert_eq!(team.mate.listed("signer"), [Value::Null, Value::Null]);
}

#[test]
fn a_removed_signers_time_no_longer_counts() {
    let team = Team::following(&guards(&["a"]));
    team.lead.make_key("stolen", &["-t", "ed25519"]);
    team.trust_signer("stolen");
    let genuine = team.publish(&guards(&["b"]));
    team.publish("");
    team.sign_by_hand("stolen", "hookbox", |statement| {
        statement["time"] = "9999-01-01T00:00:00Z".into();
    });
    team.pull();
    assert_eq!(team.mate.blockers(), NOBODY);
    team.remove_signer("stolen").ok();
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.check_out("project", &genuine);
    assert_eq!(team.mate.blockers(), ["b"]);
}

#[test]
fn an_administrator_trusts_and_withdraws_a_signer_for_everyone() {
    let team = Team::new();
    team.publish(&guards(&["a"]));
    let setting = format!("trusted_signers = [{:?}]\n", team.lead.read("lead.pub"));
    team.mate.write(MANAGED, setting);
    assert_eq!(team.mate.blockers(), ["a"]);
    assert_has(team.remove_signer("lead").error(), "ask your administrator");
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.write(MANAGED, "trusted_signers = []");
    assert_eq!(team.mate.blockers(), NOBODY);
}

#[test]
fn trusted_signers_elsewhere_has_no_effect_and_says_so() {
    let team = Team::new();
    let setting = format!("trusted_signers = [{:?}]\n", team.lead.read("lead.pub"));
    team.publish(&(setting.clone() + &guards(&["a"])));
    team.mate.write(USER, setting);
    assert_eq!(team.mate.blockers(), NOBODY);
    for file in [PROJECT, USER] {
        let warning = format!("{file}:1: `trusted_signers` has no effect");
        assert_has(team.mate.warnings(), &warning);
    }
}

#[test]
fn a_mistake_in_trusted_signers_is_an_error_with_its_line_and_shows_no_secret() {
    let team = Team::new();
    let (private, public) = (team.lead.read("lead"), team.lead.read("lead.pub"));
    let secret = private.lines().nth(1).unwrap();
    for (value, cause) in [
        (json!([private]), "private key"),
        (json!(private), "must be a list"),
        (json!([public.repeat(2)]), "one whole line"),
        (json!(["ssh-ed25519 AAAA"]), "not an OpenSSH public key"),
    ] {
        team.mate
            .write(MANAGED, format!("\ntrusted_signers = {value}"));
        let error = team.mate.run(&["list"]).error();
        assert_has(&error, "config.toml:2");
        assert_has(&error, cause);
        assert!(!error.contains(&secret[..20]), "{error}");
    }
}
