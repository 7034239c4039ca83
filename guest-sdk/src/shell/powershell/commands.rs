//! Finds what a command's name means, and lists the command.

use super::Session;
use super::binding::{self, Bound, Given};
use super::cmdlets::{Cmdlet, starts_with};
use super::syntax::{Argument, Expression};
use super::value::Value;
use crate::access::Access;
use crate::shell::walk::WalkResult;
use crate::shell::{Word, cmd};

/// The parameters whose values are paths.
const PATHS: &str = "Path LiteralPath FilePath Destination DestinationPath OutFile InFile InputFile \
    WorkingDirectory";

/// What is piped to a command, and the files that its output is redirected to.
#[derive(Default)]
pub(super) struct Plumbing {
    pub input: Option<Value>,
    pub files: Vec<(Access, Word)>,
}

impl Plumbing {
    pub fn reading(input: Option<Value>) -> Self {
        let files = Vec::new();
        Self { input, files }
    }
}

impl Session<'_, '_> {
    pub fn command(
        &mut self,
        name: &Expression,
        arguments: &[Argument],
        is_dot_sourced: bool,
        mut plumbing: Plumbing,
    ) -> WalkResult<Value> {
        let callee = self.evaluate(name)?;
        let given = self.arguments(arguments)?;
        if let Value::Block(block) = &callee {
            self.write(
                &Value::null(),
                Plumbing {
                    input: None,
                    files: plumbing.files,
                },
            )?;
            return self.invoke(block, &given, plumbing.input.as_ref());
        }
        let mut name = callee.word();
        if let Some(meaning) = self.aliases.get(&name.as_str().to_lowercase()) {
            name = Word::new(meaning);
        }
        if let Some(body) = self.blocks.function(name.as_str()) {
            let input = plumbing.input.clone();
            let words = self.program_words(name, &given);
            let index = self.list(words, plumbing)?;
            self.walker.script.commands[index].is_wrapper = true;
            return self.invoke(&body, &given, input.as_ref());
        }
        if let Some(cmdlet) = Cmdlet::named(name.as_str()) {
            let bound = Bound::new(cmdlet, &given, plumbing.input.as_ref());
            if !means_program(cmdlet, &bound, &given) {
                return self.cmdlet(cmdlet.name, bound, plumbing);
            }
        }
        if is_dot_sourced {
            self.walker.unset.mark_sourced(&name);
            plumbing.files.push((Access::Read, self.with_home(&name)));
        }
        let words = self.program_words(name, &given);
        self.program(words, plumbing)
    }

    /// Runs a program, and gives the lines of its output.
    pub fn program(&mut self, words: Vec<Word>, plumbing: Plumbing) -> WalkResult<Value> {
        self.walker.step()?;
        self.walker.spend_on(&words)?;
        let words: Vec<_> = words.iter().map(|word| self.path(word, true)).collect();
        let stdin = match &plumbing.input {
            Some(input) => input.lines(),
            None => self.walker.streams.stdin.clone(),
        };
        self.walker.spend(stdin.weight())?;
        let outer = self.walker.streams.stdout.replace(Vec::new());
        // No program changes PowerShell's directory or variables, though bash's built-ins would.
        let result = self.walker.with_stdin(stdin, |walker| {
            walker.subshell(|walker| walker.run(words, plumbing.files))
        });
        let written = std::mem::replace(&mut self.walker.streams.stdout, outer);
        result?;
        let output = Word::join(&written.unwrap_or_default(), "");
        let mut lines = Vec::new();
        for line in output.as_str().lines() {
            lines.push(self.paid(Value::Text(output.with_text(line)))?);
        }
        Ok(Value::output(lines))
    }

    /// Lists a command that starts no program, and gives its index.
    pub fn list(&mut self, words: Vec<Word>, plumbing: Plumbing) -> WalkResult<usize> {
        self.walker.step()?;
        self.walker.spend_on(&words)?;
        let stdin = plumbing
            .input
            .as_ref()
            .map(Value::lines)
            .unwrap_or_default();
        self.walker.spend(stdin.weight())?;
        let mut command = self.walker.new_command(words, plumbing.files)?;
        command.inputs.clone_from(&stdin.sources);
        command.stdin = stdin;
        self.walker.script.commands.push(command);
        Ok(self.walker.script.commands.len() - 1)
    }

    /// A leading `~` is the home.
    pub fn with_home(&self, word: &Word) -> Word {
        match word.as_str().strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
                word.with_text(&format!("{}{rest}", self.walker.get_word("HOME")))
            }
            _ => word.clone(),
        }
    }

    fn cmdlet(&mut self, name: &str, mut bound: Bound, plumbing: Plumbing) -> WalkResult<Value> {
        self.normalize_paths(&mut bound);
        let unnamed = Value::list(bound.unnamed.iter().cloned());
        let mut words = [vec![Word::new(name)], unnamed.words()].concat();
        let mut parameters = Vec::new();
        for (name, value) in &bound.named {
            parameters.push(words.len() - 1);
            words.push(Word::new(&format!("-{name}")));
            words.extend(value.iter().flat_map(Value::words));
        }
        let input = plumbing.input.clone();
        let index = self.list(words, plumbing)?;
        self.walker.script.commands[index].parameters = Some(parameters);
        let output = self.effect(name, &bound, input.as_ref(), index)?;
        self.paid(output)
    }

    /// Folds `-LiteralPath` into `-Path`, and spells the drive of the environment as `Env:`.
    fn normalize_paths(&self, bound: &mut Bound) {
        for (name, value) in &mut bound.named {
            let Some(value) = value
                .as_mut()
                .filter(|_| PATHS.split(' ').any(|it| it == name))
            else {
                continue;
            };
            *value = value.map(|item| {
                let word = self.path(&item.word(), name == "Path");
                match word.as_str() {
                    text if starts_with(text, "env:") => {
                        let variable = text["env:".len()..].trim_start_matches(['/', '\\']);
                        Value::Text(word.with_text(&format!("Env:{variable}")))
                    }
                    _ => Value::Text(word),
                }
            });
            if name == "LiteralPath" {
                "Path".clone_into(name);
            }
        }
    }

    /// On Windows whatever receives a wildcard expands it, so quotes make no difference.
    fn path(&self, word: &Word, has_wildcards: bool) -> Word {
        let mut path = self.with_home(word);
        path.glob |= has_wildcards && path.as_str().contains(['*', '?']);
        path
    }

    fn arguments(&mut self, arguments: &[Argument]) -> WalkResult<Vec<Given>> {
        let mut given = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Parameter(name, value) => {
                    // Finding the parameter means searching the cmdlet's row.
                    self.walker.spend(256 + name.len())?;
                    let value = value.as_ref().map(|it| self.evaluate(it)).transpose()?;
                    given.push(Given::Parameter(name.clone(), value));
                }
                Argument::Value(array @ Expression::Array(items)) if items.len() > 1 => {
                    given.push(Given::Commas(self.evaluate(array)?));
                }
                Argument::Value(value) => given.push(Given::Value(self.evaluate(value)?)),
                Argument::Splat(name) => match self.variable(name)? {
                    Value::Table(entries) => {
                        given.extend(entries.iter().map(|(name, value)| {
                            Given::Parameter(name.clone(), Some(value.clone()))
                        }))
                    }
                    values => given.extend(binding::positional(&values)),
                },
                Argument::Verbatim(text) => {
                    self.walker.spend(text.len())?;
                    let words = self.evaluate_all(&cmd::arguments(text)?)?;
                    given.extend(words.into_iter().map(Given::Value));
                }
            }
        }
        Ok(given)
    }

    /// A program gets each item of an array as an argument, and a script block as text.
    fn program_words(&mut self, name: Word, arguments: &[Given]) -> Vec<Word> {
        let mut words = vec![name];
        for argument in arguments {
            match argument {
                Given::Commas(items) => words.push(Word::join(&items.words(), ",")),
                Given::Value(Value::Block(block)) => {
                    self.blocks.mark_followed(block);
                    words.push(Word::new(&block.text));
                }
                _ => words.extend(argument.value().words()),
            }
        }
        words
    }
}

/// Only Windows has aliases such as `rm`, and only Windows PowerShell has `curl` and `wget`. Their
/// short options would pass for shortened parameters, so they need a parameter in full.
fn means_program(cmdlet: Cmdlet<'_>, bound: &Bound, given: &[Given]) -> bool {
    let is_long = |argument: &Given| match argument {
        Given::Parameter(name, _) => name.len() > 2 && cmdlet.parameter(name).is_some(),
        _ => false,
    };
    let is_for_cmdlet = given.iter().any(is_long);
    cmdlet.may_be_program && !is_for_cmdlet && (!bound.fits || cmdlet.name == "Invoke-WebRequest")
}
