//! git's global options.

use super::{Command, Options, Word};
use crate::path::Path;

const VALUED: &str =
    "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source";

/// A git command, split at its subcommand.
///
/// ```
/// use hookbox_sdk::Event;
///
/// let script = Event::bash("git -C api -c push.default=current push -uf").shell().unwrap();
/// let git = script.commands()[0].git().unwrap();
/// assert_eq!((git.subcommand(), git.cwd().as_str()), ("push", "/repo/api"));
/// assert!(git.options("-o").has("-f --force"));
/// assert_eq!(git.config().collect::<Vec<_>>(), [("push.default", "current")]);
/// ```
#[derive(Clone, Debug)]
pub struct Git<'a> {
    cwd: &'a Path,
    /// What the call configures other than by `-c`.
    configured: &'a [(Word, Word)],
    global: Options<'a>,
    subcommand: &'a str,
    args: &'a [Word],
}

impl<'a> Git<'a> {
    pub(super) fn of(command: &'a Command) -> Option<Self> {
        let (global, rest) = match command.program() {
            program if program == "git" || command.program.is_wholly_unknown() => {
                // An unknown word here is most likely more options.
                let args = command.args();
                let unknown = args.iter().take_while(|it| it.is_wholly_unknown()).count();
                Options::leading(&args[unknown..], VALUED, "")
            }
            program => {
                return Some(Self {
                    subcommand: program.strip_prefix("git-")?,
                    cwd: command.cwd(),
                    configured: &command.git_config,
                    global: Options::default(),
                    args: command.args(),
                });
            }
        };
        let start = rest.iter().position(|word| !word.is_wholly_unknown())?;
        Some(Self {
            cwd: command.cwd(),
            configured: &command.git_config,
            global,
            subcommand: rest[start].as_str(),
            args: &rest[start + 1..],
        })
    }

    /// Such as `push`.
    pub fn subcommand(&self) -> &'a str {
        self.subcommand
    }

    /// What follows the subcommand.
    pub fn args(&self) -> &'a [Word] {
        self.args
    }

    /// The subcommand's options and operands: see [`Options::parse`].
    pub fn options(&self, valued: &str) -> Options<'a> {
        Options::parse(self.args, valued)
    }

    /// The directory that it would run in, after each `-C`.
    pub fn cwd(&self) -> Path {
        let directories = self.global.values("-C");
        directories.fold(self.cwd.clone(), |cwd, next| cwd.join(next.as_str()))
    }

    /// The keys and values that the call configures for it: by an earlier `git config`, by
    /// `GIT_CONFIG_KEY_0` and the like, and by `-c`, in that order. git ignores the case of keys.
    pub fn config(&self) -> impl Iterator<Item = (&str, &str)> {
        let earlier = self
            .configured
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str()));
        let settings = self.global.values("-c").map(Word::as_str);
        earlier.chain(settings.map(|setting| setting.split_once('=').unwrap_or((setting, "true"))))
    }

    /// Whether the call changes git's configuration, which can name programs for it to run.
    pub(super) fn is_reconfigured(&self) -> bool {
        !self.configured.is_empty() || self.global.has("-c --config-env --exec-path --git-dir")
    }
}
