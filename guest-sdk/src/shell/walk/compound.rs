//! Lists, pipelines, conditions, loops and functions.

use std::rc::Rc;

use brush_parser::ast::{self, CompoundCommand};

use super::selection::Selection;
use super::{Function, WalkResult, Walker};
use crate::shell::syntax::{Redirect, Tokens};
use crate::shell::{Unreadable, Word};

/// Each link of a chain looks for a test among all the earlier ones, so only the first few do.
const MAX_SELECTING_LINKS: usize = 8;

/// What decides whether a branch runs.
enum Condition<'a> {
    /// The commands after `if` or `elif`.
    Commands(&'a ast::CompoundList),
    /// The patterns of a `case`, with what they select.
    Patterns(Option<Selection>),
    Else,
}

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
        let first_command = self.script.commands.len();
        self.pipeline(&chain.first.seq, tokens)?;
        // While this holds, a link after `&&` runs only if all the links before it have succeeded.
        let mut is_conjunction = !chain.first.bang;
        for (position, link) in chain.additional.iter().enumerate() {
            let next_command = self.script.commands.len();
            let may_select = is_conjunction && position < MAX_SELECTING_LINKS;
            let tests = if may_select {
                first_command..next_command
            } else {
                0..0
            };
            let passed = Selection::if_passed(&self.script.commands[tests.clone()]);
            let skipped_unless = match link {
                ast::AndOr::And(pipeline) => {
                    before = self.scope.cwd.clone();
                    self.with_selection(passed, |it| it.pipeline(&pipeline.seq, tokens))?;
                    is_conjunction &= !pipeline.bang;
                    Selection::if_failed(&self.script.commands[tests])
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
                    is_conjunction = false;
                    passed
                }
            };
            // After `test || continue`, the rest of the round has only what passed.
            if let Some(selection) = skipped_unless
                && matches!(&self.script.commands[next_command..], [it] if it.program() == "continue")
            {
                self.select(&selection)?;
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
                let mut branches = vec![(Condition::Commands(&clause.condition), &clause.then)];
                for other in clause.elses.iter().flatten() {
                    let condition = other.condition.as_ref();
                    branches.push((
                        condition.map_or(Condition::Else, Condition::Commands),
                        &other.body,
                    ));
                }
                self.branches(branches, tokens)
            }
            CompoundCommand::CaseClause(clause) => self.case(clause, tokens),
            // The lexer has turned these into other things.
            CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_)
            | CompoundCommand::Coprocess(_) => Err(Unreadable::Syntax),
        }
    }

    fn case(&mut self, clause: &ast::CaseClauseCommand, tokens: &Rc<Tokens>) -> WalkResult {
        let subject = &tokens.simple_command(&clause.value.value)?.words;
        self.unset.mark_all_tested(subject);
        let subject = Word::join(&self.expand_all(subject)?, " ");
        let mut branches = Vec::new();
        for item in &clause.cases {
            let mut patterns = Vec::new();
            for word in &item.patterns {
                patterns.extend(self.expand_all(&tokens.simple_command(&word.value)?.words)?);
            }
            if let Some(body) = &item.cmd {
                self.spend(subject.weight())?;
                let selection = Selection::by_name(&subject, &patterns);
                branches.push((Condition::Patterns(selection), body));
            }
        }
        self.branches(branches, tokens)
    }

    /// Each branch starts in the same directory. The first one that leaves it decides what follows.
    fn branches(
        &mut self,
        branches: Vec<(Condition<'_>, &ast::CompoundList)>,
        tokens: &Rc<Tokens>,
    ) -> WalkResult {
        let (start, mut end) = (self.scope.cwd.clone(), None);
        for (condition, body) in branches {
            let selection = match condition {
                Condition::Commands(list) => {
                    let first_command = self.script.commands.len();
                    self.list(list, tokens)?;
                    Selection::if_passed(&self.script.commands[first_command..])
                        .filter(|_| needs_all_to_succeed(list))
                }
                Condition::Patterns(selection) => selection,
                Condition::Else => None,
            };
            self.with_selection(selection, |it| it.list(body, tokens))?;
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

/// Whether `list` is one chain with only `&&`, and no `!`.
fn needs_all_to_succeed(list: &ast::CompoundList) -> bool {
    let [ast::CompoundListItem(chain, _)] = list.0.as_slice() else {
        return false;
    };
    let is_and = |link: &ast::AndOr| matches!(link, ast::AndOr::And(pipeline) if !pipeline.bang);
    !chain.first.bang && chain.additional.iter().all(is_and)
}
