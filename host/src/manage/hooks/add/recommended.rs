//! Turning the source `recommended` into its packs.

use anyhow::{bail, ensure};
use serde_json::Value;

use super::{EntryOptions, Request};
use crate::manage::catalog::{self, Pack, RECOMMENDED, RECOMMENDED_PACKS};

/// The two settings that name rules: a list, and a table by rule. Each pack has rules of its own.
const DISABLE: &str = "disable";
const EXCEPT: &str = "except";

/// Each source to add, with its options. A pack of the recommended set gets only the settings that
/// it has.
pub(super) fn expand(request: &Request) -> anyhow::Result<Vec<(String, EntryOptions)>> {
    let options = &request.options;
    let mut sources: Vec<_> = request
        .sources
        .iter()
        .filter(|given| *given != RECOMMENDED)
        .map(|given| (given.clone(), options.clone()))
        .collect();
    if sources.len() == request.sources.len() {
        return Ok(sources);
    }
    ensure!(
        options.events.is_empty() && options.matcher.is_none() && options.policy.is_none(),
        "each pack of `{RECOMMENDED}` has its own events and matcher: leave out --event, \
         --matcher and --policy, or name the packs"
    );
    let packs: Vec<_> = RECOMMENDED_PACKS
        .into_iter()
        .filter_map(catalog::find)
        .collect();
    // Any other source gets every setting, and refuses one that it does not have.
    if sources.is_empty() {
        for (name, value) in &options.settings {
            check_fits_a_pack(name, value, &packs)?;
        }
    }
    let members = packs.iter().map(|pack| {
        let settings = options
            .settings
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), value_for(pack, name, value)?)));
        let options = EntryOptions {
            settings: settings.collect(),
            ..options.clone()
        };
        (pack.name.clone(), options)
    });
    sources.splice(0..0, members);
    Ok(sources)
}

/// The part of a setting that is meant for `pack`, if any is.
fn value_for(pack: &Pack, name: &str, value: &Value) -> Option<Value> {
    if !pack.has_setting(name) {
        return None;
    }
    match value {
        Value::Array(rules) if name == DISABLE && !rules.is_empty() => {
            let own: Vec<_> = rules
                .iter()
                .filter(|rule| has_rule(pack, rule))
                .cloned()
                .collect();
            (!own.is_empty()).then(|| own.into())
        }
        Value::Object(by_rule) if name == EXCEPT && !by_rule.is_empty() => {
            let mut own = by_rule.clone();
            own.retain(|rule, _| has_rule(pack, &rule.as_str().into()));
            (!own.is_empty()).then(|| own.into())
        }
        _ => Some(value.clone()),
    }
}

fn check_fits_a_pack(name: &str, value: &Value, packs: &[&Pack]) -> anyhow::Result<()> {
    let advice = format!("`hookbox inspect {RECOMMENDED}` lists them");
    ensure!(
        packs.iter().any(|pack| pack.has_setting(name)),
        "no pack of `{RECOMMENDED}` has the setting `{name}`: {advice}"
    );
    let rules = match value {
        Value::Array(rules) if name == DISABLE => rules.clone(),
        Value::Object(by_rule) if name == EXCEPT => {
            by_rule.keys().cloned().map(Value::from).collect()
        }
        _ => Vec::new(),
    };
    for rule in &rules {
        if !packs.iter().any(|pack| has_rule(pack, rule)) {
            bail!("no pack of `{RECOMMENDED}` has the rule {rule}: {advice}");
        }
    }
    Ok(())
}

fn has_rule(pack: &Pack, name: &Value) -> bool {
    pack.rules.iter().any(|rule| *name == rule.name)
}
