//! Signed rules.

use serde_json::json;

use super::{NOBODY, SIGNATURE, Team};
use crate::support::assert_has;
use crate::support::layers::PROJECT;

fn rule(name: &str, keys: &str) -> String {
    format!("[[rule]]\nname = '{name}'\ncommand = 'ls'\n{keys}\n")
}

const BLOCK: &str = "reason = 'No.'";
const ALLOW: &str = "action = 'allow'";

#[test]
fn sign_refuses_a_rule_that_fails_its_own_examples() {
    let team = Team::new();
    let failing = rule("a", "reason = 'No.'\nmatch = ['pwd']");
    team.lead.write(PROJECT, failing);
    assert_has(team.sign("lead").error(), "fails its own examples");
    assert!(!team.lead.path(SIGNATURE).exists());
}

#[test]
fn only_a_person_approves_or_removes_an_allow_rule() {
    let team = Team::following(&rule("a", BLOCK));
    team.lead.write(PROJECT, rule("a", ALLOW));
    assert_has(team.sign("lead").ok(), "it is an `allow` rule");
    team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
    team.mate.run(&["trust", "a"]).ok();
    assert_eq!(team.mate.blockers(), NOBODY);
    assert_eq!(team.mate.listed("trust"), ["trusted"]);

    team.publish("");
    assert_eq!(team.mate.listed("trust"), ["modified"]);
    team.mate.run(&["trust", "--all"]).ok();
    assert_eq!(team.mate.warnings(), json!([]));
}

#[test]
fn test_warns_of_a_change_that_is_not_signed() {
    let team = Team::new();
    let rule = "[[rule]]\nname = 'a'\ncommand = 'fly'\nreason = 'No.'\nmatch = ['fly']\n";
    team.publish(rule);
    assert!(!team.mate.run(&["test"]).ok().contains("warning"));
    let changed = rule.replace("No.", "Never.");
    team.mate.write(PROJECT, changed);
    let printed = team.mate.run(&["test"]).ok();
    assert_has(printed, "`config.toml` was changed after the signing");
}
