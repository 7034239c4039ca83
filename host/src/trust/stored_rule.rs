//! A rule as the trust store writes it.
//!
//! Release 0.1.0 takes an unknown type of handler for a damaged store, and then can neither run nor
//! remove any hook of that layer. So a rule is stored in the form of a component, with the rule as
//! its settings and a file that does not exist. In that release only the rule itself fails.

use serde::Deserialize as _;
use serde_json::Value;

use super::stored::{Fields, StoredDefinition, mode_name};
use crate::config::{Conditions, Definition, RULE_AS_COMPONENT, RuleEntry};

pub(super) fn fields(rule: &RuleEntry) -> Fields {
    let RuleEntry {
        name,
        command,
        read,
        write,
        tool,
        prompt,
        when,
        unless,
        action,
        reason,
        flags,
        should_match,
        should_not_match,
        mode,
        // It matters only in the managed layer, whose hooks need no approval.
        overridable: _,
    } = rule;
    let settings = Fields::default()
        .always("name", name.as_str())
        .if_set("command", list(command))
        .if_set("read", list(read))
        .if_set("write", list(write))
        .if_set("tool", list(tool))
        .if_set("prompt", list(prompt))
        .if_set("when", tables(when))
        .if_set("unless", tables(unless))
        .always("action", action.name())
        .if_set("reason", reason.as_deref())
        .if_set("flags", list(flags))
        .if_set("match", list(should_match))
        .if_set("no_match", list(should_not_match));
    Fields::of_type("wasm")
        .always("component", RULE_AS_COMPONENT)
        .always("policy", name.as_str())
        .always("settings", settings.0)
        .if_set("onFailure", (!action.guards()).then_some("continue"))
        .if_set("mode", mode_name(*mode))
}

fn tables(tables: &[Conditions]) -> Option<Value> {
    (!tables.is_empty()).then(|| tables.iter().map(|it| table(it).0).collect())
}

fn table(conditions: &Conditions) -> Fields {
    let Conditions {
        branch,
        dir,
        env,
        option,
        exists,
        content,
        input,
        agent,
        after,
    } = conditions;
    let [env, option, input] = [env, option, input].map(|named| {
        let members = named
            .iter()
            .map(|(name, it)| (name.as_str(), it.as_slice()));
        (!named.is_empty()).then(|| members.collect::<Value>())
    });
    Fields::default()
        .if_set("branch", list(branch))
        .if_set("dir", list(dir))
        .if_set("env", env)
        .if_set("option", option)
        .if_set("exists", *exists)
        .if_set("content", list(content))
        .if_set("input", input)
        .if_set("agent", list(agent))
        .if_set("after", list(after))
}

fn list(patterns: &[String]) -> Option<&[String]> {
    (!patterns.is_empty()).then_some(patterns)
}

impl StoredDefinition {
    pub(super) fn is_rule(&self) -> bool {
        let component = self.handler.get("component");
        component.is_some_and(|it| it == RULE_AS_COMPONENT)
    }

    /// The rule that it holds. `None` also for one with a part that only a newer release knows.
    pub fn rule(&self) -> Option<RuleEntry> {
        let settings = self.handler.get("settings").filter(|_| self.is_rule())?;
        let mut rule = RuleEntry::deserialize(settings).ok()?;
        if let Some(mode) = self.handler.get("mode") {
            rule.mode = serde_json::from_value(mode.clone()).ok()?;
        }
        (Self::from(&Definition::from(rule.clone())) == *self).then_some(rule)
    }
}
