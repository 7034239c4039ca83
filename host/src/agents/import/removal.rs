//! Taking imported hooks out of an agent's files, without costing another hook its approval.

use super::{AgentHook, UserSettings, WrittenHook, hooks_in};
use crate::diagnostic::ConfigError;
use crate::document::EditableFile;

impl UserSettings {
    /// Keeps each hook whose removal would move an approved one up within their group. An empty
    /// group can hold the place of a group, but nothing can hold that of a handler.
    pub fn keep_approved_positions(&mut self) {
        let mut approved_later: Option<WrittenHook> = None;
        for hook in self.hooks.iter_mut().rev() {
            approved_later.take_if(|later| !later.is_in_group_of(&hook.written));
            if let (Ok(_), Some(later)) = (&hook.entry, &approved_later) {
                hook.entry = Err(format!(
                    "`{}` follows it in its group, and would lose its approval: give each a group \
                     of its own, and approve them again",
                    later.name()
                ));
            } else if hook.entry.is_err() && hook.approved_by_position {
                approved_later = Some(hook.written.clone());
            }
        }
    }

    /// The files that have hooks to move, with those hooks taken out. Nothing is written.
    pub fn without_moved_hooks(&self) -> Result<Vec<EditableFile>, ConfigError> {
        let mut edited = Vec::new();
        for mut file in self.files.iter().cloned() {
            let (moved, kept): (Vec<_>, Vec<_>) = self
                .hooks
                .iter()
                .filter(|hook| hook.written.file == file.path)
                .partition(|hook| hook.entry.is_ok());
            if moved.is_empty() {
                continue;
            }
            // From the last to the first, so that the positions still to come stay right.
            for hook in moved.iter().rev() {
                self.remove(&mut file, &hook.written)?;
            }
            check_kept(&file, &kept)?;
            edited.push(file);
        }
        Ok(edited)
    }

    fn remove(&self, file: &mut EditableFile, hook: &WrittenHook) -> Result<(), ConfigError> {
        let groups = format!("/hooks/{}", hook.event);
        let group = format!("{groups}/{}", hook.group_index);
        let handlers = format!("{group}/hooks");
        if file.list(&handlers).len() > 1 || file.encloses_comment(&group) {
            return file.remove(&format!("{handlers}/{}", hook.handler_index));
        }
        let is_last_group = hook.group_index + 1 == file.list(&groups).len();
        match &self.placeholder {
            Some(placeholder) if !is_last_group => file.set(&group, placeholder),
            _ => file.remove(&group),
        }
    }
}

/// Fails unless the edited `file` holds exactly the hooks in `kept`, and each that is approved by
/// its position is still there.
fn check_kept(file: &EditableFile, kept: &[&AgentHook]) -> Result<(), ConfigError> {
    let remaining = hooks_in(file);
    let is_intact = |hook: &&AgentHook| {
        let before = &hook.written;
        remaining.iter().any(|after| {
            let has_moved =
                !after.is_in_group_of(before) || after.handler_index != before.handler_index;
            after.handler == before.handler && !(hook.approved_by_position && has_moved)
        })
    };
    if remaining.len() == kept.len() && kept.iter().all(is_intact) {
        return Ok(());
    }
    Err(file.error(
        "hookbox cannot take hooks out of this file without disturbing the others: move them by hand",
    ))
}

impl WrittenHook {
    fn is_in_group_of(&self, other: &Self) -> bool {
        self.file == other.file
            && self.event == other.event
            && self.group_index == other.group_index
    }
}
