//! What the packs that guard tool calls share: their settings, and the way from findings to a
//! verdict.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

use hookbox_sdk::files::{File, Path};
use hookbox_sdk::shell::{Script, UNKNOWN};
use hookbox_sdk::{Event, Verdict};
use serde::Deserialize;

/// Declares a guard's settings: the common ones, then its own. `#[serde(flatten)]` would do the
/// same, but hides misspelt keys.
macro_rules! guard {
    ($(#[$doc:meta])* pub struct $name:ident { $($(#[$own_doc:meta])* $own:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default)]
        pub struct $name {
            /// What a rule does when it applies.
            action: $crate::guard::Action,
            /// Rules that are switched off.
            disable: Vec<Rule>,
            /// For each rule, the paths at and below which it does not apply.
            except: std::collections::BTreeMap<Rule, Vec<String>>,
            /// More programs that run their arguments as a command.
            wrappers: Vec<String>,
            $($(#[$own_doc])* $own: $type,)*
        }

        impl $name {
            fn guard<'a>(&'a self, event: &'a hookbox_sdk::Event) -> $crate::guard::Guard<'a, Rule> {
                $crate::guard::Guard {
                    event,
                    script: event.shell_with_wrappers(&self.wrappers),
                    action: self.action,
                    disable: &self.disable,
                    except: &self.except,
                }
            }
        }
    };
}
pub(crate) use guard;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    #[default]
    Block,
    Ask,
    /// Tell the user, and let the call run.
    Warn,
}

/// One of a guard's rules. Its name is that of its variant, in kebab case.
pub(crate) trait Rule: Copy + Debug + Ord {
    /// The rule against shell text that cannot be read and mentions the guard's subject.
    const UNREADABLE: Self;

    /// What the model should do instead.
    fn advice(self) -> &'static str;
}

/// A rule that applies to a call.
pub(crate) struct Finding<R> {
    pub rule: R,
    /// What `except` is compared with: the file concerned, or else the command's directory.
    pub path: Path,
    /// What the call would do.
    pub what: String,
}

pub(crate) struct Guard<'a, R> {
    pub event: &'a Event,
    pub script: Option<Script>,
    pub action: Action,
    pub disable: &'a [R],
    pub except: &'a BTreeMap<R, Vec<String>>,
}

impl<R: Rule> Guard<'_, R> {
    pub fn commands(&self) -> &[hookbox_sdk::shell::Command] {
        self.script.as_ref().map_or(&[], Script::commands)
    }

    pub fn files(&self) -> Vec<File> {
        (self.script.as_ref()).map_or_else(|| self.event.files(), Script::files)
    }

    /// The verdict on the first finding that counts. Each of `subjects` is a list of words, with
    /// spaces between them, that together make unreadable text this guard's business.
    pub fn verdict(
        &self,
        findings: impl Iterator<Item = Finding<R>>,
        subjects: &[&str],
    ) -> Verdict {
        let unreadable = std::iter::once_with(|| self.unreadable(subjects)).flatten();
        let Some(found) = findings.chain(unreadable).find(|found| self.counts(found)) else {
            return Verdict::pass();
        };
        let verdict = match self.action {
            Action::Block => Verdict::block(format!(
                "{} {} Do not look for another way to the same effect: if it is really needed, \
                 stop and ask the user.",
                found.what,
                found.rule.advice()
            )),
            Action::Ask => Verdict::ask(found.what),
            Action::Warn => Verdict::pass().warning(found.what),
        };
        verdict.rule(name(found.rule))
    }

    fn unreadable(&self, subjects: &[&str]) -> Option<Finding<R>> {
        let script = self.script.as_ref()?;
        let cause = script.unreadable()?;
        let is_mentioned = |word| script.unreadable_mention(word).is_some();
        let subject = subjects
            .iter()
            .find(|words| words.split(' ').all(is_mentioned))?;
        Some(Finding {
            rule: R::UNREADABLE,
            path: self.event.path("."),
            what: format!(
                "This command mentions `{subject}` and {cause}, so it cannot be checked."
            ),
        })
    }

    fn counts(&self, found: &Finding<R>) -> bool {
        let mut exceptions = self.except.get(&found.rule).into_iter().flatten();
        !self.disable.contains(&found.rule)
            && !exceptions.any(|pattern| covers(self.event, pattern, &found.path))
    }
}

/// The advice for every guard's `unreadable` rule.
pub(crate) const SIMPLIFY: &str = "Mend its syntax, or split it into simpler commands.";

/// Whether `path` is at or below a glob from the settings, which is relative to the project.
pub(crate) fn covers(event: &Event, pattern: &str, path: &Path) -> bool {
    let start = match pattern.starts_with('~') {
        true => event.path(pattern),
        false => Path::new(event.project()).join(pattern),
    };
    path.is_within(&start) || path.matches(&start.join("**"))
}

pub(crate) fn name(rule: impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{rule:?}").chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// A path for a reason: in backquotes, on one line, and short.
pub(crate) fn quoted(text: impl Display) -> String {
    const MAX_LENGTH: usize = 200;
    let text = text.to_string();
    let shown = text.chars().take(MAX_LENGTH);
    let shown = shown.map(|it| {
        if it == UNKNOWN || it.is_control() {
            '…'
        } else {
            it
        }
    });
    let more = text.chars().nth(MAX_LENGTH).map(|_| '…');
    format!("`{}`", shown.chain(more).collect::<String>())
}
