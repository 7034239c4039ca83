//! What makes two calls the same, and how a call is described to the person who may allow it.

use serde_json::{Value, json};

use crate::audit::{self, Detail};
use crate::digest::Digest;
use crate::protocol::tools::{self, ToolKind};
use crate::protocol::{Event, FURTHER_TARGETS, parse_lossy};
use crate::text::excerpt;

/// Arguments that a model changes freely when it repeats a call.
const IGNORED_ARGUMENTS: [&str; 2] = ["description", "timeout"];

const MAX_DESCRIPTION_CHARS: usize = 8000;

/// How much is kept of each argument of a tool that hookbox does not know.
const MAX_ARGUMENT_CHARS: usize = 200;

/// The digest of the tool, its directory and its arguments, or of the prompt and its directory.
pub(super) fn digest(event: &Event) -> Digest {
    let dir = event.text("cwd");
    let mut identity = match tool(event) {
        Some(tool) => json!({"dir": dir, "tool": tool, "arguments": arguments(event)}),
        None => json!({"dir": dir, "prompt": event.text("prompt")}),
    };
    if let Some(targets) = event.json(FURTHER_TARGETS) {
        identity[FURTHER_TARGETS] = targets.into();
    }
    identity.sort_all_objects();
    Digest::of(identity.to_string())
}

/// The name by which a person selects the call.
pub(super) fn id(digest: Digest) -> String {
    format!("{:.8}", digest.hex())
}

pub(super) fn is_file_or_shell_tool(tool: &str) -> bool {
    matches!(
        tools::kind(tool),
        Some(ToolKind::Shell | ToolKind::Patch | ToolKind::EditFile | ToolKind::ReadFile)
    )
}

/// The call as text, with secrets masked, and without a prompt's words or a file's content.
pub(super) fn describe(event: &Event) -> String {
    let Some(tool) = tool(event) else {
        let length = event.text("prompt").unwrap_or_default().chars().count();
        return format!("a prompt of {length} characters");
    };
    // The log keeps only the paths of other tools' calls, which is too little to judge one by.
    let is_file_or_shell_tool = is_file_or_shell_tool(&tool);
    let detail = if is_file_or_shell_tool {
        Detail::Usual
    } else {
        Detail::Full
    };
    let (masked, _) = audit::redact::input(event, detail, &arguments(event));
    let mut shown = parse_lossy(&masked).unwrap_or(Value::String(masked));
    if !is_file_or_shell_tool {
        shorten_arguments(&mut shown);
    }
    let mut text = format!("{}: {}", audit::redact::text(&tool), as_text(shown));
    if let Some(targets) = event.json(FURTHER_TARGETS) {
        text += &format!(", and also {}", audit::redact::text(targets));
    }
    match text.chars().count().saturating_sub(MAX_DESCRIPTION_CHARS) {
        0 => text,
        rest => format!(
            "{} [{rest} more characters are not shown]",
            excerpt(&text, MAX_DESCRIPTION_CHARS)
        ),
    }
}

/// `None` for a prompt.
fn tool(event: &Event) -> Option<String> {
    event.subject().map(Into::into)
}

fn arguments(event: &Event) -> Value {
    let json = event.json("tool_input").unwrap_or("null");
    // Arguments that cannot be parsed are compared as text.
    let mut arguments = parse_lossy(json).unwrap_or_else(|_| json.into());
    if let Value::Object(fields) = &mut arguments {
        fields.retain(|name, _| !IGNORED_ARGUMENTS.contains(&name.as_str()));
    }
    arguments
}

fn shorten_arguments(value: &mut Value) {
    match value {
        Value::String(text) => *text = excerpt(text, MAX_ARGUMENT_CHARS),
        Value::Array(items) => items.iter_mut().for_each(shorten_arguments),
        Value::Object(fields) => {
            for (name, field) in fields {
                if name.to_lowercase().contains("content") {
                    *field = "[omitted]".into();
                } else {
                    shorten_arguments(field);
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// A command that is the only argument is shown as it would be typed, and anything else as JSON.
fn as_text(arguments: Value) -> String {
    let is_alone = arguments.as_object().is_some_and(|it| it.len() == 1);
    match arguments["command"].as_str() {
        Some(command) if is_alone => command.to_owned(),
        _ => arguments.to_string(),
    }
}
