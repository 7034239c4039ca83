//! Installing and uninstalling: working out each file's new bytes, then writing them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::editor::Editor;
use super::record::{InstallRecord, Original};
use super::{Invocation, Listing, Scope, Settings};
use crate::config::check_inside_project;
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::document::{EditableFile, Encoding};
use crate::files::DirLock;
use crate::protocol::{Agent, EventKind};
use crate::{files, platform};

/// What happens to hookbox's entries in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    Added,
    Updated,
    Unchanged,
    Removed,
}

/// A planned change to one file. Nothing is written until [`Change::apply`].
#[derive(Debug)]
pub(crate) struct Change {
    /// The file as it will be.
    pub file: EditableFile,
    pub kind: ChangeKind,
    pub notes: Vec<Diagnostic>,
    agent: Agent,
    scope: Scope,
    /// `None` deletes the file.
    bytes: Option<Vec<u8>>,
    record: Option<InstallRecord>,
    record_path: Option<PathBuf>,
}

impl Settings<'_> {
    /// The changes that leave one entry for each event in `scope`. The first is to the file that
    /// holds them.
    pub fn plan_install(
        &self,
        scope: Scope,
        invocation: &Invocation,
    ) -> Result<Vec<Change>, ConfigError> {
        let mut files = self.read(scope)?;
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let target = files
            .iter()
            .position(|file| !self.installed_in(file).is_empty())
            .unwrap_or_else(|| self.agent.adapter().choose_file(&files));
        let mut changes = vec![self.add(scope, files.remove(target), invocation)?];
        if let Some(caveat) = self.agent.adapter().caveat(scope) {
            let note = Diagnostic::new(DiagnosticCode::Installation, Effect::Advisory, caveat);
            changes[0].notes.push(note);
        }
        for file in files {
            if self.listing_for(scope, &file).is_some() {
                changes.push(self.add(scope, file, invocation)?);
            } else if !self.installed_in(&file).is_empty() {
                changes.push(self.remove(scope, file)?);
            }
        }
        Ok(changes)
    }

    /// The changes that take hookbox out of `scope`. There are none if it is not there.
    pub fn plan_uninstall(&self, scope: Scope) -> Result<Vec<Change>, ConfigError> {
        self.read(scope)?
            .into_iter()
            .filter(|file| self.was_installed(scope, file) || !self.installed_in(file).is_empty())
            .map(|file| self.remove(scope, file))
            .collect()
    }

    fn read(&self, scope: Scope) -> Result<Vec<EditableFile>, ConfigError> {
        self.files(scope)
            .iter()
            .map(|path| self.read_file(path))
            .collect()
    }

    /// The links in a home directory are the user's own, but those in a project came with it.
    fn check_links(&self, scope: Scope, file: &EditableFile) -> Result<(), ConfigError> {
        if scope == Scope::Project && self.dirs.home.as_deref() != Some(self.project) {
            check_inside_project(&file.path, self.project)?;
        }
        Ok(())
    }

    /// What `file` has to hold in place of hookbox's entries, if it only names their file.
    fn listing_for(&self, scope: Scope, file: &EditableFile) -> Option<Listing> {
        let listing = self.agent.adapter().listing(self, scope)?;
        listing.belongs_in(file).then_some(listing)
    }

    /// Whether `file` has something that `install` wrote.
    fn was_installed(&self, scope: Scope, file: &EditableFile) -> bool {
        match self.listing_for(scope, file) {
            Some(listing) => listing.is_in(file),
            None => self.installed_in(file).iter().any(|hook| !hook.by_hand),
        }
    }

    /// The record is in the state directory. Where that is another user's, the record of a managed
    /// file is kept beside the managed layer. A package has none: its manager removes its files.
    fn record_path(&self, scope: Scope, file: &Path) -> Option<PathBuf> {
        if self.destdir.is_some() {
            return None;
        }
        let in_system_dir = InstallRecord::path(&self.dirs.system.join("hookbox-installs"), file);
        let in_state = self
            .dirs
            .state
            .as_ref()
            .map(|state| InstallRecord::path(&state.join("installs"), file));
        let is_usable = in_state.as_ref().is_some_and(|path| {
            self.dirs.check_may_write(path).is_ok()
                && platform::check_not_another_users(path).is_ok()
        });
        if scope == Scope::Managed && (!is_usable || in_system_dir.exists()) {
            return Some(in_system_dir);
        }
        in_state
    }

    /// A change that leaves `file` as it is.
    fn no_change(&self, scope: Scope, file: EditableFile) -> Change {
        Change {
            record_path: self.record_path(scope, &file.path),
            record: None,
            bytes: file.saved.clone(),
            file,
            kind: ChangeKind::Unchanged,
            notes: Vec::new(),
            agent: self.agent,
            scope,
        }
    }

    fn add(
        &self,
        scope: Scope,
        file: EditableFile,
        invocation: &Invocation,
    ) -> Result<Change, ConfigError> {
        self.check_links(scope, &file)?;
        let adapter = self.agent.adapter();
        let is_update = self.was_installed(scope, &file);
        let mut change = self.no_change(scope, file);
        if is_update {
            change.load_record();
        }
        let mut record = change.record.take().unwrap_or_default();
        if let Some(listing) = self.listing_for(scope, &change.file) {
            listing.add_to(&mut change.file)?;
        } else {
            let mut editor = Editor::new(&mut change.file, self.agent, scope, &mut change.notes);
            for &event in adapter.events() {
                editor.register(event, &adapter.handler(invocation, event, scope))?;
            }
            adapter.finish_install(&mut change.file, scope, &mut record)?;
        }
        change.make_encoding_readable();

        let bytes = change.file.bytes();
        if change.bytes.as_ref() == Some(&bytes) {
            return Ok(change);
        }
        change.bytes = Some(bytes);
        if is_update {
            change.kind = ChangeKind::Updated;
        } else {
            change.kind = ChangeKind::Added;
            change.record_original(self, &mut record)?;
        }
        change.record = Some(record);
        Ok(change)
    }

    fn remove(&self, scope: Scope, file: EditableFile) -> Result<Change, ConfigError> {
        self.check_links(scope, &file)?;
        let was_installed = self.was_installed(scope, &file);
        let mut change = self.no_change(scope, file);
        if was_installed {
            change.kind = ChangeKind::Removed;
            change.load_record();
        }
        let may_delete = match &change.record {
            Some(record) => record.created,
            None => !change.file.path.is_symlink(),
        };
        let record = change.record.get_or_insert_default();
        let rest = strip(&mut change.file, self, scope, record, &mut change.notes)?;
        change.bytes = match &record.original {
            Some(original) if original.can_replace(&change.file) => Some(original.bytes.clone()),
            _ if may_delete && change.file.is_empty() => None,
            _ => Some(rest),
        };
        Ok(change)
    }
}

/// Takes out everything that `install` put in, and gives the bytes that are left.
fn strip(
    file: &mut EditableFile,
    settings: &Settings<'_>,
    scope: Scope,
    record: &InstallRecord,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<u8>, ConfigError> {
    if let Some(listing) = settings.listing_for(scope, file) {
        listing.remove_from(file)?;
        return Ok(file.bytes());
    }
    let agent = settings.agent;
    let mut editor = Editor::new(file, agent, scope, notes);
    for event in EventKind::ALL {
        editor.unregister(event)?;
    }
    agent.adapter().finish_uninstall(file, record)?;
    Ok(file.bytes())
}

impl Change {
    fn load_record(&mut self) {
        let Some(path) = &self.record_path else {
            return;
        };
        match InstallRecord::read(path) {
            Ok(record) => self.record = record,
            Err(error) => {
                let message = format!(
                    "this install record cannot be read ({error}), so `uninstall` removes \
                     hookbox's entries but may not restore the file's exact bytes"
                );
                let note = Diagnostic::new(DiagnosticCode::Unreadable, Effect::Advisory, message);
                self.notes.push(note.in_file(path));
                // It may hold the only copy of the original file, so it is left as it is.
                self.record_path = None;
            }
        }
    }

    fn make_encoding_readable(&mut self) {
        if self.agent.adapter().reads_encoding(&self.file) {
            return;
        }
        self.file.encoding = Encoding::Utf8;
        let message = format!(
            "saved as UTF-8 with no byte order mark, as {} would not read it otherwise",
            self.agent
        );
        let note = Diagnostic::new(DiagnosticCode::Installation, Effect::Advisory, message);
        self.notes.push(note.in_file(&self.file.path));
    }

    /// Records what `uninstall` needs in order to restore the file.
    fn record_original(
        &self,
        settings: &Settings<'_>,
        record: &mut InstallRecord,
    ) -> Result<(), ConfigError> {
        let mut copy = self.file.clone();
        let rest = strip(&mut copy, settings, self.scope, record, &mut Vec::new())?;
        let parents = copy.path.ancestors().skip(1);
        record.directories = parents
            .take_while(|dir| !dir.exists())
            .map(Path::to_owned)
            .collect();
        record.created = copy.saved.is_none();
        record.original = copy
            .saved
            .filter(|bytes| *bytes != rest)
            .map(|bytes| Original {
                digest_without_entries: Digest::of(&rest),
                bytes,
                exact: true,
            });
        Ok(())
    }

    pub fn apply(&self) -> io::Result<()> {
        if self.kind == ChangeKind::Unchanged {
            return Ok(());
        }
        let path = &self.file.path;
        let _lock = path.parent().map(DirLock::acquire).transpose()?;
        let current = fs::read(path).ok();
        // Another process has just made the same change.
        if current != self.file.saved && current == self.bytes {
            return Ok(());
        }
        if current != self.file.saved {
            return Err(io::Error::other("it changed meanwhile: try again"));
        }
        match &self.bytes {
            Some(bytes) => files::write_users_file(path, bytes)?,
            None => fs::remove_file(fs::canonicalize(path)?)?,
        }
        let Some(record) = &self.record else {
            return Ok(());
        };
        if record.created && self.kind == ChangeKind::Added && self.scope == Scope::Managed {
            // Under a strict umask the users' agents could not read what root creates.
            for created in [path].into_iter().chain(&record.directories) {
                platform::open_to_all(created)?;
            }
        }
        self.save_record(record);
        Ok(())
    }

    /// The settings have been written, so a failure here is not an error. At worst an empty
    /// directory stays, or a later `uninstall` does not restore the exact bytes.
    fn save_record(&self, record: &InstallRecord) {
        let _ = match &self.record_path {
            Some(path) if self.kind == ChangeKind::Removed => {
                fs::remove_file(path).and_then(|()| path.parent().map_or(Ok(()), fs::remove_dir))
            }
            Some(path) => record.clone().write(path),
            None => Ok(()),
        };
        if self.bytes.is_none() {
            let _ = record.directories.iter().try_for_each(fs::remove_dir);
        }
    }
}
