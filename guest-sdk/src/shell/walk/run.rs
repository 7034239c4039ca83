//! Simple commands, and the commands that they run in turn.

use super::streams::Redirections;
use super::{Walked, Walker};
use crate::shell::find::Find;
use crate::shell::interpreters::{self, Invocation, Language, Source};
use crate::shell::syntax::{Phrase, assigned_name, name_length};
use crate::shell::wrappers::{self, Inner, Wrapped};
use crate::shell::{Command, Options, Word, one_liner};

const XARGS: &str = "-a -d -E -I -J -L -n -P -s -i? -l? -e? --arg-file --delimiter --max-args \
    --max-procs --max-chars -j --jobs";

impl Walker<'_> {
    pub fn simple(&mut self, phrase: &Phrase) -> Walked {
        self.step()?;
        let first_sink = self.streams.sinks.len();
        let assignments = phrase.words.iter().map_while(|word| assigned_name(word));
        let (assignments, words) = phrase.words.split_at(assignments.count());
        let mut words = self.expand_command(words)?;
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
        self.redirected(&phrase.redirects, first_sink, &mut |walker, files| {
            walker.run(std::mem::take(&mut words), files)
        })?;
        self.restore(saved)
    }

    /// Lists a command, and follows it.
    pub fn run(&mut self, words: Vec<Word>, redirections: Redirections) -> Walked {
        if words.is_empty() && redirections.is_empty() {
            return Ok(());
        }
        let stdin = self.streams.stdin.clone();
        self.spend(self.scope.cwd.as_str().len() * (1 + words.len()) + stdin.sources.len() * 16)?;
        let mut command = Command::new(words, self.scope.cwd.clone(), stdin);
        command.redirections = redirections;
        command.env = self.scope.env.clone();
        command.remote = self.scope.remote;
        command.prints = !self.streams.hidden;
        // It keeps its place before the commands that it runs.
        let index = self.script.commands.len();
        let place = Command::new(Vec::new(), command.cwd.clone(), Word::default());
        self.script.commands.push(place);
        let followed = self.follow(&mut command, index);
        self.script.commands[index] = command;
        followed
    }

    fn follow(&mut self, command: &mut Command, index: usize) -> Walked {
        let Some(first) = command.words.first() else {
            // `$(< file)`
            self.streams.write(command.stdin.clone());
            return Ok(());
        };
        if let Some(function) = self.function(first)? {
            command.delegates = true;
            return self.call(function, command.args());
        }
        if first.is_wholly_unknown() {
            // It may be a whole command, or a wrapper such as `$SUDO`, or nothing.
            command.code = Some(first.clone());
            self.inner(command.args())?;
        } else if self.wrappers.iter().any(|name| name == command.program()) {
            command.delegates = true;
            let guesses = wrappers::guesses(command.args());
            return guesses.into_iter().try_for_each(|words| self.inner(words));
        } else if let Some(wrapped) = wrappers::unwrap(command) {
            let code = self.wrapped(command, wrapped)?;
            (command.code, command.delegates) = (code, true);
            return Ok(());
        } else if let Some(invocation) = interpreters::invocation(command.program(), command.args())
        {
            command.code = self.interpret(&invocation)?;
        } else {
            match command.program() {
                "eval" | "source" | "." => return self.evaluate(command),
                "xargs" | "parallel" => {
                    command.delegates = true;
                    return self.xargs(command.args());
                }
                "find" if self.find(command.args())? => return Ok(()),
                _ => self.builtin(command)?,
            }
        }
        self.write_output(command, index)
    }

    /// Runs the words that a wrapper was given.
    fn inner(&mut self, mut words: &[Word]) -> Walked {
        self.step()?;
        self.spend_on(words)?;
        let mut saved = Vec::new();
        while let Some(first) = words.first()
            && let (name, value) = first.as_str().split_at(name_length(first.as_str()))
            && let Some(value) = value.strip_prefix('=')
        {
            saved.push(self.scope.save(name));
            self.set(name, [first.with_text(value)])?;
            self.export(name)?;
            words = &words[1..];
        }
        self.deeper(|walker| walker.run(words.to_vec(), Vec::new()))?;
        self.restore(saved)
    }

    /// Gives the code that the wrapper hands to a shell.
    fn wrapped(&mut self, wrapper: &Command, wrapped: Wrapped<'_>) -> Walked<Option<Word>> {
        let mut code = None;
        let walk = |walker: &mut Self| {
            if let Some(directory) = &wrapped.directory {
                walker.change_directory(directory)?;
            }
            match wrapped.inner {
                Inner::Command(words) => walker.inner(words),
                Inner::Text(text) => walker.text(code.insert(text).as_str()),
                Inner::Shell => walker.piped_text(code.insert(wrapper.stdin.clone())),
            }
        };
        match wrapper.program() {
            "command" | "builtin" | "time" => walk(self)?,
            _ => self.subshell(walk)?,
        }
        Ok(code)
    }

    /// Runs text that came from standard input, which its commands then find used up.
    fn piped_text(&mut self, text: &Word) -> Walked {
        self.with_stdin(Word::default(), |walker| walker.text(text.as_str()))
    }

    fn evaluate(&mut self, command: &mut Command) -> Walked {
        let args = command.args();
        let args = &args[usize::from(args.first().is_some_and(|first| first == "--"))..];
        if command.program() == "eval" {
            let code = Word::join(args, " ");
            command.delegates = true;
            return self.text(command.code.insert(code).as_str());
        }
        command.code = args
            .first()
            .and_then(|it| self.streams.contents(it))
            .cloned();
        (command.code.as_ref()).map_or(Ok(()), |code| self.piped_text(code))
    }

    /// Gives the code that the interpreter runs.
    fn interpret(&mut self, invocation: &Invocation<'_>) -> Walked<Option<Word>> {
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
                let (zero, args) =
                    (invocation.args.split_at_checked(usize::from(is_inline))).unwrap_or_default();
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
            let words: Vec<_> = (call.args.iter().filter(|_| call.spawns()))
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

    fn xargs(&mut self, args: &[Word]) -> Walked {
        let (options, words) = Options::leading(args, XARGS, "");
        let mut lists = words.splitn(2, |word| word == ":::");
        let (words, listed) = (lists.next().unwrap_or_default(), lists.next());
        let input = match (listed, options.value("-a --arg-file")) {
            (Some(listed), _) => Word::join(listed, "\n"),
            (None, Some(file)) => self
                .streams
                .contents(file)
                .cloned()
                .unwrap_or_else(Word::unknown),
            (None, None) => self.streams.stdin.clone(),
        };
        let has_braces = words.iter().any(|word| word.as_str().contains("{}"));
        let placeholder = options.value("-I -J -i --replace").map(Word::as_str);
        let placeholder = placeholder.or(has_braces.then_some("{}"));
        let splits_lines = placeholder.is_none() && !options.has("-0 --null -d --delimiter");
        let mut items = Vec::new();
        for item in input
            .as_str()
            .split(|it| matches!(it, '\n' | '\0') || splits_lines && it == ' ')
        {
            if !item.is_empty() {
                items.push(input.with_text(item.trim_matches(['"', '\''])));
                self.spend(items.last().map_or(0, Word::weight))?;
            }
        }
        if items.is_empty() {
            items.push(Word::unknown());
        }
        let echo = [Word::new("echo")];
        let words = if words.is_empty() { &echo } else { words };
        self.with_stdin(Word::default(), |walker| match placeholder {
            Some(placeholder) => walker.for_each(words, placeholder, &items),
            None => walker.subshell(|walker| walker.inner(&[words, &items].concat())),
        })
    }

    /// Gives whether it runs any command.
    fn find(&mut self, args: &[Word]) -> Walked<bool> {
        let find = Find::parse(args);
        self.spend_on(&find.matches)?;
        for words in &find.commands {
            self.for_each(words, "{}", &find.matches)?;
        }
        Ok(!find.commands.is_empty())
    }

    fn for_each(&mut self, words: &[Word], placeholder: &str, items: &[Word]) -> Walked {
        let uses: usize = words
            .iter()
            .map(|it| it.as_str().matches(placeholder).count())
            .sum();
        for item in items {
            self.spend(uses.saturating_mul(item.weight()))?;
            let words: Vec<_> = words
                .iter()
                .map(|it| it.replace(placeholder, item))
                .collect();
            self.subshell(|walker| walker.inner(&words))?;
        }
        Ok(())
    }
}
