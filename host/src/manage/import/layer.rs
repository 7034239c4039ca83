//! Adding imported hooks to hookbox's user layer, and trusting them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};

use crate::agents::import::Entry;
use crate::audit::ActionName;
use crate::config::{Allowed, Hook, HookboxLayer, LayerFiles, Source};
use crate::diagnostic::Effect;
use crate::document::EditableFile;
use crate::host::Host;
use crate::manage::hooks::LoadedHooks;
use crate::manage::hooks::add::open_layer;
use crate::trust::{Change, Lock, ReviewedHook};

/// The user layer and the trust store, as they were at one moment.
pub(super) struct UserLayer {
    loaded: LoadedHooks,
    layer: Arc<HookboxLayer>,
    start_dir: PathBuf,
}

impl UserLayer {
    /// Fails unless a command hook that is added to the layer and trusted would run.
    pub fn load(host: &Host, start_dir: &Path) -> anyhow::Result<Self> {
        let (loaded, layer) = open_layer(host, start_dir, Source::User)?;
        ensure!(
            loaded.config.allowed == Allowed::Everything,
            "an administrator allows only managed hooks and components in hookbox, so your command \
             hooks would not run there"
        );
        Ok(Self {
            loaded,
            layer,
            start_dir: start_dir.to_owned(),
        })
    }

    pub fn dir(&self) -> &Path {
        &self.layer.dir
    }

    /// Fails if a link makes one of the agent's files one of the layer's too. Taking a hook out of
    /// that file would take it out of both.
    pub fn check_apart_from(&self, agents_files: &[EditableFile]) -> anyhow::Result<()> {
        for ours in [self.layer.json_file(), self.layer.toml_file()] {
            let Ok(real) = dunce::canonicalize(&ours) else {
                continue;
            };
            for theirs in agents_files {
                if dunce::canonicalize(&theirs.path).is_ok_and(|other| other == real) {
                    let (ours, theirs) = (ours.display(), theirs.path.display());
                    bail!("{ours} and {theirs} are the same file: remove the link");
                }
            }
        }
        Ok(())
    }

    /// The hook that `entry` would be here. An error says why it would be none.
    pub fn hook(&self, entry: &Entry) -> Result<Hook, String> {
        let hook = self.layer.hook(entry.definition()?);
        hook.map_err(|error| {
            let refusal = error.to_diagnostic(Effect::HooksSkipped);
            format!("hookbox would refuse it: {}", refusal.message())
        })
    }

    /// The hooks that are written in the layer.
    pub fn hooks(&self) -> impl Iterator<Item = &ReviewedHook> {
        let hooks = self.loaded.review.hooks.iter();
        hooks.filter(|hook| hook.is_written() && hook.layer() == Some(&self.layer))
    }

    pub fn has_disabled(&self, entry: &Entry) -> bool {
        self.find(entry).is_some_and(|hook| hook.pause.is_some())
    }

    pub fn lock(&self) -> anyhow::Result<Lock> {
        Ok(self.loaded.review.lock()?)
    }

    /// Writes the entries that are not there yet, and trusts all of them. If that fails, the
    /// layer's files are put back.
    pub fn add(&self, host: &Host, entries: &[&Entry], lock: &Lock) -> anyhow::Result<()> {
        let mut files = LayerFiles::open_locked(&self.layer)?;
        let mut distinct = Vec::<&Entry>::new();
        for &entry in entries {
            let definition = entry.definition();
            if distinct.iter().any(|seen| seen.definition() == definition) {
                continue;
            }
            distinct.push(entry);
            if self.find(entry).is_none() {
                let file = files.for_new_entry();
                file.append(entry.event, entry.matcher.as_deref(), &entry.handler)?;
            }
        }
        files.save_then(|| Self::load(host, &self.start_dir)?.approve(&distinct, lock))
    }

    fn approve(&self, entries: &[&Entry], lock: &Lock) -> anyhow::Result<()> {
        let mut changes = Vec::new();
        for entry in entries {
            let saved = self.find(entry);
            let saved = saved.context("another program changed the layer's files: try again")?;
            // A removed hook that had this position may have left its pause in the store.
            changes.extend([(saved, Change::Approve(None)), (saved, Change::Enable)]);
        }
        self.loaded.review.commit(&changes, lock)?;
        self.loaded.log_changes(ActionName::Import, &changes);
        Ok(())
    }

    fn find(&self, entry: &Entry) -> Option<&ReviewedHook> {
        let definition = Some(entry.definition().ok()?);
        self.hooks().find(|it| it.hook.definition == definition)
    }
}
