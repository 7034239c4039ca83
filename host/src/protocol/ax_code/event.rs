//! AX Code's events, put into Codex's shape.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::tools::{common_name, in_common_words, in_own_words, own_name};
use crate::protocol::{Event, EventError, EventKind, JsonObject};

/// An event as AX Code's own hooks receive it.
#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    pub tool: String,
    pub session: String,
    /// Compact JSON, for stdin.
    pub args: String,
    /// The calls that a `batch` is about to make, each as an event of its own.
    pub batched: Vec<Event>,
}

/// What AX Code tells a hook beside the payload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Heading<'a> {
    pub event: &'a str,
    pub tool: &'a str,
    pub session: &'a str,
    /// The project, from which AX Code's relative paths start.
    pub dir: &'a Path,
}

/// Reads `{"event", "tool", "sessionID", "args"}`.
pub(crate) fn decode(object: &JsonObject, dir: &Path) -> Result<Event, EventError> {
    let heading = Heading {
        event: &object.required_text("event")?,
        tool: &object.text("tool").unwrap_or_default(),
        session: &object.text("sessionID").unwrap_or_default(),
        dir,
    };
    heading.with_payload(object.json("args").unwrap_or("{}"))
}

/// `event` with the arguments that one of AX Code's hooks put in place of its own.
pub(crate) fn rewritten(event: &Event, args: Value, dir: &Path) -> Result<Event, EventError> {
    let envelope = event.envelope();
    let heading = Heading {
        event: &event.name(),
        tool: envelope.map_or("", |envelope| &envelope.tool),
        session: envelope.map_or("", |envelope| &envelope.session),
        dir,
    };
    heading.with_args(args)
}

/// An event that came in Codex's shape, with what AX Code would have told its hooks of it.
pub(crate) fn enveloped(event: &Event) -> Event {
    let tool = event.text("tool_name").unwrap_or_default();
    let tool = own_name(&tool);
    let input = event.json("tool_input").map(serde_json::from_str);
    let session = event.text("session_id").unwrap_or_default();
    let cwd = event.text("cwd").unwrap_or_default();
    let heading = Heading {
        event: &event.name(),
        tool,
        session: &session,
        dir: Path::new(&*cwd),
    };
    let (batched, args) = match input {
        Some(Ok(input)) => (
            heading.batched(event.kind(), &input).unwrap_or_default(),
            in_own_words(tool, input).to_string(),
        ),
        _ => (Vec::new(), event.payload().to_owned()),
    };
    event.clone().with_envelope(Envelope {
        tool: tool.to_owned(),
        session: session.into(),
        args,
        batched,
    })
}

impl Heading<'_> {
    pub fn with_payload(self, json: &str) -> Result<Event, EventError> {
        let args = serde_json::from_str(json)
            .map_err(|error| EventError(format!("has unreadable arguments: {error}")))?;
        self.with_args(args)
    }

    fn with_args(self, args: Value) -> Result<Event, EventError> {
        let kind = EventKind::from_name(self.event);
        if kind.is_some_and(EventKind::is_tool_event) && self.tool.is_empty() {
            return Err(EventError(format!("is {} but names no tool", self.event)));
        }
        let envelope = Envelope {
            tool: self.tool.to_owned(),
            session: self.session.to_owned(),
            args: args.to_string(),
            batched: self.batched(kind, &args)?,
        };
        let workdir = args["workdir"].as_str().filter(|_| self.tool == "bash");
        let cwd = workdir.map_or_else(|| self.dir.to_owned(), |workdir| self.dir.join(workdir));
        let common = [
            ("session_id", json!(self.session)),
            ("transcript_path", Value::Null),
            ("cwd", json!(cwd.to_string_lossy())),
            ("hook_event_name", json!(self.event)),
        ];
        let mut fields: Map<_, _> = (common.into_iter())
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        for (name, value) in self.own_fields(kind, args) {
            fields.entry(name).or_insert(value);
        }
        let fields = fields.iter().map(|(name, value)| (name, value.to_string()));
        Ok(Event::from_object(fields.collect())?.with_envelope(envelope))
    }

    fn own_fields(self, kind: Option<EventKind>, mut args: Value) -> Map<String, Value> {
        let call = |args| json!({"tool_name": common_name(self.tool), "tool_input": in_common_words(self.tool, args)});
        let added = match kind {
            Some(EventKind::PostToolUseFailure) => {
                let inner = args.as_object_mut().and_then(|it| it.shift_remove("args"));
                call(inner.unwrap_or_else(|| json!({})))
            }
            Some(kind) if kind.is_tool_event() => call(args.take()),
            Some(EventKind::SessionStart) => json!({"source": "startup"}),
            Some(EventKind::PreCompact) if args["auto"] == true => json!({"trigger": "auto"}),
            Some(EventKind::PreCompact) => json!({"trigger": "manual"}),
            Some(EventKind::PostCompact) => json!({"trigger": args["reason"]}),
            Some(EventKind::SubagentStop) => {
                json!({"agent_type": args["agent"], "stop_hook_active": false})
            }
            Some(EventKind::Stop) => json!({"stop_hook_active": false}),
            _ => Value::Null,
        };
        let objects = [args, added].into_iter().filter_map(|value| match value {
            Value::Object(fields) => Some(fields),
            _ => None,
        });
        objects.flatten().collect()
    }

    fn batched(self, kind: Option<EventKind>, args: &Value) -> Result<Vec<Event>, EventError> {
        let is_batch = self.tool == "batch" && kind == Some(EventKind::PreToolUse);
        let mut pending: Vec<_> = is_batch.then_some(args).into_iter().collect();
        let mut events = Vec::new();
        while let Some(batch) = pending.pop() {
            for call in batch["tool_calls"].as_array().into_iter().flatten() {
                match (call["tool"].as_str(), &call["parameters"]) {
                    (None | Some(""), _) => {}
                    (Some("batch"), inner) => pending.push(inner),
                    (Some(tool), args) => {
                        events.push(Heading { tool, ..self }.with_args(args.clone())?);
                    }
                }
            }
        }
        Ok(events)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(event: Value) -> Result<Event, EventError> {
        let object = JsonObject::parse(event.to_string().into()).unwrap();
        decode(&object, Path::new("/repo"))
    }

    fn payload(event: Value) -> Value {
        serde_json::from_str(decoded(event).unwrap().payload()).unwrap()
    }

    #[test]
    fn a_shell_call_has_codexs_shape_and_its_own_directory() {
        let args = json!({"command": "ls", "workdir": "/etc"});
        assert_eq!(
            payload(json!({"event": "PreToolUse", "tool": "bash", "sessionID": "s", "args": args})),
            json!({
                "session_id": "s", "transcript_path": null, "cwd": "/etc",
                "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": args,
            })
        );
    }

    #[test]
    fn each_event_has_the_field_that_its_matcher_sees() {
        let subject = |event: &str, args: Value| {
            let event = decoded(json!({"event": event, "tool": "apply_patch", "args": args}));
            event.unwrap().subject().unwrap().into_owned()
        };
        assert_eq!(subject("PreCompact", json!({"auto": true})), "auto");
        assert_eq!(
            subject("PostCompact", json!({"reason": "manual"})),
            "manual"
        );
        assert_eq!(
            subject("SubagentStop", json!({"agent": "explore"})),
            "explore"
        );
        assert_eq!(subject("SessionStart", json!({})), "startup");
        assert_eq!(
            subject("SessionEnd", json!({"reason": "archive"})),
            "archive"
        );
    }

    #[test]
    fn a_failure_keeps_its_call_and_its_error() {
        let args = json!({"args": {"patchText": "p"}, "error": "boom"});
        let event =
            payload(json!({"event": "PostToolUseFailure", "tool": "apply_patch", "args": args}));
        assert_eq!(event["tool_input"], json!({"command": "p"}));
        assert_eq!(event["error"], "boom");
    }

    #[test]
    fn arguments_cannot_pass_for_the_events_own_fields() {
        let args = json!({"hook_event_name": "Stop", "cwd": "/", "prompt": "p"});
        let event = payload(json!({"event": "UserPromptSubmit", "args": args}));
        assert_eq!(event["hook_event_name"], "UserPromptSubmit");
        assert_eq!(
            (&event["cwd"], &event["prompt"]),
            (&json!("/repo"), &json!("p"))
        );
    }

    #[test]
    fn a_tools_event_needs_its_tool() {
        let error = decoded(json!({"event": "PreToolUse", "args": {}})).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the event is PreToolUse but names no tool"
        );
    }
}
