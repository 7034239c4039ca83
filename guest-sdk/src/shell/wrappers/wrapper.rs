//! One line of the table of wrappers, and how it reads a command.

use super::{Inner, Place, Wrapped, after_dashes};
use crate::shell::{Options, UNKNOWN, Word};

/// How a program is told what to run. Lists of options are written as for [`Options`].
#[derive(Clone, Copy)]
pub(super) struct Wrapper {
    pub programs: &'static [&'static str],
    /// The words that come first. `a|b` is either word, and `*` is any.
    subcommand: &'static str,
    /// The options that take a value.
    valued: &'static str,
    /// How many operands come before the command, such as a host or a duration.
    operands: usize,
    form: Form,
    /// Options whose value is text for a shell, in place of a command.
    text_option: &'static str,
    /// Options whose value is the program, to which the command's words are arguments.
    program_option: &'static str,
    /// Options with which it runs nothing.
    not_with: &'static str,
    /// First words that are its own subcommands. If it has any, then a file such as `app.ts` or a
    /// script such as `test:unit` is no command either.
    except: &'static str,
    /// Options that say where the command runs.
    directory: &'static str,
    /// Options that move the command to some package of the project. `*` means always.
    in_workspace: &'static str,
    /// Options whose value is `NAME=value`.
    variables: &'static str,
    /// Given no command, it starts a shell that reads standard input.
    or_shell: bool,
    /// The program may be written with a version, as in `prisma@6`.
    package: bool,
    place: Place,
}

/// Where the command stands, and whether a shell reads it.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The remaining words are a program and its arguments.
    Words,
    /// The remaining words are joined, and a shell reads them.
    Joined,
    /// A single word is text for a shell, and several are a program and its arguments.
    TextOrWords,
    /// Each operand is text for a shell.
    EachIsText,
    /// The command follows `--`.
    AfterDashes,
    /// The command follows one of these words.
    AfterOption(&'static str),
    /// No operand is a command.
    NoOperands,
}

pub(super) const fn wrapper(programs: &'static [&'static str]) -> Wrapper {
    Wrapper {
        programs,
        subcommand: "",
        valued: "",
        operands: 0,
        form: Form::Words,
        text_option: "",
        program_option: "",
        not_with: "",
        except: "",
        directory: "",
        in_workspace: "",
        variables: "",
        or_shell: false,
        package: false,
        place: Place::Subshell,
    }
}

/// Defines, for each field, a method of the same name that sets it.
macro_rules! setters {
    ($($field:ident: $type:ty),*) => {
        $(pub const fn $field(self, $field: $type) -> Self {
            Self { $field, ..self }
        })*
    };
}

impl Wrapper {
    setters!(
        subcommand: &'static str, valued: &'static str, operands: usize, form: Form,
        text_option: &'static str, program_option: &'static str,
        not_with: &'static str, except: &'static str,
        directory: &'static str, in_workspace: &'static str, variables: &'static str, place: Place
    );

    pub const fn or_shell(mut self) -> Self {
        self.or_shell = true;
        self
    }

    pub const fn package(mut self) -> Self {
        self.package = true;
        self
    }

    pub const fn in_same_shell(self) -> Self {
        self.place(Place::SameShell)
    }

    pub const fn on_host(self) -> Self {
        self.place(Place::Host)
    }

    pub const fn in_container(self) -> Self {
        self.place(Place::Container)
    }

    /// The container's name comes before the command, as for `docker exec`.
    pub const fn docker_style(self) -> Self {
        self.operands(1)
            .directory("-w --workdir")
            .variables("-e --env")
            .in_container()
    }

    /// What the program would run, or `None` if this line does not fit its arguments.
    pub fn read(&self, args: &[Word]) -> Option<Vec<Wrapped>> {
        let (options, rest) = self.split(args)?;
        if options.has(self.not_with) {
            return None;
        }
        let mut directory = options.value(self.directory).cloned();
        if self.in_workspace == "*" || options.has(self.in_workspace) {
            directory = Some(Word::new(&format!("./{UNKNOWN}")));
        }
        let wrapped = |inner| Wrapped {
            directory: directory.clone(),
            variables: options.values(self.variables).cloned().collect(),
            place: self.place,
            ..Wrapped::new(inner)
        };
        if let Some(text) = options.value(self.text_option) {
            return Some(vec![wrapped(Inner::Text(text.clone()))]);
        }
        if let Some(program) = options.value(self.program_option).filter(|it| *it != "") {
            let words = [std::slice::from_ref(program), rest].concat();
            return Some(vec![wrapped(Inner::Command(words))]);
        }
        let inner = match (self.form, rest) {
            (Form::AfterDashes | Form::AfterOption(_) | Form::NoOperands, []) if !self.or_shell => {
                return None;
            }
            (_, []) if self.or_shell => Inner::Shell,
            (_, [first, ..]) if self.is_own_argument(first) => return None,
            (_, []) if !self.except.is_empty() => return None,
            (_, [only]) if only == "-" => Inner::Shell,
            (Form::EachIsText, _) => {
                let options = Options::parse(args, self.valued);
                let texts = options
                    .operands()
                    .iter()
                    .map(|&text| Inner::Text(text.clone()));
                return Some(texts.map(wrapped).collect());
            }
            (Form::Joined, words) => Inner::Text(Word::join(words, " ")),
            (Form::TextOrWords, words) => Inner::text_or_command(self.without_version(words)),
            (_, words) => Inner::Command(self.without_version(words)),
        };
        Some(vec![wrapped(inner)])
    }

    /// Splits the arguments into the wrapper's options and the words of its command.
    fn split<'a>(&self, args: &'a [Word]) -> Option<(Options<'a>, &'a [Word])> {
        let (mut options, mut rest) = Options::leading(args, self.valued, "");
        for choices in self.subcommand.split_whitespace() {
            let word = rest.split_off_first()?;
            if choices != "*" && !choices.split('|').any(|choice| word == choice) {
                return None;
            }
            rest = options.read_more(rest, self.valued);
        }
        for _ in 0..self.operands {
            if self.place == Place::Host && starts_with_unknown_options(rest) {
                rest = options.read_more(&rest[1..], self.valued);
            }
            rest = rest.get(1..)?;
            if !options.has(self.program_option) {
                rest = options.read_more(rest, self.valued);
            }
        }
        let command = match self.form {
            Form::AfterDashes => after_dashes(args).unwrap_or_default(),
            Form::AfterOption(names) => {
                let option = args
                    .iter()
                    .position(|arg| names.split(' ').any(|it| arg == it))?;
                &args[option + 1..]
            }
            Form::NoOperands => &[],
            _ => return Some((options, rest)),
        };
        // Here options may stand anywhere before the command.
        let own_args = &args[..args.len() - command.len()];
        Some((Options::parse(own_args, self.valued), command))
    }

    fn is_own_argument(&self, word: &Word) -> bool {
        if self.except.is_empty() {
            return false;
        }
        word == "-"
            || word.as_str().contains(['.', ':'])
            || self.except.split(' ').any(|own| word == own)
    }

    fn without_version(&self, words: &[Word]) -> Vec<Word> {
        let mut words = words.to_vec();
        if self.package
            && let Some(program) = words.first_mut()
            && !program.as_str().contains(' ')
            && let Some((name, _)) = program
                .as_str()
                .rsplit_once('@')
                .or(program.as_str().split_once("=="))
            && !name.is_empty()
        {
            program.text = name.into();
        }
        // As in `npm exec prisma -- migrate`.
        if self.package && words.get(1).is_some_and(|word| word == "--") {
            words.remove(1);
        }
        words
    }
}

/// Whether the first word of `ssh $X ...` holds options, and the host comes after it.
fn starts_with_unknown_options(words: &[Word]) -> bool {
    let [first, second, rest @ ..] = words else {
        return false;
    };
    let second = second.as_str();
    let before_command_line = matches!(rest, [only] if only.as_str().contains(' '));
    first.is_wholly_unknown()
        && !second.contains(' ')
        && !second.starts_with('-')
        && (second.contains('@') || before_command_line)
}
