//! Follows a script as the shell would, and lists the commands instead of running them.
//!
//! Both branches of every condition are taken. All work is paid for from a budget that grows with
//! the text, so that no input can make the walk take more than linear time.

mod builtins;
mod compound;
mod expand;
mod output;
mod run;
mod scope;
mod streams;

use std::rc::Rc;

use brush_parser::ast;

use self::scope::Scope;
use self::streams::Streams;
use super::script::without_quotes;
use super::syntax::{MAX_DEPTH, Tokens};
use super::{Script, Unreadable};
use crate::files::Path;

type Walked<T = ()> = Result<T, Unreadable>;

/// Where a script starts.
pub(super) struct Start<'a> {
    pub cwd: Path,
    pub project: &'a str,
    pub home: Option<&'a str>,
    pub wrappers: &'a [String],
}

struct Walker<'a> {
    project: &'a str,
    wrappers: &'a [String],
    script: Script,
    scope: Scope,
    streams: Streams,
    functions: Vec<Function>,
    depth: usize,
    /// What is left of the budget: commands to visit, and bytes to copy or search.
    steps: usize,
    bytes: usize,
}

struct Function {
    name: Rc<str>,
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
        scope: Scope::new(start.cwd),
        script: Script {
            commands: Vec::new(),
            unreadable: Vec::new(),
            home,
        },
        streams: Streams::default(),
        functions: Vec::new(),
        depth: 0,
        steps: (10_000 + text.len() / 16).min(100_000),
        bytes: text.len().saturating_mul(8).saturating_add(8 << 20),
    };
    if let Err(cause) = walker.text(text).and_then(|()| walker.uncalled_functions()) {
        walker.give_up(cause, text);
    }
    walker.script
}

impl Walker<'_> {
    /// Runs shell text in the current scope.
    fn text(&mut self, text: &str) -> Walked {
        self.spend(text.len())?;
        let walked = Tokens::of(text, self.depth).and_then(|it| self.tokens(&Rc::new(it)));
        self.survive_syntax_error(walked, text)
    }

    /// A syntax error ends only the text that it is in, as it does for the shell.
    fn survive_syntax_error(&mut self, walked: Walked, text: &str) -> Walked {
        if walked == Err(Unreadable::Syntax) {
            self.give_up(Unreadable::Syntax, text);
            return Ok(());
        }
        walked
    }

    fn give_up(&mut self, cause: Unreadable, text: &str) {
        self.script.unreadable.push((cause, without_quotes(text)));
    }

    fn tokens(&mut self, tokens: &Rc<Tokens>) -> Walked {
        self.deeper(|walker| match tokens.only_phrase() {
            Some(phrase) => walker.simple(phrase),
            None => {
                walker.spend(tokens.weight())?;
                let lists = tokens.parse()?.complete_commands;
                lists.iter().try_for_each(|list| walker.list(list, tokens))
            }
        })
    }

    fn deeper(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    fn step(&mut self) -> Walked {
        self.steps = self.steps.checked_sub(1).ok_or(Unreadable::TooLarge)?;
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Walked {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Unreadable::TooLarge)?;
        Ok(())
    }
}
