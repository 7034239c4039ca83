//! `allow` rules. They approve a call together, or not at all, and only one that holds no surprise.

mod confinement;
mod words;

use std::collections::BTreeMap;

use hookbox_sdk::shell::Command;

use super::call::Call;
use super::command_pattern::{self, CommandPattern};
use super::conditions::{self, Subject};
use super::rule::{Action, Rule};
use super::subjects::{self, Match};
use crate::glob;

/// The `allow` rules that approve the call. One that only observes is among them if it would take
/// part, but does not help the others.
pub(super) fn approvals<'r>(rules: &'r [Rule], call: &Call<'_>) -> Vec<Match<'r>> {
    let is_shell = call.event.tool_call().is_some_and(|it| it.is_shell());
    let allowing = rules
        .iter()
        .enumerate()
        .filter(|(_, it)| it.action == Action::Allow);
    let mut allowing = allowing.peekable();
    if allowing.peek().is_none() || is_shell && !call.script.is_some_and(|it| it.is_plain()) {
        return Vec::new();
    }
    // A call of a shell has a part for each command. Any other call is one part.
    let part_count = if is_shell { call.commands().len() } else { 1 };
    let mut is_covered = vec![false; part_count];
    let mut is_covered_if_enforced = is_covered.clone();
    let mut patterns = BTreeMap::new();
    for (index, rule) in allowing {
        let parts = if is_shell {
            covered_commands(rule, call)
        } else {
            Vec::from_iter(subjects::matching_tool(rule, call).map(|pattern| (0, pattern)))
        };
        for (part, pattern) in parts {
            is_covered[part] |= !rule.observe;
            is_covered_if_enforced[part] = true;
            patterns.entry(index).or_insert(pattern);
        }
    }
    if patterns.is_empty()
        || is_covered_if_enforced.contains(&false)
        || !confinement::only_reads_project(call)
    {
        return Vec::new();
    }
    let is_approved = !is_covered.contains(&false);
    patterns.retain(|index, _| is_approved || rules[*index].observe);
    let approval = |(rule, pattern): (usize, &'r String)| Match {
        rule,
        pattern,
        unreadable: None,
    };
    patterns.into_iter().map(approval).collect()
}

/// The index of each command that the rule allows, with the pattern that does.
fn covered_commands<'r>(rule: &'r Rule, call: &Call<'_>) -> Vec<(usize, &'r String)> {
    let mut covered = Vec::new();
    for text in rule.command.iter() {
        for run in call.runs_of(&command_pattern::program(text)) {
            let pattern = CommandPattern::new(text, call.event.home());
            let reading = run.reading();
            let Some(end) = words::end_of_pattern(&pattern, reading).filter(|_| !run.is_launched)
            else {
                continue;
            };
            // `uv run pytest` names the command that it wraps, so `pytest` needs no rule of its own.
            let starts = wrapped_starts(&call.commands()[run.index..]);
            let named = starts
                .iter()
                .take_while(|start| **start < end && glob::is_literal(text))
                .count();
            // What follows belongs to a command that is judged by itself.
            let own_end = starts
                .get(named)
                .map_or(reading.args.len(), |start| end.max(*start));
            let wrapped = &call.commands()[run.index + named];
            let spelled_out = if glob::is_literal(text) { end } else { 0 };
            let other_args = &run.command.args()[spelled_out..own_end];
            if words::has_only_listed_flags(&pattern, &rule.flags, reading, own_end)
                && !words::hides_a_setting(wrapped, other_args)
                && conditions::are_met(rule, Subject::Command(run), call)
            {
                covered.extend((run.index..=run.index + named).map(|index| (index, text)));
            }
        }
    }
    covered
}

/// Where, among the arguments of the first command, each command that it wraps starts: 1 and 2 for
/// `timeout 5 nice ls`.
fn wrapped_starts(commands: &[Command]) -> Vec<usize> {
    let count = commands[0].args().len();
    let starts = commands.windows(2).map_while(|pair| {
        let (outer, inner) = (pair[0].args(), pair[1].args());
        let start = outer.len().checked_sub(inner.len() + 1)?;
        let mut shared = outer[start + 1..].iter().zip(inner);
        let is_wrapped = pair[0].is_wrapper()
            && outer[start] == pair[1].program()
            && shared.all(|(ours, theirs)| ours == theirs.as_str());
        is_wrapped.then(|| count - inner.len() - 1)
    });
    starts.collect()
}
