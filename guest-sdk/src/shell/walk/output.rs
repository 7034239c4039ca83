//! What a command would print, where that can be known.

use super::{WalkResult, Walker};
use crate::path::Path;
use crate::shell::find::Find;
use crate::shell::syntax::unescape;
use crate::shell::{Command, Options, Unreadable, Word, search};
use crate::temporary::MKTEMP_NAME;

impl Walker<'_> {
    /// Writes the output of the command at `index`, if something reads it.
    pub fn write_output(&mut self, command: &mut Command, index: usize) -> WalkResult {
        if discards_output(command) {
            return Ok(());
        }
        let args = command.args();
        let read: Vec<&Word> = match command.program() {
            "echo" | "printf" | "print" => args.iter().collect(),
            "printenv" => args
                .iter()
                .filter_map(|it| command.var(it.as_str()))
                .collect(),
            _ => {
                let pipes = args.iter().filter_map(|arg| self.streams.contents(arg));
                pipes.chain([&command.stdin]).collect()
            }
        };
        let is_read = self.streams.stdout.is_some();
        let cost = |word: &&Word| {
            if is_read {
                word.weight()
            } else {
                word.sources.len() * 8
            }
        };
        let cost = read.iter().map(cost).fold(0, usize::saturating_add);
        self.bytes = self.bytes.checked_sub(cost).ok_or(Unreadable::TooLarge)?;
        command.inputs = read
            .iter()
            .flat_map(|word| &word.sources)
            .copied()
            .collect();
        if !is_read {
            return Ok(());
        }
        let mut output = match command.program() {
            "printf" => self.printf(command.args())?,
            _ => self.output(command).unwrap_or_else(Word::unknown),
        };
        output.sources = vec![index];
        self.streams.write(output);
        Ok(())
    }

    fn output(&self, command: &Command) -> Option<Word> {
        let (args, stdin) = (command.args(), &command.stdin);
        let operands = || -> Vec<Word> {
            command
                .options("")
                .operands()
                .iter()
                .map(|&word| word.clone())
                .collect()
        };
        let path = |word: &Word| command.cwd.join(word.as_str());
        Some(match (command.program(), args) {
            ("echo", _) => echo(args),
            ("cd" | "set" | "export" | "local", [_, ..])
            | ("test" | "[" | "[[" | ":" | "true" | "exit", _) => Word::default(),
            ("pwd", _) => line(&Word::new(command.cwd.as_str())),
            ("mktemp" | "gmktemp", _) => line(&Word::new(Self::mktemp(command).as_str())),
            ("cat", _) => {
                let files = operands();
                let contents = files
                    .iter()
                    .map(|file| self.streams.contents(file).cloned());
                let contents: Vec<_> = contents
                    .map(|it| it.unwrap_or_else(Word::unknown))
                    .collect();
                if files.is_empty() {
                    stdin.clone()
                } else {
                    Word::join(&contents, "")
                }
            }
            ("head" | "tail", _) if stdin != "" => self.first_or_last(stdin),
            // What these let through is no less dangerous than all of it.
            ("tee" | "sort" | "uniq" | "tac", _) if stdin != "" => stdin.clone(),
            ("tr", [from, _]) if from == "\\n" => stdin.clone(),
            ("grep", _) if stdin != "" && command.options("-e").has("-v") => stdin.clone(),
            ("ls", _) => {
                let mut names = operands();
                if names.is_empty() {
                    names.push(Word::new("*"));
                    names[0].glob = true;
                }
                line(&Word::join(&names, "\n"))
            }
            ("find", _) => line(&Word::join(&Find::parse(args).matches, "\n")),
            ("which", [name]) => line(name),
            ("command" | "type", [_, name]) => line(name),
            ("realpath" | "readlink", [.., name]) => line(&name.with_text(path(name).as_str())),
            ("dirname", [name]) => line(&name.with_text(path(name).join("..").as_str())),
            ("git", [subcommand, option]) if subcommand == "rev-parse" => {
                let project = Path::new(self.project);
                let top = Some(project).filter(|project| command.cwd.is_within(project))?;
                match option.as_str() {
                    "--show-toplevel" => line(&Word::new(top.as_str())),
                    "--git-dir" => line(&Word::new(top.join(".git").as_str())),
                    _ => return None,
                }
            }
            _ => line(&Word::join(&search::listed_files(command)?, "\n")),
        })
    }

    fn mktemp(command: &Command) -> Path {
        let options = command.options("-p --suffix");
        let template = options.operands().first().map(|template| template.as_str());
        let directory = match (options.value("-p --tmpdir"), template) {
            (Some(directory), _) => command.cwd.join(directory.as_str()),
            (None, Some(template)) if !options.has("-t --tmpdir") => {
                command.cwd.join(template).join("..")
            }
            (None, _) => Path::new("/tmp"),
        };
        directory.join(MKTEMP_NAME)
    }

    /// Every conversion is taken for `%s`.
    pub fn printf(&mut self, args: &[Word]) -> WalkResult<Word> {
        let Some((format, mut values)) = Options::leading(args, "-v", "").1.split_first() else {
            return Ok(Word::default());
        };
        let (format, mut text) = (unescape(format.as_str()), String::new());
        loop {
            self.spend(format.len())?;
            let (unused, mut rest) = (values.len(), format.as_str());
            while let Some((before, conversion)) = rest.split_once('%') {
                text.push_str(before);
                let flags = conversion.trim_start_matches(|it: char| "+-.0123456789".contains(it));
                let mut letters = flags.chars();
                match letters.next() {
                    Some('%') | None => text.push('%'),
                    Some(_) => text.push_str(values.split_off_first().map_or("", Word::as_str)),
                }
                rest = letters.as_str();
            }
            text.push_str(rest);
            if values.is_empty() || values.len() == unused {
                let mut output = Word::new(&text);
                output.glob = args.iter().any(Word::is_glob);
                return Ok(output);
            }
        }
    }
}

/// `curl -o /dev/null` only probes.
fn discards_output(command: &Command) -> bool {
    command.program() == "curl" && {
        let options = command.options("-o --output");
        options.operands().len() == 1
            && options
                .value("-o --output")
                .is_some_and(|it| it == "/dev/null")
    }
}

fn line(word: &Word) -> Word {
    word.with_text(&[word.as_str(), "\n"].concat())
}

fn echo(args: &[Word]) -> Word {
    let is_option = |word: &&Word| matches!(word.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en");
    let (options, words) = args.split_at(args.iter().take_while(is_option).count());
    let has = |letter| {
        options
            .iter()
            .any(|option| option.as_str().contains(letter))
    };
    let mut text = Word::join(words, " ");
    if has('e') {
        text = text.with_text(&unescape(text.as_str()));
    }
    if has('n') { text } else { line(&text) }
}
