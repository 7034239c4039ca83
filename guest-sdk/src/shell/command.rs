//! One command that would run.

use std::fmt;

use super::{Git, Options, Word};
use crate::files::{Access, Path};

/// A program and its arguments. A wrapper such as `sudo` is one command, and what it runs another.
///
/// ```
/// use hookbox_sdk::Event;
///
/// let script = Event::bash("/usr/bin/psql -qh db.prod <<< 'drop table t'").shell().unwrap();
/// let psql = &script.commands()[0];
/// assert_eq!(psql.program(), "psql");
/// assert_eq!(psql.options("-h --host").value("-h --host").unwrap(), "db.prod");
/// assert_eq!(psql.stdin(), "drop table t");
/// ```
#[derive(Clone, Debug)]
pub struct Command {
    pub(super) program: Word,
    pub(super) words: Vec<Word>,
    pub(super) cwd: Path,
    pub(super) stdin: Word,
    pub(super) code: Option<Word>,
    /// The commands whose output may come out of this one.
    pub(super) inputs: Vec<usize>,
    pub(crate) redirections: Vec<(Access, Word)>,
    /// Its arguments go to commands that the script lists too.
    pub(crate) delegates: bool,
}

impl Command {
    pub(super) fn new(words: Vec<Word>, cwd: Path, stdin: Word) -> Self {
        Self {
            program: words.first().map(program_name).unwrap_or_default(),
            words,
            cwd,
            stdin,
            code: None,
            inputs: Vec::new(),
            redirections: Vec::new(),
            delegates: false,
        }
    }

    /// The program's name, without its directory or `.exe`. Empty for redirections alone.
    pub fn program(&self) -> &str {
        self.program.as_str()
    }

    /// What follows the program.
    pub fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The arguments as options and operands. `valued` lists the options that take a value: see
    /// [`Options::parse`].
    pub fn options(&self, valued: &str) -> Options<'_> {
        Options::parse(self.args(), valued)
    }

    /// The directory that it would run in, after any earlier `cd`.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// What it would read on standard input: a here-document, or what is piped to it.
    pub fn stdin(&self) -> &Word {
        &self.stdin
    }

    /// The text that it would run as a program: that of `eval`, `sh -c` or `python -c`, or what a
    /// shell or an interpreter reads from a pipe. `None` for a script on disk.
    pub fn code(&self) -> Option<&Word> {
        self.code.as_ref()
    }

    /// The command past git's global options, if the program is git or cannot be known.
    pub fn git(&self) -> Option<Git<'_>> {
        Git::of(self)
    }
}

/// The words with spaces between them, for messages. Nothing is quoted.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Word::join(&self.words, " ").fmt(f)
    }
}

fn program_name(word: &Word) -> Word {
    let text = word.as_str();
    let start = text.bytes().rposition(|byte| matches!(byte, b'/' | b'\\'));
    let name = &text[start.map_or(0, |separator| separator + 1)..];
    match name.strip_suffix(".exe").unwrap_or(name) {
        name if name.len() == text.len() => word.clone(),
        name => word.with_text(name),
    }
}
