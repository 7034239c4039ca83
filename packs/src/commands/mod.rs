//! Command patterns, such as `kubectl delete ns|namespace`, and what it takes to match them.
//!
//! - [`tools`] says how each known tool reads its arguments.
//! - [`Invocation`] is one command, read that way.
//! - [`pattern`] has the syntax of patterns, and matches them.
//! - [`Reading`] is a command of any program, for the patterns that users write in rules.
//!
//! Everything is constant data. A command whose program is not a known tool costs one lookup.

mod arguments;
mod invocation;
mod pattern;
mod reading;
mod tools;

pub(crate) use invocation::{Invocation, Source, directory_of, launched_program, launched_script};
pub(crate) use pattern::{glob_matches, operands_and_options_match};
pub(crate) use reading::{Reading, Role, Style, is_option};

use crate::guard::{Finding, quoted};

/// One line of a pack's table of commands.
pub(crate) struct Row<R> {
    pub rule: R,
    pattern: &'static str,
    exception: Option<&'static str>,
    /// What the command does, in words that follow "would".
    effect: &'static str,
}

/// A command that matches `pattern` breaks `rule`, because it would have `effect`.
pub(crate) const fn row<R>(rule: R, pattern: &'static str, effect: &'static str) -> Row<R> {
    Row {
        rule,
        pattern,
        exception: None,
        effect,
    }
}

impl<R: Copy> Row<R> {
    /// Leaves out the commands that also match `exception`.
    pub const fn unless(mut self, exception: &'static str) -> Self {
        self.exception = Some(exception);
        self
    }

    pub fn matches(&self, invocation: &Invocation<'_>) -> bool {
        invocation.matches(self.pattern) && !self.exception.is_some_and(|it| invocation.matches(it))
    }

    pub fn finding(&self, invocation: &Invocation<'_>) -> Finding<R> {
        Finding {
            rule: self.rule,
            path: invocation.directory(),
            what: format!("{} would {}.", quoted(invocation.summary()), self.effect),
        }
    }
}

/// The rows that a command matches. Help and dry runs match none.
pub(crate) fn matching<'a, R: Copy>(
    table: &'a [Row<R>],
    invocation: &'a Invocation<'_>,
) -> impl Iterator<Item = &'a Row<R>> {
    table
        .iter()
        .filter(|row| row.matches(invocation) && !invocation.is_dry_run())
}

/// Checks that each pattern of a table starts with the main name of a known tool.
#[cfg(test)]
pub(crate) fn assert_tools_are_known<R>(table: &[Row<R>]) {
    for row in table {
        for pattern in [row.pattern].into_iter().chain(row.exception) {
            let program = pattern.split(' ').next().unwrap();
            let name = tools::find(program).map(tools::Tool::name);
            assert_eq!(name, Some(program), "add it to commands/tools.rs");
        }
    }
}
