//! Hooks that are shell commands.

pub(crate) mod condition;
mod dirs;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub(crate) use dirs::Dirs;

use super::process::{self, Bounds};
use crate::config::{CommandHandler, ShellName};
use crate::platform;
use crate::protocol::{self, Dialect, Event, EventKind, MAX_OUTPUT_BYTES, Verdict};

/// A program that runs the script given as its last argument.
#[derive(Clone, Debug)]
pub(crate) struct Shell {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

impl Shell {
    pub fn from_platform((program, args): (PathBuf, &[&str])) -> Self {
        let args = args.iter().map(OsString::from).collect();
        Self { program, args }
    }

    /// The shell that `handler` names, or else the one that its dialect implies.
    fn chosen_by(handler: &CommandHandler) -> Option<Self> {
        Some(Self::from_platform(
            match (handler.shell, handler.dialect) {
                (Some(ShellName::Bash), _) => ("bash".into(), &["-c"]),
                (Some(ShellName::PowerShell), _) => (
                    "pwsh".into(),
                    &["-NoProfile", "-NonInteractive", "-Command"],
                ),
                (None, Dialect::ClaudeCode) => ("sh".into(), &["-c"]),
                (None, Dialect::Codex) => return None,
            },
        ))
    }

    pub fn command(&self, script: &str, dir: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(dir);
        platform::add_script(&mut command, script);
        command
    }
}

/// Runs a hook. `shell` gives the one for a hook that does not choose its own.
pub(crate) async fn run<'a>(
    handler: &CommandHandler,
    kind: EventKind,
    event: &Event,
    shell: impl FnOnce() -> &'a Shell,
    dirs: Dirs<'_>,
    timeout: Duration,
) -> Verdict {
    let (dir, variables) = (dirs.working_dir(handler, event), dirs.variables());
    let mut command = match (&handler.args, Shell::chosen_by(handler)) {
        (Some(args), _) => without_shell(&handler.command, args, &dir, &variables),
        (None, Some(chosen)) => chosen.command(&handler.command, &dir),
        (None, None) => shell().command(&handler.command, &dir),
    };
    command.envs(variables);
    for (name, path) in &handler.env {
        if *name == "PLUGIN_DATA" {
            // Plugins expect this directory to exist. If it cannot be made, a plugin that uses it
            // reports the error itself.
            let _ = std::fs::create_dir_all(path);
        }
        command.env(name, path);
    }
    let bounds = Bounds {
        timeout,
        output_bytes: MAX_OUTPUT_BYTES,
        end_floods: true,
    };
    let ended = process::run(command, event.payload().as_bytes(), bounds).await;
    let mut verdict = match dirs.layer {
        Some(_) => handler.dialect.judge(kind, &ended.process),
        None => protocol::process::judge(kind, &ended.process),
    };
    if ended.left_child {
        verdict.host_warning.get_or_insert_with(|| {
            "left a child process that kept its output open, so hookbox ended the child. To keep \
             it running, start it with `>/dev/null 2>&1 &`"
                .into()
        });
    }
    verdict
}

/// With no shell to expand them, `${NAME}` is filled in for each of `variables`.
fn without_shell(
    program: &str,
    args: &[String],
    dir: &Path,
    variables: &[(&str, PathBuf)],
) -> Command {
    let fill = |word: &str| {
        variables
            .iter()
            .fold(word.to_owned(), |word, (name, path)| {
                word.replace(&format!("${{{name}}}"), &path.to_string_lossy())
            })
    };
    let mut program = PathBuf::from(fill(program));
    // Systems disagree on where a relative program is when the directory changes too.
    if program.components().count() > 1 {
        program = dir.join(program);
    }
    let mut command = Command::new(platform::find_program(&program, None));
    command
        .args(args.iter().map(|arg| fill(arg)))
        .current_dir(dir);
    command
}
