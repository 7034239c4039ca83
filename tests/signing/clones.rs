//! A fresh clone is guarded from its first call.

use std::fs;

use serde_json::json;
use sha2::{Digest as _, Sha256};

use super::{NOBODY, SIGNATURE, Team, blockers_in, guards};
use crate::support::layers::{MANAGED, PROJECT, STORE, blocker};
use crate::support::{Scratch, assert_has, bash, checkout, feed};

#[test]
fn one_trusted_signer_guards_every_clone_and_nothing_in_the_project_is_written() {
    let team = Team::new();
    assert_has(team.trust_signer("lead"), "(lead@example.com)");
    let commit = team.publish(&guards(&["a"]));
    let project = team.mate.files("project");
    let outcome = team.mate.call();
    assert_eq!(blockers_in(&outcome), ["a"]);
    assert_eq!(outcome["warnings"], json!([]));
    assert_eq!(team.mate.files("project"), project);

    team.mate.check_out("second", &commit);
    let second = team.mate.path("second");
    let outcome = team.mate.call_with(|call| call.current_dir(second));
    assert_eq!(blockers_in(&outcome), ["a"]);
}

#[test]
fn first_calls_at_once_are_all_guarded() {
    let team = Team::new();
    team.trust_signer("lead");
    team.publish(&guards(&["a", "b"]));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let outcome = team.mate.call();
                assert_eq!(blockers_in(&outcome), ["a", "b"]);
                assert_eq!(outcome["warnings"], json!([]));
            });
        }
    });
    let log = team.mate.read("home/.local/state/hookbox/audit.jsonl");
    assert_eq!(log.matches(r#""event":"accept-signature""#).count(), 1);
    fs::remove_dir_all(team.mate.path("project/.hookbox")).unwrap();
    assert_eq!(team.mate.blockers(), ["a", "b"]);
}

#[test]
fn an_unchanged_layer_is_verified_once_and_an_older_one_too() {
    let team = Team::new();
    team.trust_signer("lead");
    let verifies = || {
        let mut call = team.mate.command(&["dispatch", "--json"]);
        let finished = feed(call.env("HOOKBOX_LOG", "debug"), bash("ls").to_string());
        finished.stderr.contains("verifying a signature")
    };
    let older = team.publish(&guards(&["a"]));
    team.publish(&guards(&["b"]));
    assert!(verifies());
    let store = team.mate.files(STORE);
    assert!(!verifies());
    assert!(team.mate.files(STORE) == store);

    team.mate.check_out("project", &older);
    assert_eq!([verifies(), verifies()], [true, false]);
}

#[test]
fn a_store_that_cannot_be_written_still_guards_and_says_what_is_at_risk() {
    let team = Team::new();
    team.trust_signer("lead");
    team.publish(&guards(&["a"]));
    // Even root cannot open a directory for writing.
    let lock = team.mate.path(&format!("{STORE}/lock"));
    fs::remove_file(&lock).unwrap();
    fs::create_dir(&lock).unwrap();
    let outcome = team.mate.call();
    assert_eq!(blockers_in(&outcome), ["a"]);
    assert_has(&outcome["warnings"], "cannot be remembered");
    let digest = hex::encode(Sha256::digest(blocker()));
    assert_has(&outcome["runs"][0]["digest"], &digest);
}

#[test]
fn managed_signers_need_no_store_at_all() {
    let team = Team::new();
    team.publish(&guards(&["a"]));
    let key = team.lead.read("lead.pub");
    team.mate
        .write(MANAGED, format!("trusted_signers = [{key:?}]"));
    let outcome = team
        .mate
        .call_with(|call| call.env("XDG_STATE_HOME", "/dev/null"));
    assert_eq!(blockers_in(&outcome), ["a"]);
    assert_has(&outcome["warnings"], "cannot be remembered");
}

#[test]
fn each_nested_layer_has_a_signature_and_an_id_of_its_own() {
    let team = Team::following(&guards(&["a"]));
    team.lead
        .check_out("project/api", &team.lead.files("project/.hookbox"));
    fs::remove_file(team.lead.path("project/api/.hookbox/signature")).unwrap();
    team.lead
        .write("project/api/.hookbox/config.toml", guards(&["b"]));
    let outer = team.lead.read(SIGNATURE);
    let mut sign = team.lead.command(&["sign", "--key", &team.key("lead")]);
    let report = feed(sign.current_dir(team.lead.path("project/api")), "").ok();
    assert_has(report, "api/.hookbox/signature");
    assert_eq!(team.lead.read(SIGNATURE), outer);

    let inner = team.lead.files("project/api/.hookbox");
    team.mate.check_out("project/api", &inner);
    let in_api = || {
        let api = team.mate.path("project/api");
        blockers_in(&team.mate.call_with(|call| call.current_dir(api)))
    };
    assert_eq!(in_api(), ["a", "b"]);
    // A new repository in the folder does not hide the outer layer.
    team.mate
        .write("project/api/.git/HEAD", "ref: refs/heads/x");
    assert_eq!(in_api(), ["a", "b"]);

    team.mate.check_out("project", &inner);
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn worktrees_share_the_latest_signature_and_converted_line_ends_do_not_break_it() {
    let team = Team::new();
    team.trust_signer("lead");
    for person in [&team.lead, &team.mate] {
        fs::remove_dir_all(person.path("project/.git")).unwrap();
    }
    team.lead.git(&["init"]);
    for layer in [guards(&["a"]), guards(&["a", "b"])] {
        team.lead.write(PROJECT, layer);
        team.sign("lead").ok();
        team.lead.git(&["add", "."]);
        team.lead.git(&["commit", "-m", "Sign"]);
    }
    let origin = team.key("project");
    team.mate
        .git(&["clone", "-c", "core.autocrlf=true", &origin, "."]);
    for file in [PROJECT, SIGNATURE] {
        assert_has(team.mate.read(file), "\r\n");
    }
    team.mate.git(&["worktree", "add", "../new", "HEAD"]);
    team.mate.git(&["worktree", "add", "../old", "HEAD~"]);
    let call_in = |dir| {
        let dir = team.mate.path(dir);
        blockers_in(&team.mate.call_with(|call| call.current_dir(dir)))
    };
    assert_eq!(call_in("old"), ["a"]);
    for dir in ["new", "old", "project"] {
        assert_eq!(call_in(dir), ["a", "b"], "{dir}");
    }
}

#[test]
fn a_layer_signed_with_crlf_and_a_byte_order_mark_holds_without_them() {
    let team = Team::new();
    team.trust_signer("lead");
    team.publish(&format!("\u{feff}{}", guards(&["a"]).replace('\n', "\r\n")));
    team.mate.write(PROJECT, guards(&["a"]));
    let signature = team.mate.read(SIGNATURE);
    team.mate
        .write(SIGNATURE, format!("\u{feff}{signature}\n\n"));
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn a_layer_too_large_to_be_read_untrusted_is_read_once_its_signer_is_trusted() {
    let team = Team::new();
    team.publish(&format!("# {}\n{}", "x".repeat(200_000), guards(&["a"])));
    assert_eq!(team.mate.blockers(), NOBODY);
    team.mate.write(
        MANAGED,
        format!("trusted_signers = [{:?}]", team.lead.read("lead.pub")),
    );
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn a_signature_of_format_1_keeps_working() {
    let scratch = Scratch::new();
    let fixtures = checkout("tests/signing/fixtures");
    for name in ["config.toml", "signature"] {
        let bytes = fs::read(fixtures.join(name)).unwrap();
        scratch.write(&format!("project/.hookbox/{name}"), bytes);
    }
    let key = fixtures.join("signer.pub").display().to_string();
    assert_has(scratch.run(&["trust", "--signer", &key]).ok(), "Accepted");
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}

#[test]
fn list_doctor_and_trust_say_who_signed() {
    let team = Team::following(&guards(&["a"]));
    let mut keygen = team.lead.program("ssh-keygen");
    let described = feed(keygen.args(["-l", "-f", &team.key("lead.pub")]), "").ok();
    let fingerprint = described.split(' ').nth(1).unwrap();
    assert_eq!(team.mate.listed("signer"), [fingerprint]);
    assert_eq!(team.mate.listed("trust"), ["trusted"]);
    let signed_by = format!("by {fingerprint} (lead@example.com)");
    assert_has(team.mate.run(&["list"]).ok(), &signed_by);
    assert_has(team.mate.run(&["doctor"]).stdout, &signed_by);
    assert_has(team.mate.run(&["trust"]).ok(), "No hook is waiting");

    // Nothing changes in this clone, but the next one would be unguarded.
    team.mate.write(PROJECT, guards(&["a"]) + "# a note\n");
    assert_has(team.mate.run(&["doctor"]).stdout, "in a fresh clone");
}
