//! Variables that the script reads without setting them, and that may therefore be empty.

use std::collections::BTreeSet;

use super::Walker;
use crate::shell::Word;
use crate::shell::syntax::{Expansion, Part, RawWord, name_length};

/// Every shell has these.
const ALWAYS_SET: &str = "_ HOME USER LOGNAME USERNAME UID EUID PPID BASHPID RANDOM SECONDS \
    EPOCHSECONDS LINENO HOSTNAME OSTYPE PATH BASH_SOURCE BASH_REMATCH PIPESTATUS";

#[derive(Default)]
pub(in crate::shell) struct UnsetVariables<'a> {
    /// Those that were read with nothing to stop an empty value.
    pub unguarded: BTreeSet<String>,
    /// Those that the script has tested, by `[ -n "$name" ]` or `${name:?}` for example.
    tested: BTreeSet<String>,
    /// The script has sourced a file, which may have set any variable.
    may_all_be_set: bool,
    /// Those that this walk takes to be empty instead of unknown.
    assumed_empty: BTreeSet<&'a str>,
}

impl<'a> UnsetVariables<'a> {
    pub fn assuming_empty(names: &'a [String]) -> Self {
        Self {
            assumed_empty: names.iter().map(String::as_str).collect(),
            ..Self::default()
        }
    }

    pub fn mark_tested(&mut self, name: &str) {
        self.tested.insert(name.to_owned());
    }

    /// Notes that the script runs the file at `path` in its own shell.
    pub fn mark_sourced(&mut self, path: &Word) {
        let name = path.as_str().rsplit(['/', '\\']).next().unwrap_or_default();
        // We know what a Python environment's script sets.
        if name == "activate" || name.eq_ignore_ascii_case("activate.ps1") {
            self.mark_activated();
        } else {
            self.may_all_be_set = true;
        }
    }

    /// Notes that the script activates a Python environment.
    pub fn mark_activated(&mut self) {
        self.mark_tested("VIRTUAL_ENV");
        self.mark_tested("CONDA_PREFIX");
    }

    /// Marks each name in an arithmetic expression, which may assign to it.
    pub fn mark_computed(&mut self, expression: &str) {
        let tokens =
            expression.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '_' | '$'));
        for name in tokens.filter(|token| name_length(token) > 0) {
            self.mark_tested(name);
        }
    }

    /// Marks each variable in the words of a test.
    pub fn mark_all_tested(&mut self, words: &[RawWord]) {
        for part in words.iter().flatten() {
            if let Part::Expansion { of, .. } = part
                && let Expansion::Variable { name, .. } = &**of
            {
                self.mark_tested(name);
            }
        }
    }
}

impl Walker<'_> {
    /// Notes a use of `$name` that has no default, and gives the value to go on with.
    pub fn use_variable(&mut self, name: &str, value: Option<Vec<Word>>) -> Option<Vec<Word>> {
        let unset = &mut self.unset;
        if unset.tested.contains(name) {
            // It may have been copied from one that is assumed empty, which the test would stop.
            let is_empty = |value: &Vec<Word>| value.iter().all(|word| word == "");
            return value.filter(|value| unset.assumed_empty.is_empty() || !is_empty(value));
        }
        if value.is_some()
            || self.scope.refuses_unset
            || self.unset.may_all_be_set
            || name_length(name) == 0
            || ALWAYS_SET.split(' ').any(|always| always == name)
            || self.get(name).is_some()
        {
            return value;
        }
        self.unset.unguarded.insert(name.to_owned());
        let is_empty = self.unset.assumed_empty.contains(name);
        is_empty.then(|| vec![Word::default()])
    }
}
