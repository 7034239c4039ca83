//! `block-secrets`. Keys are put together here, so that no scanner takes this file for a leak.

use hookbox_packs::BlockSecrets;
use hookbox_sdk::{Event, Policy, Verdict, json};

const RANDOM: &str = "q7Lm2Xv9Tz4Rb8Nc1Wd6Hs3Kj5Pf0Ya7Ge2Uo9Vi";

fn judge(prompt: &str) -> Verdict {
    BlockSecrets::default().judge(&Event::prompt(prompt))
}

#[test]
fn a_key_is_blocked_by_its_line_and_never_echoed() {
    for (start, rest, rule) in [
        ("sk-ant-api03-", RANDOM, "anthropic"),
        ("sk-proj-", RANDOM, "openai"),
        ("AKIA", "Q7LM2XV9TZ4RB8NC", "aws"),
        ("ghp_", RANDOM, "github"),
        ("github_pat_", RANDOM, "github"),
        ("glpat-", RANDOM, "gitlab"),
        ("glrt-t1_", RANDOM, "gitlab"),
        ("https://hooks.slack.com/services/T01/B02/", RANDOM, "slack"),
        ("AIza", RANDOM, "google"),
        ("xoxb-1234567890-", RANDOM, "slack"),
        ("sk_live_", RANDOM, "stripe"),
        ("npm_", RANDOM, "npm"),
        ("hf_", RANDOM, "hugging-face"),
        ("xai-", RANDOM, "xai"),
        ("gsk_", RANDOM, "groq"),
        ("dckr_pat_", &RANDOM[..27], "docker"),
        ("ya29.", RANDOM, "google"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJ", RANDOM, "jwt"),
        ("-----BEGIN RSA PRIVATE KEY-----\r\n", RANDOM, "private-key"),
    ] {
        let verdict = judge(&format!("これを使って:\nKEY=\"{start}{rest}\", please"));
        verdict.assert_block("Line 2");
        assert_eq!(verdict.rule.as_deref(), Some(rule));
        assert!(!format!("{verdict:?}").contains(&rest[..8]), "{verdict:?}");
    }
}

#[test]
fn talk_about_keys_passes() {
    for prompt in [
        "Use a sk-learn-compatible-estimator here",
        "Keys start with sk-ant- or ghp_, or AKIA",
        "Why does it begin with -----BEGIN PRIVATE KEY-----?",
        "Revert 3f786850e387550fdab836ed7e6dc881de23001b, see task-1234567890123456789",
        "Install xai-sdk, and read SG.ApplicationConfiguration from gsk_render_node",
        "Post to https://hooks.slack.com/services/T01/B02/XXXXXXXXXXXXXXXXXXXXXXXX",
        "Set npm_config_registry and hf_hub_download",
    ] {
        judge(prompt).assert_pass();
    }
}

#[test]
fn settings_add_a_prefix_and_switch_off_a_rule() {
    let settings = json!({"prefixes": ["acme_"], "disable": ["github"]});
    let pack = BlockSecrets::from_settings(settings).unwrap();
    let judge = |start| pack.judge(&Event::prompt([start, RANDOM].concat()));
    judge("acme_").assert_block("a key");
    judge("ghp_").assert_pass();
    assert!(BlockSecrets::from_settings(json!({"prefixes": [""]})).is_err());
}

#[test]
fn every_key_that_the_log_masks_has_its_rule() {
    let prefixes: &[(&str, usize, usize, &str)] = include!("../../../host/assets/key_prefixes.rs");
    for (prefix, length, run, rule) in prefixes {
        let key = format!(
            "{prefix}{}",
            &"A1B2".repeat(20)[..*length.max(run).max(&16)]
        );
        let verdict = judge(&format!("Use {key}."));
        assert_eq!(verdict.rule.unwrap_or_default(), *rule, "{prefix}");
    }
}
