//! How much of an event the log has lost, which decides who can judge it again.
//!
//! This is read off the marks in the logged payload, so it works on a line of any age.

use serde_json::Value;

use super::redact::{self, IDENTITY, Label};
use super::{Record, mask};
use crate::protocol::tools::{self, ToolKind};
use crate::protocol::{Event, FURTHER_TARGETS, parse_lossy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Nothing,
    /// Only what a person, the model or a tool wrote, such as a prompt or the text of an edit.
    Content,
    /// Shell text, a path or something that identifies the event was masked or cut.
    Call,
}

impl Record {
    /// `event` is what [`Self::restore`] gave.
    pub fn loss(&self, event: &Event) -> Loss {
        if !self.incomplete {
            return Loss::Nothing;
        }
        let mut identity = event.fields().filter(|(name, _)| IDENTITY.contains(name));
        let tool = event.text("tool_name").unwrap_or_default();
        let rewrites = self.runs.iter();
        let rewrites = rewrites.filter_map(|run| Some(run.updated_input.as_deref()?.get()));
        let inputs = ["tool_input", FURTHER_TARGETS].map(|field| event.json(field));
        let mut inputs = inputs.into_iter().flatten().chain(rewrites);
        if identity.any(|(_, json)| json.contains(mask::MASK))
            || inputs.any(|json| is_call_cut(&tool, json))
        {
            Loss::Call
        } else {
            Loss::Content
        }
    }
}

fn is_call_cut(tool: &str, input: &str) -> bool {
    let input = match parse_lossy(input) {
        Ok(Value::Null) => return false,
        Ok(input @ Value::Object(_)) => input,
        // An input that was too large has become one string.
        _ => return true,
    };
    let is_command_cut = || input["command"].as_str().is_some_and(is_cut);
    let has_lost_commands = match tools::kind(tool) {
        Some(ToolKind::Shell | ToolKind::Patch) => is_command_cut(),
        // AX Code's batch holds whole calls, whose commands are omitted like any other text.
        _ => tool == "batch",
    };
    has_lost_commands || has_cut_path(&input, Label::Other)
}

fn has_cut_path(value: &Value, label: Label) -> bool {
    match value {
        Value::String(text) => label == Label::Path && is_cut(text),
        Value::Array(items) => items.iter().any(|item| has_cut_path(item, label)),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| has_cut_path(value, Label::of(key))),
        _ => false,
    }
}

fn is_cut(text: &str) -> bool {
    text.contains(mask::MASK) || redact::is_omitted(text)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;
    use crate::audit::{Context, Detail, Role};
    use crate::protocol::{Agent, Outcome};

    fn loss(tool: &str, input: Value, response: Value) -> Loss {
        let event = json!({"hook_event_name": "PostToolUse", "tool_name": tool,
            "tool_input": input, "tool_response": response});
        let event = Event::parse(event.to_string()).unwrap();
        let context = Context {
            agent: Agent::Codex,
            role: Role::Hook,
            project: Path::new("/repo"),
            exit_code: None,
        };
        let outcome = Outcome::new(event.name());
        let record = Record::new(context, &event, &outcome, Detail::Usual).unwrap();
        record.loss(&record.restore().unwrap())
    }

    #[test]
    fn output_and_the_text_of_an_edit_are_content() {
        let ls = json!({"command": "ls"});
        assert_eq!(loss("Bash", ls.clone(), Value::Null), Loss::Nothing);
        assert_eq!(loss("Bash", ls, "a.rs".into()), Loss::Content);
        let patch = "*** Begin Patch\n*** Add File: a\n+text\n*** End Patch";
        for (tool, input) in [
            ("Write", json!({"file_path": "/a", "content": "text"})),
            ("apply_patch", json!({"command": patch})),
        ] {
            assert_eq!(loss(tool, input, Value::Null), Loss::Content, "{tool}");
        }
    }

    #[test]
    fn shell_text_and_paths_are_more_than_content() {
        for (tool, input) in [
            ("Bash", json!({"command": "API_KEY=hunter2hunter2 make"})),
            ("Bash", json!({"command": "ls; ".repeat(1 << 20)})),
            ("Write", json!({"file_path": "two\nlines"})),
            ("mcp__x__read", json!({"paths": ["a", "b".repeat(5_000)]})),
            ("apply_patch", json!({"command": "no header"})),
        ] {
            assert_eq!(loss(tool, input, Value::Null), Loss::Call, "{tool}");
        }
    }
}
