//! A rule as a hook: one policy of the built-in component, which runs with the others of its layer.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::definition::is_default;
use crate::config::{Action, Conditions, Config, Handler, Hook, Mode, Owner, RuleEntry, Trust};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RuleHandler {
    pub entry: Arc<RuleEntry>,
    /// Another rule names it in an `after`, so its match has to be remembered.
    pub is_awaited: bool,
    /// It reads or changes its layer's state.
    pub uses_state: bool,
}

/// The settings with which the built-in component judges some rules of one layer.
#[derive(Serialize)]
pub(crate) struct RuleSettings<'a> {
    rules: Vec<PolicyRule<'a>>,
    /// Judge the first rule's examples, in place of the event.
    #[serde(skip_serializing_if = "is_default")]
    examples: bool,
}

/// Only what the policy reads of a rule, because each byte costs fuel on every call.
#[derive(Serialize)]
struct PolicyRule<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    command: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    read: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    write: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    tool: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    prompt: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    when: &'a [Conditions],
    #[serde(skip_serializing_if = "is_default")]
    unless: &'a [Conditions],
    #[serde(skip_serializing_if = "is_default")]
    action: Action,
    #[serde(skip_serializing_if = "is_default")]
    flags: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    observe: bool,
    #[serde(skip_serializing_if = "is_default")]
    remember: bool,
    #[serde(rename = "match", skip_serializing_if = "is_default")]
    should_match: &'a [String],
    #[serde(rename = "no_match", skip_serializing_if = "is_default")]
    should_not_match: &'a [String],
}

impl<'a> RuleSettings<'a> {
    pub fn new(rules: impl IntoIterator<Item = &'a RuleHandler>) -> Self {
        Self {
            rules: rules.into_iter().map(PolicyRule::new).collect(),
            examples: false,
        }
    }

    /// For judging the examples of `rule`, with `others` beside it.
    pub fn for_examples(
        rule: &'a RuleHandler,
        others: impl IntoIterator<Item = &'a RuleHandler>,
    ) -> Self {
        let mut rules = vec![PolicyRule {
            should_match: &rule.entry.should_match,
            should_not_match: &rule.entry.should_not_match,
            ..PolicyRule::new(rule)
        }];
        rules.extend(others.into_iter().map(PolicyRule::new));
        Self {
            rules,
            examples: true,
        }
    }

    pub fn to_json(&self) -> String {
        // Text, lists and tables with text for keys always serialize.
        serde_json::to_string(self).unwrap_or_else(|_| Value::Null.to_string())
    }
}

impl<'a> PolicyRule<'a> {
    fn new(rule: &'a RuleHandler) -> Self {
        let entry = &*rule.entry;
        Self {
            name: &entry.name,
            command: &entry.command,
            read: &entry.read,
            write: &entry.write,
            tool: &entry.tool,
            prompt: &entry.prompt,
            when: &entry.when,
            unless: &entry.unless,
            action: entry.action,
            flags: &entry.flags,
            observe: entry.mode == Mode::Observe,
            remember: rule.is_awaited,
            should_match: &[],
            should_not_match: &[],
        }
    }
}

impl Hook {
    pub(crate) fn rule(&self) -> Option<&RuleEntry> {
        Some(&self.rule_handler()?.entry)
    }

    pub(crate) fn rule_handler(&self) -> Option<&RuleHandler> {
        self.wasm()?.rule.as_ref()
    }

    pub(crate) fn is_allow_rule(&self) -> bool {
        self.rule().is_some_and(|rule| rule.action == Action::Allow)
    }

    /// The same for all the hooks of one layer. A supplied layer is one file.
    pub(crate) fn layer_name(&self) -> &OsStr {
        match &self.owner {
            Owner::Hookbox(layer) => layer.id.as_ref(),
            _ => self.origin.file().as_os_str(),
        }
    }
}

impl Config {
    /// Marks the rules that need their layer's state. Only a layer with an `after` has one. This
    /// comes after trust is applied, because an approved copy may have an `after` of its own.
    pub fn link_rules(&mut self) {
        let mut awaited = HashMap::<_, HashSet<String>>::new();
        for hook in self.hooks.iter().filter(|it| it.trust != Trust::Untrusted) {
            for name in hook.rule().into_iter().flat_map(RuleEntry::awaited_rules) {
                let names = awaited.entry(hook.layer_name().to_owned()).or_default();
                names.insert(name.to_owned());
            }
        }
        for hook in &mut self.hooks {
            if let Some(names) = awaited.get(hook.layer_name())
                && let Handler::Wasm(wasm) = &mut hook.handler
                && let Some(rule) = &mut wasm.rule
            {
                rule.is_awaited = names.contains(&rule.entry.name);
                // An `allow` rule gives way to the layer's guards, which may have an `after`.
                rule.uses_state = rule.is_awaited
                    || rule.entry.awaited_rules().next().is_some()
                    || rule.entry.action == Action::Allow;
            }
        }
    }
}
