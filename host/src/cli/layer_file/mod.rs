//! Editing one of hookbox's configuration files. What an edit does not touch stays, byte for byte.

mod json;
mod toml;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, ensure};
use serde::Deserialize as _;
use serde_json::{Map, Value};

use crate::config::{Definition, HandlerEntry, OwnLayer};
use crate::files::MIB;
use crate::{EventKind, Hook, files, text};

/// A handler's keys, as written.
pub(super) type Table = Map<String, Value>;

/// Where in a file a handler is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub event: EventKind,
    pub group: usize,
    pub handler: usize,
}

#[derive(Clone, Copy, Debug)]
enum Edit<'a> {
    /// Adds a group after the event's others, so that no position changes.
    Append(EventKind, &'a Table),
    Set(Place, &'a str, &'a Value),
    /// Takes the group too, if that leaves it empty.
    Remove(Place),
}

#[derive(Debug)]
pub(super) struct LayerFile {
    path: PathBuf,
    /// `None` where there was no file.
    original: Option<Vec<u8>>,
    text: String,
    data: Value,
}

/// Both files of a layer.
#[derive(Debug)]
pub(super) struct LayerFiles {
    json: LayerFile,
    toml: LayerFile,
}

impl LayerFiles {
    pub fn open(layer: &OwnLayer) -> anyhow::Result<Self> {
        Ok(Self {
            json: LayerFile::open(&layer.json_file())?,
            toml: LayerFile::open(&layer.toml_file())?,
        })
    }

    /// The file for a new entry: the TOML one, unless the layer keeps its hooks in JSON.
    pub fn for_new_entry(&mut self) -> &mut LayerFile {
        match self.json.original.is_some() && self.toml.data["hooks"].is_null() {
            true => &mut self.json,
            false => &mut self.toml,
        }
    }

    pub fn locate(&mut self, hook: &Hook) -> anyhow::Result<(&mut LayerFile, Place)> {
        let file = match is_json(hook.origin.file()) {
            true => &mut self.json,
            false => &mut self.toml,
        };
        let place = hook.definition.as_ref().and_then(|it| file.find(it));
        let lost = || format!("{} changed meanwhile: try again", hook.origin);
        Ok((file, place.with_context(lost)?))
    }

    /// Writes the edits and then runs `next`. If anything fails, the files are put back.
    pub fn save_then(&self, next: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut edited = [&self.json, &self.toml]
            .into_iter()
            .filter(|it| it.is_edited());
        let mut saved = Vec::new();
        let result = edited.try_for_each(|file| file.save().map(|()| saved.push(file)));
        result.and_then(|()| next()).map_err(|error| {
            saved
                .iter()
                .fold(error, |error, file| match file.restore() {
                    Ok(()) => error,
                    Err(cause) => {
                        error.context(format!("{} stays edited ({cause})", file.path.display()))
                    }
                })
        })
    }
}

impl LayerFile {
    fn open(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let original = match files::read(path, 4 * MIB) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                bytes => Some(bytes?),
            };
            let text = text::decode(original.clone().unwrap_or_default())?;
            anyhow::Ok(Self {
                data: parse(path, &text)?,
                path: path.to_owned(),
                original,
                text,
            })
        };
        read().with_context(|| format!("cannot edit {}", path.display()))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where `wanted` is written. Of two equal entries, either will do.
    fn find(&self, wanted: &Definition) -> Option<Place> {
        let event = wanted.event;
        let as_json = |entry: &HandlerEntry| serde_json::to_value(entry).ok();
        let is_wanted = |written: &Value| {
            HandlerEntry::deserialize(written)
                .is_ok_and(|it| as_json(&it) == as_json(&wanted.handler))
        };
        let groups = self.data["hooks"][event.name()].as_array()?;
        groups.iter().enumerate().find_map(|(group, written)| {
            let matcher = event.rules().matcher_field.and(written["matcher"].as_str());
            let handler = written["hooks"].as_array()?.iter().position(is_wanted)?;
            (matcher == wanted.matcher.as_deref()).then_some(Place {
                event,
                group,
                handler,
            })
        })
    }

    fn handler(&self, place: Place) -> Option<&Table> {
        self.data["hooks"][place.event.name()][place.group]["hooks"][place.handler].as_object()
    }

    /// Adds `handler` in a group of its own.
    pub fn append(
        &mut self,
        event: EventKind,
        matcher: Option<&str>,
        handler: &Table,
    ) -> anyhow::Result<()> {
        let mut group = Table::new();
        group.extend(matcher.map(|matcher| ("matcher".into(), matcher.into())));
        group.insert("hooks".into(), vec![handler.clone()].into());
        self.edit(Edit::Append(event, &group))
    }

    pub fn set(&mut self, place: Place, key: &str, value: &Value) -> anyhow::Result<()> {
        match self.handler(place).and_then(|handler| handler.get(key)) {
            Some(old) if old == value => Ok(()),
            _ => self.edit(Edit::Set(place, key, value)),
        }
    }

    /// Later handlers of the event move up.
    pub fn remove(&mut self, place: Place) -> anyhow::Result<()> {
        self.edit(Edit::Remove(place))
    }

    fn edit(&mut self, edit: Edit<'_>) -> anyhow::Result<()> {
        let edited = match is_json(&self.path) {
            true => json::edit(&self.text, edit),
            false => toml::edit(&self.text, edit),
        };
        let edited = edited.and_then(|text| Some((parse(&self.path, &text).ok()?, text)));
        (self.data, self.text) = edited.with_context(|| {
            let path = self.path.display();
            format!("{path} is laid out in a way that hookbox cannot edit: change it by hand")
        })?;
        Ok(())
    }

    fn is_edited(&self) -> bool {
        self.encoded() != self.original.as_deref().unwrap_or_default()
    }

    fn save(&self) -> anyhow::Result<()> {
        let path = self.path.display();
        let now = fs::read(&self.path).ok();
        ensure!(now == self.original, "{path} changed meanwhile: try again");
        (files::write_users_file(&self.path, &self.encoded()))
            .with_context(|| format!("cannot write {path}"))
    }

    fn restore(&self) -> io::Result<()> {
        match &self.original {
            Some(bytes) => files::write_users_file(&self.path, bytes),
            None => fs::remove_file(&self.path),
        }
    }

    /// In the encoding that the file had, with its byte order mark.
    fn encoded(&self) -> Vec<u8> {
        let marked = format!("\u{feff}{}", self.text);
        match self.original.as_deref().unwrap_or_default() {
            [0xef, 0xbb, 0xbf, ..] => marked.into(),
            [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => self.text.clone().into(),
        }
    }
}

/// An entry as a person would write it: without what is off or empty.
pub(super) fn table(entry: &HandlerEntry) -> Table {
    let says_something = |_: &String, value: &mut Value| {
        *value != false && value.as_array().is_none_or(|items| !items.is_empty())
    };
    let Ok(Value::Object(mut table)) = serde_json::to_value(entry) else {
        return Table::new();
    };
    table.retain(says_something);
    if let Some(Value::Object(grants)) = table.get_mut("grants") {
        grants.retain(says_something);
    }
    if let HandlerEntry::Wasm(wasm) = entry {
        table.extend(wasm.sha256.map(|it| ("sha256".into(), it.hex().into())));
    }
    table
}

fn is_json(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "json")
}

fn parse(path: &Path, text: &str) -> anyhow::Result<Value> {
    Ok(match is_json(path) {
        true if text.trim().is_empty() => Value::Null,
        true => serde_json::from_str(text)?,
        false => ::toml::from_str(text)?,
    })
}

#[cfg(test)]
mod tests;
