//! The settings and reasons of the packs for databases, infrastructure, credentials and work.

use hookbox_packs::{ProtectCredentials, ProtectDatabases, ProtectInfrastructure, ProtectWork};
use hookbox_sdk::{Decision, Event, Policy, Value, Verdict, json};

fn judge<P: Policy>(settings: &Value, command: &str) -> Verdict {
    let pack = P::from_settings(settings.clone()).unwrap();
    pack.judge(&Event::bash(command))
}

#[test]
fn a_block_wins_over_an_earlier_question() {
    let command = "npm publish; terraform destroy";
    let verdict = judge::<ProtectInfrastructure>(&json!({}), command);
    verdict.assert_block("`terraform destroy` would destroy");
    let verdict = judge::<ProtectInfrastructure>(&json!({"disable": ["destroy"]}), command);
    assert!(matches!(verdict.decision, Decision::Ask(_)));
    assert_eq!(verdict.rule.as_deref(), Some("publish"));
}

#[test]
fn the_action_setting_overrides_each_rules_default() {
    judge::<ProtectWork>(&json!({"action": "block"}), "git stash drop").assert_block("only copy");
    let verdict = judge::<ProtectDatabases>(&json!({"action": "ask"}), "dropdb shop");
    assert!(matches!(verdict.decision, Decision::Ask(_)));
}

#[test]
fn a_team_names_its_disposable_databases() {
    let settings = json!({
        "disposable_databases": ["scratch_*"],
        "except": {"destructive-statement": ["var"], "reset": ["examples"]},
    });
    let judge = |command| judge::<ProtectDatabases>(&settings, command);
    judge("dropdb scratch_1; psql -c 'DROP DATABASE scratch_2'").assert_pass();
    judge("sqlite3 var/cache.db 'DELETE FROM pages'").assert_pass();
    judge("cd examples/blog && prisma migrate reset").assert_pass();
    judge("dropdb scratch_1; dropdb shop").assert_block("dropdb shop");
}

#[test]
fn a_team_names_its_disposable_contexts() {
    let settings = json!({
        "disposable_contexts": ["kind-*", "sandbox"],
        "except": {"destroy": ["envs/preview"]},
    });
    let judge = |command| judge::<ProtectInfrastructure>(&settings, command);
    judge("kubectl --context kind-dev delete ns shop").assert_pass();
    judge("AWS_PROFILE=sandbox aws s3 rb s3://a --force").assert_pass();
    judge("terraform -chdir=envs/preview destroy").assert_pass();
    judge("AWS_PROFILE=sandbox aws --profile prod s3 rb s3://a --force").assert_block("bucket");
    judge("kubectl delete ns sandbox").assert_block("namespace");
}

#[test]
fn a_team_adds_and_exempts_credential_files() {
    let settings = json!({"paths": ["~/.vault-token"], "except": {"read-file": [".envrc"]}});
    let judge = |command| judge::<ProtectCredentials>(&settings, command);
    judge("cat .envrc").assert_pass();
    judge("cat ~/.vault-token").assert_block("/home/dev/.vault-token");
    judge("cat ~/.vault-*").assert_block("/home/dev/.vault-*");
}

#[test]
fn a_test_database_is_advised_only_where_one_can_be_named() {
    judge::<ProtectDatabases>(&json!({}), "dropdb shop").assert_block("test database");
    let verdict = judge::<ProtectDatabases>(&json!({}), "redis-cli flushall");
    verdict.assert_block("data that you added");
    assert!(!verdict.reason().unwrap().contains("test database"));
}

#[test]
fn a_reason_repeats_no_password() {
    let command = "mysqladmin -phunter2 drop shop; dropdb postgres://app:hunter2@db/shop";
    for command in command.split(';') {
        let verdict = judge::<ProtectDatabases>(&json!({}), command);
        verdict.assert_block("whole database");
        assert!(!format!("{verdict:?}").contains("hunter2"), "{verdict:?}");
    }
}

#[test]
fn unreadable_text_counts_only_if_it_mentions_the_subject() {
    judge::<ProtectDatabases>(&json!({}), "((( dropdb shop").assert_block("cannot be checked");
    judge::<ProtectDatabases>(&json!({}), "((( createdb shop").assert_pass();
    let verdict = judge::<ProtectWork>(&json!({}), "((( git stash drop");
    assert!(matches!(verdict.decision, Decision::Ask(_)));
}
