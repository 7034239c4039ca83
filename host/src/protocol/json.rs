//! Reading an event's JSON: only its top level is parsed until a field is needed.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{self, Deserializer as _};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{EventError, EventErrorKind, MAX_EVENT_BYTES};
use crate::files::MIB;

const MAX_DEPTH: usize = 128;

/// A JSON object whose values stay text, so that a large one is neither decoded nor copied.
#[derive(Debug)]
pub(crate) struct JsonObject {
    text: String,
    fields: Vec<(String, Range<usize>)>,
}

impl JsonObject {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, EventError> {
        if bytes.len() > MAX_EVENT_BYTES {
            let problem = format!("is over the limit of {} MiB", MAX_EVENT_BYTES / MIB);
            return Err(EventError::new(EventErrorKind::TooLarge, problem));
        }
        let text = crate::text::decode(bytes)
            .map_err(|error| EventError::new(EventErrorKind::InvalidEncoding, error.to_string()))?;
        if text.trim().is_empty() {
            let problem = "is empty: expected a JSON object";
            return Err(EventError::new(EventErrorKind::InvalidJson, problem));
        }
        if nested_too_deep(&text) {
            let problem = format!("is nested deeper than the limit of {MAX_DEPTH} levels");
            return Err(EventError::new(EventErrorKind::TooDeep, problem));
        }
        Self::index(text).map_err(|error| {
            let problem = format!("is not a JSON object: {error}");
            EventError::new(EventErrorKind::InvalidJson, problem)
        })
    }

    /// As [`parse`](Self::parse), without an event's limits.
    pub fn index(text: String) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(&text);
        let fields = parser.deserialize_map(FieldSpans { text: &text })?;
        parser.end()?;
        Ok(Self { text, fields })
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.fields
            .iter()
            .map(|(name, span)| (name.as_str(), &self.text[span.clone()]))
    }

    /// The last of a repeated field counts, as it does for the JSON parsers of native hooks.
    pub fn json(&self, field: &str) -> Option<&str> {
        let (_, json) = self.fields().rfind(|(name, _)| *name == field)?;
        (json != "null").then_some(json)
    }

    pub fn text(&self, field: &str) -> Option<Cow<'_, str>> {
        lossy_string(self.json(field).filter(|json| json.starts_with('"'))?)
    }

    pub fn required_text(&self, field: &str) -> Result<Cow<'_, str>, EventError> {
        let text = self.text(field).filter(|text| !text.is_empty());
        text.ok_or_else(|| {
            let problem = format!("needs a string in `{field}`");
            EventError::new(EventErrorKind::MissingField, problem)
        })
    }

    /// Gives `field` a second name, unless that is taken.
    pub fn with_alias(self, field: &str, alias: &str) -> Self {
        match (self.json(field), self.json(alias)) {
            (Some(json), None) => self.fields().chain([(alias, json)]).collect(),
            _ => self,
        }
    }

    /// Where a part of a field's JSON starts in the text.
    pub fn offset_of(&self, json: &str) -> usize {
        json.as_ptr()
            .addr()
            .saturating_sub(self.text.as_ptr().addr())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

/// Builds an object from names and values that are already JSON text.
impl<N: AsRef<str>, J: AsRef<str>> FromIterator<(N, J)> for JsonObject {
    fn from_iter<I: IntoIterator<Item = (N, J)>>(pairs: I) -> Self {
        let mut text = String::from("{");
        let mut fields = Vec::new();
        for (name, json) in pairs {
            if !fields.is_empty() {
                text.push(',');
            }
            text += &Value::from(name.as_ref()).to_string();
            text.push(':');
            let start = text.len();
            text += json.as_ref();
            fields.push((name.as_ref().to_owned(), start..text.len()));
        }
        text.push('}');
        Self { text, fields }
    }
}

struct FieldSpans<'a> {
    text: &'a str,
}

impl<'de> de::Visitor<'de> for FieldSpans<'de> {
    type Value = Vec<(String, Range<usize>)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::with_capacity(16);
        while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
            let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
            fields.push((name, start..start + value.get().len()));
        }
        Ok(fields)
    }
}

/// Parses JSON from an agent, with U+FFFD in place of each half of a surrogate pair.
///
/// An agent written in JavaScript can send such a half, and `serde_json` refuses it. One odd
/// character in a command must not be enough to keep a guard from reading the call.
pub(crate) fn parse_lossy(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&replace_lone_surrogates(json)))
}

pub(super) fn replace_lone_surrogates(json: &str) -> String {
    let code_unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut fixed = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        fixed += &rest[..backslash];
        rest = &rest[backslash..];
        let (length, is_lone) = match (code_unit(rest), rest.get(6..).and_then(code_unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (2, false),
        };
        let (escape, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        fixed += if is_lone { "\\ufffd" } else { escape };
        rest = after;
    }
    fixed + rest
}

/// The text of a JSON string.
pub(crate) fn lossy_string(json: &str) -> Option<Cow<'_, str>> {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.deserialize_bytes(LossyString).ok()
}

/// Agents written in JavaScript can send half of a surrogate pair, which no Rust string holds.
struct LossyString;

impl<'de> de::Visitor<'de> for LossyString {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(String::from_utf8_lossy(bytes))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned().into())
    }
}

/// `serde_json` does not count the depth of values that it only skips over.
fn nested_too_deep(json: &str) -> bool {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            _ if in_string => {}
            b'[' | b'{' if depth == MAX_DEPTH => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}
