//! All that a call would run.

use std::fmt;
use std::sync::Arc;

use super::copy_on_write::CopyOnWrite;
use super::powershell::Dialect;
use super::{Command, Word, walk};
use crate::path::Path;

/// The commands of one call. See the [module's documentation](super).
#[derive(Clone, Debug)]
pub struct Script {
    pub(super) commands: CopyOnWrite<Vec<Command>>,
    /// Each text that could not be followed to its end, without its quotes.
    pub(super) unreadable: CopyOnWrite<Vec<(Unreadable, String)>>,
    pub(crate) home: Option<Path>,
    /// The text has no expansion, assignment or function, so its words are all that it does.
    pub(super) is_literal: bool,
    pub(super) unset_variables: Vec<String>,
    /// Kept only if there are unset variables.
    pub(super) origin: Option<Origin>,
}

/// What it takes to read a script a second time.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub text: Arc<str>,
    pub cwd: Path,
    pub project: String,
    pub wrappers: Vec<String>,
    pub dialect: Option<Dialect>,
}

/// Why some text could not be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unreadable {
    /// It is not valid in the shell that would run it.
    Syntax,
    /// It nests commands, substitutions or shells too deeply.
    TooDeep,
    /// It has too many commands, or expands to too much text.
    TooLarge,
}

/// Where some commands' output ends up. See [`Script::trace`].
#[derive(Clone, Debug)]
pub struct Trace(Vec<bool>);

impl Script {
    /// Every command that the shell could reach, in the order in which they would start. One in a
    /// loop or a function appears once for each round or call.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// Why [`Self::commands`] may be incomplete.
    pub fn unreadable(&self) -> Option<Unreadable> {
        self.unreadable.first().map(|(cause, _)| *cause)
    }

    /// The same, but only if the text that could not be read has `word` in it, in any case
    /// and however it is quoted, but not as part of a longer word. A `*` at either end of `word`
    /// lets it run on there.
    pub fn unreadable_mention(&self, word: &str) -> Option<Unreadable> {
        let mut texts = self.unreadable.iter();
        texts.find_map(|(cause, text)| mentions(text, word).then_some(*cause))
    }

    /// The variables that the text uses without setting them, and that nothing keeps from being
    /// empty: no `${NAME:?}`, default, `set -u` or earlier test.
    pub fn unset_variables(&self) -> &[String] {
        &self.unset_variables
    }

    /// What the call would run if some of its [unset variables](Self::unset_variables) were empty.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let script = Event::bash(r#"rm -r "$OUT"/* "${LOGS:?}"/*"#).shell().unwrap();
    /// assert_eq!(script.unset_variables(), ["OUT"]);
    /// let at_worst = script.with_empty_variables(script.unset_variables());
    /// assert_eq!(at_worst.commands()[0].args()[1], "/*");
    /// ```
    #[must_use]
    pub fn with_empty_variables(&self, names: &[String]) -> Self {
        let Some(origin) = &self.origin else {
            return self.clone();
        };
        let start = walk::Start {
            cwd: origin.cwd.clone(),
            project: &origin.project,
            home: self.home.as_ref().map(Path::as_str),
            wrappers: &origin.wrappers,
            empty_variables: names,
            dialect: origin.dialect,
        };
        walk::script(&origin.text, start)
    }

    /// The script as it reads with these wrappers, if it runs none of them.
    pub(super) fn with_unused_wrappers(&self, wrappers: &[String]) -> Option<Self> {
        let is_used = |name| self.commands.iter().any(|it| it.program() == name);
        if wrappers.iter().map(String::as_str).any(is_used) {
            return None;
        }
        let mut script = self.clone();
        if let Some(origin) = &mut script.origin {
            origin.wrappers = wrappers.to_vec();
        }
        Some(script)
    }

    /// Follows the output of the commands that `is_source` picks through pipes, substitutions and
    /// variables.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let script = Event::bash("key=$(vault read k | jq -r .v); echo \"$key\"").shell().unwrap();
    /// let secrets = script.trace(|command| command.program() == "vault");
    /// let echo = script.commands().last().unwrap();
    /// assert!(secrets.reaches(&echo.args()[0]));
    /// ```
    pub fn trace(&self, is_source: impl Fn(&Command) -> bool) -> Trace {
        let mut trace = Trace(Vec::with_capacity(self.commands.len()));
        for command in self.commands() {
            let is_reached = is_source(command) || trace.any(&command.inputs);
            trace.0.push(is_reached);
        }
        trace
    }
}

impl Trace {
    /// Whether a word of the same script may hold some of that output.
    pub fn reaches(&self, word: &Word) -> bool {
        self.any(&word.sources)
    }

    fn any(&self, commands: &[usize]) -> bool {
        commands
            .iter()
            .any(|index| self.0.get(*index) == Some(&true))
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Syntax => "has a syntax error",
            Self::TooDeep => "is nested too deeply",
            Self::TooLarge => "has too many commands, or expands to too much text",
        })
    }
}

/// `text` as [`Script::unreadable_mention`] searches it. A backslash may quote a letter, start an
/// escape or separate directories, so a text that has one is kept in each reading.
pub(super) fn without_quotes(text: &str) -> String {
    let joined = text
        .replace("\\\n", "")
        .replace("$'", "")
        .replace("$\"", "");
    let mut plain = joined.replace(['\'', '"', '\\'], "");
    if joined.contains('\\') {
        plain.push('\n');
        plain.push_str(&super::syntax::unescape(&joined).replace(['\'', '"', '\\'], ""));
        plain.push('\n');
        plain.push_str(&joined.replace('\\', "/").replace(['\'', '"'], ""));
    }
    plain.make_ascii_lowercase();
    plain
}

fn mentions(text: &str, word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let is_letter = |character: char| character.is_ascii_alphanumeric();
    text.match_indices(word.trim_matches('*'))
        .any(|(start, found)| {
            let runs_on =
                word.ends_with(is_letter) && text[start + found.len()..].starts_with(is_letter);
            let runs_back = !word.starts_with('*') && text[..start].ends_with(is_letter);
            !runs_on && !runs_back
        })
}
