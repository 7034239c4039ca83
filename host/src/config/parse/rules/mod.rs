//! Reading the rules of one layer.
//!
//! A rule that can never fire looks like a guard and is none. So whatever shows in its text is an
//! error here, with its line. This runs on every call: it compiles nothing and starts no sandbox.

pub(super) mod advice;
mod command_pattern;
mod conditions;
mod entry;
mod order;
pub(super) mod patterns;
mod values;

use std::collections::HashMap;

use super::parsed_hooks::MAX_ERRORS;
use super::resolve::resolve;
use crate::config::{Hook, HooksReader, Matcher, ParsedHooks, Subject};
use crate::diagnostic::{ConfigError, DiagnosticCode, Origin};
use crate::document::decode::mismatch;
use crate::document::{Field, Format, Node, Shape, SpannedError};
use crate::text::{did_you_mean, excerpt};
#[cfg(test)]
pub(crate) use conditions::KEYS as CONDITION_KEYS;
#[cfg(test)]
pub(crate) use entry::KEYS as RULE_KEYS;

/// The top-level key.
pub(crate) const KEY: &str = "rule";

/// Each rule adds to every line of the audit log.
const MAX_RULES: usize = 1_000;

/// What has to be known across the files of a layer.
#[derive(Default)]
pub(crate) struct LayerRules {
    /// Where each name was first given, also to a rule with a mistake.
    names: HashMap<String, Origin>,
    /// For each well-formed rule that has an `after`, the names in it and where they are written.
    awaited: HashMap<String, Vec<(String, Origin)>>,
}

impl LayerRules {
    /// Adds the rules of the file whose table is `root`, and their mistakes, to `parsed`.
    pub fn read(&mut self, reader: &HooksReader<'_>, root: &Node<'_>, parsed: &mut ParsedHooks) {
        let Some(list) = root.get(KEY) else {
            return;
        };
        if !matches!(list.value, Shape::List(_)) {
            return reader.fail(parsed, None, not_a_list(list, reader.document.format));
        }
        for node in list.items() {
            if self.names.len() >= MAX_RULES {
                let message = format!(
                    "a layer may have {MAX_RULES} rules at most: let one rule list several patterns"
                );
                return reader.fail(parsed, None, SpannedError::new(node.at, message));
            }
            match self.read_rule(reader, node, parsed) {
                Ok(hook) => parsed.hooks.push(hook),
                Err(error) => reader.fail(parsed, None, error),
            }
        }
    }

    /// Once all of the layer's `files` are read, takes out the rules whose `after` can never hold.
    pub fn finish(&self, files: &mut [ParsedHooks]) -> Vec<ConfigError> {
        if self.awaited.is_empty() {
            return Vec::new();
        }
        let hooks = files.iter().flat_map(|file| &file.hooks);
        let unreachable = order::unreachable(&hooks.filter_map(Hook::rule).collect::<Vec<_>>());
        let mut errors = Vec::new();
        for file in files {
            file.hooks.retain(|hook| {
                let Some((name, awaited)) = hook
                    .rule()
                    .and_then(|rule| self.awaited.get_key_value(&rule.name))
                else {
                    return true;
                };
                let unknown = awaited.iter().find(|(it, _)| !self.names.contains_key(it));
                let is_sound = unknown.is_none() && !unreachable.contains(name);
                if !is_sound && errors.len() < MAX_ERRORS {
                    errors.extend(match unknown {
                        Some((other, origin)) => {
                            Some(origin.error(about(name, &self.no_such_rule(other))))
                        }
                        None => awaited
                            .first()
                            .map(|(_, origin)| origin.error(about(name, order::NEVER_FIRST))),
                    });
                }
                is_sound
            });
        }
        errors
    }

    fn read_rule(
        &mut self,
        reader: &HooksReader<'_>,
        node: &Node<'_>,
        parsed: &mut ParsedHooks,
    ) -> Result<Hook, SpannedError> {
        let file = &reader.document.origin;
        let (name, name_at) = entry::name(node)?;
        if let Some(first) = self.names.get(name) {
            let message =
                format!("another rule is called `{name}` ({first}): give each a name of its own");
            return Err(SpannedError::new(name_at, message));
        }
        self.names.insert(name.to_owned(), file.at(node.at));

        let mut awaited = Vec::new();
        let rule = entry::read(name, node, parsed, &mut awaited).map_err(|error| SpannedError {
            message: about(name, &error.message),
            ..error
        })?;
        if !awaited.is_empty() {
            let awaited = awaited.into_iter().map(|(name, at)| (name, file.at(at)));
            self.awaited.insert(name.to_owned(), awaited.collect());
        }
        let advice = advice::about(&rule);
        let (origin, owner) = (file.at(node.at), reader.owner.clone());
        let resolved = resolve(
            rule.into(),
            Matcher::default(),
            origin,
            reader.source,
            owner,
        );
        let mut hook = resolved
            .map_err(|cause| SpannedError::new(node.at, cause))?
            .hook;
        hook.key = hook.component_key().unwrap_or_default();
        if let Some(advice) = advice {
            let code = DiagnosticCode::SuspiciousMatcher;
            let warning = reader.advise(code, node.at, &about(name, &advice));
            parsed.notes.push(warning.for_hook(&hook.key));
        }
        Ok(hook)
    }

    fn no_such_rule(&self, name: &str) -> String {
        let mut names: Vec<_> = self.names.keys().map(String::as_str).collect();
        names.sort_unstable();
        let fix = match did_you_mean(name, names) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "add that rule here, as a rule cannot see another layer's".into(),
        };
        let name = excerpt(name, 128);
        format!("`after` names `{name}`, which is no rule of this layer: {fix}")
    }
}

/// Whether `field`, which is not where rules belong, looks as if it was meant to hold some.
pub(crate) fn holds_misplaced_rules(field: &Field<'_>) -> bool {
    let is_rule = |node: &Node<'_>| {
        let has_subject = Subject::ALL.iter().any(|it| node.get(it.key()).is_some());
        (has_subject || node.get("name").is_some()).then_some(())
    };
    let is_for_rules = |field: &Field<'_>| did_you_mean(&field.name, [KEY, "rules"]).is_some();
    let is_prefixed = field.name == "hookbox" && field.node.fields().iter().any(is_for_rules);
    (is_for_rules(field) || is_prefixed) && field.node.find(&is_rule).is_some()
}

/// The error for a field that [`holds_misplaced_rules`], in a file that may have rules.
pub(super) fn misplaced(field: &Field<'_>) -> SpannedError {
    let message = format!(
        "the rules under `{}` will not run: write each under `[[rule]]`, or in JSON list them \
         under a top-level \"rule\"",
        field.name
    );
    SpannedError::new(field.at, message)
}

fn not_a_list(node: &Node<'_>, format: Format) -> SpannedError {
    let mut error = mismatch(KEY, node, "a list of rules");
    error.message += match format {
        Format::Toml => ": start each with `[[rule]]`, in double brackets, and give it a `name`",
        Format::Json => r#": write "rule": [{"name": ...}]"#,
    };
    error
}

fn about(name: &str, problem: &str) -> String {
    format!("in the rule `{name}`, {problem}")
}
