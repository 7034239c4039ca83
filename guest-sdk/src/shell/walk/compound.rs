//! Lists, pipelines, conditions, loops and functions.

use std::rc::Rc;

use brush_parser::ast::{self, CompoundCommand};

use super::{Function, WalkResult, Walker};
use crate::shell::syntax::{Redirect, Tokens};
use crate::shell::{Unreadable, Word};

impl Walker<'_> {
    pub fn list(&mut self, list: &ast::CompoundList, tokens: &Rc<Tokens>) -> WalkResult {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            match separator {
                ast::SeparatorOperator::Sequence => self.chain(chain, tokens)?,
                ast::SeparatorOperator::Async => self.subshell(|it| it.chain(chain, tokens))?,
            }
        }
        Ok(())
    }

    fn chain(&mut self, chain: &ast::AndOrList, tokens: &Rc<Tokens>) -> WalkResult {
        let mut before = self.scope.cwd.clone();
        self.pipeline(&chain.first.seq, tokens)?;
        for link in &chain.additional {
            match link {
                ast::AndOr::And(pipeline) => {
                    before = self.scope.cwd.clone();
                    self.pipeline(&pipeline.seq, tokens)?;
                }
                // If a `cd` comes before it, it runs only where that failed.
                ast::AndOr::Or(pipeline) => {
                    let after = std::mem::replace(&mut self.scope.cwd, before.clone());
                    let written = self.streams.count_written();
                    self.pipeline(&pipeline.seq, tokens)?;
                    self.streams.merge_repeated_output(written);
                    if after != before {
                        self.scope.cwd = after;
                    }
                }
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, stages: &[ast::Command], tokens: &Rc<Tokens>) -> WalkResult {
        let (first, middle, last) = match stages {
            [] => return Ok(()),
            [only] => return self.command(only, tokens),
            [first, middle @ .., last] => (first, middle, last),
        };
        let stage = |it: &mut Self, command| it.subshell(|it| it.command(command, tokens));
        let mut piped = self.capture(|it| stage(it, first))?;
        for command in middle {
            piped = self.capture(|it| it.with_stdin(piped, |it| stage(it, command)))?;
        }
        self.with_stdin(piped, |it| stage(it, last))
    }

    fn command(&mut self, command: &ast::Command, tokens: &Rc<Tokens>) -> WalkResult {
        match command {
            ast::Command::Simple(simple) => {
                let word = simple.word_or_name.as_ref().ok_or(Unreadable::Syntax)?;
                // The lexer makes one word of a simple command, so a second one is misplaced.
                let mut suffix = simple.suffix.iter().flat_map(|suffix| &suffix.0);
                if suffix.any(|item| matches!(item, ast::CommandPrefixOrSuffixItem::Word(_))) {
                    return Err(Unreadable::Syntax);
                }
                self.simple_command(tokens.simple_command(&word.value)?)
            }
            ast::Command::Compound(compound, redirects) => {
                self.redirected_compound(compound, redirects.as_ref(), tokens)
            }
            ast::Command::Function(definition) => {
                self.script.is_literal = false;
                self.spend(tokens.weight().min(1 << 14))?;
                let name =
                    self.expand_all(&tokens.simple_command(&definition.fname.value)?.words)?;
                self.functions.push(Function {
                    name: Word::join(&name, " ").text,
                    body: Rc::new(definition.body.clone()),
                    tokens: tokens.clone(),
                    called: false,
                    running: false,
                });
                Ok(())
            }
            ast::Command::ExtendedTest(..) => Err(Unreadable::Syntax),
        }
    }

    fn redirected_compound(
        &mut self,
        compound: &CompoundCommand,
        redirects: Option<&ast::RedirectList>,
        tokens: &Rc<Tokens>,
    ) -> WalkResult {
        let redirects: &[Redirect] = match redirects.and_then(|list| list.0.first()) {
            Some(ast::IoRedirect::File(_, _, ast::IoFileRedirectTarget::Filename(word))) => {
                match tokens.simple_command(&word.value)? {
                    written if written.words.is_empty() => &written.redirects,
                    _ => return Err(Unreadable::Syntax),
                }
            }
            _ => &[],
        };
        self.step()?;
        self.redirected(redirects, self.streams.sinks.len(), &mut |walker, files| {
            walker.run(Vec::new(), files)?;
            walker.deeper(|walker| walker.compound(compound, tokens))
        })
    }

    fn compound(&mut self, compound: &CompoundCommand, tokens: &Rc<Tokens>) -> WalkResult {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, tokens),
            CompoundCommand::Subshell(group) => self.subshell(|it| it.list(&group.list, tokens)),
            CompoundCommand::ForClause(clause) => self.for_loop(clause, tokens),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => loop {
                // Once, or for as long as `read` gets new lines.
                let consumed = self.streams.consumed;
                self.list(&clause.0, tokens)?;
                self.list(&clause.1.list, tokens)?;
                let unread = self.streams.stdin.as_str().len() > self.streams.consumed;
                if self.streams.consumed == consumed || !unread {
                    return Ok(());
                }
            },
            CompoundCommand::IfClause(clause) => {
                let mut branches = vec![(Some(&clause.condition), &clause.then)];
                let others = clause.elses.iter().flatten();
                branches.extend(others.map(|other| (other.condition.as_ref(), &other.body)));
                self.branches(&branches, tokens)
            }
            CompoundCommand::CaseClause(clause) => {
                self.unset
                    .mark_all_tested(&tokens.simple_command(&clause.value.value)?.words);
                let patterns = clause.cases.iter().flat_map(|item| &item.patterns);
                for word in [&clause.value].into_iter().chain(patterns) {
                    self.expand_all(&tokens.simple_command(&word.value)?.words)?;
                }
                let bodies = clause.cases.iter().filter_map(|item| item.cmd.as_ref());
                self.branches(&bodies.map(|body| (None, body)).collect::<Vec<_>>(), tokens)
            }
            // The lexer has turned these into other things.
            CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_)
            | CompoundCommand::Coprocess(_) => Err(Unreadable::Syntax),
        }
    }

    /// Each branch starts in the same directory. The first one that leaves it decides what follows.
    fn branches(
        &mut self,
        branches: &[(Option<&ast::CompoundList>, &ast::CompoundList)],
        tokens: &Rc<Tokens>,
    ) -> WalkResult {
        let (start, mut end) = (self.scope.cwd.clone(), None);
        for (condition, body) in branches {
            if let Some(condition) = condition {
                self.list(condition, tokens)?;
            }
            self.list(body, tokens)?;
            let cwd = std::mem::replace(&mut self.scope.cwd, start.clone());
            end = end.or((cwd != start).then_some(cwd));
        }
        self.scope.cwd = end.unwrap_or(start);
        Ok(())
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, tokens: &Rc<Tokens>) -> WalkResult {
        self.script.is_literal = false;
        let name = self.expand_all(&tokens.simple_command(&clause.variable_name)?.words)?;
        let name = Word::join(&name, "");
        let mut values = match clause.values.iter().flatten().next() {
            Some(word) => self.expand_all(&tokens.simple_command(&word.value)?.words)?,
            None => self.get("@").map(|it| it.to_vec()).unwrap_or_default(),
        };
        if values.is_empty() {
            values.push(Word::unknown());
        }
        for value in values {
            self.set(name.as_str(), [value])?;
            self.list(&clause.body.list, tokens)?;
        }
        Ok(())
    }

    /// The index of the function that a command of this name would call.
    pub fn function(&mut self, name: &Word) -> WalkResult<Option<usize>> {
        self.spend(self.functions.len())?;
        let index = self.functions.iter().rposition(|it| it.name == name.text);
        Ok(index.filter(|index| !self.functions[*index].running))
    }

    pub fn call(&mut self, index: usize, args: &[Word]) -> WalkResult {
        let function = &mut self.functions[index];
        (function.called, function.running) = (true, true);
        let (body, tokens) = (function.body.clone(), function.tokens.clone());
        let outer = self.get("@").unwrap_or_else(|| [Word::unknown()].into());
        self.set("@", args)?;
        let result = self.redirected_compound(&body.0, body.1.as_ref(), &tokens);
        self.set("@", outer)?;
        self.functions[index].running = false;
        result
    }

    /// A function may be called in a way that we cannot see, or by the session's next command.
    pub fn uncalled_functions(&mut self) -> WalkResult {
        let mut index = 0;
        while let Some(function) = self.functions.get(index) {
            if !function.called {
                self.subshell(|walker| walker.call(index, &[Word::unknown()]))?;
            }
            index += 1;
        }
        Ok(())
    }
}
