//! Moving the hooks in an agent's user settings into hookbox's user layer.
//!
//! The hooks are first added and trusted, and only then taken out of the agent's files. So if this
//! is interrupted, a hook may run twice until the next import, but it never stops running.

mod checks;
mod layer;
mod record;
mod warnings;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde_json::Value;

use self::checks::{Connection, check_can_run};
use self::layer::UserLayer;
pub(crate) use self::record::stopped_by_uninstall;
use super::hooks::Confirm;
use crate::agents::import::{Entry, UserSettings, WrittenHook};
use crate::agents::settings::Settings;
use crate::document::EditableFile;
use crate::files::DirLock;
use crate::host::Host;
use crate::protocol::Agent;
use crate::session::Hooks;

const NOTHING_CHANGED: &str = "nothing was imported";

/// What an import would do. Making it writes nothing.
pub(crate) struct Plan<'a> {
    agent: Agent,
    host: &'a Host,
    own: &'a Hooks,
    layer: UserLayer,
    settings: UserSettings,
}

/// A hook that moves. `Display` gives all that a person needs in order to decide on it.
#[derive(Debug)]
pub(crate) struct MovingHook<'a> {
    written: &'a WrittenHook,
    entry: &'a Entry,
    warnings: Vec<String>,
}

impl<'a> Plan<'a> {
    /// `own` is hookbox's own layers, as `host` loads them inside `agent`.
    pub async fn new(agent: Agent, host: &'a Host, own: &'a Hooks) -> anyhow::Result<Self> {
        let plan = async {
            let mut settings = UserSettings::read(&Settings::new(agent, own), own)?;
            let connection = Connection::check(agent, own).await?;
            let layer = UserLayer::load(host, &own.dir)?;
            layer.check_apart_from(&settings.files)?;
            for hook in &mut settings.hooks {
                if hook.written.calls_hookbox() {
                    hook.entry = Err("it calls hookbox".into());
                } else if let Ok(entry) = &hook.entry
                    && let Err(reason) = check_can_run(entry, &connection, &layer)
                {
                    hook.entry = Err(reason);
                }
            }
            settings.keep_approved_positions();
            // A file that cannot be edited is found before anybody is asked.
            settings.without_moved_hooks()?;
            anyhow::Ok(Self {
                agent,
                host,
                own,
                layer,
                settings,
            })
        };
        plan.await.context(NOTHING_CHANGED)
    }

    pub fn moving(&self) -> Vec<MovingHook<'_>> {
        let indexes = 0..self.settings.hooks.len();
        indexes.filter_map(|index| self.moving_at(index)).collect()
    }

    /// The hooks that stay with the agent, each with the reason. hookbox's own are left out.
    pub fn staying(&self) -> impl Iterator<Item = (&WrittenHook, &str)> {
        self.settings
            .hooks
            .iter()
            .filter(|hook| !hook.written.calls_hookbox())
            .filter_map(|hook| Some((&hook.written, hook.entry.as_ref().err()?.as_str())))
    }

    /// The directory of hookbox's user layer.
    pub fn destination(&self) -> &Path {
        self.layer.dir()
    }

    /// Asks about each hook that would move. One that `user` declines stays.
    pub async fn ask(&mut self, user: &impl Confirm) -> anyhow::Result<()> {
        for index in 0..self.settings.hooks.len() {
            let Some(details) = self.moving_at(index).map(|hook| format!("\n{hook}")) else {
                continue;
            };
            if !user.confirm(details, "Move and trust it?").await? {
                self.settings.hooks[index].entry = Err("you chose to leave it".into());
            }
        }
        self.settings.keep_approved_positions();
        Ok(())
    }

    /// Moves the hooks, and gives the agent's files that it has edited.
    pub fn apply(&self) -> anyhow::Result<Vec<PathBuf>> {
        let hooks = self.settings.hooks.iter();
        let entries: Vec<_> = hooks.filter_map(|hook| hook.entry.as_ref().ok()).collect();
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let add = || {
            let edited = self.settings.without_moved_hooks()?;
            let hooks = entries.iter().map(|entry| self.layer.hook(entry));
            let hooks: Result<Vec<_>, _> = hooks.collect();
            let lock = self.layer.lock()?;
            record::add(self.agent, self.own, &hooks.map_err(anyhow::Error::msg)?)?;
            // The layer may have changed while a person was deciding.
            UserLayer::load(self.host, &self.own.dir)?.add(self.host, &entries, &lock)?;
            anyhow::Ok(edited)
        };
        let edited = add().context(NOTHING_CHANGED)?;
        edited.iter().try_for_each(save).with_context(|| {
            format!(
                "the hooks were added to {}, but {} still has its own copies, so they run twice \
                 until you import again or delete those",
                self.destination().display(),
                self.agent
            )
        })?;
        Ok(edited.into_iter().map(|file| file.path).collect())
    }

    fn moving_at(&self, index: usize) -> Option<MovingHook<'_>> {
        let hook = &self.settings.hooks[index];
        let entry = hook.entry.as_ref().ok()?;
        Some(MovingHook {
            written: &hook.written,
            entry,
            warnings: warnings::about(entry, self.agent, self.own, &self.layer),
        })
    }
}

fn save(file: &EditableFile) -> anyhow::Result<()> {
    let _lock = file.path.parent().map(DirLock::acquire).transpose()?;
    Ok(file.save()?)
}

impl fmt::Display for MovingHook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WrittenHook { file, event, .. } = self.written;
        write!(f, "{event} hook in {}", file.display())?;
        let mut row = |label: &str, text: &dyn fmt::Display| {
            write!(f, "\n  {:15} {text}", format!("{label}:"))
        };
        if let Some(matcher) = &self.entry.matcher {
            row("matcher", &Value::from(matcher.as_str()))?;
        }
        for (key, value) in self.entry.handler.iter().filter(|(key, _)| *key != "type") {
            match value {
                // Text of several lines is quoted, so that it cannot pass for a line of ours.
                Value::String(text) if !text.contains('\n') => row(key, text)?,
                _ => row(key, value)?,
            }
        }
        row("may", &"do anything that you can: a command has no sandbox")?;
        for warning in &self.warnings {
            row("warning", &format_args!("it {warning}"))?;
        }
        Ok(())
    }
}
