//! Follows a script as the shell would, and lists the commands instead of running them.
//!
//! Both branches of every condition are taken. All work is paid for from a budget that grows with
//! the text, so that no input can make the walk take more than linear time.

mod builtins;
mod compound;
mod expand;
mod for_each;
mod git_config;
mod output;
mod parameters;
mod run;
mod scope;
mod selection;
mod streams;
mod unset;
mod wrapped;

use std::rc::Rc;
use std::sync::Arc;

use brush_parser::ast;

use self::scope::Scope;
use self::streams::Streams;
use self::unset::UnsetVariables;
use super::copy_on_write::CopyOnWrite;
use super::powershell::Dialect;
use super::script::{Origin, without_quotes};
use super::syntax::{MAX_DEPTH, Tokens};
use super::{Script, Unreadable, Word};
use crate::path::Path;

pub(super) type WalkResult<T = ()> = Result<T, Unreadable>;

/// Where a script starts.
pub(super) struct Start<'a> {
    pub cwd: Path,
    pub project: &'a str,
    pub home: Option<&'a str>,
    pub wrappers: &'a [String],
    /// The unset variables that are taken to be empty.
    pub empty_variables: &'a [String],
    /// `None` for bash.
    pub dialect: Option<Dialect>,
}

pub(super) struct Walker<'a> {
    project: &'a str,
    wrappers: &'a [String],
    pub script: Script,
    pub scope: Scope,
    pub streams: Streams,
    pub unset: UnsetVariables<'a>,
    functions: Vec<Function>,
    git_settings: Vec<git_config::Setting>,
    pub depth: usize,
    /// What is left of the budget: commands to visit, and bytes to copy or search.
    steps: usize,
    bytes: usize,
}

struct Function {
    name: Arc<str>,
    body: Rc<ast::FunctionBody>,
    tokens: Rc<Tokens>,
    called: bool,
    running: bool,
}

pub(super) fn script(text: &str, start: Start<'_>) -> Script {
    let home = start.home.map(Path::new);
    let mut walker = Walker {
        project: start.project,
        wrappers: start.wrappers,
        scope: Scope::new(start.cwd.clone()),
        script: Script {
            commands: CopyOnWrite::default(),
            unreadable: CopyOnWrite::default(),
            home,
            is_literal: super::plain::has_one_reading(text),
            unset_variables: Vec::new(),
            origin: None,
        },
        streams: Streams::default(),
        unset: UnsetVariables::assuming_empty(start.empty_variables),
        functions: Vec::new(),
        git_settings: Vec::new(),
        depth: 0,
        steps: (10_000 + text.len() / 16).min(100_000),
        bytes: text.len().saturating_mul(8).saturating_add(8 << 20),
    };
    let result = match start.dialect {
        Some(dialect) => walker.windows_shell(dialect, text),
        None => walker.text(text),
    };
    if let Err(cause) = result.and_then(|()| walker.uncalled_functions()) {
        walker.note_unreadable(cause, text);
    }
    let mut script = walker.script;
    script.unset_variables = walker.unset.unguarded.into_iter().collect();
    if !script.unset_variables.is_empty() {
        script.origin = Some(Origin {
            text: text.into(),
            cwd: start.cwd,
            project: start.project.to_owned(),
            wrappers: start.wrappers.to_vec(),
            dialect: start.dialect,
        });
    }
    script
}

impl Walker<'_> {
    /// Runs shell text in the current scope.
    fn text(&mut self, text: &str) -> WalkResult {
        self.spend(text.len())?;
        let result = Tokens::of(text, self.depth).and_then(|it| self.tokens(&Rc::new(it)));
        self.survive_syntax_error(result, text)
    }

    /// A syntax error ends only the text that it is in, as it does for the shell.
    fn survive_syntax_error(&mut self, result: WalkResult, text: &str) -> WalkResult {
        if result == Err(Unreadable::Syntax) {
            self.note_unreadable(Unreadable::Syntax, text);
            return Ok(());
        }
        result
    }

    pub fn note_unreadable(&mut self, cause: Unreadable, text: &str) {
        self.script.unreadable.push((cause, without_quotes(text)));
    }

    fn tokens(&mut self, tokens: &Rc<Tokens>) -> WalkResult {
        self.deeper(|walker| match tokens.only_simple_command() {
            Some(written) => walker.simple_command(written),
            None => {
                walker.spend(tokens.weight())?;
                let lists = tokens.parse()?.complete_commands;
                lists.iter().try_for_each(|list| walker.list(list, tokens))
            }
        })
    }

    fn deeper(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    pub fn step(&mut self) -> WalkResult {
        self.steps = self.steps.checked_sub(1).ok_or(Unreadable::TooLarge)?;
        Ok(())
    }

    /// Pays for a copy of `words`.
    pub fn spend_on(&mut self, words: &[Word]) -> WalkResult {
        self.spend(
            words
                .iter()
                .map(Word::weight)
                .fold(0, usize::saturating_add),
        )
    }

    pub fn spend(&mut self, bytes: usize) -> WalkResult {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Unreadable::TooLarge)?;
        Ok(())
    }
}
