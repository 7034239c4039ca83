//! A planned change to one of an agent's files, and writing it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::plan::strip;
use super::record::{InstallRecord, Original};
use super::{Scope, Settings};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::document::{EditableFile, Encoding};
use crate::files::DirLock;
use crate::protocol::Agent;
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
    pub(super) agent: Agent,
    pub(super) scope: Scope,
    /// `None` deletes the file.
    pub(super) bytes: Option<Vec<u8>>,
    pub(super) record: Option<InstallRecord>,
    pub(super) record_path: Option<PathBuf>,
}

impl Change {
    pub(super) fn load_record(&mut self) {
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

    pub(super) fn make_encoding_readable(&mut self) {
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
    pub(super) fn record_original(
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
