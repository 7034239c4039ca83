//! The editor for a user's TOML or JSON file.
//!
//! An edit replaces only the bytes of the value that it changes. Comments, spacing, line ends and
//! the encoding stay as they are. Values are named by JSON pointers, such as `/hooks/Stop/0`.

mod encoding;
mod json;
mod script;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod toml;
mod toml_writer;
mod value;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde_json::{Value, json};

pub(crate) use self::encoding::Encoding;
use self::script::Script;
pub(crate) use self::syntax::Syntax;
use super::MAX_CONFIG_BYTES;
use crate::diagnostic::{ConfigError, ConfigErrorKind};
use crate::files;

/// A file's text and the value that it holds. Edits stay in memory until [`save`](Self::save).
#[derive(Clone, Debug)]
pub(crate) struct EditableFile {
    pub path: PathBuf,
    /// The bytes that were read, or `None` if there was no file.
    pub saved: Option<Vec<u8>>,
    pub encoding: Encoding,
    syntax: Syntax,
    /// Empty unless the syntax is [`Syntax::InScript`].
    script: Script,
    text: String,
    value: Value,
}

impl EditableFile {
    /// Reads a file that an agent has to read too. A missing or blank file is an empty table.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        Self::read_as(path, Syntax::Standard)
    }

    /// As [`read`](Self::read), for a file that may not be standard JSON.
    pub fn read_as(path: &Path, syntax: Syntax) -> Result<Self, ConfigError> {
        let file = Self::from_bytes(path, read_if_present(path)?, syntax)?;
        if file.encoding == Encoding::Utf16BigEndian {
            return Err(ConfigError::unreadable(
                path,
                "it is UTF-16BE: save it as UTF-8",
            ));
        }
        Ok(file)
    }

    /// As [`read`](Self::read), and accepts big-endian UTF-16, which only hookbox can read.
    pub fn read_in_any_encoding(path: &Path) -> Result<Self, ConfigError> {
        Self::from_bytes(path, read_if_present(path)?, Syntax::Standard)
    }

    fn from_bytes(
        path: &Path,
        saved: Option<Vec<u8>>,
        syntax: Syntax,
    ) -> Result<Self, ConfigError> {
        let bytes = saved.clone().unwrap_or_default();
        let encoding = Encoding::of(&bytes);
        let text = crate::text::decode(bytes)
            .map_err(|error| ConfigError::unreadable(path, format_args!("the file {error}")))?;
        let (script, text) = syntax
            .split_off_script(text)
            .map_err(|problem| ConfigError::unreadable(path, problem))?;
        let mut file = Self {
            path: path.to_owned(),
            saved,
            encoding,
            syntax,
            script,
            text,
            value: Value::Null,
        };
        file.value = file.parse(&file.text)?;
        Ok(file)
    }

    pub fn is_toml(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| extension == "toml")
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    /// The elements of the list at `pointer`. Empty if there is no list there.
    pub fn list(&self, pointer: &str) -> &[Value] {
        match self.get(pointer) {
            Some(Value::Array(items)) => items,
            _ => &[],
        }
    }

    pub fn is_true(&self, pointer: &str) -> bool {
        self.get(pointer) == Some(&Value::Bool(true))
    }

    /// Whether the file holds nothing that a person would miss, not even a comment.
    pub fn is_empty(&self) -> bool {
        self.text
            .chars()
            .all(|c| c.is_whitespace() || matches!(c, '{' | '}'))
    }

    /// Whether removing the value at `pointer` would remove a comment between its brackets.
    pub fn encloses_comment(&self, pointer: &str) -> bool {
        self.is_toml() && toml::encloses_comment(&self.text, &value::steps(pointer))
    }

    /// Whether the code around the value is that of `template`.
    pub fn has_script(&self, template: &str) -> bool {
        Script::split(template).is_some_and(|(script, _)| script.has_same_code(&self.script))
    }

    /// Puts the code of `template` around the value.
    pub fn set_script(&mut self, template: &str) {
        if let Some((script, _)) = Script::split(template) {
            self.script = script;
        }
    }

    /// Removes everything.
    pub fn clear(&mut self) {
        (self.script, self.text, self.value) = (Script::default(), String::new(), json!({}));
    }

    /// Whether this file has the same values as `other`, and differs from it only in white space
    /// or by lacking something that has no effect, such as an empty table.
    pub fn adds_nothing_to(&self, other: &[u8]) -> bool {
        let Ok(other) = Self::from_bytes(&self.path, Some(other.to_vec()), self.syntax) else {
            return false;
        };
        let mut theirs = other.text.chars();
        let mut ours = self.text.chars().filter(|c| !c.is_whitespace());
        value::same_content(&self.value, &other.value)
            && ours.all(|character| theirs.any(|other| other == character))
    }

    pub fn error(&self, message: impl fmt::Display) -> ConfigError {
        ConfigError::new(&self.path, None, message)
    }

    /// Makes the value at `pointer` equal `new`, and touches only the parts that differ. Missing
    /// parents are created. The index just past the end of a list appends to it.
    pub fn set(&mut self, pointer: &str, new: &Value) -> Result<(), ConfigError> {
        match (self.get(pointer).cloned(), new) {
            (Some(old), _) if old == *new => Ok(()),
            (Some(Value::Object(old)), Value::Object(new)) => {
                for (key, member) in new {
                    self.set(&value::child(pointer, key), member)?;
                }
                for key in old.keys().filter(|key| !new.contains_key(*key)) {
                    self.edit(&value::child(pointer, key), None)?;
                }
                Ok(())
            }
            (Some(Value::Array(old)), Value::Array(new))
                if old.len() == new.len() && old.iter().all(Value::is_object) =>
            {
                for (index, element) in new.iter().enumerate() {
                    self.set(&format!("{pointer}/{index}"), element)?;
                }
                Ok(())
            }
            _ => self.set_whole(pointer, new),
        }
    }

    fn set_whole(&mut self, pointer: &str, new: &Value) -> Result<(), ConfigError> {
        let Some((parent, last)) = pointer.rsplit_once('/') else {
            return Err(self.cannot_edit(pointer));
        };
        let is_index = last.parse::<usize>().is_ok();
        match self.get(parent) {
            None if is_index => self.set(parent, &json!([new])),
            None => self.set(parent, &json!({value::unescape(last): new})),
            Some(Value::Array(_)) if is_index => self.edit(pointer, Some(new)),
            // A new list always starts at 0. Any other number can be a table's key.
            Some(Value::Object(table)) if last != "0" || table.contains_key(last) => {
                self.edit(pointer, Some(new))
            }
            Some(_) => {
                let expected = if is_index { "a list" } else { "an object" };
                let name = value::steps(parent).join(".");
                Err(self.error(format_args!("`{name}` must be {expected}")))
            }
        }
    }

    /// Removes the value at `pointer`, and each list or table that this leaves empty.
    pub fn remove(&mut self, mut pointer: &str) -> Result<(), ConfigError> {
        if self.get(pointer).is_some() {
            self.edit(pointer, None)?;
        }
        while let Some((parent, _)) = pointer.rsplit_once('/') {
            pointer = parent;
            // In TOML, a table without a header of its own has gone with its last key.
            let Some(container) = self.get(pointer) else {
                continue;
            };
            let can_go = value::is_empty(container) && !self.encloses_comment(pointer);
            // An empty container does no harm, so one that cannot be removed stays.
            if !can_go || self.edit(pointer, None).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Writes one value, or with `None` removes it. The edit is refused unless the new text parses
    /// to exactly what was intended.
    fn edit(&mut self, pointer: &str, new: Option<&Value>) -> Result<(), ConfigError> {
        let steps = value::steps(pointer);
        let edited = || {
            let text = if self.is_toml() {
                toml::edit(&self.text, &steps, new)?
            } else {
                json::edit(&self.text, self.syntax, &steps, new)?
            };
            let actual = self.parse(&text).ok()?;
            let intended = value::edited(&self.value, pointer, new)?;
            value::same_content(&actual, &intended).then_some((text, actual))
        };
        (self.text, self.value) = edited().ok_or_else(|| self.cannot_edit(pointer))?;
        Ok(())
    }

    fn cannot_edit(&self, pointer: &str) -> ConfigError {
        let name = value::steps(pointer).join(".");
        self.error(format_args!(
            "hookbox cannot edit `{name}` safely in this file: change it by hand"
        ))
    }

    fn parse(&self, text: &str) -> Result<Value, ConfigError> {
        let text = &*self.syntax.to_standard(text);
        if text.trim_ascii().is_empty() {
            return Ok(json!({}));
        }
        let parsed = if self.is_toml() {
            toml::parse(text)
        } else {
            json::parse(text)
        };
        match parsed {
            Ok(value) if value.is_object() => Ok(value),
            Ok(_) => Err(self.error("must hold a JSON object")),
            Err((line, message)) => {
                Err(ConfigError::new(&self.path, line, message).with_kind(ConfigErrorKind::Syntax))
            }
        }
    }

    /// The edited text, in the file's encoding.
    pub fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.script.around(&self.text))
    }

    pub fn is_edited(&self) -> bool {
        self.bytes() != self.saved.as_deref().unwrap_or_default()
    }

    /// Replaces the file atomically, unless someone else has changed it since it was read.
    pub fn save(&self) -> Result<(), ConfigError> {
        let written = if fs::read(&self.path).ok() == self.saved {
            files::write_users_file(&self.path, &self.bytes())
        } else {
            Err(io::Error::other("it changed meanwhile: try again"))
        };
        written.map_err(|error| {
            self.error(format_args!("cannot be written: {error}"))
                .with_kind(ConfigErrorKind::Unwritable)
        })
    }

    /// Undoes [`save`](Self::save).
    pub fn restore(&self) -> io::Result<()> {
        match &self.saved {
            Some(bytes) => files::write_users_file(&self.path, bytes),
            None => files::remove_users_file(&self.path),
        }
    }
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, ConfigError> {
    match files::read(path, MAX_CONFIG_BYTES) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(ConfigError::unreadable(path, error)),
    }
}
