//! Simple commands, and the commands that they run in turn.

use super::streams::Redirections;
use super::{WalkResult, Walker};
use crate::shell::interpreters::{self, Invocation, Language, Source};
use crate::shell::powershell::Dialect;
use crate::shell::syntax::{SimpleCommand, assigned_name};
use crate::shell::{Command, Word, one_liner, wrappers};

impl Walker<'_> {
    pub fn simple_command(&mut self, written: &SimpleCommand) -> WalkResult {
        self.step()?;
        let first_sink = self.streams.sinks.len();
        let assignments = written.words.iter().map_while(|word| assigned_name(word));
        let (assignments, words) = written.words.split_at(assignments.count());
        let spans = written.spans.get(assignments.len()..).unwrap_or_default();
        let mut words = self.expand_command(words, spans)?;
        // Assignments before a program last only as long as it does.
        let mut saved = Vec::new();
        for assignment in assignments {
            if words.is_empty() {
                self.assign(assignment)?;
                continue;
            }
            let name = assigned_name(assignment).unwrap_or_default();
            saved.push(self.scope.save(name));
            self.assign(assignment)?;
            self.export(name)?;
        }
        self.redirected(&written.redirects, first_sink, &mut |walker, files| {
            walker.run(std::mem::take(&mut words), files)
        })?;
        self.restore(saved)
    }

    /// Lists a command, and follows it.
    pub fn run(&mut self, words: Vec<Word>, redirections: Redirections) -> WalkResult {
        if words.is_empty() && redirections.is_empty() {
            return Ok(());
        }
        let mut command = self.new_command(words, redirections)?;
        // It keeps its place before the commands that it runs.
        let index = self.script.commands.len();
        let place = Command::new(Vec::new(), command.cwd.clone(), Word::default());
        self.script.commands.push(place);
        let followed = self
            .configure_git(&mut command)
            .and_then(|()| self.follow(&mut command, index));
        self.script.commands[index] = command;
        followed
    }

    /// A command that would start here and now.
    pub fn new_command(
        &mut self,
        words: Vec<Word>,
        redirections: Redirections,
    ) -> WalkResult<Command> {
        let stdin = self.streams.stdin.clone();
        self.spend(self.scope.cwd.as_str().len() * (1 + words.len()) + stdin.sources.len() * 16)?;
        let mut command = Command::new(words, self.scope.cwd.clone(), stdin);
        command.redirections = redirections;
        command.env = self.scope.env.clone();
        command.remote = self.scope.remote;
        command.prints = !self.streams.hidden;
        Ok(command)
    }

    fn follow(&mut self, command: &mut Command, index: usize) -> WalkResult {
        let Some(first) = command.words.first() else {
            // `$(< file)`
            self.streams.write(command.stdin.clone());
            return Ok(());
        };
        if let Some(function) = self.function(first)? {
            command.is_wrapper = true;
            return self.call(function, command.args());
        }
        if first.is_wholly_unknown() {
            // It may be a whole command, or a wrapper such as `$SUDO`, or nothing.
            command.code = Some(first.clone());
            self.inner(command.args())?;
        } else if self.wrappers.iter().any(|name| name == command.program()) {
            command.is_wrapper = true;
            if let Some(text) = wrappers::quoted_command(command.args()) {
                return self.subshell(|it| it.text(text.as_str()));
            }
            let guesses = wrappers::guesses(command.args());
            return guesses.into_iter().try_for_each(|words| self.inner(words));
        } else if let Some(dialect) = Dialect::of_program(command.program()) {
            self.launch(dialect, command)?;
            if command.is_wrapper {
                return Ok(());
            }
        } else if let Some(wrapped) = wrappers::unwrap(command) {
            command.is_wrapper = true;
            return wrapped.iter().try_for_each(|it| self.wrapped(command, it));
        } else if let Some(invocation) = interpreters::invocation(command.program(), command.args())
        {
            command.code = self.interpret(&invocation, command.args())?;
        } else {
            match command.program() {
                "eval" | "source" | "." => return self.evaluate(command),
                "parallel" => {
                    command.is_wrapper = true;
                    return self.parallel(command.args());
                }
                "xargs" | "gxargs" => {
                    command.is_wrapper = true;
                    return self.xargs(command.args());
                }
                "find" | "gfind" if self.find(command.args())? => return Ok(()),
                _ => self.builtin(command)?,
            }
        }
        self.write_output(command, index)
    }

    /// Runs text that came from standard input, which its commands then find used up.
    pub fn piped_text(&mut self, text: &Word) -> WalkResult {
        self.with_stdin(Word::default(), |walker| walker.text(text.as_str()))
    }

    fn evaluate(&mut self, command: &mut Command) -> WalkResult {
        let args = match command.args() {
            [dashes, rest @ ..] if dashes == "--" => rest,
            args => args,
        };
        if command.program() == "eval" {
            let code = Word::join(args, " ");
            command.is_wrapper = true;
            return self.text(command.code.insert(code).as_str());
        }
        let Some(path) = args.first() else {
            return Ok(());
        };
        let Some(code) = self.streams.contents(path).cloned() else {
            self.unset.mark_sourced(path);
            return Ok(());
        };
        self.piped_text(command.code.insert(code))
    }

    /// Gives the code that the interpreter runs.
    fn interpret(
        &mut self,
        invocation: &Invocation<'_>,
        all_args: &[Word],
    ) -> WalkResult<Option<Word>> {
        let code = match &invocation.source {
            Source::Inline(code) => Some(code),
            Source::Stdin => Some(&self.streams.stdin),
            Source::File(path) => self.streams.contents(path),
            Source::Elsewhere => None,
        };
        let Some(mut code) = code.cloned() else {
            return Ok(None);
        };
        let is_inline = matches!(invocation.source, Source::Inline(_));
        if invocation.language == Language::Shell {
            self.subshell(|walker| {
                // After `-c`, the first argument is `$0`.
                let (zero, args) = match invocation.args {
                    [_, rest @ ..] if is_inline => (&invocation.args[..1], rest),
                    args => (&[][..], args),
                };
                // A new shell does not inherit `set -u`.
                walker.scope.refuses_unset = false;
                walker.shell_options(all_args);
                walker.set("0", zero)?;
                walker.set("@", args)?;
                if is_inline {
                    walker.text(code.as_str())
                } else {
                    walker.piped_text(&code)
                }
            })?;
            return Ok(Some(code));
        }
        self.spend(code.weight())?;
        let mut evaluates = false;
        for call in one_liner::calls(code.as_str(), invocation.language) {
            evaluates |= call.evaluates();
            let words: Vec<_> = call
                .args
                .iter()
                .filter(|_| call.spawns())
                .map(|it| Word::new(it))
                .collect();
            match words.first() {
                Some(text) if text.as_str().contains(' ') => {
                    self.subshell(|walker| walker.text(text.as_str()))?;
                }
                Some(_) => self.subshell(|walker| walker.inner(&words))?,
                None => {}
            }
        }
        if evaluates && is_inline {
            code.sources.extend(&self.streams.stdin.sources);
        }
        Ok(Some(code))
    }
}
