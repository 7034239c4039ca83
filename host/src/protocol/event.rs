//! An event's payload, kept as it came and indexed by its top-level fields.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use serde_json::Value;

use super::{EventKind, JsonObject, parse_lossy};
use crate::files::MIB;

pub(crate) const MAX_EVENT_BYTES: usize = 64 * MIB;

/// The field for a call that reaches several files or pages, where hookbox's tool takes one. It
/// holds the argument's name and its values beyond the first: `{"path": ["b", "c"]}`.
pub(crate) const FURTHER_TARGETS: &str = "further_targets";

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
    native: Option<Arc<NativeEvent>>,
}

/// An event as its agent sent it, kept where hookbox had to translate it into Codex's shape.
#[derive(Clone, Debug, Default)]
pub(crate) struct NativeEvent {
    /// The agent's own name for the tool, where hookbox runs that agent's own hooks.
    pub tool: String,
    /// The JSON that the agent writes to a hook's stdin.
    pub stdin: String,
    /// For a tool that makes several calls at once, each of those calls as an event.
    pub batch: Vec<Event>,
    /// Where the agent's session is, if the payload says. A command may run somewhere else.
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only `hook` reads it")
    )]
    pub start_dir: Option<PathBuf>,
    /// Whether this may be a hook's reason to go on, which some agents send as a prompt.
    pub may_be_continuation: bool,
    pub to_native_input: Option<ToNativeInput>,
}

/// From the agent's payload and a rewritten input, makes the input that the agent's tool takes.
pub(crate) type ToNativeInput = fn(&Value, Value) -> Value;

/// Why a payload is not an event.
///
/// ```
/// use hookbox::{Event, EventErrorKind};
///
/// let error = Event::parse("{}").unwrap_err();
/// assert_eq!(error.kind(), EventErrorKind::MissingField);
/// assert_eq!(error.to_string(), "the event needs a string in `hook_event_name`");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the event {problem}")]
pub struct EventError {
    kind: EventErrorKind,
    problem: String,
}

/// The kinds of [`EventError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventErrorKind {
    /// The payload is over the size limit.
    TooLarge,
    /// Its values are nested deeper than the limit.
    TooDeep,
    /// It is not valid UTF-8.
    InvalidEncoding,
    /// It is empty, is not JSON, or is not an object.
    InvalidJson,
    /// It lacks the name of the event, or of the tool.
    MissingField,
    /// It does not show which file the agent would use.
    Ambiguous,
}

impl EventError {
    /// `problem` completes a sentence that starts with "the event".
    pub(crate) fn new(kind: EventErrorKind, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self { kind, problem }
    }

    /// What kind of problem the payload has.
    pub fn kind(&self) -> EventErrorKind {
        self.kind
    }
}

impl Event {
    /// Reads a payload in Codex's shape. An unknown field, value or event is never an error.
    ///
    /// # Errors
    ///
    /// The payload is not a JSON object, lacks `hook_event_name` (or, for a tool's event,
    /// `tool_name`), is over 64 MiB, or is nested more than 128 deep.
    /// An empty name counts as missing.
    pub fn parse(payload: impl Into<Vec<u8>>) -> Result<Self, EventError> {
        Self::from_object(JsonObject::parse(payload.into())?)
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
            native: None,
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

    /// Tells this event and its clones from any other, without keeping the payload in memory.
    pub(crate) fn identity(&self) -> Weak<JsonObject> {
        Arc::downgrade(&self.object)
    }

    pub(crate) fn with_native(self, native: NativeEvent) -> Self {
        Self {
            native: Some(Arc::new(native)),
            ..self
        }
    }

    /// The event as its agent sent it, if it had to be translated.
    pub(crate) fn native(&self) -> Option<&NativeEvent> {
        self.native.as_deref()
    }

    /// A rewritten input for this call, with the arguments as the agent's tool names them.
    pub(crate) fn to_native_input(&self, input: Value) -> Value {
        let translation = self
            .native()
            .and_then(|native| Some((native.to_native_input?, parse_lossy(&native.stdin).ok()?)));
        match translation {
            Some((translate, payload)) => translate(&payload, input),
            None => input,
        }
    }

    /// Whether this is the result of a shell command.
    pub(crate) fn reports_end_of_command(&self) -> bool {
        let tool = || super::tools::kind(&self.text("tool_name")?);
        self.kind()
            .is_some_and(|kind| EventKind::PostToolUse.runs_on(kind))
            && tool() == Some(super::tools::ToolKind::Shell)
    }

    /// The calls inside this one, for a tool that makes several at once.
    pub(crate) fn batch(&self) -> &[Self] {
        self.native().map_or(&[], |native| &native.batch)
    }

    /// This call once for each of its [`FURTHER_TARGETS`].
    pub(crate) fn calls_for_further_targets(&self) -> Vec<Self> {
        let object = |field| match parse_lossy(self.json(field)?) {
            Ok(Value::Object(fields)) => Some(fields),
            _ => None,
        };
        let mut calls = Vec::new();
        if let Some(further) = object(FURTHER_TARGETS)
            && let Some(mut input) = object("tool_input")
        {
            for (argument, targets) in &further {
                for target in targets.as_array().into_iter().flatten() {
                    input.insert(argument.clone(), target.clone());
                    let json = Value::Object(input.clone()).to_string();
                    calls.push(self.with_field("tool_input", &json));
                }
            }
        }
        calls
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
    fn an_empty_name_is_a_missing_one() {
        assert!(error(r#"{"hook_event_name":""}"#).contains("`hook_event_name`"));
        let nameless_tool = r#"{"hook_event_name":"PreToolUse","tool_name":""}"#;
        assert!(error(nameless_tool).contains("`tool_name`"));
    }

    #[test]
    fn each_error_has_its_kind() {
        let kind = |payload: &[u8]| Event::parse(payload).unwrap_err().kind();
        assert_eq!(kind(b" "), EventErrorKind::InvalidJson);
        assert_eq!(kind(b"[]"), EventErrorKind::InvalidJson);
        assert_eq!(kind(b"{}"), EventErrorKind::MissingField);
        assert_eq!(kind(b"\"\xff\""), EventErrorKind::InvalidEncoding);
        assert_eq!(kind(nested(129).as_bytes()), EventErrorKind::TooDeep);
        let large = vec![b' '; MAX_EVENT_BYTES + 1];
        assert_eq!(kind(&large), EventErrorKind::TooLarge);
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
