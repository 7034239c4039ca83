//! Programs that run their arguments as a command.

use super::{Command, Git, Options, UNKNOWN, Word};

/// What a wrapper runs.
pub(super) enum Inner<'a> {
    Command(&'a [Word]),
    /// Text for a shell.
    Text(Word),
    /// A shell that reads standard input.
    Shell,
}

pub(super) struct Wrapped<'a> {
    pub inner: Inner<'a>,
    /// Where it runs, if not where the wrapper does.
    pub directory: Option<Word>,
}

/// How many operands of a wrapper that we do not know are tried as the start of its command.
const MAX_GUESSES: usize = 6;

const SUDO: &str = "-u -g -p -C -D -R -T -U -r -t --user --group --prompt --chdir --chroot";
const RUNNERS: &str = "-p -w --package --with --python --project --directory --env-file \
    --extra --group --from --filter --workspace";

pub(super) fn unwrap(command: &Command) -> Option<Wrapped<'_>> {
    let args = command.args();
    // The options that take a value, and how many operands come before the command.
    let (valued, operands) = match command.program() {
        "nohup" | "builtin" | "setsid" | "chronic" | "unbuffer" | "busybox" | "noglob"
        | "winpty" | "torsocks" | "proxychains" | "proxychains4" | "valgrind" | "cross-env"
        | "fakeroot" => ("", 0),
        "exec" => ("-a", 0),
        "nice" => ("-n --adjustment", 0),
        "ionice" => ("-c -n --class --classdata", 0),
        "time" => ("-f -o --format --output", 0),
        "stdbuf" => ("-i -o -e --input --output --error", 0),
        "caffeinate" => ("-t -w", 0),
        "strace" | "ltrace" => ("-e -o -p -s -u -E -P", 0),
        "xvfb-run" => ("-n -s -f -e --server-args", 0),
        "sshpass" => ("-p -f -d -P", 0),
        "pkexec" => ("--user", 0),
        "npx" | "bunx" | "pnpx" | "uvx" => (RUNNERS, 0),
        "timeout" | "gtimeout" => ("-k -s --kill-after --signal", 1),
        "taskset" | "chrt" | "chroot" | "gosu" => ("", 1),
        "git" => return git(&command.git()?),
        program => return with_own_syntax(program, args),
    };
    let (_, rest) = Options::leading(args, valued, "");
    Some(here(Inner::Command(rest.get(operands..)?)))
}

fn with_own_syntax<'a>(program: &str, args: &'a [Word]) -> Option<Wrapped<'a>> {
    let inner = match program {
        "sudo" | "doas" => return sudo(args),
        // With no command, it prints the variables.
        "env" => return Some(env(args)).filter(|it| !matches!(it.inner, Inner::Command([]))),
        "command" => match Options::leading(args, "", "") {
            (options, _) if options.has("-v -V") => return None,
            (_, rest) => Inner::Command(rest),
        },
        "su" | "runuser" | "script" | "nix-shell" => {
            let options = Options::parse(args, "-c --command --run -s --shell -g -G -u");
            match (options.value("-c --command --run"), after_dashes(args)) {
                (Some(text), _) => Inner::Text(text.clone()),
                (None, Some(rest)) if options.has("-u") => Inner::Command(rest),
                (None, _) => Inner::Shell,
            }
        }
        "flock" => match Options::leading(args, "-w -E --timeout", "").1.get(1..)? {
            [option, text] if option == "-c" || option == "--command" => Inner::Text(text.clone()),
            rest => Inner::Command(rest),
        },
        "watch" => Inner::Text(Word::join(
            Options::leading(args, "-n --interval", "").1,
            " ",
        )),
        "trap" => Inner::Text(Options::leading(args, "", "").1.first()?.clone()),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" => run_by(args, "run")?,
        "npm" | "pnpm" | "yarn" | "bundle" => run_by(args, "exec").or(run_by(args, "dlx"))?,
        "direnv" => Inner::Command(args.get(2..).filter(|_| args[0] == "exec")?),
        "mise" | "dotenv" | "dotenvx" | "op" | "doppler" | "aws-vault" => {
            Inner::Command(after_dashes(args)?)
        }
        _ => return None,
    };
    Some(here(inner))
}

/// Where the command of a user's own wrapper may start.
pub(super) fn guesses(args: &[Word]) -> Vec<&[Word]> {
    let before_dashes = args.iter().take_while(|word| *word != "--").count();
    let is_operand = |start: &usize| !args[*start].as_str().starts_with('-');
    let starts = (0..before_dashes).filter(is_operand).take(MAX_GUESSES);
    starts
        .map(|start| &args[start..])
        .chain(after_dashes(args))
        .collect()
}

fn here(inner: Inner<'_>) -> Wrapped<'_> {
    let directory = None;
    Wrapped { inner, directory }
}

fn after_dashes(args: &[Word]) -> Option<&[Word]> {
    args.get(args.iter().position(|word| word == "--")? + 1..)
}

fn run_by<'a>(args: &'a [Word], subcommand: &str) -> Option<Inner<'a>> {
    let (first, rest) = Options::leading(args, RUNNERS, "").1.split_first()?;
    (first == subcommand).then(|| match Options::leading(rest, RUNNERS, "").1 {
        [only] if only == "-" => Inner::Shell,
        rest => Inner::Command(rest),
    })
}

fn sudo(args: &[Word]) -> Option<Wrapped<'_>> {
    let (options, rest) = Options::leading(args, SUDO, "");
    if options.has("-e --edit") {
        return None;
    }
    let inner = match rest {
        _ if options.has("-l --list") => Inner::Command(&[]),
        [] if options.has("-s -i --shell --login") => Inner::Shell,
        rest => Inner::Command(rest),
    };
    let directory = options.value("-D --chdir").cloned();
    Some(Wrapped { inner, directory })
}

fn env(args: &[Word]) -> Wrapped<'_> {
    let (options, rest) =
        Options::leading(args, "-u -C -S -a --unset --chdir --split-string", "-S");
    let rest = &rest[usize::from(rest.first().is_some_and(|first| first == "-"))..];
    let inner = match options.value("-S --split-string") {
        Some(start) => Inner::Text(Word::join(
            &[std::slice::from_ref(start), rest].concat(),
            " ",
        )),
        None => Inner::Command(rest),
    };
    let directory = options.value("-C --chdir").cloned();
    Wrapped { inner, directory }
}

fn git<'a>(git: &Git<'a>) -> Option<Wrapped<'a>> {
    let mut directory = git.cwd();
    let inner = match (git.subcommand(), Options::leading(git.args(), "", "").1) {
        ("submodule", [foreach, rest @ ..]) if foreach == "foreach" => {
            directory = directory.join(&format!("./{UNKNOWN}"));
            match Options::leading(rest, "", "").1 {
                [text] => Inner::Text(text.clone()),
                words => Inner::Command(words),
            }
        }
        ("bisect", [run, rest @ ..]) if run == "run" => Inner::Command(rest),
        ("for-each-repo", _) => {
            let words = Options::leading(git.args(), "--config", "").1;
            Inner::Text(Word::join(&[&[Word::new("git")], words].concat(), " "))
        }
        ("rebase", _) => {
            let options = git.options("-x --exec");
            let lines: Vec<_> = options.values("-x --exec").cloned().collect();
            Inner::Text(Word::join(&lines, "\n"))
        }
        _ => return None,
    };
    let directory = Some(Word::new(directory.as_str()));
    Some(Wrapped { inner, directory })
}
