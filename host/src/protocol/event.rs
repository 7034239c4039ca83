//! An event's payload, kept as it came and indexed by its top-level fields.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::de::{self, Deserializer as _};
use serde_json::value::RawValue;

use super::{Agent, EventKind, MIB, ax_code};

pub(crate) const MAX_EVENT_BYTES: usize = 64 * MIB;
const MAX_DEPTH: usize = 128;

/// Something that happened in an agent, in Codex's shape. Cloning it is cheap.
///
/// ```
/// use hookbox::{Event, EventKind};
///
/// let event = Event::parse(r#"{"hook_event_name": "Stop", "a_later_field": 1}"#)?;
/// assert_eq!(event.kind(), Some(EventKind::Stop));
/// # Ok::<(), hookbox::EventError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Event {
    object: Arc<JsonObject>,
    kind: Option<EventKind>,
    /// What AX Code's own hooks are given, where the event came in that format.
    ax_code: Option<Arc<ax_code::Envelope>>,
}

/// Why a payload is not an event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the event {0}")]
pub struct EventError(pub(crate) String);

impl Event {
    /// Reads a payload in Codex's shape. An unknown field, value or event is never an error.
    ///
    /// # Errors
    ///
    /// The payload is not a JSON object, lacks `hook_event_name` (or, for a tool's event,
    /// `tool_name`), is over 64 MiB, or is nested more than 128 deep.
    pub fn parse(payload: impl Into<Vec<u8>>) -> Result<Self, EventError> {
        Self::from_object(JsonObject::parse(payload.into())?)
    }

    /// Reads a payload as `agent` writes it, and puts it into Codex's shape.
    ///
    /// AX Code's is `{"event", "tool", "sessionID", "args"}`. It names no directory, so its paths
    /// start from `dir`, the project's.
    ///
    /// ```
    /// use hookbox::{Agent, Event};
    ///
    /// let payload = r#"{"event": "PreToolUse", "tool": "read", "args": {"filePath": ".env"}}"#;
    /// let event = Event::parse_from(Agent::AxCode, payload, "/repo")?;
    /// assert!(event.payload().contains(r#""tool_name":"Read","tool_input":{"file_path":".env"}"#));
    /// # Ok::<(), hookbox::EventError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_from(
        agent: Agent,
        payload: impl Into<Vec<u8>>,
        dir: impl AsRef<Path>,
    ) -> Result<Self, EventError> {
        let object = JsonObject::parse(payload.into())?;
        match agent {
            Agent::Codex => Self::from_object(object),
            Agent::ClaudeCode => Self::from_object(object.with_alias("prompt_id", "turn_id")),
            Agent::AxCode => ax_code::decode(&object, dir.as_ref()),
        }
    }

    pub(crate) fn from_object(object: JsonObject) -> Result<Self, EventError> {
        let kind = EventKind::from_name(&object.required_text("hook_event_name")?);
        // Without the name no matcher would match, and every guard would be skipped in silence.
        if kind.is_some_and(EventKind::is_tool_event) {
            object.required_text("tool_name")?;
        }
        Ok(Self {
            object: Arc::new(object),
            kind,
            ax_code: None,
        })
    }

    /// The event's name as the payload gives it, such as `PreToolUse`.
    pub fn name(&self) -> Cow<'_, str> {
        self.text("hook_event_name").unwrap_or_default()
    }

    /// Which event this is, or `None` for one that this version does not know.
    pub fn kind(&self) -> Option<EventKind> {
        self.kind
    }

    /// The JSON text that native hooks receive.
    pub fn payload(&self) -> &str {
        &self.object.text
    }

    /// Every top-level field with its JSON text, in the payload's order.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.object.fields()
    }

    /// A top-level field's JSON text. `null` counts as absent.
    pub(crate) fn json(&self, field: &str) -> Option<&str> {
        self.object.json(field)
    }

    /// A top-level field that holds a string.
    pub(crate) fn text(&self, field: &str) -> Option<Cow<'_, str>> {
        self.object.text(field)
    }

    /// What this event's matchers are tested against.
    pub(crate) fn subject(&self) -> Option<Cow<'_, str>> {
        let field = self.kind?.rules().matcher_field?;
        Some(self.text(field).unwrap_or_default())
    }

    /// This event with one field set to `json`.
    pub(crate) fn with_field(&self, field: &str, json: &str) -> Self {
        let others = self.fields().filter(|(name, _)| *name != field);
        Self {
            object: Arc::new(others.chain([(field, json)]).collect()),
            ..self.clone()
        }
    }

    pub(crate) fn with_envelope(self, envelope: ax_code::Envelope) -> Self {
        Self {
            ax_code: Some(Arc::new(envelope)),
            ..self
        }
    }

    pub(crate) fn envelope(&self) -> Option<&ax_code::Envelope> {
        self.ax_code.as_deref()
    }
}

/// A JSON object whose values stay text, so that a large one is neither decoded nor copied.
#[derive(Debug)]
pub(crate) struct JsonObject {
    text: String,
    fields: Vec<(String, Range<usize>)>,
}

impl JsonObject {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, EventError> {
        if bytes.len() > MAX_EVENT_BYTES {
            let limit = MAX_EVENT_BYTES / MIB;
            return Err(EventError(format!("is over the limit of {limit} MiB")));
        }
        let text = crate::text::decode(bytes).map_err(|error| EventError(error.to_string()))?;
        if text.trim().is_empty() {
            return Err(EventError("is empty: expected a JSON object".into()));
        }
        if nested_too_deep(&text) {
            return Err(EventError(format!(
                "is nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        Self::index(text).map_err(|error| EventError(format!("is not a JSON object: {error}")))
    }

    /// As [`parse`](Self::parse), without an event's limits.
    pub fn index(text: String) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(&text);
        let fields = parser.deserialize_map(FieldSpans { text: &text })?;
        parser.end()?;
        Ok(Self { text, fields })
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        let fields = self.fields.iter();
        fields.map(|(name, span)| (name.as_str(), &self.text[span.clone()]))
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
        self.text(field)
            .ok_or_else(|| EventError(format!("needs a string in `{field}`")))
    }

    /// Gives `field` a second name, unless that is taken.
    fn with_alias(self, field: &str, alias: &str) -> Self {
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
            text += &serde_json::Value::from(name.as_ref()).to_string();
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

#[cfg(test)]
mod tests {
    use super::*;

    fn error(payload: impl Into<Vec<u8>>) -> String {
        Event::parse(payload).unwrap_err().to_string()
    }

    fn nested(levels: usize) -> String {
        let (open, close) = ("[".repeat(levels - 1), "]".repeat(levels - 1));
        format!(r#"{{"hook_event_name":"Stop","x":{open}{close}}}"#)
    }

    #[test]
    fn keeps_the_payload_as_it_came() {
        let payload = "{ \"n\": 1.50, \"hook_event_name\": \"Later\" }\r\n";
        let event = Event::parse(format!("\u{feff}{payload}")).unwrap();
        assert_eq!(event.payload(), payload);
        assert_eq!((event.kind(), &*event.name()), (None, "Later"));
        assert_eq!(event.json("n"), Some("1.50"));
    }

    #[test]
    fn names_what_is_wrong() {
        assert!(error(" \n").contains("empty"));
        assert!(error("[]").contains("not a JSON object"));
        assert!(error("{}\n{}").contains("line 2"));
        assert!(error("{}").contains("`hook_event_name`"));
        assert!(error(r#"{"hook_event_name":"PreToolUse"}"#).contains("`tool_name`"));
        assert!(error(b"{\"a\":\"\xff\"}".as_slice()).contains("UTF-8"));
        assert!(error(vec![b' '; MAX_EVENT_BYTES + 1]).contains("64 MiB"));
    }

    #[test]
    fn limits_depth_but_not_brackets_in_strings() {
        assert!(Event::parse(nested(128)).is_ok());
        assert!(error(nested(129)).contains("128 levels"));
        let text = format!(
            r#"{{"hook_event_name":"Stop","x":"\"{}"}}"#,
            "[".repeat(500)
        );
        assert!(Event::parse(text).is_ok());
    }

    #[test]
    fn reads_text_with_half_a_surrogate_pair() {
        let event = Event::parse(r#"{"hook_event_name":"Stop","x":"a\ud83d b"}"#).unwrap();
        let text = event.text("x").unwrap();
        assert!(text.starts_with("a\u{fffd}") && text.ends_with(" b"));
    }

    #[test]
    fn replaces_every_copy_of_a_field() {
        let event = Event::parse(r#"{"x":1,"hook_event_name":"Stop","x":2}"#).unwrap();
        assert_eq!(event.json("x"), Some("2"));
        let changed = event.with_field("x", "[3]");
        assert_eq!(changed.payload(), r#"{"hook_event_name":"Stop","x":[3]}"#);
    }
}
