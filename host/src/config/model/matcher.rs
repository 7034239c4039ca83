//! Which occurrences of an event a hook runs for.

use std::sync::{Arc, OnceLock};

use regex::Regex;

use crate::protocol::{Event, EventKind};
use crate::text::excerpt;

/// Parsing takes kilobytes of memory for each `\w`.
const MAX_PATTERN_BYTES: usize = 16 * 1024;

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
    Names,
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
            Some(_) => Form::Pattern(Arc::default()),
        };
        let text = text.map(Arc::from);
        Self { text, form }
    }

    /// As written.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// What is wrong with the expression's syntax. This parses it without compiling it.
    pub fn error(&self) -> Option<String> {
        let Form::Pattern(_) = self.form else {
            return None;
        };
        if self.text()?.len() > MAX_PATTERN_BYTES {
            return Some(self.invalid("it is over the limit of 16 KiB"));
        }
        let cause = match regex_syntax::parse(self.text()?).err()? {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            error => error.to_string(),
        };
        Some(self.invalid(&cause))
    }

    /// Why it may not do what its author thinks.
    pub fn doubt(&self, event: EventKind) -> Option<String> {
        let text = self.text()?;
        let is_foreign = |c: &char| !c.is_ascii() && !c.is_whitespace();
        if let Some(foreign) = (text.chars().find(is_foreign)).filter(|_| event.is_tool_event()) {
            let code = u32::from(foreign);
            return Some(format!(
                "the agents' tool names are ASCII, but this matcher has {foreign:?} (U+{code:04X}): \
                 type it again"
            ));
        }
        let meant = excerpt(&probably_meant(text, event)?, 200);
        Some(format!(
            "spelling, case, spaces and commas count in a matcher: did you mean {meant:?}?"
        ))
    }

    /// An error means that the expression does not compile.
    pub fn matches(&self, event: &Event) -> Result<bool, String> {
        let text = self.text().unwrap_or_default();
        let any_name = |test: &dyn Fn(&str) -> bool| {
            event.subject().is_none_or(|subject| {
                let is_tool = event.kind().is_some_and(|kind| kind.is_tool_event());
                test(&subject) || is_tool && aliases(&subject).iter().any(|alias| test(alias))
            })
        };
        Ok(match &self.form {
            Form::Everything => true,
            Form::Names => any_name(&|name| text.split('|').any(|listed| listed == name)),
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

/// The list of names that was probably meant, where `text` is valid but misses its subject: it has
/// spaces or commas between names, or a common tool with one slip or in the wrong case.
fn probably_meant(text: &str, event: EventKind) -> Option<String> {
    const TOOLS: [&str; 5] = ["Bash", "Edit", "Read", "Write", "apply_patch"];
    let is_gap = |c: char| c == ',' || c.is_whitespace();
    let names = Vec::from_iter((text.split(|c| c == '|' || is_gap(c))).filter(|it| !it.is_empty()));
    let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !(names.iter()).all(|name| is_word(name.strip_suffix('.').unwrap_or(name))) {
        return None;
    }
    let is_unlisted = |tool: &&str| event.is_tool_event() && !names.contains(tool);
    let unlisted = Vec::from_iter(TOOLS.into_iter().filter(is_unlisted));
    let mend = |name| (unlisted.iter().copied()).find(|tool| is_one_slip_from(name, tool));
    let mended = Vec::from_iter(names.iter().map(|name| mend(name).unwrap_or(name)));
    (text.contains(is_gap) || mended != names).then(|| mended.join("|"))
}

/// A period for a letter is no slip: as an expression, `Bas.` matches `Bash`.
fn is_one_slip_from(name: &str, tool: &str) -> bool {
    match name.strip_suffix('.') {
        Some(word) => word.eq_ignore_ascii_case(tool),
        None => {
            name.len().abs_diff(tool.len()) <= 1
                && strsim::osa_distance(&name.to_lowercase(), &tool.to_lowercase()) <= 1
        }
    }
}

/// The other names that a tool answers to, so that one matcher serves every agent.
fn aliases(tool: &str) -> &'static [&'static str] {
    match tool {
        "apply_patch" => &["Edit", "Write"],
        "Edit" | "Write" => &["apply_patch"],
        "MultiEdit" | "NotebookEdit" => &["Edit", "apply_patch"],
        "Monitor" => &["Bash"],
        "spawn_agent" => &["Agent"],
        "Agent" => &["spawn_agent", "Task"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hits(matcher: &str, tool: &str) -> bool {
        let payload = format!(r#"{{"hook_event_name":"PreToolUse","tool_name":"{tool}"}}"#);
        let event = Event::parse(payload).unwrap();
        Matcher::new(Some(matcher)).matches(&event).unwrap()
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
    fn only_a_tool_is_held_to_the_tools_names() {
        let doubt = |text, event| Matcher::new(Some(text)).doubt(event);
        for (text, cause) in [("Ｂash", "U+FF22"), ("Writer", r#""Write""#)] {
            assert!(doubt(text, EventKind::PreToolUse).unwrap().contains(cause));
            assert_eq!(doubt(text, EventKind::SubagentStart), None);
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
