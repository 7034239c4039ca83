//! Whether a rule matches a call: first its subject, and only then its conditions.

use super::call::Call;
use super::command_pattern::{self, CommandPattern};
use super::conditions::{self, Subject};
use super::path_pattern::PathPattern;
use super::rule::{Action, Rule};
use crate::glob;
use crate::guard::quoted;
use crate::named_tools::joined_mcp_name;

/// A name in a rule, and a tool that does the same under another, so that one rule serves every agent.
const TOOL_ALIASES: [(&str, &str); 9] = [
    ("Bash", "Monitor"),
    ("Edit", "MultiEdit"),
    ("Edit", "apply_patch"),
    ("Write", "apply_patch"),
    ("Agent", "spawn_agent"),
    ("Task", "spawn_agent"),
    ("Task", "Agent"),
    ("spawn_agent", "Agent"),
    ("WebSearch", "websearch"),
];

/// A rule that matches.
pub(super) struct Match<'r> {
    /// Its index in the layer.
    pub rule: usize,
    /// Which of its patterns matched. No text of the call is in it, so it is safe to log.
    pub pattern: &'r str,
    /// What to tell the model, if the rule matched only because text could not be read.
    pub unreadable: Option<String>,
}

/// Judges a rule of any action but `allow`. `index` is its place in the layer.
pub(super) fn find_match<'r>(index: usize, rule: &'r Rule, call: &Call<'_>) -> Option<Match<'r>> {
    let pattern = matching_command(rule, call)
        .or_else(|| matching_path(rule, call))
        .or_else(|| matching_tool(rule, call))
        .or_else(|| matching_prompt(rule, call));
    let (pattern, unreadable) = match pattern {
        Some(pattern) => (pattern, None),
        None => mentioned(rule, call).map(|(pattern, why)| (pattern, Some(why)))?,
    };
    Some(Match {
        rule: index,
        pattern,
        unreadable,
    })
}

fn matching_command<'r>(rule: &'r Rule, call: &Call<'_>) -> Option<&'r String> {
    call.script?;
    rule.command.iter().find(|text| {
        let runs = call.runs_of(&command_pattern::program(text));
        if runs.is_empty() {
            return false;
        }
        let pattern = CommandPattern::new(text, call.event.home());
        runs.into_iter().any(|run| {
            pattern.matches(run.reading()) && conditions::are_met(rule, Subject::Command(run), call)
        })
    })
}

fn matching_path<'r>(rule: &'r Rule, call: &Call<'_>) -> Option<&'r String> {
    let reads = rule.read.iter().map(|text| (text, true));
    let mut patterns = reads.chain(rule.write.iter().map(|text| (text, false)));
    let found = patterns.find(|(text, is_read)| {
        let mut files = call
            .files()
            .iter()
            .filter(|it| it.is_read() == *is_read)
            .peekable();
        if files.peek().is_none() {
            return false;
        }
        let patterns = PathPattern::all(text, call.project());
        files.any(|file| {
            patterns
                .iter()
                .any(|it| it.matches(&file.place, call.project()))
                && file.is_real(call.event)
                && conditions::are_met(rule, Subject::File(file), call)
        })
    });
    found.map(|(text, _)| text)
}

pub(super) fn matching_tool<'r>(rule: &'r Rule, call: &Call<'_>) -> Option<&'r String> {
    let name = call.event.tool_call()?.name();
    // An approval is only for the tool that the rule names.
    let is_alias = |pattern: &str| {
        rule.action != Action::Allow
            && (TOOL_ALIASES.contains(&(pattern, name)) || is_joined_mcp_name(pattern, name, call))
    };
    let pattern = rule
        .tool
        .iter()
        .find(|it| glob::matches(it, name) || is_alias(it))?;
    conditions::are_met(rule, Subject::Event, call).then_some(pattern)
}

/// AX Code calls an MCP tool `SERVER_TOOL`, and does not say where the server's name ends.
fn is_joined_mcp_name(pattern: &str, name: &str, call: &Call<'_>) -> bool {
    // Wildcards alone would also match its own tools.
    joined_mcp_name(pattern, call.event)
        .is_some_and(|it| it.contains(char::is_alphanumeric) && glob::matches(&it, name))
}

fn matching_prompt<'r>(rule: &'r Rule, call: &Call<'_>) -> Option<&'r String> {
    let prompt = call
        .event
        .user_prompt()
        .filter(|_| !rule.prompt.is_empty())?;
    call.note_content();
    let pattern = call.search(&rule.prompt, prompt)?;
    conditions::are_met(rule, Subject::Event, call).then_some(pattern)
}

/// The pattern whose program or path is in text that cannot be read, and a sentence that says so.
/// No command or path is known there, so the rule's conditions are not judged.
fn mentioned<'r>(rule: &'r Rule, call: &Call<'_>) -> Option<(&'r String, String)> {
    let script = call
        .script
        .filter(|it| rule.refuses() && it.unreadable().is_some())?;
    let programs = rule.command.iter().flat_map(|text| {
        let programs = glob::alternatives(&command_pattern::program(text));
        programs
            .into_iter()
            .map(move |it| (text, glob::longest_literal(&it)))
    });
    let paths = rule.read.iter().chain(rule.write.iter()).flat_map(|text| {
        let patterns = PathPattern::all(text, call.project());
        patterns.into_iter().map(move |it| (text, it.mention()))
    });
    programs.chain(paths).find_map(|(text, word)| {
        let cause = script.unreadable_mention(&word)?;
        let why = match word.trim_matches('*') {
            "" => format!("This command {cause}, so it cannot be checked."),
            word => format!(
                "This command mentions {} and {cause}, so it cannot be checked.",
                quoted(word)
            ),
        };
        Some((text, why))
    })
}
