//! Programs that run their arguments as a command.
//!
//! Most are a line in `table.rs`. The few that no line can describe are read here.

mod git;
mod table;
mod terminals;
mod wrapper;

use super::{Command, Options, Word};

/// One thing that a wrapper runs.
pub(super) struct Wrapped {
    pub inner: Inner,
    /// Where it runs, if not where the wrapper does.
    pub directory: Option<Word>,
    /// `NAME=value` to set a variable, or `NAME` to hand one on to another machine.
    pub variables: Vec<Word>,
    pub removed_variables: Vec<Word>,
    /// It gets none of the variables that the wrapper has.
    pub clears_variables: bool,
    pub place: Place,
}

pub(super) enum Inner {
    Command(Vec<Word>),
    /// Text for a shell.
    Text(Word),
    /// Text for a shell, and its positional parameters.
    Script(Word, Vec<Word>),
    /// A shell that reads standard input.
    Shell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// A `cd` or an assignment lasts after the command.
    SameShell,
    Subshell,
    /// Another machine, where the command starts in the home.
    Host,
    Container,
}

impl Wrapped {
    fn new(inner: Inner) -> Self {
        Self {
            inner,
            directory: None,
            variables: Vec::new(),
            removed_variables: Vec::new(),
            clears_variables: false,
            place: Place::Subshell,
        }
    }
}

impl Inner {
    fn text_or_command(words: Vec<Word>) -> Self {
        match words.as_slice() {
            [text] => Self::Text(text.clone()),
            _ => Self::Command(words),
        }
    }
}

/// What the command would run, if it is a wrapper.
pub(super) fn unwrap(command: &Command) -> Option<Vec<Wrapped>> {
    let (program, args) = (command.program(), command.args());
    let wrapped = match program {
        "git" => git::unwrap(&command.git()?, &command.words)?,
        "env" | "genv" => env(args)?,
        "sudo" | "doas" => sudo(args)?,
        "trap" => Wrapped::new(Inner::Text(
            Options::leading(args, "", "").1.first()?.clone(),
        )),
        "tmux" => return terminals::tmux(args),
        "screen" if args.iter().any(|arg| arg == "stuff") => terminals::screen_stuff(args)?,
        _ if program == "py" || program.starts_with("python") => python_module(args)?,
        _ => {
            let mut lines = table::WRAPPERS
                .iter()
                .filter(|it| it.programs.contains(&program));
            return lines.find_map(|line| line.read(args));
        }
    };
    Some(vec![wrapped])
}

/// The program of a wrapper that a user names as it is typed, such as `./bin/acme run`.
pub(super) fn program_of(wrapper: &str) -> String {
    let first_word = wrapper.split(' ').next().unwrap_or_default();
    super::command::program_name(&Word::new(first_word)).to_string()
}

/// Where the command of a user's own wrapper may start: at one of its first operands, or after `--`.
pub(super) fn guesses(args: &[Word]) -> Vec<&[Word]> {
    const MAX_GUESSES: usize = 6;
    let before_dashes = args.iter().take_while(|word| *word != "--").count();
    let is_operand = |start: &usize| !args[*start].as_str().starts_with('-');
    let starts = (0..before_dashes).filter(is_operand).take(MAX_GUESSES);
    starts
        .map(|start| &args[start..])
        .chain(after_dashes(args))
        .collect()
}

/// The text that a user's own wrapper is given in place of a command, as in `retry 3 'make test'`.
pub(super) fn quoted_command(args: &[Word]) -> Option<&Word> {
    let (last, before) = args.split_last()?;
    let is_option_or_number = |word: &Word| {
        word.as_str()
            .starts_with(|it: char| it == '-' || it.is_ascii_digit())
    };
    (last.as_str().contains(' ') && before.iter().all(is_option_or_number)).then_some(last)
}

fn after_dashes(args: &[Word]) -> Option<&[Word]> {
    args.get(args.iter().position(|word| word == "--")? + 1..)
}

fn sudo(args: &[Word]) -> Option<Wrapped> {
    let valued = "-u -g -p -C -D -R -T -U -r -t --user --group --prompt --chdir --chroot";
    let (options, rest) = Options::leading(args, valued, "");
    if options.has("-e --edit") {
        return None;
    }
    let mut wrapped = Wrapped::new(match rest {
        // It only says whether the command would be allowed.
        _ if options.has("-l --list") => Inner::Command(Vec::new()),
        [] if options.has("-s -i --shell --login") => Inner::Shell,
        words => Inner::Command(words.to_vec()),
    });
    wrapped.directory = options.value("-D --chdir").cloned();
    Some(wrapped)
}

/// `None` without a command: then `env` prints the variables.
fn env(args: &[Word]) -> Option<Wrapped> {
    let valued = "-u -C -S -a --unset --chdir --split-string";
    let (options, mut rest) = Options::leading(args, valued, "-S");
    if rest.first().is_some_and(|first| first == "-") {
        rest = &rest[1..];
    }
    let mut wrapped = Wrapped::new(match options.value("-S --split-string") {
        Some(start) => Inner::Text(Word::join(
            &[std::slice::from_ref(start), rest].concat(),
            " ",
        )),
        None if rest.iter().all(|word| word.as_assignment().is_some()) => return None,
        None => Inner::Command(rest.to_vec()),
    });
    wrapped.directory = options.value("-C --chdir").cloned();
    wrapped.removed_variables = options.values("-u --unset").cloned().collect();
    wrapped.clears_variables = options.has("-i --ignore-environment");
    Some(wrapped)
}

/// `python -m alembic` runs `alembic`.
fn python_module(args: &[Word]) -> Option<Wrapped> {
    let (options, rest) = Options::leading(args, "-c -m -W -X", "-c -m");
    // `venv` is part of Python, and no program of its own.
    let module = options.value("-m").filter(|module| *module != "venv")?;
    let words = [std::slice::from_ref(module), rest].concat();
    Some(Wrapped::new(Inner::Command(words)))
}
