//! `when` and `unless`. A condition that cannot be determined does not hold.

use std::collections::BTreeMap;

use hookbox_sdk::Value;
use hookbox_sdk::facts::PathKind;

use super::call::{Call, Run, Session};
use super::files::{Extent, FileUse, Place};
use super::flags;
use super::path_pattern::PathPattern;
use super::project::{is_windows, known_start};
use super::rule::{Action, Conditions, Patterns, Rule};
use crate::branches::is_elsewhere;
use crate::commands::directory_of;
use crate::glob;

/// What a rule's pattern has matched.
#[derive(Clone, Copy)]
pub(super) enum Subject<'s, 'a> {
    Command(&'s Run<'a>),
    File(&'s FileUse),
    /// The tool, or the prompt.
    Event,
}

/// Whether the rule's `when` holds for the subject, and its `unless` does not.
pub(super) fn are_met(rule: &Rule, subject: Subject<'_, '_>, call: &Call<'_>) -> bool {
    let any_holds = |tables: &[Conditions], is_when: bool| {
        let judge = Judge {
            call,
            subject,
            is_when,
            lets_through: is_when == (rule.action == Action::Allow),
        };
        tables.iter().any(|table| judge.holds(table))
    };
    (rule.when.is_empty() || any_holds(&rule.when, true)) && !any_holds(&rule.unless, false)
}

struct Judge<'s, 'a, 'c> {
    call: &'s Call<'c>,
    subject: Subject<'s, 'a>,
    is_when: bool,
    /// The call is better off if the conditions hold.
    lets_through: bool,
}

impl Judge<'_, '_, '_> {
    /// The cheap conditions come first, so that the others seldom need a fact or a search.
    fn holds(&self, table: &Conditions) -> bool {
        (table.agent.is_empty() || self.is_agent(&table.agent))
            && (table.after.is_empty() || self.is_after(&table.after))
            && table.env.iter().all(|(name, globs)| self.sets(name, globs))
            && table
                .option
                .iter()
                .all(|(name, globs)| self.has_option(name, globs))
            && (table.dir.is_empty() || self.is_in(&table.dir))
            && table.exists.is_none_or(|wanted| self.has_existence(wanted))
            && (table.branch.is_empty() || self.is_on_branch(&table.branch))
            && (table.input.is_empty() || self.has_input(&table.input))
            && (table.content.is_empty() || self.writes(&table.content))
    }

    /// What an example cannot say holds under `when`, and not under `unless`.
    fn assumed(&self) -> Option<bool> {
        matches!(self.call.session, Session::MadeUp).then_some(self.is_when)
    }

    fn is_agent(&self, agents: &[String]) -> bool {
        self.assumed()
            .unwrap_or_else(|| glob::any_matches(agents, self.call.event.agent()))
    }

    fn is_after(&self, rules: &[String]) -> bool {
        match self.call.session {
            Session::Real(earlier) => rules.iter().any(|name| earlier.contains(name)),
            Session::MadeUp => self.is_when,
        }
    }

    fn sets(&self, variable: &str, globs: &[String]) -> bool {
        let Subject::Command(run) = self.subject else {
            return false;
        };
        // Windows ignores the case of a name, and the SDK gives it in upper case.
        let in_upper_case = || {
            let value = run.command.var(&variable.to_ascii_uppercase());
            value.filter(|_| is_windows(self.call.event))
        };
        let value = run.command.var(variable).or_else(in_upper_case);
        value.is_some_and(|it| self.value_matches(globs, it.as_str()))
    }

    fn value_matches(&self, globs: &[String], value: &str) -> bool {
        let home = self.call.event.home();
        globs
            .iter()
            .any(|it| glob::matches(&glob::with_home(it, home), value))
    }

    fn has_option(&self, name: &str, globs: &[String]) -> bool {
        let Subject::Command(run) = self.subject else {
            return false;
        };
        let values = flags::values(run.reading(), name);
        let is_match = |value: &&str| self.value_matches(globs, value);
        // `--context dev --context prod` must not pass for `dev`.
        values.iter().any(is_match) && (!self.lets_through || values.iter().all(is_match))
    }

    fn is_in(&self, directories: &[String]) -> bool {
        let Subject::Command(run) = self.subject else {
            return false;
        };
        let project = self.call.project();
        let place = Place::directory(directory_of(run.command), run.command.is_remote(), project);
        let mut patterns = directories
            .iter()
            .flat_map(|it| PathPattern::all(it, project));
        patterns.any(|it| it.matches(&place, project))
    }

    fn has_existence(&self, wanted: bool) -> bool {
        let Subject::File(FileUse { place, .. }) = self.subject else {
            return false;
        };
        self.assumed().unwrap_or_else(|| {
            if place.is_glob {
                return wanted;
            }
            let kind = || self.call.event.path_kind(&place.path);
            !place.is_remote && kind().is_ok_and(|it| (it != PathKind::Missing) == wanted)
        })
    }

    fn is_on_branch(&self, globs: &[String]) -> bool {
        self.assumed().unwrap_or_else(|| {
            self.branch()
                .is_some_and(|it| glob::any_matches(globs, &it))
        })
    }

    fn branch(&self) -> Option<String> {
        let (path, index) = match self.subject {
            Subject::Command(run) if is_elsewhere(run.command) => return None,
            Subject::Command(run) => (directory_of(run.command), run.index),
            Subject::File(file) if file.place.is_remote => return None,
            Subject::File(FileUse { place, command, .. }) => {
                // Asking at a file's directory takes one fact for all the files in it.
                let up = if place.extent == Extent::Itself {
                    ".."
                } else {
                    "."
                };
                (
                    known_start(&place.path.join(up), place.is_glob),
                    command.unwrap_or(0),
                )
            }
            Subject::Event => (self.call.event.path("."), 0),
        };
        self.call.branch_at(&path, index)
    }

    fn has_input(&self, fields: &BTreeMap<String, Patterns>) -> bool {
        // The example of a `tool` rule is only a name.
        if let (Subject::Event, Some(assumed)) = (self.subject, self.assumed()) {
            return assumed;
        }
        let input = self.call.input();
        fields
            .iter()
            .all(|(name, patterns)| match field(input, name) {
                None | Some(Value::Null) => false,
                Some(Value::String(text)) => self.call.search(patterns, text).is_some(),
                Some(value) => self.call.search(patterns, &value.to_string()).is_some(),
            })
    }

    fn writes(&self, patterns: &[String]) -> bool {
        let Subject::File(written) = self.subject else {
            return false;
        };
        // The log has shell text, but not what a file tool writes.
        if written.command.is_none() {
            self.call.note_content();
        }
        let text = written.text();
        text.is_some_and(|text| self.call.search(patterns, text).is_some())
    }
}

/// The field of this name, or the one that the name's dots lead to. A number picks from a list.
fn field<'v>(parent: &'v Value, name: &str) -> Option<&'v Value> {
    parent.get(name).or_else(|| {
        name.split('.').try_fold(parent, |value, key| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })
    })
}
