//! Warnings about a rule that is well formed, but probably does not do what its author meant.

use super::patterns::is_curly_quote;
use crate::config::{Action, RuleEntry};
use crate::protocol::tools::{self, ToolKind};
use crate::text::excerpt;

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
    first(&rule.command, command)
        .or_else(|| first(&rule.read, quoted_twice))
        .or_else(|| first(&rule.write, quoted_twice))
        .or_else(|| first(&rule.tool, tool))
        .or_else(|| first(&rule.prompt, prompt))
}

fn command(pattern: &str) -> Option<&'static str> {
    let is_regex = |word: &str| word.split_once(".*").is_some_and(|(it, _)| is_word(it));
    let mut words = pattern.split(' ');
    // `mkfs.*` names a family of programs.
    let program = words.next().filter(|it| !it.ends_with(".*"));
    let mut program_and_subcommand = program.into_iter().chain(words.next());
    if pattern.ends_with(":*") {
        Some("matches only a word with that colon, unlike in Claude Code: remove the colon")
    } else if program_and_subcommand.any(is_regex) {
        Some("is a glob, so its `.*` matches only a word with that dot: remove the dot")
    } else {
        None
    }
}

fn tool(pattern: &str) -> Option<&'static str> {
    let doubt = "has a character that no tool's name has: write the name alone, and an MCP tool \
                 as `mcp__SERVER__TOOL`";
    pattern.contains([':', '/', '\'', '"']).then_some(doubt)
}

fn prompt(pattern: &str) -> Option<&'static str> {
    let between_slashes = pattern.strip_prefix('/').and_then(|it| it.rsplit_once('/'));
    match between_slashes {
        Some((_, flags)) if flags.chars().all(|it| "gimsu".contains(it)) => {
            Some("matches only text with those slashes: remove them, and write `(?i)` for `/i`")
        }
        _ => quoted_twice(pattern),
    }
}

fn quoted_twice(pattern: &str) -> Option<&'static str> {
    let is_quote = |it| matches!(it, '\'' | '"' | '`') || is_curly_quote(it);
    let inner = pattern.strip_prefix(is_quote)?.strip_suffix(is_quote)?;
    (!inner.contains(is_quote)).then_some("matches only text with those inner quotes: remove them")
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '-')
}
