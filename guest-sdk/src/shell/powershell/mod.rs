//! Follows PowerShell, and cmd by way of it, and lists the commands instead of running them.
//!
//! Programs are handed to the same [`Walker`] as in bash, which knows the wrappers and the other
//! shells, and keeps the directory, the environment and the budget.

mod binding;
mod blocks;
pub(super) mod cmdlets;
mod commands;
mod effects;
mod expressions;
pub(super) mod launch;
mod listing;
mod literal;
mod members;
mod statements;
pub(super) mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod variables;

use std::collections::BTreeMap;

use self::blocks::Blocks;
use self::syntax::{Parsed, ScriptBlock};
use self::value::Value;
use super::walk::{WalkResult, Walker};
use super::{Unreadable, cmd};
use crate::path::Path;

/// The language of a shell's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    PowerShell,
    Cmd,
}

/// One PowerShell or cmd process.
struct Session<'w, 'a> {
    walker: &'w mut Walker<'a>,
    /// These three have their names in lower case.
    variables: BTreeMap<String, Value>,
    aliases: BTreeMap<String, String>,
    blocks: Blocks,
    /// What `Push-Location` has saved.
    locations: Vec<Path>,
    /// The variables that are being read are part of a condition.
    is_testing: bool,
}

impl Walker<'_> {
    /// Runs text in a new PowerShell or cmd.
    pub(super) fn windows_shell(&mut self, dialect: Dialect, text: &str) -> WalkResult {
        let is_outermost = self.script.commands.is_empty();
        self.script.is_literal &=
            is_outermost && dialect == Dialect::PowerShell && literal::is_literal(text);
        self.subshell(|walker| {
            walker.scope.cwd = walker.scope.cwd.with_backslashes();
            let mut session = Session {
                walker,
                variables: BTreeMap::new(),
                aliases: BTreeMap::new(),
                blocks: Blocks::default(),
                locations: Vec::new(),
                is_testing: false,
            };
            let script = session.parse(dialect, text)?;
            let output = session.invoke(&script.into(), &[], None)?;
            session.uncalled_blocks()?;
            session.walker.streams.write(output.lines());
            Ok(())
        })
    }
}

impl Session<'_, '_> {
    /// Text with a syntax error is noted as unreadable, and gives what comes before the error.
    fn parse(&mut self, dialect: Dialect, text: &str) -> WalkResult<ScriptBlock> {
        self.walker.spend(text.len())?;
        let (script, parsed): (ScriptBlock, Parsed) = match dialect {
            Dialect::PowerShell => syntax::parse(text, self.walker.depth),
            Dialect::Cmd => cmd::parse(text, self.walker.depth),
        };
        match parsed {
            Err(Unreadable::Syntax) => self.walker.note_unreadable(Unreadable::Syntax, text),
            other => other?,
        }
        Ok(script)
    }

    fn deeper(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult<Value>) -> WalkResult<Value> {
        if self.walker.depth >= super::syntax::MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.walker.depth += 1;
        let result = walk(self);
        self.walker.depth -= 1;
        result
    }

    /// Walks where output does not reach the transcript.
    fn captured(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult<Value>) -> WalkResult<Value> {
        let outer = std::mem::replace(&mut self.walker.streams.hidden, true);
        let result = walk(self);
        self.walker.streams.hidden = outer;
        result
    }

    /// Pays for a value from the budget.
    fn paid(&mut self, value: Value) -> WalkResult<Value> {
        self.walker.spend(value.weight())?;
        Ok(value)
    }
}
