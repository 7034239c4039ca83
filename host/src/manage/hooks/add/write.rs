//! Writing one planned entry into a layer's files, and saying what that changed.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::EntryOptions;
use super::entries::PlannedEntry;
use crate::config::{HandlerEntry, LayerFiles, handler_table};
use crate::protocol::{EventKind, Grants};

#[derive(Debug)]
pub(crate) struct WrittenEntry {
    pub action: Action,
    pub name: String,
    pub event: EventKind,
    pub matcher: Option<String>,
    pub file: PathBuf,
    pub grants: Grants,
    /// What an update replaced.
    pub changes: Vec<ChangedValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Added,
    Updated,
    Unchanged,
}

/// A setting, the mode or the matcher, before and after an update.
#[derive(Debug)]
pub(crate) struct ChangedValue {
    pub name: String,
    pub before: Option<Value>,
    pub after: Value,
}

/// Edits `files` in memory. Of an existing entry, only the keys that change are touched. `entry`
/// is left with the matcher that the file has.
pub(super) fn write(
    entry: &mut PlannedEntry<'_>,
    options: &EntryOptions,
    files: &mut LayerFiles,
) -> anyhow::Result<WrittenEntry> {
    let mut new = handler_table(&HandlerEntry::Wasm(entry.handler.clone()));
    let mut changes = Vec::new();
    let (action, file) = match entry.existing {
        None => {
            let file = files.for_new_entry();
            file.append(entry.event, entry.matcher.as_deref(), &new)?;
            (Action::Added, file)
        }
        Some(existing) => {
            let (file, position) = files.locate(&existing.hook)?;
            if let Some(definition) = &existing.hook.definition {
                let old = handler_table(&definition.handler);
                // The default mode is left out of a new entry, but has to override an old one.
                if old.contains_key("mode") {
                    new.entry("mode").or_insert("enforce".into());
                }
                new.retain(|key, value| old.get(key) != Some(value));
                changes = changed_values(&old, &new);
            }
            for (key, value) in &new {
                file.set(position, key, value)?;
            }
            // A matcher that other hooks share is theirs too, so it stays as it is written.
            if let Some(current) = entry.newer_matcher()
                && file.is_alone(position)
                && options.matcher != entry.matcher
            {
                file.set_matcher(position, current)?;
                changes.push(ChangedValue {
                    name: "matcher".into(),
                    before: entry.matcher.replace(current.into()).map(Value::from),
                    after: current.into(),
                });
            }
            if new.is_empty() && changes.is_empty() && !entry.has_new_bytes {
                (Action::Unchanged, file)
            } else {
                (Action::Updated, file)
            }
        }
    };
    let matcher_in_force = entry.newer_matcher().map(str::to_owned);
    Ok(WrittenEntry {
        action,
        name: entry.name.clone(),
        event: entry.event,
        matcher: matcher_in_force.or_else(|| entry.matcher.clone()),
        file: file.path().to_owned(),
        grants: entry.handler.grants.clone(),
        changes,
    })
}

/// `changed` holds the keys of a handler that differ from those in `old`.
fn changed_values(old: &Map<String, Value>, changed: &Map<String, Value>) -> Vec<ChangedValue> {
    let mut changes = Vec::new();
    let settings = changed.get("settings").and_then(Value::as_object);
    for (name, after) in settings.into_iter().flatten() {
        let before = old.get("settings").and_then(|settings| settings.get(name));
        if before != Some(after) {
            changes.push(ChangedValue {
                name: name.clone(),
                before: before.cloned(),
                after: after.clone(),
            });
        }
    }
    if let Some(mode) = changed.get("mode") {
        changes.push(ChangedValue {
            name: "mode".into(),
            before: Some(old.get("mode").cloned().unwrap_or("enforce".into())),
            after: mode.clone(),
        });
    }
    changes
}
