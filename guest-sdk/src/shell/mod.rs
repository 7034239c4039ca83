//! The commands that a call would run.
//!
//! [`Event::shell`] follows the text as bash would, and runs nothing. It finds each command in a
//! list, pipeline, subshell, substitution, function or loop; behind `sudo`, `xargs`, `npx`, `ssh`
//! and other wrappers; and in text that is handed to a shell. Comments, messages and
//! other programs' here-documents are data, and yield none.
//!
//! ```
//! use hookbox_sdk::Event;
//!
//! let event = Event::bash("echo 'rm a'; cd web && sudo sh -c 'rm -r \"dist\"'");
//! let script = event.shell().unwrap();
//! let removals: Vec<_> = script.commands().iter().filter(|it| it.program() == "rm").collect();
//! assert_eq!(removals.len(), 1);
//! assert_eq!(removals[0].args(), ["-r", "dist"]);
//! assert_eq!(removals[0].cwd().as_str(), "/repo/web");
//! ```
//!
//! PowerShell and cmd give the same view. A cmdlet has its full name, whatever alias was typed, and
//! so have its parameters: see [`Command::options`].
//!
//! A guard should also refuse text that it could not read, if that mentions its subject:
//!
//! ```
//! # use hookbox_sdk::Event;
//! let script = Event::bash("((( psql -h prod").shell().unwrap();
//! assert!(script.unreadable_mention("psql").is_some());
//! assert!(script.unreadable_mention("git").is_none());
//! ```

mod cmd;
mod command;
mod copy_on_write;
mod environment;
pub(crate) mod find;
mod git;
pub(crate) mod interpreters;
pub(crate) mod one_liner;
mod options;
mod plain;
mod powershell;
mod script;
pub(crate) mod search;
mod syntax;
#[cfg(test)]
mod tests;
mod transcript;
mod walk;
mod word;
mod wrappers;

pub use command::Command;
pub use git::Git;
pub use options::Options;
pub use script::{Script, Trace, Unreadable};
pub use word::Word;

pub use crate::path::UNKNOWN;

use self::powershell::Dialect;
use crate::Event;

impl Event {
    /// What the call would run, if its tool takes shell text: `Bash`, `Monitor` or
    /// `PowerShell`.
    pub fn shell(&self) -> Option<Script> {
        self.shell_with_wrappers(&[])
    }

    /// The same, with more programs that run their arguments as a command.
    ///
    /// The command is what follows a `--`. Without one, each of the first operands is tried as
    /// its start, since the wrapper's own arguments are not known. A command in quotes, as in
    /// `retry 3 'make test'`, is read as shell text.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let event = Event::bash("with-retry 3 git push");
    /// let script = event.shell_with_wrappers(&["with-retry".into()]).unwrap();
    /// assert!(script.commands().iter().any(|command| command.program() == "git"));
    /// ```
    pub fn shell_with_wrappers(&self, wrappers: &[String]) -> Option<Script> {
        let call = self.tool_call()?;
        if !call.is_shell() {
            return None;
        }
        let wrappers: Vec<String> = wrappers.iter().map(|it| wrappers::program_of(it)).collect();
        if let Some(parsed) = &self.parsed
            && let Some(script) = parsed.script.as_ref()?.with_unused_wrappers(&wrappers)
        {
            return Some(script);
        }
        let text = call.text("command")?;
        // Skipping a long command a second time would cost as much as reading it.
        let workdir = call.input().contains("\"workdir\"");
        let workdir = workdir.then(|| call.text("workdir")).flatten();
        let start = walk::Start {
            cwd: self.path(workdir.as_deref().unwrap_or(".")),
            project: self.project(),
            home: self.home(),
            wrappers: &wrappers,
            empty_variables: &[],
            dialect: self.dialect(call.name(), &text),
        };
        Some(walk::script(&text, start))
    }

    /// Codex calls its shell tool `Bash` on Windows too, where it is PowerShell. Claude Code's
    /// `Bash` is Git Bash there.
    fn dialect(&self, tool: &str, text: &str) -> Option<Dialect> {
        let is_windows = |path: &str| matches!(path.as_bytes(), [_, b':', ..] | [b'\\', b'\\', ..]);
        let is_on_windows = is_windows(self.project()) || is_windows(self.cwd());
        // Codex applies a patch in a here-document itself, whatever the shell.
        let is_patch = || {
            text.lines()
                .next()
                .is_some_and(|line| line.contains("apply_patch <<"))
        };
        let is_powershell =
            tool == "PowerShell" || self.agent() == "codex" && is_on_windows && !is_patch();
        is_powershell.then_some(Dialect::PowerShell)
    }
}
