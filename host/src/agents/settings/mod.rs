//! The agents' settings files, and hookbox's entries in them.

mod change;
mod entries;
mod line;
mod obstacles;
mod receipt;

use std::path::{self, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fmt, fs};

use uuid::Uuid;

pub(crate) use crate::document::EditableFile as Document;
pub(crate) use change::{Change, Effect};
pub(crate) use entries::Entry;
pub(crate) use line::{Invocation, events, exec_form};
pub(crate) use obstacles::Obstacle;

use crate::config::ConfigError;
use crate::dirs::Dirs;
use crate::platform;
use crate::protocol::{Agent, Event, EventKind};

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
}

impl Settings<'_> {
    /// Where `install` writes unless told otherwise. A project's file would lock out a teammate
    /// who lacks hookbox, but AX Code has no other.
    pub fn usual_scope(&self) -> Scope {
        match self.agent {
            Agent::AxCode => Scope::Project,
            _ => Scope::User,
        }
    }

    /// The files of `scope` that can hold hookbox's entries, the usual one first.
    pub fn files(&self, scope: Scope) -> Vec<PathBuf> {
        let within = |dir: Option<PathBuf>, names: &[&str]| {
            let within = |name| path::absolute(dir.as_ref()?.join(name)).ok();
            names.iter().filter_map(within).collect()
        };
        match (self.agent, scope) {
            (Agent::Codex, Scope::Managed) => {
                vec![self.dirs.system.join("codex").join("requirements.toml")]
            }
            (Agent::Codex, Scope::User) => {
                within(self.dirs.codex_home.clone(), &["hooks.json", "config.toml"])
            }
            (Agent::ClaudeCode, Scope::Managed) => self.claude_codes_managed_files(),
            (Agent::ClaudeCode, Scope::User) => {
                let named = env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty());
                let usual = || Some(self.dirs.home.as_ref()?.join(".claude"));
                within(named.map(PathBuf::from).or_else(usual), &["settings.json"])
            }
            (Agent::ClaudeCode, Scope::Project) => within(
                Some(self.project.join(".claude")),
                &["settings.json", "settings.local.json"],
            ),
            (Agent::AxCode, Scope::Project) => {
                within(Some(self.project.join(".ax-code")), &["hooks.json"])
            }
            (Agent::Codex, Scope::Project) | (Agent::AxCode, _) => Vec::new(),
        }
    }

    fn claude_codes_managed_files(&self) -> Vec<PathBuf> {
        let dir = match self.dirs.system == platform::system_dir() {
            true => platform::claude_code_managed_dir(),
            false => self.dirs.system.join("claude-code"),
        };
        let drop_ins = fs::read_dir(dir.join("managed-settings.d")).into_iter();
        let mut files: Vec<_> = (drop_ins.flatten().flatten())
            .filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|it| it == "json"))
            .collect();
        files.sort();
        files.insert(0, dir.join("managed-settings.json"));
        files
    }

    /// Every file that the agent reads, the administrator's first.
    pub fn read_all(&self) -> Vec<(Scope, Result<Document, ConfigError>)> {
        let mut all: Vec<(Scope, PathBuf)> = Vec::new();
        for scope in [Scope::Managed, Scope::User, Scope::Project] {
            for path in self.files(scope) {
                // In the home directory, the project's file is the user's.
                if all.iter().all(|(_, known)| *known != path) {
                    all.push((scope, path));
                }
            }
        }
        let read = |(scope, path): (Scope, PathBuf)| (scope, Document::read(&path));
        all.into_iter().map(read).collect()
    }

    pub fn entries(&self, document: &Document) -> Vec<Entry> {
        entries::find(document, self.agent)
    }

    /// Whether the administrator's settings send every such event to hookbox.
    pub fn is_managed(&self, event: EventKind) -> bool {
        let files = self.files(Scope::Managed).into_iter();
        let documents = files.filter_map(|path| Document::read(&path).ok());
        let mut entries = documents.flat_map(|it| entries::of_event(&it, self.agent, event));
        entries.any(|entry| entry.weakness(self.agent).is_none())
    }

    /// Whether Codex is certain to hand `event` to a managed entry too. It reads its hooks when a
    /// session begins, so one that is older than the file has only the user's entry.
    pub fn managed_entry_gets(&self, event: &Event) -> bool {
        let predates_session = |file: &PathBuf| {
            let metadata = fs::metadata(file).ok()?;
            let written = metadata.modified().ok().max(metadata.created().ok())?;
            // Codex's session ids are version 7 UUIDs, which begin with the time.
            let id = Uuid::parse_str(&event.text("session_id")?).ok()?;
            let (seconds, nanos) = id.get_timestamp()?.to_unix();
            Some(written.duration_since(UNIX_EPOCH).ok()? < Duration::new(seconds, nanos))
        };
        let files = self.files(Scope::Managed);
        files.iter().all(|it| predates_session(it) == Some(true))
            && event.kind().is_some_and(|kind| self.is_managed(kind))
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
