//! The `[[rule]]` tables of one layer, judged together on one reading of the call. It is no pack:
//! hookbox sends the rules as settings, and makes a verdict for each from the JSON that this
//! answers. `docs/rules.md` describes the language.

mod allow;
mod call;
mod command_pattern;
mod conditions;
mod examples;
mod files;
mod flags;
mod path_pattern;
mod project;
mod rule;
mod subjects;

use std::cell::Cell;
use std::collections::BTreeSet;

use hookbox_sdk::{Description, Event, EventKind, Policy, Value, Verdict, json};
use serde::{Deserialize, Serialize};

use self::call::{Call, Session};
use self::rule::{Action, Rule};
use self::subjects::Match;
use crate::guard;
use crate::named_tools::NamedTools;

const STATE_VERSION: u32 = 1;

/// Passes every event, with the rules that match it as the context.
#[doc(hidden)]
#[derive(Debug, Deserialize)]
pub struct Rules {
    rules: Vec<Rule>,
    /// Judge the rules' own examples, and not the event.
    #[serde(default)]
    examples: bool,
    /// Whether judging came to look at text that the audit log leaves out.
    #[serde(skip)]
    has_read_content: Cell<bool>,
}

/// What a layer's rules remember of a session.
#[derive(Deserialize, Serialize)]
#[serde(default)]
struct State {
    version: u32,
    /// The rules that have matched, of those that an `after` names.
    matched: BTreeSet<String>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            version: STATE_VERSION,
            matched: BTreeSet::new(),
        }
    }
}

impl Policy for Rules {
    const DESCRIPTION: Description = Description::new("rules", "Judges a layer's rules")
        .events(&[
            EventKind::PreToolUse,
            EventKind::PermissionRequest,
            EventKind::UserPromptSubmit,
        ])
        .needs_facts()
        .needs_state();
    const IS_INTERNAL: bool = true;

    fn judge(&self, event: &Event) -> Verdict {
        if self.examples {
            return answer(examples::check(&self.rules));
        }
        let awaited: BTreeSet<&str> = self.rules.iter().flat_map(Rule::awaited).collect();
        if awaited.is_empty() {
            return answer(
                self.matches(event, &BTreeSet::new())
                    .map(|it| self.report(&it)),
            );
        }
        event.update_state(|state: &mut State| {
            if state.version != STATE_VERSION {
                return Verdict::fail(
                    "another version of hookbox wrote the rules' state. Start a new session",
                );
            }
            answer(self.matches(event, &state.matched).map(|matches| {
                // A request for permission repeats a call that has been judged.
                if event.kind() != EventKind::PermissionRequest {
                    let names = matches.iter().map(|it| &self.rules[it.rule].name);
                    let names = names.filter(|name| awaited.contains(name.as_str()));
                    state.matched.extend(names.cloned());
                }
                self.report(&matches)
            }))
        })
    }

    fn check_settings(&self) -> Result<(), String> {
        let mut regexes = self.rules.iter().flat_map(Rule::regexes);
        regexes.try_for_each(|it| call::compile(it).map(drop))
    }

    fn reads_content(&self, event: &Event) -> bool {
        self.has_read_content.get()
            || guard::reads_content(event, &NamedTools::new())
                && self.rules.iter().any(Rule::has_paths)
    }
}

impl Rules {
    /// The rules that match, in their order. `earlier` names those that have matched before.
    fn matches(&self, event: &Event, earlier: &BTreeSet<String>) -> Result<Vec<Match<'_>>, String> {
        let only_approves = match event.kind() {
            EventKind::PreToolUse | EventKind::UserPromptSubmit => false,
            EventKind::PermissionRequest => true,
            _ => return Ok(Vec::new()),
        };
        let needs_script = |rule: &Rule| !rule.command.is_empty() || rule.has_paths();
        let script = self.rules.iter().any(needs_script).then(|| event.shell());
        let call = Call::new(
            event,
            script.as_ref().and_then(Option::as_ref),
            Session::Real(earlier),
        );

        let rules = self.rules.iter().enumerate();
        let mut matches: Vec<_> = rules
            .filter(|(_, rule)| rule.action != Action::Allow)
            .filter_map(|(index, rule)| subjects::find_match(index, rule, &call))
            .collect();
        let mut matched_rules = matches.iter().map(|it| &self.rules[it.rule]);
        let is_refused = matched_rules.any(|rule| rule.refuses() && !rule.observe);
        if only_approves {
            matches.clear();
        }
        if !is_refused {
            matches.extend(allow::approvals(&self.rules, &call));
            matches.sort_by_key(|it| it.rule);
        }
        self.has_read_content.set(call.has_read_content());
        call.into_result().map(|()| matches)
    }

    fn report(&self, matches: &[Match<'_>]) -> Value {
        let entry = |found: &Match<'_>| {
            json!({
                "rule": found.rule,
                "name": self.rules[found.rule].name,
                "matched": found.pattern,
                "unreadable": found.unreadable,
            })
        };
        json!({ "matches": matches.iter().map(entry).collect::<Value>() })
    }
}

fn answer(report: Result<Value, String>) -> Verdict {
    report.map_or_else(Verdict::fail, |it| Verdict::pass().context(it.to_string()))
}
