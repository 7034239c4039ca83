//! One command that would run.

use std::fmt;
use std::ops::Range;

use super::environment::Environment;
use super::powershell::{Dialect, cmdlets, launch};
use super::{Git, Options, Word, interpreters};
use crate::access::Access;
use crate::path::Path;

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
    pub(super) env: Environment,
    pub(super) remote: bool,
    /// For git, the keys and values that the call configures other than by `-c`.
    pub(super) git_config: Vec<(Word, Word)>,
    /// Its standard output goes straight to the transcript.
    pub(super) prints: bool,
    pub(super) stdin: Word,
    pub(super) code: Option<Word>,
    /// For a cmdlet, which of its arguments are the names of parameters.
    pub(super) parameters: Option<Vec<usize>>,
    /// The commands whose output may come out of this one.
    pub(super) inputs: Vec<usize>,
    pub(crate) redirections: Vec<(Access, Word)>,
    /// Which of the redirections takes its standard output, and the text that goes there.
    pub(crate) redirected_output: Option<(usize, Word)>,
    /// Its standard output goes to `/dev/null`.
    pub(crate) discards_output: bool,
    /// Its arguments go to commands that the script lists too.
    pub(crate) is_wrapper: bool,
}

impl Command {
    pub(super) fn new(words: Vec<Word>, cwd: Path, stdin: Word) -> Self {
        Self {
            program: words.first().map(program_name).unwrap_or_default(),
            words,
            cwd,
            env: Environment::default(),
            remote: false,
            git_config: Vec::new(),
            prints: false,
            stdin,
            code: None,
            parameters: None,
            inputs: Vec::new(),
            redirections: Vec::new(),
            redirected_output: None,
            discards_output: false,
            is_wrapper: false,
        }
    }

    /// The program's name in lower case, without its directory, `.exe`, `.cmd` or `.bat`. Empty for
    /// redirections alone.
    pub fn program(&self) -> &str {
        self.program.as_str()
    }

    /// The directory part of the program, as it is written: `.` for `./build.sh`. `None` if the
    /// shell would look the name up.
    pub fn program_dir(&self) -> Option<&str> {
        let path = self.words.first()?.as_str();
        let separator = path.rfind(['/', '\\'])?;
        // The root keeps its slash.
        Some(&path[..separator.max(1)])
    }

    /// The variables that the call sets for it, in the order of their names: by `NAME=value`
    /// before it or a wrapper, by `env`, or by an earlier `export`. What the user's shell already
    /// sets is not seen.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let script = Event::bash("export A=1; B=2 sudo C=3 aws s3 ls").shell().unwrap();
    /// let aws = script.commands().last().unwrap();
    /// assert_eq!(aws.env().map(|(name, _)| name).collect::<Vec<_>>(), ["A", "B", "C"]);
    /// assert_eq!(aws.var("B").unwrap(), "2");
    /// ```
    pub fn env(&self) -> impl Iterator<Item = (&str, &Word)> {
        self.env.iter()
    }

    /// One variable of [`Self::env`].
    pub fn var(&self, name: &str) -> Option<&Word> {
        self.env.get(name)
    }

    /// Whether it runs on another machine or in a container, as behind `ssh` or `docker exec`.
    /// The project is not there, and the event's home stands for the home on that side.
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    /// Whether it hands its arguments to commands that the script lists too, as `sudo` does.
    pub fn is_wrapper(&self) -> bool {
        self.is_wrapper
    }

    /// Where it stands in the call's text, in bytes, from its program to its last argument. A
    /// rewrite can replace that much and keep the rest of a chain. `None` if the command is inside
    /// a string, as for `sh -c`, or between backquotes.
    ///
    /// Each round of a loop has the same span, and a wrapper's span includes its command's.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let text = "cd web && CI=1 npm test 2>&1 | tail";
    /// let script = Event::bash(text).shell().unwrap();
    /// assert_eq!(&text[script.commands()[1].span().unwrap()], "npm test");
    /// ```
    pub fn span(&self) -> Option<Range<usize>> {
        let start = self.words.first()?.span?.start;
        let end = self
            .words
            .iter()
            .filter_map(|word| word.span)
            .map(|span| span.end)
            .max()?;
        Some(start as usize..end as usize)
    }

    /// What follows the program.
    pub fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The arguments as options and operands. `valued` lists the options that take a value: see
    /// [`Options::parse`].
    ///
    /// A PowerShell cmdlet needs no such list. Its options are its parameters, by their full names:
    ///
    /// ```
    /// use hookbox_sdk::{Event, json};
    ///
    /// let event = Event::tool("PowerShell", json!({"command": "ri bin, obj -r -fo"}));
    /// let script = event.shell().unwrap();
    /// let command = &script.commands()[0];
    /// assert_eq!(command.program(), "remove-item");
    /// assert!(command.options("").has("-Recurse"));
    /// assert!(command.options("").values("-Path").eq(["bin", "obj"]));
    /// ```
    pub fn options(&self, valued: &str) -> Options<'_> {
        match &self.parameters {
            Some(names) => Options::of_cmdlet(self.args(), names),
            None => Options::parse(self.args(), valued),
        }
    }

    /// Whether it is a PowerShell cmdlet, and not a program.
    pub fn is_cmdlet(&self) -> bool {
        self.parameters.is_some()
    }

    /// The other names by which PowerShell knows a cmdlet. A program has none.
    ///
    /// ```
    /// use hookbox_sdk::{Event, json};
    ///
    /// let event = Event::tool("PowerShell", json!({"command": "Remove-Item a.txt"}));
    /// let script = event.shell().unwrap();
    /// assert!(script.commands()[0].is_cmdlet());
    /// assert!(script.commands()[0].aliases().any(|name| name == "rm"));
    /// ```
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        let aliases = self.is_cmdlet().then(|| cmdlets::aliases(self.program()));
        aliases.into_iter().flatten().map(|alias| -> &str { alias })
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

    /// The script on disk that a shell, an interpreter or `source` would run, and its arguments.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let script = Event::bash("bash -euo pipefail deploy.sh prod").shell().unwrap();
    /// let (file, args) = script.commands()[0].script_file().unwrap();
    /// assert!(file == "deploy.sh" && args == ["prod"]);
    /// ```
    pub fn script_file(&self) -> Option<(&Word, &[Word])> {
        match Dialect::of_program(self.program()) {
            Some(Dialect::PowerShell) => launch::script_file(self),
            _ => interpreters::script_file(self.program(), self.args()),
        }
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

pub(super) fn program_name(word: &Word) -> Word {
    let text = word.as_str();
    let start = text.bytes().rposition(|byte| matches!(byte, b'/' | b'\\'));
    let name = &text[start.map_or(0, |separator| separator + 1)..];
    // In zsh, `=git` is the path of git.
    let name = name.strip_prefix('=').unwrap_or(name);
    if name.len() == text.len() && !name.bytes().any(|it| it == b'.' || it.is_ascii_uppercase()) {
        return word.clone();
    }
    // macOS and Windows find a program whatever its case.
    let name = name.to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "bat")) => word.with_text(stem),
        _ => word.with_text(&name),
    }
}
