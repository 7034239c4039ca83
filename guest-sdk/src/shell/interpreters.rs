//! Where a shell or an interpreter gets its program.

use super::{Options, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Shell,
    Python,
    JavaScript,
    /// Perl and Ruby, whose calls need no parentheses.
    PerlOrRuby,
    Php,
    Awk,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Inline(Word),
    Stdin,
    File(Word),
    /// A module, or nothing that runs.
    Elsewhere,
}

pub(crate) struct Invocation<'a> {
    pub language: Language,
    pub source: Source,
    /// What the program is given.
    pub args: &'a [Word],
    /// As with `perl -i`.
    pub edits_in_place: bool,
}

/// An interpreter's options.
struct Syntax {
    language: Language,
    /// Those that take a value.
    valued: &'static str,
    /// Those whose value is the program.
    inline: &'static str,
    /// Those with which it reads no program from an operand or from standard input.
    elsewhere: &'static str,
}

/// The options that take a value. Node's include those of `tsx` and `ts-node`.
const NODE: &str = "-e --eval -r --require --import --loader --experimental-loader --input-type \
    -C --conditions --env-file --env-file-if-exists --watch-path -P --project --tsconfig \
    -O --compiler-options";
const BUN: &str = "-e --eval -r --preload --require --import -c --config --cwd -d --define \
    --env-file -F --filter --tsconfig-override";
const DENO: &str = "-c --config --import-map --cert --ext --location -L --log-level --seed";

pub(crate) fn invocation<'a>(program: &str, args: &'a [Word]) -> Option<Invocation<'a>> {
    use Language::{JavaScript, Other, PerlOrRuby, Php, Python};
    let unversioned = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    let (language, valued, inline, elsewhere) = match unversioned {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" | "rbash" | "fish" | "csh"
        | "tcsh" => return Some(shell(args)),
        "awk" | "gawk" | "mawk" | "nawk" => return Some(awk(args)),
        "python" | "pypy" | "py" => (Python, "-c -m -W -X", "-c", "-m -V --version"),
        "node" | "nodejs" | "tsx" | "ts-node" => (
            JavaScript,
            NODE,
            "-e --eval",
            "-c --check --test -v --version",
        ),
        "bun" => (JavaScript, BUN, "-e --eval", "-v --version"),
        "deno" => (JavaScript, DENO, "", "-V -v --version"),
        "perl" => (PerlOrRuby, "-e -E -I -M? -m? -i? -F?", "-e -E", "-c -v"),
        "ruby" => (PerlOrRuby, "-e -r -I -C -E -i? -F?", "-e", "-c --version"),
        "php" => (Php, "-r -R -d -c -S", "-r -R", "-l -S -v --version"),
        "lua" | "luajit" | "rscript" | "osascript" | "julia" | "tclsh" => {
            (Other, "-e -l", "-e", "")
        }
        _ => return None,
    };
    let syntax = Syntax {
        language,
        valued,
        inline,
        elsewhere,
    };
    let from_subcommand = match unversioned {
        "deno" | "bun" => Options::leading(args, valued, "").1,
        _ => &[],
    };
    Some(match (unversioned, from_subcommand) {
        ("deno" | "bun", [run, rest @ ..]) if run == "run" => syntax.read(rest),
        ("deno", [eval, rest @ ..]) if eval == "eval" => {
            let (_, rest) = Options::leading(rest, "", "");
            first_as_program(language, rest, Source::Inline)
        }
        _ => syntax.read(args),
    })
}

/// The file that holds the program, if it is an operand, and the program's arguments.
pub(super) fn script_file<'a>(program: &str, args: &'a [Word]) -> Option<(&'a Word, &'a [Word])> {
    if matches!(program, "source" | ".") {
        return Options::leading(args, "", "").1.split_first();
    }
    let invocation = invocation(program, args)?;
    // awk takes its file as the value of an option.
    if !matches!(invocation.source, Source::File(_)) || invocation.language == Language::Awk {
        return None;
    }
    let file = args[..args.len() - invocation.args.len()].last()?;
    Some((file, invocation.args))
}

impl Syntax {
    fn read<'a>(&self, args: &'a [Word]) -> Invocation<'a> {
        // What follows Python's program is that program's own.
        let last = if self.language == Language::Python {
            "-c -m"
        } else {
            ""
        };
        let (options, rest) = Options::leading(args, self.valued, last);
        let lines: Vec<_> = options.values(self.inline).cloned().collect();
        let given = |source| Invocation {
            language: self.language,
            source,
            args: rest,
            edits_in_place: false,
        };
        let last_option = args[..args.len() - rest.len()].last();
        let is_after_dashes = last_option.is_some_and(|it| it == "--");
        let mut invocation = if !lines.is_empty() {
            given(Source::Inline(Word::join(&lines, "\n")))
        } else if options.has(self.elsewhere) {
            given(Source::Elsewhere)
        } else if self.language == Language::JavaScript && options.has("-p --print") {
            first_as_program(self.language, rest, Source::Inline)
        } else if self.language == Language::Php && is_after_dashes {
            // For PHP, what follows `--` is never the script.
            given(Source::Stdin)
        } else {
            first_as_program(self.language, rest, Source::File)
        };
        invocation.edits_in_place = self.language == Language::PerlOrRuby && options.has("-i");
        invocation
    }
}

fn first_as_program(
    language: Language,
    mut args: &[Word],
    source: fn(Word) -> Source,
) -> Invocation<'_> {
    let first = args.split_off_first().filter(|first| *first != "-");
    Invocation {
        language,
        source: first.cloned().map_or(Source::Stdin, source),
        args,
        edits_in_place: false,
    }
}

/// The program is the first operand, unless an option gives it.
fn awk(args: &[Word]) -> Invocation<'_> {
    let (options, rest) = Options::leading(args, "-F -v -f -e -i --file --source", "");
    let given = |source| Invocation {
        language: Language::Awk,
        source,
        args: rest,
        edits_in_place: false,
    };
    let mut invocation = match (options.value("-e --source"), options.value("-f --file")) {
        (Some(program), _) => given(Source::Inline(program.clone())),
        (None, Some(file)) => given(Source::File(file.clone())),
        (None, None) if rest.is_empty() => given(Source::Elsewhere),
        (None, None) => first_as_program(Language::Awk, rest, Source::Inline),
    };
    invocation.edits_in_place = options.values("-i").any(|library| library == "inplace");
    invocation
}

/// A shell's options may start with `+`, and `-c` is a flag that says what the first operand is.
fn shell(mut args: &[Word]) -> Invocation<'_> {
    let (mut inline, mut stdin, mut runs) = (false, false, true);
    while let Some(option) = args.first().map(Word::as_str)
        && option.starts_with(['-', '+'])
    {
        args = &args[1..];
        match option {
            "-" | "--" => break,
            "--rcfile" | "--init-file" => args = args.get(1..).unwrap_or_default(),
            "--command" => inline = true,
            "--version" | "--help" => runs = false,
            _ if option.starts_with("--") => {}
            _ => {
                inline |= option.contains('c');
                stdin |= option.contains('s');
                // `-n` only checks the syntax.
                if option.contains('n') {
                    runs = option.starts_with('+');
                }
                args = args
                    .get(option.matches(['o', 'O']).count()..)
                    .unwrap_or_default();
            }
        }
    }
    let source = if !runs {
        Source::Elsewhere
    } else if inline {
        return first_as_program(Language::Shell, args, Source::Inline);
    } else if stdin {
        Source::Stdin
    } else {
        return first_as_program(Language::Shell, args, Source::File);
    };
    Invocation {
        language: Language::Shell,
        source,
        args,
        edits_in_place: false,
    }
}
