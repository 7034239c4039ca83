//! Finding, without running it, that a command hook's program or script is missing.
//!
//! Only the first command of the line is judged, and only words whose value is certain: a missed
//! fault costs less here than a false alarm.

use std::env;
use std::fs::File;
use std::io::Read as _;
use std::path::{Path, PathBuf};

use crate::platform;
use crate::text::shell_word;

/// What a POSIX shell or bash runs by itself.
const SHELLS_OWN: &str = ": . [ [[ ! { alias builtin case cd command declare echo eval exit export \
    false for function if kill let local printf pwd read readonly return set shopt source test \
    time trap true type ulimit umask unset until wait while";
const INTERPRETERS: &str = ". source sh bash zsh dash python node ruby perl php";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Fault {
    pub what: String,
    pub fix: String,
}

/// Where a command runs.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub dir: &'a Path,
    pub project: &'a Path,
    pub home: Option<&'a Path>,
}

impl Surroundings<'_> {
    pub fn fault_in_line(&self, line: &str) -> Option<Fault> {
        if cfg!(windows) {
            return None;
        }
        let line = line.replace("$(git rev-parse --show-toplevel)", "$CLAUDE_PROJECT_DIR");
        let mut words = Vec::new();
        for word in shlex::Shlex::new(line.trim_start().lines().next()?) {
            match word.split_once([';', '|', '&', '<', '>']) {
                Some((start, _)) => {
                    words.extend((!start.is_empty()).then(|| start.to_owned()));
                    break;
                }
                None => words.push(word),
            }
        }
        // The line may go on to something else when this part fails.
        let has_fallback = line.contains("||") && !line.contains("|| exit 2");
        let is_prefix = |word: &&String| {
            (word.contains('=') && !word.starts_with("PATH="))
                || ["exec", "env"].contains(&&***word)
        };
        let words = Vec::from_iter(words.iter().skip_while(is_prefix).map(String::as_str));
        let (program, args) = words.split_first().filter(|_| !has_fallback)?;
        self.fault(program, args)
    }

    pub fn fault(&self, program: &str, args: &[&str]) -> Option<Fault> {
        let is_listed = |list: &str, name: &str| list.split_whitespace().any(|it| it == name);
        if program.contains('/') {
            if let Some(fault) = not_runnable(&self.path(program)?) {
                return Some(fault);
            }
        } else if !is_listed(SHELLS_OWN, program) {
            let search = env::var_os("PATH")?;
            let plain = !program.starts_with('-') && self.path(program).is_some();
            if plain && !env::split_paths(&search).any(|dir| dir.join(program).is_file()) {
                return Some(Fault {
                    what: format!("`{program}` is not on PATH"),
                    fix: "install it".into(),
                });
            }
        }
        let name = program.rsplit('/').next()?;
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let runs_script = is_listed(INTERPRETERS, name) || is_listed(INTERPRETERS, unversioned);
        let script = args.iter().find(|arg| !matches!(**arg, "-u" | "-B"));
        let script = script.filter(|arg| runs_script && arg.contains('.') && !arg.starts_with('-'));
        missing(&self.path(script?)?)
    }

    /// The file that `word` names, unless that depends on something unknown.
    fn path(&self, word: &str) -> Option<PathBuf> {
        let starts = [
            ("~/", self.home),
            ("$HOME/", self.home),
            ("${HOME}/", self.home),
            ("$CLAUDE_PROJECT_DIR/", Some(self.project)),
            ("${CLAUDE_PROJECT_DIR}/", Some(self.project)),
        ];
        let known =
            (starts.iter()).find_map(|(start, dir)| Some((*dir, word.strip_prefix(start)?)));
        let (dir, rest) = known.unwrap_or((Some(self.dir), word));
        let certain = !rest.contains(['$', '`', '*', '?', '[', '(', '{', '~', '=']);
        Some(dir.filter(|_| certain)?.join(rest).components().collect())
    }
}

fn missing(path: &Path) -> Option<Fault> {
    (!path.exists()).then(|| Fault {
        what: format!("{} does not exist", path.display()),
        fix: "put the file back".into(),
    })
}

fn not_runnable(path: &Path) -> Option<Fault> {
    let name = path.to_string_lossy();
    let fault = |what: &str, fix: &str| Fault {
        what: format!("{name} {what}"),
        fix: format!("run `{fix} {}`", shell_word(&name)),
    };
    if !path.is_file() {
        return missing(path);
    }
    if !platform::is_executable(path) {
        return Some(fault("is not executable", "chmod +x"));
    }
    let mut start = Vec::new();
    let file = File::open(path).ok()?;
    file.take(256).read_to_end(&mut start).ok()?;
    let first_line = start.split(|byte| *byte == b'\n').next()?;
    (first_line.starts_with(b"#!") && first_line.ends_with(b"\r"))
        .then(|| fault("has Windows line ends, which break its #! line", "dos2unix"))
}
