//! Finding a matcher or an `if` that no call of a tool can satisfy.
//!
//! Agents have tools that hookbox does not know, so an unknown name alone is not a problem.

use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::config::{ComponentSource, Hook, Matcher};
use crate::handlers::command::condition::names_tool;
use crate::manage::catalog;
use crate::protocol::tools;
use crate::text::{did_you_mean, excerpt};

/// Why `hook` can never run, and what to write instead. `None` if it might run.
pub(super) fn never_fires(hook: &Hook) -> Option<(String, String)> {
    if let Some(fix) = impossible_condition(hook) {
        return Some(("its `if` can never match".into(), fix));
    }
    let text = hook.matcher.text().filter(|_| hook.event.is_tool_event())?;
    let fix = misses_every_tool(&hook.matcher).or_else(|| misses_the_packs_tools(hook))?;
    let cause = format!("its matcher {:?} can never fire", excerpt(text, 200));
    Some((cause, fix))
}

/// What to do, if no call that the hook gets can pass its `if`.
fn impossible_condition(hook: &Hook) -> Option<String> {
    let name = &hook.claude_code_command()?.condition.as_ref()?.tool;
    if !hook.event.is_tool_event() {
        return Some(format!(
            "{} has no tool call, so remove the `if`",
            hook.event
        ));
    }
    // These may stand for tools that hookbox does not know.
    if name.starts_with("mcp__") || name.contains('*') {
        return None;
    }
    let mut named = tools::names()
        .filter(|tool| names_tool(name, tool))
        .peekable();
    if named.peek().is_none() {
        return impossible_name(name);
    }
    named
        .all(|tool| hook.matcher.matches_tool(tool) == Ok(false))
        .then(|| format!("the matcher leaves out `{name}`, so add it there"))
}

/// What to write instead, if `matcher` matches no tool at all.
pub(super) fn misses_every_tool(matcher: &Matcher) -> Option<String> {
    if matcher.error().is_some()
        || tools::names().any(|tool| matcher.matches_tool(tool) != Ok(false))
    {
        return None;
    }
    let text = matcher.text()?;
    if let Some(names) = exact_names(text) {
        let fixes: Option<Vec<_>> = names.iter().map(|name| impossible_name(name)).collect();
        return fixes?.into_iter().next();
    }
    if let Some((tool, _)) = text.split_once('(')
        && tools::kind(tool).is_some()
    {
        return Some(format!(
            "a matcher sees only the tool's name, so write `{tool}`"
        ));
    }
    (!can_match_a_name(&regex_syntax::parse(text).ok()?)).then(only_names)
}

/// For a pack that is given only tools which it does not judge.
fn misses_the_packs_tools(hook: &Hook) -> Option<String> {
    let ComponentSource::Pack(name) = &hook.wasm()?.source else {
        return None;
    };
    let own = catalog::find(name)?.matcher.as_deref()?;
    let is_unrelated = |tool: &String| {
        tools::kind(tool).is_some() && Matcher::new(Some(own)).matches_tool(tool) == Ok(false)
    };
    // The `tools` setting can teach a pack any other tool.
    let is_taught = hook.wasm()?.settings.contains(r#""tools":"#);
    (!is_taught && exact_names(hook.matcher.text()?)?.iter().all(is_unrelated))
        .then(|| format!("the pack judges other tools, so write `{own}`"))
}

/// Every name that `text` matches, if it matches only whole names and only a few.
fn exact_names(text: &str) -> Option<Vec<String>> {
    if text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '|'))
    {
        return Some(text.split('|').map(str::to_owned).collect());
    }
    let pattern = regex_syntax::parse(text).ok()?;
    let is_anchored = pattern.properties().look_set_prefix().contains(Look::Start)
        && pattern.properties().look_set_suffix().contains(Look::End);
    let names = Extractor::new().extract(&pattern);
    let names = names
        .literals()
        .filter(|_| is_anchored && names.is_exact())?;
    let to_text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Some(names.iter().map(|name| to_text(name.as_bytes())).collect())
}

/// What to write instead, if no tool can have this name.
fn impossible_name(name: &str) -> Option<String> {
    if name.is_empty() || !name.chars().all(is_in_names) {
        return Some(only_names());
    }
    if name == "mcp" || name.starts_with("mcp__") {
        let parts = name.split("__").filter(|part| !part.is_empty()).count();
        let prefix = name.trim_end_matches('_');
        return (parts < 3).then(|| format!("names must match whole, so write `{prefix}__.*`"));
    }
    Some(match tools::probably_meant(name)? {
        "Bash" if did_you_mean(name, ["Bash"]).is_none() => {
            "hooks know the shell as `Bash`, so write that".into()
        }
        meant => format!("names must match exactly, so write `{meant}`"),
    })
}

fn only_names() -> String {
    "a matcher sees only the tool's name, so write names with `|` between them, as in `Bash|Edit`"
        .into()
}

/// The models' interfaces allow no other character in a tool's name.
fn is_in_names(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn can_match_a_name(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.iter().all(|&byte| is_in_names(byte.into())),
        HirKind::Class(Class::Unicode(class)) => class
            .iter()
            .any(|range| (range.start()..=range.end().min('z')).any(is_in_names)),
        HirKind::Repetition(repeated) => repeated.min == 0 || can_match_a_name(&repeated.sub),
        HirKind::Capture(group) => can_match_a_name(&group.sub),
        HirKind::Concat(parts) => parts.iter().all(can_match_a_name),
        HirKind::Alternation(choices) => choices.iter().any(can_match_a_name),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => true,
    }
}

/// The known tool that `hook` misses only because of its matcher's case. It may still match a tool
/// of an MCP server.
pub(super) fn missed_by_case(hook: &Hook) -> Option<&'static str> {
    let text = hook.matcher.text().filter(|_| hook.event.is_tool_event())?;
    if exact_names(text).is_some()
        || tools::names().any(|tool| hook.matcher.matches_tool(tool) != Ok(false))
    {
        return None;
    }
    let in_any_case = Matcher::new(Some(&format!("(?i){text}")));
    tools::names().find(|tool| in_any_case.matches_tool(tool) == Ok(true))
}
