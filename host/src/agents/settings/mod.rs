//! The agents' settings files, and hookbox's entries in them.

mod change;
mod editor;
mod installed;
mod invocation;
mod listing;
mod places;
mod plan;
mod presence;
mod record;

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

pub(crate) use change::{Change, ChangeKind};
pub(crate) use installed::{CommandLine, InstalledHook, Layout};
pub(crate) use invocation::Invocation;
pub(super) use invocation::{NO_ANSWER, SHELL_NAME, hook_args, windows_line};
pub(crate) use listing::Listing;
pub(super) use places::{ManagedDir, files_in, json_files_in};
pub(super) use presence::program_or_dir;
pub(crate) use record::InstallRecord;

use crate::diagnostic::ConfigError;
use crate::dirs::Dirs;
use crate::document::{EditableFile, MAX_CONFIG_BYTES, Syntax};
use crate::files;
use crate::protocol::{Agent, Event, EventKind};
use crate::session::Hooks;

/// How `hookbox install` registers hookbox with an agent.
pub(crate) trait Install {
    /// What shows that the agent is on this machine: its program, or a directory that it made.
    fn locate(&self, settings: &Settings<'_>) -> Option<PathBuf>;

    /// The events to register for.
    fn events(&self) -> &'static [EventKind];

    /// Where `install` writes without `--managed`.
    fn default_scope(&self) -> Scope;

    /// The files of `scope` that can hold hookbox's entries. Empty if the agent has no such scope.
    fn files(&self, settings: &Settings<'_>, scope: Scope) -> Vec<PathBuf>;

    /// The index of the file that a first install writes to.
    fn choose_file(&self, files: &[EditableFile]) -> usize;

    /// Which form of JSON the agent accepts in `file`.
    fn syntax(&self, file: &Path) -> Syntax;

    /// How a file lists its hooks.
    fn layout(&self) -> Layout;

    /// Whether an entry has the program's absolute path. Otherwise it finds hookbox on `PATH`.
    fn uses_absolute_path(&self) -> bool;

    /// The entry through which the agent calls hookbox for `event`.
    fn handler(&self, invocation: &Invocation, event: EventKind, scope: Scope) -> Value;

    /// What another file has to say before the agent reads the one with hookbox's entries.
    fn listing(&self, settings: &Settings<'_>, scope: Scope) -> Option<Listing>;

    /// What takes the place of a removed entry, if the agent approves hooks by their position.
    fn placeholder(&self, scope: Scope) -> Option<Value>;

    /// Whether the agent can read `file` in its present encoding.
    fn reads_encoding(&self, file: &EditableFile) -> bool;

    /// Checks or sets whatever else in `file` decides whether the entries run.
    fn finish_install(
        &self,
        file: &mut EditableFile,
        scope: Scope,
        record: &mut InstallRecord,
    ) -> Result<(), ConfigError>;

    /// Undoes [`finish_install`](Self::finish_install).
    fn finish_uninstall(
        &self,
        file: &mut EditableFile,
        record: &InstallRecord,
    ) -> Result<(), ConfigError>;

    /// How the entries of `scope` can be switched off, where `install` has to say so.
    fn caveat(&self, scope: Scope) -> Option<&'static str>;

    /// A sentence on how to approve new entries, if the agent asks for that.
    fn approval_advice(&self, scope: Scope) -> Option<&'static str>;

    /// For `--unless-managed`: whether an administrator's entry is certain to get `event` too.
    fn managed_entry_gets(&self, settings: &Settings<'_>, event: &Event) -> bool;
}

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Managed,
    User,
    Project,
}

/// One agent's settings on this machine, as seen from one project.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings<'a> {
    pub agent: Agent,
    pub dirs: &'a Dirs,
    pub project: &'a Path,
    /// The root of a package that is being built, below which all the files are.
    pub destdir: Option<&'a Path>,
}

impl<'a> Settings<'a> {
    /// The settings of `agent` for the user and the project that `hooks` were loaded for.
    pub fn new(agent: Agent, hooks: &'a Hooks) -> Self {
        Self {
            agent,
            dirs: &hooks.host.search().dirs,
            project: &hooks.config.project,
            destdir: None,
        }
    }

    /// The files of `scope` that can hold hookbox's entries.
    pub fn files(&self, scope: Scope) -> Vec<PathBuf> {
        let files = self.agent.adapter().files(self, scope);
        match self.destdir {
            Some(root) => files.iter().map(|file| below(root, file)).collect(),
            None => files,
        }
    }

    /// Reads one of the agent's files, in the syntax that the agent accepts there.
    pub fn read_file(&self, path: &Path) -> Result<EditableFile, ConfigError> {
        EditableFile::read_as(path, self.agent.adapter().syntax(path))
    }

    /// hookbox's entries in `file`, in the order of events.
    pub fn installed_in(&self, file: &EditableFile) -> Vec<InstalledHook> {
        let layout = self.agent.adapter().layout();
        EventKind::ALL
            .into_iter()
            .flat_map(|event| layout.find(file, event))
            .collect()
    }

    /// Whether a file of `scope` has an entry of hookbox's, or has an error and mentions hookbox.
    pub fn may_be_installed(&self, scope: Scope) -> bool {
        self.files(scope)
            .iter()
            .any(|path| match self.read_file(path) {
                Ok(file) => !self.installed_in(&file).is_empty(),
                Err(_) => may_hold_hookbox(path),
            })
    }

    /// What keeps the agent from sending every event to `hook`, or from acting on its answer.
    pub fn weakness(&self, hook: &InstalledHook) -> Option<String> {
        let agent_flag = format!("--agent {}", self.agent);
        self.agent.adapter().weakness(hook).or_else(|| {
            (!hook.line.contains(&agent_flag)).then(|| format!("does not say `{agent_flag}`"))
        })
    }

    /// Whether the administrator's settings send every such event to hookbox. A file that cannot
    /// be read counts as having no entry, so that the user's entry keeps running.
    pub fn is_managed(&self, event: EventKind) -> bool {
        let layout = self.agent.adapter().layout();
        self.files(Scope::Managed)
            .iter()
            .filter_map(|path| self.read_file(path).ok())
            .flat_map(|file| layout.find(&file, event))
            .any(|hook| self.weakness(&hook).is_none())
    }
}

/// The absolute `path` with `root` in place of its own root.
fn below(root: &Path, path: &Path) -> PathBuf {
    let is_root = |part: &Component<'_>| matches!(part, Component::Prefix(_) | Component::RootDir);
    root.join(path.components().skip_while(is_root).collect::<PathBuf>())
}

/// For a file that cannot be parsed.
pub(super) fn may_hold_hookbox(path: &Path) -> bool {
    match files::read(path, MAX_CONFIG_BYTES) {
        Ok(_) if path.file_stem().is_some_and(|name| name == "hookbox") => true,
        Ok(bytes) => String::from_utf8_lossy(&bytes).contains("hookbox"),
        Err(_) => true,
    }
}

impl Scope {
    /// The flags of an entry, for an agent that would run both a user's and a managed one.
    pub(super) fn flags_to_run_once(self) -> &'static [&'static str] {
        match self {
            Self::User => &["--unless-managed"],
            Self::Managed | Self::Project => &[],
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project => "project",
        })
    }
}
