//! Adding and removing hookbox's entries in one settings file, without moving anyone else's.

use serde_json::{Value, json};

use super::{InstalledHook, Layout, Scope};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::EditableFile;
use crate::protocol::{Agent, EventKind};

/// Edits one file, and collects what the user should know about the edits.
pub(super) struct Editor<'a> {
    file: &'a mut EditableFile,
    layout: Layout,
    /// See [`Install::placeholder`](super::Install::placeholder).
    placeholder: Option<Value>,
    notes: &'a mut Vec<Diagnostic>,
}

impl<'a> Editor<'a> {
    pub fn new(
        file: &'a mut EditableFile,
        agent: Agent,
        scope: Scope,
        notes: &'a mut Vec<Diagnostic>,
    ) -> Self {
        Self {
            file,
            layout: agent.adapter().layout(),
            placeholder: agent.adapter().placeholder(scope),
            notes,
        }
    }

    /// Leaves `handler` as the one entry for `event`, unless a person has written one.
    pub fn register(&mut self, event: EventKind, handler: &Value) -> Result<(), ConfigError> {
        let installed = self.layout.find(self.file, event);
        if installed.iter().any(|hook| hook.by_hand) {
            return self.unregister(event);
        }
        // A matcher that other handlers share cannot be removed, so the entry leaves that group.
        let keep = installed
            .iter()
            .position(|hook| !hook.shares_group() || hook.matcher.is_none());
        self.remove_all_but(event, keep)?;

        let list = self.layout.list(event);
        let existing = self.layout.find(self.file, event).pop();
        let position = match &existing {
            Some(hook) => hook.group,
            None => self.free_position(&list),
        };
        let group = format!("{list}/{position}");
        match (self.layout, existing) {
            (Layout::Flat | Layout::Listed(_), _) => self.file.set(&group, handler),
            (Layout::Grouped(_), Some(hook)) if hook.shares_group() => self
                .file
                .set(&format!("{group}/hooks/{}", hook.index), handler),
            (Layout::Grouped(_), _) => self.file.set(&group, &json!({"hooks": [handler]})),
        }
    }

    /// Removes the entries for `event` that `install` wrote.
    pub fn unregister(&mut self, event: EventKind) -> Result<(), ConfigError> {
        if self
            .layout
            .find(self.file, event)
            .iter()
            .any(|hook| hook.by_hand)
        {
            self.note(format!(
                "its own {event} entry for hookbox was left as it is"
            ));
        }
        self.remove_all_but(event, None)
    }

    /// The position of the first placeholder in `list`, or else its end.
    fn free_position(&self, list: &str) -> usize {
        let groups = self.file.list(list);
        let vacant = groups.iter().position(|group| self.is_placeholder(group));
        vacant.unwrap_or(groups.len())
    }

    fn is_placeholder(&self, group: &Value) -> bool {
        self.placeholder.as_ref() == Some(group)
    }

    /// `keep` is an index among hookbox's entries for `event`.
    fn remove_all_but(&mut self, event: EventKind, keep: Option<usize>) -> Result<(), ConfigError> {
        let count = self.layout.find(self.file, event).len();
        for index in (0..count).rev().filter(|index| Some(*index) != keep) {
            // Each removal changes the size of a group, so the entries are found again.
            if let Some(hook) = self.layout.find(self.file, event).get(index)
                && !hook.by_hand
            {
                self.remove(hook)?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, hook: &InstalledHook) -> Result<(), ConfigError> {
        let event = hook.event;
        let list = self.layout.list(event);
        let group = format!("{list}/{}", hook.group);
        if hook.shares_group() {
            if self.placeholder.is_some() && hook.index + 1 < hook.group_size {
                self.note(format!(
                    "the {event} hooks that followed hookbox in its group have moved up: approve \
                     them again in the agent, with /hooks"
                ));
            }
            return self.file.remove(&format!("{group}/hooks/{}", hook.index));
        }
        let is_last = hook.group + 1 == self.file.list(&list).len();
        if !is_last && let Some(placeholder) = self.placeholder.clone() {
            self.note(format!(
                "an empty group stays under {event}, so that the hooks after it stay approved"
            ));
            return self.file.set(&group, &placeholder);
        }
        self.file.remove(&group)?;
        // A placeholder at the end of the list keeps nothing in place.
        while let [earlier @ .., last] = self.file.list(&list)
            && self.is_placeholder(last)
        {
            self.file.remove(&format!("{list}/{}", earlier.len()))?;
        }
        Ok(())
    }

    fn note(&mut self, message: String) {
        let note = Diagnostic::new(DiagnosticCode::Installation, Effect::Advisory, message);
        self.notes.push(note.in_file(&self.file.path));
    }
}
