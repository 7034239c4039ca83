//! Which occurrences of an event a hook runs for.

use std::sync::{Arc, OnceLock};

use regex::Regex;

use crate::protocol::{Event, EventKind, tools};
use crate::text::{did_you_mean, excerpt};

/// Parsing takes kilobytes of memory for each `\w`.
pub(crate) const MAX_PATTERN_BYTES: usize = 16 * 1024;

/// Clones share one compiled expression.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matcher {
    text: Option<Arc<str>>,
    form: Form,
}

#[derive(Clone, Debug, Default)]
enum Form {
    #[default]
    Everything,
    /// Whole names, separated by `|`.
    Names,
    /// The same, but a name may end in `.*`.
    PackNames,
    /// A regular expression that only lists words, each with an optional `.*` after it. It is not
    /// anchored, so it matches any name that contains one of them, and needs no compiling.
    Words,
    /// Compiled when an event first needs it, which costs more than a whole call of a component.
    Pattern(Arc<OnceLock<Result<Regex, regex::Error>>>),
}

impl Matcher {
    /// A matcher by Codex's rules. Nothing is checked yet: see [`Self::error`].
    pub fn new(text: Option<&str>) -> Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'|');
        let form = match text {
            None | Some("" | "*") => Form::Everything,
            Some(text) if text.bytes().all(is_plain) => Form::Names,
            Some(text) if lists_words(text) => Form::Words,
            Some(_) => Form::Pattern(Arc::default()),
        };
        let text = text.map(Arc::from);
        Self { text, form }
    }

    /// A built-in pack's own matcher. It takes whole names, so that its `Write` is not `TodoWrite`.
    pub(super) fn of_pack(text: &str) -> Self {
        Self {
            text: Some(text.into()),
            form: Form::PackNames,
        }
    }

    /// The text in force.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Whether it takes a regular expression's parser to read it. No other matcher can be invalid.
    pub fn is_pattern(&self) -> bool {
        matches!(self.form, Form::Pattern(_))
    }

    /// What is wrong with the expression's syntax. This parses it without compiling it.
    pub fn error(&self) -> Option<String> {
        let text = self.text().filter(|_| self.is_pattern())?;
        Some(self.invalid(&regex_error(text)?))
    }

    /// A warning if the matcher is valid, but probably does not match what its author meant.
    pub fn warning(&self, event: EventKind) -> Option<String> {
        let text = self.text()?;
        if event.is_tool_event()
            && let Some(letter) = text.chars().find(|c| !c.is_ascii() && !c.is_whitespace())
        {
            let code = u32::from(letter);
            return Some(format!(
                "the agents' tool names are ASCII, but this matcher has {letter:?} (U+{code:04X}): \
                 type it again"
            ));
        }
        let meant = excerpt(&probably_meant(text, event)?, 200);
        let text = excerpt(text, 200);
        Some(format!(
            "names in a matcher must match exactly, so {text:?} probably misses what it is \
             meant for: did you mean {meant:?}?"
        ))
    }

    /// An error means that the expression does not compile.
    pub fn matches(&self, event: &Event) -> Result<bool, String> {
        match event.subject() {
            Some(name) if event.kind().is_some_and(|kind| kind.is_tool_event()) => {
                self.matches_tool(&name)
            }
            Some(name) => self.matches_any(&name, &[]),
            None => Ok(true),
        }
    }

    /// Whether it is a pack's own matcher that takes every MCP tool, and the event's tool could be
    /// one under the name `SERVER_TOOL`.
    pub fn takes_joined_mcp_name(&self, event: &Event) -> bool {
        let may_be_joined = |name: &str| name.contains('_') && tools::kind(name).is_none();
        matches!(self.form, Form::PackNames)
            && event.text("tool_name").is_some_and(|it| may_be_joined(&it))
            && self.matches_tool("mcp__server__tool") == Ok(true)
    }

    /// Whether it matches the tool by its name or by an alias.
    pub fn matches_tool(&self, name: &str) -> Result<bool, String> {
        self.matches_any(name, tools::aliases(name))
    }

    fn matches_any(&self, name: &str, aliases: &[&str]) -> Result<bool, String> {
        let text = self.text().unwrap_or_default();
        let any_name =
            |test: &dyn Fn(&str) -> bool| test(name) || aliases.iter().any(|alias| test(alias));
        Ok(match &self.form {
            Form::Everything => true,
            Form::Names | Form::PackNames => any_name(&|name| {
                text.split('|')
                    .any(|listed| match listed.strip_suffix(".*") {
                        Some(prefix) => name.starts_with(prefix),
                        None => name == listed,
                    })
            }),
            Form::Words => any_name(&|name| words(text).any(|word| name.contains(word))),
            Form::Pattern(regex) => match regex.get_or_init(|| Regex::new(text)) {
                Ok(regex) => any_name(&|name| regex.is_match(name)),
                Err(error) => return Err(self.invalid(&error.to_string())),
            },
        })
    }

    fn invalid(&self, cause: &str) -> String {
        let text = excerpt(self.text().unwrap_or_default(), 200);
        format!("the matcher {text:?} is not a valid regular expression: {cause}")
    }
}

/// What is wrong with the syntax of a regular expression. This parses it without compiling it.
pub(crate) fn regex_error(text: &str) -> Option<String> {
    if text.len() > MAX_PATTERN_BYTES {
        return Some("it is over the limit of 16 KiB".into());
    }
    Some(match regex_syntax::parse(text).err()? {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        error => error.to_string(),
    })
}

fn lists_words(text: &str) -> bool {
    let is_literal = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    text.len() <= MAX_PATTERN_BYTES && words(text).all(|word| word.bytes().all(is_literal))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split('|')
        .map(|part| part.strip_suffix(".*").unwrap_or(part))
}

/// The list of names that was probably meant, if `text` has spaces or commas between its names, or
/// misspells a known tool.
fn probably_meant(text: &str, event: EventKind) -> Option<String> {
    let is_wrong_separator = |c: char| c == ',' || c.is_whitespace();
    let names: Vec<_> = text
        .split(|c| c == '|' || is_wrong_separator(c))
        .filter(|name| !name.is_empty())
        .collect();
    let is_name = |name: &&str| {
        let word = name.strip_suffix('.').unwrap_or(name);
        word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if !names.iter().all(is_name) {
        return None;
    }
    let mut corrected = names.clone();
    if event.is_tool_event() {
        let unlisted: Vec<_> = tools::names()
            .filter(|tool| !names.contains(tool))
            .collect();
        for name in &mut corrected {
            if let Some(tool) = misspelled_tool(name, &unlisted) {
                *name = tool;
            }
        }
    }
    (text.contains(is_wrong_separator) || corrected != names).then(|| corrected.join("|"))
}

fn misspelled_tool(name: &str, tools: &[&'static str]) -> Option<&'static str> {
    let mut tools = tools.iter().copied();
    match name.strip_suffix('.') {
        // As a regular expression `Bas.` does match `Bash`. Only `Bash.` is a mistake.
        Some(word) => tools.find(|tool| word.eq_ignore_ascii_case(tool)),
        None => did_you_mean(name, tools),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call_of(tool: &str) -> Event {
        let payload = serde_json::json!({"hook_event_name": "PreToolUse", "tool_name": tool});
        Event::parse(payload.to_string()).unwrap()
    }

    fn hits(matcher: &str, tool: &str) -> bool {
        Matcher::new(Some(matcher)).matches(&call_of(tool)).unwrap()
    }

    #[test]
    fn one_matcher_serves_every_agent() {
        assert!(hits("Bash", "Monitor") && hits("^Bash$", "Monitor"));
        for tool in ["apply_patch", "Write", "Edit", "MultiEdit", "NotebookEdit"] {
            assert!(hits("apply_patch", tool) && hits("Edit|Write", tool));
        }
        assert!(hits("spawn_agent", "Agent") && hits("Agent", "spawn_agent"));
        assert!(!hits("Bash", "BashOutput") && !hits("apply_patch", "Read"));
    }

    #[test]
    fn a_list_of_words_matches_exactly_what_its_regular_expression_does() {
        let others = [
            "TodoWrite",
            "mcp__",
            "mcp__a-b__x",
            "x_mcp__y",
            "a\nRead",
            "é",
        ];
        for text in [
            "Bash|PowerShell|Edit|Write|Read|Grep|view_image|mcp__.*",
            "apply_patch|Task.*",
            "mcp__a-b__.*",
            "Read||Web.*",
            ".*",
        ] {
            let listed = Matcher::new(Some(text));
            assert!(matches!(listed.form, Form::Words), "{text}");
            let compiled = Matcher {
                form: Form::Pattern(Arc::default()),
                ..listed.clone()
            };
            for tool in tools::names().chain(others) {
                let event = call_of(tool);
                assert_eq!(
                    listed.matches(&event),
                    compiled.matches(&event),
                    "{text} {tool}"
                );
            }
        }
        for text in ["a.*b|c", "a.*.*", "^a.*", "a.*?", r"a\.*"] {
            assert!(
                matches!(Matcher::new(Some(text)).form, Form::Pattern(_)),
                "{text}"
            );
        }
    }

    #[test]
    fn a_packs_own_matcher_takes_whole_names_and_their_aliases() {
        let matcher = Matcher::of_pack("Bash|PowerShell|Edit|Write|Read|mcp__.*");
        for tool in [
            "Monitor",
            "PowerShell",
            "apply_patch",
            "NotebookEdit",
            "mcp__fs__read_file",
        ] {
            assert_eq!(matcher.matches(&call_of(tool)), Ok(true), "{tool}");
        }
        for tool in ["BashOutput", "TodoWrite", "ReadMcpResourceTool", "x_mcp__y"] {
            assert_eq!(matcher.matches(&call_of(tool)), Ok(false), "{tool}");
        }
    }

    #[test]
    fn a_list_that_would_miss_is_noticed() {
        let meant = |text| probably_meant(text, EventKind::PreToolUse);
        for text in [
            "Bash | Edit",
            "Bash,Edit",
            "bash|EDIT",
            " Bash|Edit\u{a0}",
            "Bsah|Edits",
            "Bash|Edit.",
        ] {
            assert_eq!(meant(text).as_deref(), Some("Bash|Edit"), "{text}");
        }
        for text in [
            "Bash|Edit",
            "bash|Bash",
            "(?x) Bash | Edit",
            "a{1,2}",
            "Bas.",
            "Bash.*",
            "BashOutput|WebFetch",
            "*",
            "",
        ] {
            assert_eq!(meant(text), None, "{text}");
        }
    }

    #[test]
    fn only_tool_events_are_checked_against_tool_names() {
        let warning = |text, event| Matcher::new(Some(text)).warning(event);
        for (text, cause) in [("Ｂash", "U+FF22"), ("Writer", r#""Write""#)] {
            assert!(
                warning(text, EventKind::PreToolUse)
                    .unwrap()
                    .contains(cause)
            );
            assert_eq!(warning(text, EventKind::SubagentStart), None);
        }
    }

    #[test]
    fn an_invalid_expression_is_explained_on_one_line() {
        let error = Matcher::new(Some("(?!x)")).error().unwrap();
        assert!(
            error.contains("look-around") && !error.contains('\n'),
            "{error}"
        );
        assert_eq!(Matcher::new(Some("*")).error(), None);
    }
}
