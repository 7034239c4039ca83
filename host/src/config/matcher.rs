//! Which occurrences of an event a hook runs for.

use std::sync::{Arc, OnceLock};

use regex::Regex;

use crate::protocol::Event;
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
    /// AX Code's tool ids and `prefix*` tests.
    AxCode,
}

impl Matcher {
    /// A matcher by Codex's rules. Nothing is checked yet: see [`Self::error`].
    pub fn new(text: Option<&str>) -> Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'|');
        Self::with_form(text, |text| {
            if text.bytes().all(is_plain) {
                Form::Names
            } else {
                Form::Pattern(Arc::default())
            }
        })
    }

    pub fn ax_code(text: Option<&str>) -> Self {
        Self::with_form(text, |_| Form::AxCode)
    }

    fn with_form(text: Option<&str>, form: impl FnOnce(&str) -> Form) -> Self {
        Self {
            form: match text {
                None | Some("" | "*") => Form::Everything,
                Some(text) => form(text),
            },
            text: text.map(Arc::from),
        }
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
    pub fn doubt(&self) -> Option<String> {
        let meant = excerpt(&self.probably_meant()?, 200);
        Some(format!(
            "case, spaces and commas count in a matcher: did you mean {meant:?}?"
        ))
    }

    /// The list of names that was probably meant, where this is valid but misses its tool: it has
    /// spaces or commas between names, or a common tool in the wrong case.
    fn probably_meant(&self) -> Option<String> {
        const TOOLS: [&str; 5] = ["Bash", "Edit", "Read", "Write", "apply_patch"];
        let text = self.text()?;
        let is_gap = |c: char| c == ',' || c.is_whitespace();
        let names = || {
            text.split(|c| c == '|' || is_gap(c))
                .filter(|it| !it.is_empty())
        };
        let missing: Vec<_> = (TOOLS.into_iter())
            .filter(|tool| names().any(|name| name.eq_ignore_ascii_case(tool)))
            .filter(|tool| !names().any(|name| name == *tool))
            .collect();
        let is_doubtful = text.contains(is_gap) || !missing.is_empty();
        let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_doubtful && names().all(is_word)).then(|| {
            let mend = |name| {
                missing
                    .iter()
                    .copied()
                    .find(|tool| tool.eq_ignore_ascii_case(name))
            };
            let names: Vec<_> = names().map(|name| mend(name).unwrap_or(name)).collect();
            names.join("|")
        })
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
            Form::AxCode => {
                let tool = event.envelope().map_or("", |envelope| &envelope.tool);
                let hits = |part: &str| match part.strip_suffix('*') {
                    Some(prefix) => tool.starts_with(prefix),
                    None => tool == part,
                };
                !tool.is_empty() && text.split('|').map(str::trim).any(hits)
            }
        })
    }

    fn invalid(&self, cause: &str) -> String {
        let text = excerpt(self.text().unwrap_or_default(), 200);
        format!("the matcher {text:?} is not a valid regular expression: {cause}")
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
        let meant = |text| Matcher::new(Some(text)).probably_meant();
        for text in ["Bash | Edit", "Bash,Edit", "bash|EDIT", " Bash|Edit\u{a0}"] {
            assert_eq!(meant(text).as_deref(), Some("Bash|Edit"), "{text}");
        }
        for text in [
            "Bash|Edit",
            "bash|Bash",
            "(?x) Bash | Edit",
            "a{1,2}",
            "*",
            "",
        ] {
            assert_eq!(meant(text), None, "{text}");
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
