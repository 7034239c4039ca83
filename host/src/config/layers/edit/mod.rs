//! Adding, changing and removing hooks in the files of one of hookbox's layers.

#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Deserialize as _;
use serde_json::{Map, Value};

use crate::config::{Definition, HandlerEntry, Hook, HookboxLayer};
use crate::diagnostic::{ConfigError, ConfigErrorKind};
use crate::document::EditableFile;
use crate::files::DirLock;
use crate::protocol::EventKind;

/// A handler's keys, as written.
pub(crate) type HandlerTable = Map<String, Value>;

/// Where a handler is in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HandlerPosition {
    pub event: EventKind,
    pub group: usize,
    pub handler: usize,
}

impl HandlerPosition {
    fn group_pointer(self) -> String {
        format!("/hooks/{}/{}", self.event, self.group)
    }

    fn pointer(self) -> String {
        format!("{}/hooks/{}", self.group_pointer(), self.handler)
    }
}

/// Both files of a layer.
#[derive(Debug)]
pub(crate) struct LayerFiles {
    json: LayerFile,
    toml: LayerFile,
    dir: PathBuf,
    lock: Option<DirLock>,
}

impl LayerFiles {
    /// Reads the files and changes nothing. Saving fails if someone else has edited them since.
    pub fn open(layer: &HookboxLayer) -> Result<Self, ConfigError> {
        layer.check_links()?;
        Ok(Self {
            dir: layer.dir.clone(),
            lock: None,
            json: LayerFile::open(&layer.json_file())?,
            toml: LayerFile::open(&layer.toml_file())?,
        })
    }

    /// Creates the layer's directory, and keeps other hookbox processes from editing the layer
    /// until this is dropped. Whoever needs the trust store's lock too takes that one first.
    pub fn open_locked(layer: &HookboxLayer) -> Result<Self, ConfigError> {
        let lock = Some(lock(&layer.dir)?);
        Ok(Self {
            lock,
            ..Self::open(layer)?
        })
    }

    /// The file for a new entry: the TOML one, unless the layer keeps its hooks in JSON.
    pub fn for_new_entry(&mut self) -> &mut LayerFile {
        if self.json.0.saved.is_some() && self.toml.0.get("/hooks").is_none() {
            &mut self.json
        } else {
            &mut self.toml
        }
    }

    /// The file and the position at which `hook` is written.
    pub fn locate(
        &mut self,
        hook: &Hook,
    ) -> Result<(&mut LayerFile, HandlerPosition), ConfigError> {
        let file = self.file_of(hook);
        match hook
            .definition
            .as_ref()
            .and_then(|definition| file.find(definition))
        {
            Some(position) => Ok((file, position)),
            None => Err(changed_meanwhile(hook)),
        }
    }

    /// Takes the entry of `hook`, which may be a rule, out of its file.
    pub fn remove(&mut self, hook: &Hook) -> Result<(), ConfigError> {
        let Some(rule) = hook.rule() else {
            let (file, position) = self.locate(hook)?;
            return file.remove(position);
        };
        let LayerFile(file) = self.file_of(hook);
        let mut written = file.list("/rule").iter();
        match written.position(|entry| entry["name"] == rule.name) {
            Some(index) => file.remove(&format!("/rule/{index}")),
            None => Err(changed_meanwhile(hook)),
        }
    }

    fn file_of(&mut self, hook: &Hook) -> &mut LayerFile {
        if hook.origin.file() == self.json.path() {
            &mut self.json
        } else {
            &mut self.toml
        }
    }

    /// Writes the edits and then runs `next`. If anything fails, the files are put back.
    pub fn save_then<E: From<ConfigError> + Display>(
        &self,
        next: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let _lock = match self.lock {
            Some(_) => None,
            None => Some(lock(&self.dir)?),
        };
        let mut saved = Vec::new();
        let save_all = || {
            for file in [&self.json.0, &self.toml.0] {
                if file.is_edited() {
                    file.save()?;
                    saved.push(file);
                }
            }
            next()
        };
        let Err(mut error) = save_all() else {
            return Ok(());
        };
        for file in saved {
            if let Err(cause) = file.restore() {
                let message =
                    format!("stays edited, because it cannot be put back ({cause}): {error:#}");
                error = file
                    .error(message)
                    .with_kind(ConfigErrorKind::Unwritable)
                    .into();
            }
        }
        Err(error)
    }
}

fn changed_meanwhile(hook: &Hook) -> ConfigError {
    hook.origin.error("the file changed meanwhile: try again")
}

fn lock(dir: &Path) -> Result<DirLock, ConfigError> {
    DirLock::acquire(dir).map_err(|error| {
        ConfigError::new(dir, None, format_args!("cannot be written: {error}"))
            .with_kind(ConfigErrorKind::Unwritable)
    })
}

/// A layer's `config.toml` or `hooks.json`.
#[derive(Debug)]
pub(crate) struct LayerFile(EditableFile);

impl LayerFile {
    fn open(path: &Path) -> Result<Self, ConfigError> {
        EditableFile::read_in_any_encoding(path).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Where `wanted` is written. If there are two equal entries, either will do.
    fn find(&self, wanted: &Definition) -> Option<HandlerPosition> {
        let event = wanted.event;
        // Comparing as JSON leaves out the fields that are not written in the file.
        let as_json = |entry: &HandlerEntry| serde_json::to_value(entry).ok();
        let is_wanted = |written: &Value| {
            HandlerEntry::deserialize(written)
                .is_ok_and(|entry| as_json(&entry) == as_json(&wanted.handler))
        };
        let groups = self.0.list(&format!("/hooks/{event}"));
        groups.iter().enumerate().find_map(|(group, written)| {
            let matcher = event.rules().matcher_field.and(written["matcher"].as_str());
            let handler = written["hooks"].as_array()?.iter().position(is_wanted)?;
            (matcher == wanted.matcher.as_deref()).then_some(HandlerPosition {
                event,
                group,
                handler,
            })
        })
    }

    /// Adds `handler` in a group of its own, after the event's other groups so that none moves.
    pub fn append(
        &mut self,
        event: EventKind,
        matcher: Option<&str>,
        handler: &HandlerTable,
    ) -> Result<(), ConfigError> {
        let mut group = Map::new();
        if let Some(matcher) = matcher {
            group.insert("matcher".into(), matcher.into());
        }
        group.insert("hooks".into(), vec![handler.clone()].into());
        let groups = format!("/hooks/{event}");
        let end = self.0.list(&groups).len();
        self.0.set(&format!("{groups}/{end}"), &group.into())
    }

    /// Sets one of a handler's keys.
    pub fn set(
        &mut self,
        position: HandlerPosition,
        key: &str,
        value: &Value,
    ) -> Result<(), ConfigError> {
        self.0.set(&format!("{}/{key}", position.pointer()), value)
    }

    /// Whether the handler is the only one in its group, and so has the matcher to itself.
    pub fn is_alone(&self, position: HandlerPosition) -> bool {
        let handlers = format!("{}/hooks", position.group_pointer());
        self.0.list(&handlers).len() == 1
    }

    /// Sets the matcher of the handler's whole group.
    pub fn set_matcher(
        &mut self,
        position: HandlerPosition,
        matcher: &str,
    ) -> Result<(), ConfigError> {
        let pointer = format!("{}/matcher", position.group_pointer());
        self.0.set(&pointer, &matcher.into())
    }

    /// Removes a handler, and its group if it was the only one there. Later handlers move up.
    pub fn remove(&mut self, position: HandlerPosition) -> Result<(), ConfigError> {
        let group = position.group_pointer();
        if self.is_alone(position) && !self.0.encloses_comment(&group) {
            self.0.remove(&group)
        } else {
            self.0.remove(&position.pointer())
        }
    }
}

/// An entry as a person would write it: without the keys that are `false` or an empty list.
pub(crate) fn handler_table(entry: &HandlerEntry) -> HandlerTable {
    let says_something = |_: &String, value: &mut Value| {
        *value != false && value.as_array().is_none_or(|items| !items.is_empty())
    };
    let Value::Object(mut table) = serde_json::json!(entry) else {
        unreachable!("a handler is an internally tagged enum, which serializes to an object");
    };
    table.retain(says_something);
    if let Some(Value::Object(grants)) = table.get_mut("grants") {
        grants.retain(says_something);
    }
    if let HandlerEntry::Wasm(wasm) = entry
        && let Some(digest) = wasm.sha256
    {
        table.insert("sha256".into(), digest.hex().into());
    }
    table
}
