//! Finding out that a command hook's program or script is missing, without running it.
//!
//! A false alarm is worse here than a missed problem. So only the first command of a line is checked,
//! and only words whose value is certain.

use std::env;
use std::fs::File;
use std::io::Read as _;
use std::path::{Path, PathBuf};

use crate::platform;
use crate::protocol::Agent;
use crate::session::Hooks;
use crate::text::shell_word;

/// Keywords and built-in commands of POSIX shells and bash.
const SHELL_BUILTINS: &str = ": . [ [[ ! { alias builtin case cd command declare echo eval exit \
    export false for function if kill let local printf pwd read readonly return set shopt source \
    test time trap true type ulimit umask unset until wait while";
const INTERPRETERS: &str = ". source sh bash zsh dash python node ruby perl php";

/// The usual way for a hook to name the project, and a one-word stand-in for it.
const GIT_TOPLEVEL: &str = "$(git rev-parse --show-toplevel)";
const GIT_TOPLEVEL_WORD: &str = "$(toplevel)";

/// Why a hook cannot run, and what to do about it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct CannotRun {
    pub cause: String,
    pub fix: String,
}

impl CannotRun {
    pub fn new(cause: impl ToString, fix: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            fix: fix.to_string(),
        }
    }
}

pub(crate) struct ProgramFinder<'a> {
    /// The directory in which commands run.
    dir: &'a Path,
    /// Prefixes such as `$HOME/`, with the directories that they stand for.
    known_prefixes: Vec<(String, &'a Path)>,
}

impl<'a> ProgramFinder<'a> {
    pub fn new(hooks: &'a Hooks) -> Self {
        let home = hooks.host.search().dirs.home.as_deref();
        Self::with_dirs(&hooks.dir, &hooks.config.project, home)
    }

    pub(super) fn with_dirs(dir: &'a Path, project: &'a Path, home: Option<&'a Path>) -> Self {
        let mut known_prefixes = vec![(format!("{GIT_TOPLEVEL_WORD}/"), project)];
        known_prefixes.extend(home.map(|home| ("~/".into(), home)));
        let variables = Agent::ALL
            .iter()
            .filter_map(|agent| agent.adapter().project_dir_variable())
            .chain(["HOOKBOX_PROJECT"])
            .map(|name| (name, project))
            .chain(home.map(|home| ("HOME", home)));
        for (name, dir) in variables {
            known_prefixes.push((format!("${name}/"), dir));
            known_prefixes.push((format!("${{{name}}}/"), dir));
        }
        Self {
            dir,
            known_prefixes,
        }
    }

    /// Checks the first command of a line for a POSIX shell.
    pub fn check_shell_line(&self, line: &str) -> Option<CannotRun> {
        let has_fallback = line.contains("||") && !line.contains("|| exit 2");
        if has_fallback || cfg!(windows) {
            return None;
        }
        let words = first_command(&line.replace(GIT_TOPLEVEL, GIT_TOPLEVEL_WORD));
        let start = words.iter().position(|word| !precedes_program(word))?;
        self.check(&words[start], &words[start + 1..])
    }

    /// Checks `program` and, if it is an interpreter, the script that it is given.
    pub fn check(&self, program: &str, args: &[String]) -> Option<CannotRun> {
        if program.contains('/') {
            if let Some(cannot_run) = check_executable(&self.resolve(program)?) {
                return Some(cannot_run);
            }
        } else if self.is_missing_from_path(program) {
            let cause = format!("`{program}` is not on PATH");
            return Some(CannotRun::new(cause, "install it"));
        }
        check_exists(&self.resolve(script_argument(program, args)?)?)
    }

    fn is_missing_from_path(&self, program: &str) -> bool {
        let is_plain_name = !program.starts_with('-') && self.resolve(program).is_some();
        let lacks_it = |path| !env::split_paths(&path).any(|dir| dir.join(program).is_file());
        is_plain_name
            && !is_listed(SHELL_BUILTINS, program)
            && env::var_os("PATH").is_some_and(lacks_it)
    }

    /// The file that `word` names, or `None` if that depends on something unknown.
    pub fn resolve(&self, word: &str) -> Option<PathBuf> {
        let (dir, rest) = self
            .known_prefixes
            .iter()
            .find_map(|(prefix, dir)| Some((*dir, word.strip_prefix(prefix)?)))
            .unwrap_or((self.dir, word));
        if rest.contains(['$', '`', '*', '?', '[', '(', '{', '~', '=']) {
            return None;
        }
        Some(dir.join(rest).components().collect())
    }
}

/// The words up to the first operator or line break.
fn first_command(line: &str) -> Vec<String> {
    let first_line = line.trim_start().lines().next().unwrap_or_default();
    let mut words = Vec::new();
    for word in shlex::Shlex::new(first_line) {
        if let Some((before_operator, _)) = word.split_once([';', '|', '&', '<', '>']) {
            if !before_operator.is_empty() {
                words.push(before_operator.to_owned());
            }
            break;
        }
        words.push(word);
    }
    words
}

/// An assignment to `PATH` is not skipped. It is taken for an unknown program, which ends the check.
fn precedes_program(word: &str) -> bool {
    matches!(word, "exec" | "env") || (word.contains('=') && !word.starts_with("PATH="))
}

/// The script that `program` is told to run, if `program` is an interpreter such as `python3.12`.
fn script_argument<'a>(program: &str, args: &'a [String]) -> Option<&'a str> {
    let name = program.rsplit('/').next()?;
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !is_listed(INTERPRETERS, name) && !is_listed(INTERPRETERS, unversioned) {
        return None;
    }
    let argument = args
        .iter()
        .find(|arg| !matches!(arg.as_str(), "-u" | "-B"))?;
    let looks_like_file = argument.contains('.') && !argument.starts_with('-');
    looks_like_file.then_some(argument)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

fn check_exists(path: &Path) -> Option<CannotRun> {
    let cause = format!("{} does not exist", path.display());
    (!path.exists()).then(|| CannotRun::new(cause, "restore the file"))
}

fn check_executable(path: &Path) -> Option<CannotRun> {
    if !path.is_file() {
        return check_exists(path);
    }
    let (cause, tool) = if !platform::is_executable(path) {
        ("is not executable", "chmod +x")
    } else if has_crlf_shebang(path) {
        ("has Windows line ends, which break its #! line", "dos2unix")
    } else {
        return None;
    };
    let name = path.to_string_lossy();
    let fix = format!("run `{tool} {}`", shell_word(&name));
    Some(CannotRun::new(format!("{name} {cause}"), fix))
}

/// A program can be executable without being readable, so a failure to read it proves nothing.
fn has_crlf_shebang(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    let first_line = start.split(|&byte| byte == b'\n').next();
    read.is_ok() && first_line.is_some_and(|it| it.starts_with(b"#!") && it.ends_with(b"\r"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn cause(line: &str) -> Option<String> {
        let [dir, project, home] = ["/none/repo/sub", "/none/repo", "/none/home"].map(Path::new);
        let finder = ProgramFinder::with_dirs(dir, project, Some(home));
        Some(finder.check_shell_line(line)?.cause)
    }

    #[test]
    fn a_script_is_looked_for_where_the_shell_would() {
        for (line, path) in [
            ("./guard; true", "/none/repo/sub/guard"),
            (
                "A=1 exec sh -u guard.sh>/dev/null",
                "/none/repo/sub/guard.sh",
            ),
            ("${HOME}/guard || exit 2", "/none/home/guard"),
            ("$(git rev-parse --show-toplevel)/guard", "/none/repo/guard"),
        ] {
            assert_eq!(cause(line), Some(format!("{path} does not exist")));
        }
    }

    #[test]
    fn a_line_that_might_work_raises_no_alarm() {
        for line in [
            "",
            "$TOOLS/guard",
            "./optional || true",
            "PATH=/opt/bin guard",
            "cd sub && ./guard",
            "sh -c 'echo a.b'",
        ] {
            assert_eq!(cause(line), None, "{line}");
        }
    }
}
