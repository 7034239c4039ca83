//! Installing and uninstalling: working out each file's new bytes.

use std::path::{Path, PathBuf};

use super::editor::Editor;
use super::{Change, ChangeKind, InstallRecord, Invocation, Listing, Scope, Settings};
use crate::config::check_inside_project;
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::EditableFile;
use crate::platform;
use crate::protocol::EventKind;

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
pub(super) fn strip(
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
