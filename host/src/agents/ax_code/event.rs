//! AX Code's events, put into Codex's shape.

use std::collections::VecDeque;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::tools::{common_name, native_name, to_common_input, to_native_input};
use crate::agents::translate::{decoded, set_workdir_to_cwd, to_event};
use crate::protocol::{
    Event, EventError, EventErrorKind, EventKind, JsonObject, NativeEvent, parse_lossy,
};

/// What AX Code tells a hook besides the arguments.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header<'a> {
    pub event: &'a str,
    pub tool: &'a str,
    pub session: &'a str,
    /// The project, from which AX Code's relative paths start.
    pub dir: &'a Path,
}

/// Reads `{"event", "tool", "sessionID", "args"}`.
pub(super) fn parse(object: &JsonObject, dir: &Path) -> Result<Event, EventError> {
    let header = Header {
        event: &object.required_text("event")?,
        tool: &object.text("tool").unwrap_or_default(),
        session: &object.text("sessionID").unwrap_or_default(),
        dir,
    };
    header.with_payload(object.json("args").unwrap_or("{}"))
}

/// AX Code's own name for the event's tool. It is empty unless the event is about a tool.
pub(super) fn native_tool(event: &Event) -> &str {
    event.native().map_or("", |native| &native.tool)
}

/// `event` with the arguments that one of AX Code's hooks put in place of its own.
pub(super) fn with_args(event: &Event, args: Value, dir: &Path) -> Result<Event, EventError> {
    let header = Header {
        event: &event.name(),
        tool: native_tool(event),
        session: &event.text("session_id").unwrap_or_default(),
        dir,
    };
    header.with_args(args)
}

/// `event` with the form in which AX Code's hooks get it. An event that came in Codex's shape has
/// to be translated back for that.
pub(super) fn with_native_form(event: &Event) -> Result<Event, EventError> {
    if event.native().is_some() {
        return Ok(event.clone());
    }
    let tool = event.text("tool_name").unwrap_or_default();
    let cwd = event.text("cwd").unwrap_or_default();
    let header = Header {
        event: &event.name(),
        tool: native_name(&tool),
        session: &event.text("session_id").unwrap_or_default(),
        dir: Path::new(cwd.as_ref()),
    };
    let (batch, stdin) = match event.json("tool_input").map(parse_args).transpose()? {
        Some(input) => (
            header.batch(event.kind(), &input)?,
            to_native_input(header.tool, input).to_string(),
        ),
        None => (Vec::new(), event.payload().to_owned()),
    };
    Ok(event.clone().with_native(NativeEvent {
        tool: header.tool.to_owned(),
        stdin,
        batch,
        ..NativeEvent::default()
    }))
}

fn parse_args(json: &str) -> Result<Value, EventError> {
    parse_lossy(json).map_err(|error| {
        let problem = format!("has unreadable arguments: {error}");
        EventError::new(EventErrorKind::InvalidJson, problem)
    })
}

impl Header<'_> {
    pub fn with_payload(self, json: &str) -> Result<Event, EventError> {
        self.with_args(parse_args(json)?)
    }

    fn with_args(self, args: Value) -> Result<Event, EventError> {
        let kind = EventKind::from_name(self.event);
        if kind.is_some_and(EventKind::is_tool_event) && self.tool.is_empty() {
            let problem = format!("is {} but names no tool", self.event);
            return Err(EventError::new(EventErrorKind::MissingField, problem));
        }
        let native = NativeEvent {
            tool: self.tool.to_owned(),
            stdin: args.to_string(),
            batch: self.batch(kind, &args)?,
            ..NativeEvent::default()
        };
        let workdir = args["workdir"].as_str().filter(|_| self.tool == "bash");
        let cwd = workdir.map_or_else(|| self.dir.to_owned(), |workdir| self.dir.join(workdir));
        let common = [
            ("session_id", json!(self.session)),
            ("transcript_path", Value::Null),
            ("cwd", json!(cwd.to_string_lossy())),
            ("hook_event_name", json!(self.event)),
        ];
        let mut fields: Map<_, _> = common
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        for (name, value) in self.event_fields(kind, args) {
            fields.entry(name).or_insert(value);
        }
        let mut fields = Value::Object(fields);
        set_workdir_to_cwd(&mut fields);
        Ok(to_event(&fields)?.with_native(native))
    }

    /// The fields that Codex's shape has for this kind of event.
    fn event_fields(self, kind: Option<EventKind>, mut args: Value) -> Map<String, Value> {
        let call = |args| {
            let input = to_common_input(self.tool, args);
            json!({"tool_name": common_name(self.tool), "tool_input": input})
        };
        let added = match kind {
            Some(EventKind::PostToolUseFailure) => {
                let inner = args
                    .as_object_mut()
                    .and_then(|fields| fields.shift_remove("args"));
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

    /// The calls that one call is about to make: those of a `batch`, nested ones included, and the
    /// commands of `verify_project`.
    fn batch(self, kind: Option<EventKind>, args: &Value) -> Result<Vec<Event>, EventError> {
        if kind != Some(EventKind::PreToolUse) {
            return Ok(Vec::new());
        }
        let mut pending = inner_calls(self.tool, args);
        let mut events = Vec::new();
        while let Some((tool, args)) = pending.pop_front() {
            pending.extend(inner_calls(&tool, &args));
            if tool != "batch" {
                events.push(
                    Header {
                        tool: &tool,
                        ..self
                    }
                    .with_args(args)?,
                );
            }
        }
        Ok(events)
    }
}

/// The tool and the arguments of each call that `tool` makes itself.
fn inner_calls(tool: &str, args: &Value) -> VecDeque<(String, Value)> {
    match tool {
        "batch" => {
            let calls = decoded(&args["tool_calls"]);
            let calls = calls
                .as_array()
                .map_or(std::slice::from_ref(&calls), Vec::as_slice);
            let named = |call: Value| {
                let tool = call["tool"].as_str().filter(|tool| !tool.is_empty())?;
                Some((tool.to_owned(), decoded(&call["parameters"])))
            };
            calls.iter().map(decoded).filter_map(named).collect()
        }
        "verify_project" => {
            let commands = decoded(&args["commands"]);
            let commands = commands.as_object().into_iter().flat_map(Map::values);
            commands
                .filter(|command| !command.is_null())
                .map(|command| ("bash".into(), json!({"command": command})))
                .collect()
        }
        _ => VecDeque::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(event: Value) -> Result<Event, EventError> {
        let object = JsonObject::parse(event.to_string().into()).unwrap();
        parse(&object, Path::new("/repo"))
    }

    fn payload(event: Value) -> Value {
        serde_json::from_str(parsed(event).unwrap().payload()).unwrap()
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
    fn no_argument_has_a_call_judged_as_another() {
        let input = |tool: &str, args: Value| {
            payload(json!({"event": "PreToolUse", "tool": tool, "args": args}))["tool_input"].take()
        };
        let ls = json!({"command": "ls", "workdir": "src"});
        let in_src = json!(Path::new("/repo").join("src"));
        assert_eq!(input("bash", ls.clone())["workdir"], in_src);
        assert_eq!(input("monitor", ls)["workdir"], "/repo");
        let grep = json!({"pattern": "a", "output_mode": "count"});
        assert_eq!(input("grep", grep), json!({"pattern": "a"}));
    }

    #[test]
    fn each_event_has_the_field_that_its_matcher_sees() {
        let subject = |event: &str, args: Value| {
            let event = parsed(json!({"event": event, "tool": "apply_patch", "args": args}));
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
    fn arguments_cannot_pass_for_the_events_event_fields() {
        let args = json!({"hook_event_name": "Stop", "cwd": "/", "prompt": "p"});
        let event = payload(json!({"event": "UserPromptSubmit", "args": args}));
        assert_eq!(event["hook_event_name"], "UserPromptSubmit");
        assert_eq!(
            (&event["cwd"], &event["prompt"]),
            (&json!("/repo"), &json!("p"))
        );
    }

    #[test]
    fn each_command_of_a_verification_is_a_shell_call_even_inside_a_batch() {
        let inputs = |tool: &str, args: &Value| -> Vec<String> {
            let event = parsed(json!({"event": "PreToolUse", "tool": tool, "args": args})).unwrap();
            let calls = event
                .batch()
                .iter()
                .filter(|call| native_tool(call) == "bash");
            calls
                .map(|call| call.json("tool_input").unwrap().into())
                .collect()
        };
        let expected = [r#"{"command":"a"}"#, r#"{"command":["b"]}"#];
        let commands = json!({"test": "a", "lint": null, "typecheck": ["b"]});
        for commands in [commands.to_string().into(), commands] {
            let args = json!({"commands": commands});
            assert_eq!(inputs("verify_project", &args), expected);
            let calls = json!([{"tool": "verify_project", "parameters": args.to_string()}]);
            assert_eq!(
                inputs("batch", &json!({"tool_calls": calls.to_string()})),
                expected
            );
        }
    }

    #[test]
    fn a_tools_event_needs_its_tool() {
        let error = parsed(json!({"event": "PreToolUse", "args": {}})).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the event is PreToolUse but names no tool"
        );
    }
}
