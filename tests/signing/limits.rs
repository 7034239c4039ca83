//! What a signature does not approve, and what `sign` refuses.

use std::io::Read as _;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use serde_json::json;
use sha2::{Digest as _, Sha256};

use super::{NOBODY, SIGNATURE, Team, guards};
use crate::support::assert_has;
use crate::support::layers::{PROJECT, STORE, blocker, component, entry, native, passer};

const STRONG_GRANTS: [&str; 4] = [
    "grants = { approve = true }",
    "grants = { rewrite = true }",
    "grants = { read = ['docs'] }",
    "grants = { env = ['HOME'] }",
];

#[test]
fn commands_and_strong_grants_still_need_a_person() {
    let team = Team::following("");
    let strong: String = STRONG_GRANTS.map(|grants| component("a", grants)).concat();
    let weak = component("b", "grants = { clock = true, facts = true, state = true }");
    team.lead.write(PROJECT, strong + &native("exit 2") + &weak);
    let report = team.sign("lead").ok();
    assert_eq!(report.matches("does not approve").count(), 5, "{report}");
    assert_has(report, "the grant `read=docs`");
    team.pull();
    assert_eq!(team.mate.blockers(), ["b"]);
    assert_has(team.mate.run(&["trust"]).stdout, "no signature can approve");
}

#[test]
fn a_signed_change_or_removal_keeps_the_copies_that_a_person_approved() {
    let guard = |command| {
        entry(&format!(
            "type = 'command'\ncommand = '{command}'\nonFailure = 'block'"
        ))
    };
    let (read, env) = (STRONG_GRANTS[2], STRONG_GRANTS[3]);
    let unsignable = component("a", read) + &component("b", env) + &guard("exit 1");
    let team = Team::following(&(unsignable + &guards(&["a"])));
    team.mate.run(&["trust", "--all"]).ok();
    team.publish(&(component("a", env) + &guard("exit 0") + &guards(&["a"])));
    assert_eq!(team.mate.blockers(), ["a", "a", "b", "exit 1"]);
    assert_has(team.mate.warnings(), "which no signature can approve");
}

#[test]
fn a_signed_guard_that_gains_a_grant_runs_as_before_until_a_person_approves() {
    let team = Team::following(&guards(&["a"]));
    team.lead.write("project/.hookbox/a.wasm", passer());
    let with_grant = component("a", STRONG_GRANTS[0]);
    for layer in [&with_grant, &with_grant.replace("Bash", "Bash|Edit")] {
        team.publish(layer);
        assert_eq!(team.mate.blockers(), ["a"]);
    }
    team.mate.run(&["trust", "--all"]).ok();
    assert_eq!(team.mate.blockers(), NOBODY);
    team.publish(&team.lead.read(PROJECT));
    assert_eq!(team.mate.blockers(), NOBODY);
    assert_eq!(team.mate.warnings(), json!([]));
}

#[test]
fn a_signed_registry_entry_waits_for_its_bytes_and_its_update_too() {
    let digest = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    let layer = |bytes: &[u8]| {
        let pin = digest(bytes);
        entry(&format!(
            "type = 'wasm'\ncomponent = 'oci://registry.invalid/guard:1'\nsha256 = '{pin}'"
        ))
    };
    let team = Team::following(&layer(&blocker()));
    let download = |bytes: &[u8]| {
        let file = format!("{STORE}/components/{}.wasm", digest(bytes));
        team.mate.write(&file, bytes);
    };
    assert_eq!(team.mate.blockers(), NOBODY);
    assert_has(team.mate.warnings(), "hookbox fetch");
    download(&blocker());
    assert_eq!(team.mate.blockers(), ["guard"]);
    assert_has(team.mate.run(&["fetch"]).ok(), "is here already");

    team.publish(&layer(&passer()));
    assert_eq!(team.mate.blockers(), ["guard"]);
    assert_has(team.mate.warnings(), "hookbox fetch");
    download(&passer());
    assert_eq!(team.mate.blockers(), NOBODY);
    assert_eq!(team.mate.warnings(), json!([]));
}

#[test]
fn fetch_asks_the_registry_for_a_signed_entry_and_for_no_other() {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, pin) = (registry.local_addr().unwrap(), "0".repeat(64));
    let layer = |name: &str| {
        entry(&format!(
            "type = 'wasm'\ncomponent = 'oci://{address}/{name}@sha256:{pin}'"
        ))
    };
    let team = Team::following(&layer("signed"));
    team.mate
        .write(PROJECT, layer("signed") + &layer("unsigned"));
    // This registry hangs up after one request.
    let asked = std::thread::spawn(move || registry.accept().unwrap().0.read(&mut [0]).unwrap());
    let fetched = team.mate.run(&["fetch"]);
    assert_has(&fetched.stdout, "Skipped project:pre_tool_use:unsigned:");
    assert_has(fetched.error(), &address.to_string());
    assert_eq!(asked.join().unwrap(), 1);
}

#[test]
fn fetch_does_not_take_a_broken_layer_for_an_empty_one() {
    let team = Team::new();
    team.mate.write(PROJECT, "not toml");
    let fetched = team.mate.run(&["fetch"]);
    assert_eq!(fetched.stdout, "");
    assert_has(fetched.error(), "config.toml");
}

#[test]
fn sign_refuses_a_layer_that_would_not_run() {
    let team = Team::new();
    assert_has(team.sign("lead").error(), "hookbox add");
    team.lead.write("project/.hookbox/text.wasm", "text");
    for (layer, cause) in [
        ("[[hooks".to_owned(), "config.toml:1"),
        (component("absent", ""), "cannot read"),
        (component("text", ""), "does not load"),
        (guards(&["a"]).replace("Bash", "("), "matcher"),
        (
            entry("type = 'wasm'\npack = 'block-force-push'\nsettings = { typo = 1 }"),
            "typo",
        ),
    ] {
        team.lead.write(PROJECT, layer);
        assert_has(team.sign("lead").error(), cause);
        assert!(!team.lead.path(SIGNATURE).exists());
    }
}

#[test]
fn sign_warns_of_a_component_outside_the_project_and_writes_through_no_link_out_of_it() {
    let team = Team::new();
    team.lead.write("outside.wasm", blocker());
    team.lead.write(PROJECT, component("../../outside", ""));
    let precious = team.lead.write("precious", "mine");
    symlink(precious, team.lead.path(SIGNATURE)).unwrap();
    assert_has(team.sign("lead").error(), "symbolic link");
    assert_eq!(team.lead.read("precious"), "mine");

    std::fs::remove_file(team.lead.path(SIGNATURE)).unwrap();
    assert_has(team.sign("lead").stderr, "not one of the project's files");
}
