//! An event's payload, kept as it came and indexed by its top-level fields.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::{Agent, EventKind, JsonObject, ax_code};
use crate::files::MIB;

pub(crate) const MAX_EVENT_BYTES: usize = 64 * MIB;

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
        self.object.as_str()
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

    /// The calls inside it, if it is AX Code's `batch`.
    pub(crate) fn batch(&self) -> &[Self] {
        self.envelope().map_or(&[], |envelope| &envelope.batched)
    }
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
