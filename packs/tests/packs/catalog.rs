//! `host/assets/pack-catalog.json`, from which `hookbox inspect` lists a pack's rules and settings.
//!
//! Run this test with `UPDATE_CATALOG=1` to rewrite the file.

use std::path::Path;
use std::{env, fs};

use hookbox_packs::*;
use hookbox_sdk::__private::Component;
use hookbox_sdk::__private::bindings::exports::hookbox::hook::policies::Guest;
use hookbox_sdk::{Policy, Value, json};
use serde::Serialize;

/// A pack's rules and settings, checked against what it really accepts.
fn details<P: Catalog + Policy + Default + Serialize>() -> (Value, Value) {
    let defaults = serde_json::to_value(P::default()).unwrap();
    assert_eq!(defaults.as_object().unwrap().len(), P::SETTINGS.len());
    assert!(P::from_settings(defaults.clone()).is_ok());
    if defaults.get("disable").is_some() {
        let names: Vec<_> = P::RULES.iter().map(RuleInfo::name).collect();
        assert!(P::from_settings(json!({"disable": names})).is_ok());
    }
    let rules = P::RULES
        .iter()
        .map(|it| json!({"name": it.name(), "action": it.action, "summary": it.summary()}));
    let settings = P::SETTINGS.iter().map(|it| {
        let default = defaults.get(it.name).unwrap();
        json!({"name": it.name, "type": it.kind, "default": default, "summary": it.summary()})
    });
    (rules.collect(), settings.collect())
}

fn details_of(pack: &str) -> (Value, Value) {
    match pack {
        "block-destructive" => details::<BlockDestructive>(),
        "block-force-push" => details::<BlockForcePush>(),
        "block-pipe-to-shell" => details::<BlockPipeToShell>(),
        "block-secrets" => details::<BlockSecrets>(),
        "format-after-edit" => details::<FormatAfterEdit>(),
        "log-bash-commands" => details::<LogBashCommands>(),
        "protect-credentials" => details::<ProtectCredentials>(),
        "protect-databases" => details::<ProtectDatabases>(),
        "protect-env-files" => details::<ProtectEnvFiles>(),
        "protect-hooks" => details::<ProtectHooks>(),
        "protect-infrastructure" => details::<ProtectInfrastructure>(),
        "protect-work" => details::<ProtectWork>(),
        "require-tests-on-stop" => details::<RequireTestsOnStop>(),
        "protect-branches" => details::<ProtectBranches>(),
        "redact-secrets" => details::<RedactSecrets>(),
        "require-tests" => details::<RequireTests>(),
        "stop-loops" => details::<StopLoops>(),
        _ => panic!("add {pack} to this list"),
    }
}

fn packs() -> Vec<Value> {
    let mut descriptions = Component::<HookboxPolicies>::describe();
    descriptions.sort_by(|a, b| a.name.cmp(&b.name));
    let mut packs = Vec::new();
    for pack in descriptions {
        let (rules, settings) = details_of(&pack.name);
        packs.push(json!({
            "name": pack.name,
            "summary": pack.summary,
            "events": pack.events,
            "matcher": pack.matcher,
            "facts": pack.needs.facts,
            "state": pack.needs.state,
            "rewrite": pack.needs.rewrite,
            "rules": rules,
            "settings": settings,
        }));
    }
    packs
}

#[test]
fn the_hosts_copy_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../host/assets/pack-catalog.json");
    let catalog = json!({"packs": packs()});
    if env::var_os("UPDATE_CATALOG").is_some() {
        fs::write(&path, format!("{catalog:#}\n")).unwrap();
    }
    let saved: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    assert!(
        saved == catalog,
        "pack-catalog.json is out of date: run this test with UPDATE_CATALOG=1"
    );
}

#[test]
fn the_manual_names_every_rule_and_setting() {
    let manual = include_str!("../../../docs/packs.md");
    let mut missing = Vec::new();
    for pack in packs() {
        let rules = pack["rules"].as_array().unwrap();
        let settings = pack["settings"].as_array().unwrap();
        for item in rules.iter().chain(settings).chain([&pack]) {
            let name = item["name"].as_str().unwrap();
            if !manual.contains(&format!("`{name}`")) {
                missing.push(name.to_owned());
            }
        }
    }
    assert!(missing.is_empty(), "docs/packs.md lacks {missing:?}");
}
