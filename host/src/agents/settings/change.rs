//! Installing and uninstalling: working out each file's new bytes, then writing them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::entries::Editor;
use super::receipt::{Original, Receipt};
use super::{Document, Invocation, Scope, Settings, events};
use crate::config::ConfigError;
use crate::digest::Digest;
use crate::document::Encoding;
use crate::protocol::{Agent, EventKind};
use crate::{files, platform};

/// In `requirements.toml` this outranks a project's `hooks = false`, which would stop managed
/// hooks too.
const CODEX_SWITCH: &str = "/features/hooks";
const MAX_AX_CODE_ENTRIES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Added,
    Updated,
    Unchanged,
    Removed,
}

/// What is to become of one file. Nothing is written until [`Change::apply`].
#[derive(Debug)]
pub(crate) struct Change {
    /// The file with its entries as they will be.
    pub document: Document,
    pub effect: Effect,
    pub notes: Vec<String>,
    scope: Scope,
    /// `None` deletes the file.
    bytes: Option<Vec<u8>>,
    receipt: Receipt,
    receipt_path: Option<PathBuf>,
}

impl Settings<'_> {
    /// The changes that leave one entry for each event in `scope`. The first is the file that
    /// holds them.
    pub fn install(&self, scope: Scope, run: &Invocation) -> Result<Vec<Change>, ConfigError> {
        let mut documents = self.read(scope)?;
        let is_ours = |document: &Document| !self.entries(document).is_empty();
        // Codex warns of a layer with hooks in both of its files, so ours join the user's.
        let has_hooks = |document: &Document| {
            let used = |event| !document.list(&format!("/hooks/{event}")).is_empty();
            self.agent == Agent::Codex && EventKind::ALL.into_iter().any(used)
        };
        let target = (documents.iter().position(is_ours))
            .or_else(|| documents.iter().position(has_hooks))
            .unwrap_or(0);
        let mut changes = Vec::new();
        if target < documents.len() {
            changes.push(self.add(scope, documents.remove(target), run)?);
        }
        changes.extend(self.remove_from(scope, documents)?);
        Ok(changes)
    }

    /// The changes that take hookbox out of `scope`: none, if it is not there.
    pub fn uninstall(&self, scope: Scope) -> Result<Vec<Change>, ConfigError> {
        self.remove_from(scope, self.read(scope)?)
    }

    fn read(&self, scope: Scope) -> Result<Vec<Document>, ConfigError> {
        let files = self.files(scope);
        files.iter().map(|path| Document::read(path)).collect()
    }

    fn remove_from(&self, scope: Scope, all: Vec<Document>) -> Result<Vec<Change>, ConfigError> {
        let ours = all.into_iter().filter(|it| !self.entries(it).is_empty());
        ours.map(|document| self.remove(scope, document)).collect()
    }

    /// Starts a change that leaves `document` as it is, and says whether it has a receipt.
    fn begin(&self, scope: Scope, document: Document) -> (Change, bool) {
        let state = self.dirs.state.as_deref();
        let receipt_path = state.map(|state| Receipt::path(state, &document.path));
        let receipt = receipt_path.as_deref().and_then(Receipt::read);
        let found = receipt.is_some();
        let change = Change {
            bytes: document.saved.clone(),
            document,
            effect: Effect::Unchanged,
            notes: Vec::new(),
            scope,
            receipt: receipt.unwrap_or_default(),
            receipt_path,
        };
        (change, found)
    }

    fn add(&self, scope: Scope, old: Document, run: &Invocation) -> Result<Change, ConfigError> {
        let is_first = self.entries(&old).iter().all(|entry| entry.by_hand);
        let (mut change, _) = self.begin(scope, old);
        if is_first {
            change.receipt = Receipt::default();
        }
        // Claude Code runs identical handlers once. Codex would run the user's and the managed one.
        let defers = (self.agent, scope) == (Agent::Codex, Scope::User);
        for event in events(self.agent) {
            let handler = run.handler(self.agent, event, defers);
            change.editor(self.agent).register(event, &handler)?;
        }
        change.suit(self.agent)?;

        let bytes = change.document.bytes();
        change.effect = match is_first {
            _ if change.bytes.as_ref() == Some(&bytes) => return Ok(change),
            true => Effect::Added,
            false => Effect::Updated,
        };
        change.bytes = Some(bytes);
        if is_first {
            change.note_the_way_back(self.agent)?;
        }
        Ok(change)
    }

    fn remove(&self, scope: Scope, document: Document) -> Result<Change, ConfigError> {
        let (mut change, has_receipt) = self.begin(scope, document);
        if !self.entries(&change.document).iter().all(|it| it.by_hand) {
            change.effect = Effect::Removed;
        }
        let (document, receipt) = (&mut change.document, &change.receipt);
        let bare = strip(document, self.agent, scope, receipt, &mut change.notes)?;
        let ours_alone = receipt.created || !(has_receipt || document.path.is_symlink());
        change.bytes = match &receipt.original {
            Some(original) if original.bare == Digest::of(&bare) => Some(original.bytes.clone()),
            _ if ours_alone && document.is_empty() => None,
            _ => Some(bare),
        };
        Ok(change)
    }
}

/// Takes out all that `install` put in, and gives the bytes that are left.
fn strip(
    document: &mut Document,
    agent: Agent,
    scope: Scope,
    receipt: &Receipt,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>, ConfigError> {
    let mut editor = Editor::new(document, agent, scope, notes);
    for event in EventKind::ALL {
        editor.unregister(event)?;
    }
    if receipt.pinned && document.is_true(CODEX_SWITCH) {
        document.remove(CODEX_SWITCH)?;
    }
    Ok(document.bytes())
}

impl Change {
    fn editor(&mut self, agent: Agent) -> Editor<'_> {
        Editor::new(&mut self.document, agent, self.scope, &mut self.notes)
    }

    /// Sees to whatever else in the file decides whether `agent` runs the entries.
    fn suit(&mut self, agent: Agent) -> Result<(), ConfigError> {
        let document = &mut self.document;
        let readable = match (agent, document.encoding) {
            (Agent::ClaudeCode, _) | (_, Encoding::Utf8) => true,
            (_, encoding) => encoding == Encoding::Utf8WithBom && document.is_toml(),
        };
        if !readable {
            document.encoding = Encoding::Utf8;
            self.notes.push(format!(
                "{}: saved as UTF-8 with no byte order mark, as {agent} would not read it \
                 otherwise",
                document.path.display()
            ));
        }
        if agent == Agent::AxCode && document.list("/hooks").len() > MAX_AX_CODE_ENTRIES {
            return Err(document.error(format_args!(
                "would have more than {MAX_AX_CODE_ENTRIES} hooks, and AX Code would then ignore \
                 them all: move some to .hookbox/config.toml"
            )));
        }
        if (agent, self.scope) == (Agent::Codex, Scope::Managed) {
            let switch = (document.get(CODEX_SWITCH)).or(document.get("/features/codex_hooks"));
            match switch.map(|on| on.as_bool()) {
                Some(Some(true)) => {}
                Some(_) => {
                    let why = "switches hooks off for everyone: set `hooks = true` in [features]";
                    return Err(document.error(why));
                }
                None => {
                    document.set(CODEX_SWITCH, &true.into())?;
                    self.receipt.pinned = true;
                }
            }
        }
        Ok(())
    }

    fn note_the_way_back(&mut self, agent: Agent) -> Result<(), ConfigError> {
        let mut copy = self.document.clone();
        let bare = strip(&mut copy, agent, self.scope, &self.receipt, &mut Vec::new())?;
        let missing = copy
            .path
            .ancestors()
            .skip(1)
            .take_while(|dir| !dir.exists());
        self.receipt.directories = missing.map(Path::to_owned).collect();
        self.receipt.created = copy.saved.is_none();
        self.receipt.original = (copy.saved.filter(|bytes| *bytes != bare)).map(|bytes| Original {
            bare: Digest::of(&bare),
            bytes,
        });
        Ok(())
    }

    pub fn apply(&self) -> io::Result<()> {
        if self.effect == Effect::Unchanged {
            return Ok(());
        }
        let path = &self.document.path;
        if fs::read(path).ok() != self.document.saved {
            return Err(io::Error::other("it changed meanwhile: try again"));
        }
        match &self.bytes {
            Some(bytes) => files::write_users_file(path, bytes)?,
            None => fs::remove_file(fs::canonicalize(path)?)?,
        }
        let created = self.receipt.created && self.effect == Effect::Added;
        if created && self.scope == Scope::Managed {
            // Under a strict umask the users' agents could not read what root creates.
            let mut made = [path].into_iter().chain(&self.receipt.directories);
            made.try_for_each(|path| platform::open_to_all(path))?;
        }
        self.keep_books();
        Ok(())
    }

    /// The settings are right by now. Whatever fails here leaves at most an empty container.
    fn keep_books(&self) {
        if self.bytes.is_none() {
            let _ = self.receipt.directories.iter().try_for_each(fs::remove_dir);
        }
        let _ = match &self.receipt_path {
            Some(path) if self.effect == Effect::Removed => fs::remove_file(path),
            Some(path) => self.receipt.clone().write(path),
            None => Ok(()),
        };
    }
}
