//! One of an agent's settings files, JSON or TOML, read as a value and changed in place.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::config::{ConfigError, MAX_CONFIG_BYTES};
use crate::{files, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf8WithBom,
    /// What Windows PowerShell's `>` writes.
    Utf16,
}

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub path: PathBuf,
    /// The bytes on disk, if there is a file.
    pub(super) saved: Option<Vec<u8>>,
    pub(super) encoding: Encoding,
    pub(super) text: String,
    value: Value,
}

impl Document {
    /// A missing or blank file reads as an empty object.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let unreadable = |why: String| ConfigError::new(path, None, why);
        let saved = match files::read(path, MAX_CONFIG_BYTES) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(unreadable(format!("cannot be read: {error}"))),
        };
        let bytes = saved.clone().unwrap_or_default();
        let encoding = match bytes[..] {
            [0xef, 0xbb, 0xbf, ..] => Encoding::Utf8WithBom,
            [0xff, 0xfe, ..] => Encoding::Utf16,
            [0xfe, 0xff, ..] => return Err(unreadable("is UTF-16BE: save it as UTF-8".into())),
            _ => Encoding::Utf8,
        };
        let mut document = Self {
            path: path.to_owned(),
            saved,
            encoding,
            text: String::new(),
            value: Value::Null,
        };
        document.set_text(text::decode(bytes).map_err(|error| unreadable(error.to_string()))?)?;
        Ok(document)
    }

    pub fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|it| it == "toml")
    }

    /// The value at a JSON pointer, such as `/hooks/Stop/0`.
    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    /// The elements at `pointer`: none, unless it is a list.
    pub fn list(&self, pointer: &str) -> &[Value] {
        (self.get(pointer).and_then(Value::as_array)).map_or(&[], Vec::as_slice)
    }

    pub fn is_true(&self, pointer: &str) -> bool {
        self.get(pointer) == Some(&Value::Bool(true))
    }

    pub fn error(&self, message: impl std::fmt::Display) -> ConfigError {
        ConfigError::new(&self.path, None, message)
    }

    /// Whether a person would lose nothing with the file.
    pub(super) fn is_empty(&self) -> bool {
        (self.text.chars()).all(|c| c.is_whitespace() || matches!(c, '{' | '}'))
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let marked = || format!("\u{feff}{}", self.text);
        match self.encoding {
            Encoding::Utf8 => self.text.clone().into_bytes(),
            Encoding::Utf8WithBom => marked().into_bytes(),
            Encoding::Utf16 => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    /// Makes the value at `pointer` equal `new`, touching only what differs. Missing parents are
    /// created, and the index just past a list's end appends.
    pub(super) fn set(&mut self, pointer: &str, new: &Value) -> Result<(), ConfigError> {
        match (self.get(pointer).cloned(), new) {
            (Some(old), _) if old == *new => Ok(()),
            (Some(Value::Object(old)), Value::Object(new)) => {
                for (name, value) in new {
                    self.set(&format!("{pointer}/{name}"), value)?;
                }
                let mut surplus = old.keys().filter(|name| !new.contains_key(*name));
                surplus.try_for_each(|name| self.change(pointer, name, None))
            }
            (Some(Value::Array(old)), Value::Array(new))
                if old.len() == new.len() && old.iter().all(Value::is_object) =>
            {
                let mut elements = new.iter().enumerate();
                elements.try_for_each(|(at, value)| self.set(&format!("{pointer}/{at}"), value))
            }
            _ => {
                let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
                let is_index = last.parse::<usize>().is_ok();
                match (self.get(parent), is_index) {
                    (None, true) => self.set(parent, &json!([new])),
                    (None, false) => self.set(parent, &json!({last: new})),
                    (Some(Value::Array(_)), true) | (Some(Value::Object(_)), false) => {
                        self.change(parent, last, Some(new))
                    }
                    (Some(_), _) => Err(self.error(format_args!(
                        "`{}` must be {}",
                        parent.trim_start_matches('/').replace('/', "."),
                        if is_index { "a list" } else { "an object" }
                    ))),
                }
            }
        }
    }

    /// Removes the value at `pointer`, and each container that this leaves empty.
    pub(super) fn remove(&mut self, pointer: &str) -> Result<(), ConfigError> {
        let Some((parent, last)) = pointer.rsplit_once('/') else {
            return Ok(());
        };
        // In TOML an empty container may already have gone with its last member.
        if self.get(pointer).is_some() {
            self.change(parent, last, None)?;
        }
        match self.get(parent) {
            Some(Value::Array(items)) if !items.is_empty() => Ok(()),
            Some(Value::Object(members)) if !members.is_empty() => Ok(()),
            _ => self.remove(parent),
        }
    }

    fn change(&mut self, parent: &str, last: &str, new: Option<&Value>) -> Result<(), ConfigError> {
        let parents: Vec<_> = parent.split('/').skip(1).collect();
        let changed = match self.is_toml() {
            true => super::toml::change(&self.text, &parents, last, new),
            false => super::json::change(&self.text, &parents, last, new),
        };
        let refusal = || self.error(format_args!("{parent}/{last} cannot be edited safely"));
        self.set_text(changed.ok_or_else(refusal)?)
    }

    /// No agent takes comments or trailing commas in JSON, so neither does this.
    fn set_text(&mut self, text: String) -> Result<(), ConfigError> {
        let broken = |line, why: String| ConfigError::new(&self.path, line, why);
        self.value = if text.trim_ascii().is_empty() {
            json!({})
        } else if self.is_toml() {
            toml::from_str(&text).map_err(|error| {
                let before = error.span().and_then(|span| text.get(..span.start));
                let line = before.map(|before| before.split('\n').count());
                broken(line, format!("is not valid TOML: {}", error.message()))
            })?
        } else {
            serde_json::from_str(&text).map_err(|error| {
                let line = text.lines().nth(error.line().saturating_sub(1));
                let at = line.and_then(|it| it.as_bytes().get(error.column().checked_sub(1)?));
                let why = match at {
                    Some(b'/' | b'#') => "it has a comment".into(),
                    _ => error.to_string(),
                };
                let why = format!("is not valid JSON, so the agent ignores all of it: {why}");
                broken(Some(error.line()), why)
            })?
        };
        self.text = text;
        match self.value.is_object() {
            true => Ok(()),
            false => Err(self.error("must hold a JSON object")),
        }
    }
}
