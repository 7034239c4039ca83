//! Warnings about a rule that is well formed, but probably does not do what its author meant.

use super::patterns::is_curly_quote;
use crate::config::{Action, Conditions, RuleEntry};
use crate::protocol::tools::{self, ToolKind};
use crate::text::excerpt;

const DOT_IS_LITERAL: &str =
    "is a glob, so its `.*` matches only a word with that dot: remove the dot";
const SLASHES_ARE_LITERAL: &str =
    "matches only text with those slashes: remove them, and write `(?i)` for `/i`";

pub(super) fn about(rule: &RuleEntry) -> Option<String> {
    let agents_own_name = rule.tool.iter().find_map(|tool| {
        let name = tools::translated_name(tool)?;
        let is_named_too = rule.tool.iter().any(|it| it == name);
        (!is_named_too).then(|| {
            format!(
                "`{tool}` probably matches nothing, because hookbox knows that tool as `{name}`: \
                 write that"
            )
        })
    });
    agents_own_name.or_else(|| match rule.action {
        Action::Allow => approves_nothing(rule),
        _ => has_other_syntax(rule),
    })
}

fn approves_nothing(rule: &RuleEntry) -> Option<String> {
    if rule.when.iter().any(|table| !table.env.is_empty()) {
        let advice = "`when.env` approves nothing, because no call that sets a variable is \
                      approved: remove it";
        return Some(advice.into());
    }
    rule.tool.iter().find_map(|tool| {
        let cause = match tools::kind(tool)? {
            ToolKind::Shell => "a shell is approved command by command: use `command`",
            ToolKind::Patch | ToolKind::EditFile => "no call that writes is approved: remove it",
            _ => return None,
        };
        Some(format!("allowing `{tool}` does nothing, because {cause}"))
    })
}

/// For a pattern that is valid here, but is more likely written for another tool.
fn has_other_syntax(rule: &RuleEntry) -> Option<String> {
    // An example shows what the author means, and is checked.
    if !rule.should_match.is_empty() {
        return None;
    }
    let first = |patterns: &[String], doubt: fn(&str) -> Option<&'static str>| {
        patterns.iter().find_map(|pattern| {
            let doubt = doubt(pattern.trim_ascii())?;
            let pattern = excerpt(pattern, 128);
            Some(format!(
                "{pattern:?} {doubt}, or add a `match` example if you mean it"
            ))
        })
    };
    let in_conditions = |table: &Conditions| {
        let mut values = table.env.values().chain(table.option.values());
        first(&table.branch, branch)
            .or_else(|| first(&table.dir, path))
            .or_else(|| values.find_map(|globs| first(globs, value)))
            .or_else(|| first(&table.content, regex))
            .or_else(|| table.input.values().find_map(|it| first(it, regex)))
    };
    first(&rule.command, command)
        .or_else(|| first(&rule.read, path))
        .or_else(|| first(&rule.write, path))
        .or_else(|| first(&rule.tool, tool))
        .or_else(|| first(&rule.prompt, prompt))
        .or_else(|| rule.when.iter().chain(&rule.unless).find_map(in_conditions))
}

fn command(pattern: &str) -> Option<&'static str> {
    let mut words = pattern.split(' ');
    // `mkfs.*` names a family of programs.
    let program = words.next().filter(|it| !it.ends_with(".*"));
    let mut program_and_subcommand = program.into_iter().chain(words.next());
    if pattern.ends_with(":*") {
        Some("matches only a word with that colon, unlike in Claude Code: remove the colon")
    } else {
        program_and_subcommand.find_map(glob_with_regex_star)
    }
}

fn glob_with_regex_star(word: &str) -> Option<&'static str> {
    let (before, _) = word.split_once(".*")?;
    is_word(before).then_some(DOT_IS_LITERAL)
}

/// `prod.*` may well mean the names of hosts, so only a `.*` at the start gives the mistake away.
fn value(pattern: &str) -> Option<&'static str> {
    pattern.starts_with(".*").then_some(DOT_IS_LITERAL)
}

pub(crate) fn path(pattern: &str) -> Option<&'static str> {
    quoted_twice(pattern).or_else(|| comma_list(pattern))
}

pub(crate) fn branch(pattern: &str) -> Option<&'static str> {
    // git lets no part of a branch's name start with a dot.
    if pattern.starts_with(".*") || pattern.contains("/.*") {
        return Some(DOT_IS_LITERAL);
    }
    if pattern.starts_with("origin/") {
        return Some("matches no local branch: remove `origin/`");
    }
    comma_list(pattern)
}

pub(crate) fn comma_list(glob: &str) -> Option<&'static str> {
    let doubt = r#"matches only a name with that comma: write a list, as in ["a", "b"]"#;
    let before_brackets = glob.split(['{', '[']).next()?;
    before_brackets.contains(',').then_some(doubt)
}

pub(crate) fn tool(pattern: &str) -> Option<&'static str> {
    if pattern.contains([':', '/', '\'', '"']) {
        Some(
            "has a character that no tool's name has: write the name alone, and an MCP tool as \
             `mcp__SERVER__TOOL`",
        )
    } else if pattern
        .split_once("__")
        .is_some_and(|(it, _)| it != "mcp" && is_word(it))
    {
        Some("is not how hookbox names an MCP tool: write `mcp__SERVER__TOOL`")
    } else {
        None
    }
}

fn prompt(pattern: &str) -> Option<&'static str> {
    regex_flags(pattern).map_or_else(|| quoted_twice(pattern), |_| Some(SLASHES_ARE_LITERAL))
}

/// Code and paths often have quotes or a slash at each end, so only an `i` gives the mistake away.
fn regex(pattern: &str) -> Option<&'static str> {
    let flags = regex_flags(pattern)?;
    matches!(flags, "i" | "gi" | "ig").then_some(SLASHES_ARE_LITERAL)
}

/// The `i` of JavaScript's `/text/i`.
fn regex_flags(pattern: &str) -> Option<&str> {
    let (_, flags) = pattern.strip_prefix('/')?.rsplit_once('/')?;
    flags
        .chars()
        .all(|it| "gimsu".contains(it))
        .then_some(flags)
}

fn quoted_twice(pattern: &str) -> Option<&'static str> {
    let is_quote = |it| matches!(it, '\'' | '"' | '`') || is_curly_quote(it);
    let inner = pattern.strip_prefix(is_quote)?.strip_suffix(is_quote)?;
    (!inner.contains(is_quote)).then_some("matches only text with those inner quotes: remove them")
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '-')
}
