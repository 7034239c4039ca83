//! What the log keeps of an event.
//!
//! Only what is known to be harmless stays, so a field that a later agent adds cannot leak. Text
//! that stays is copied byte for byte, because a replay must show a guest what it saw before.

use std::borrow::Cow;

use serde_json::Value;

use super::mask;
use crate::config::LogSettings;
use crate::files::MIB;
use crate::protocol::tools::{self, ToolKind};
use crate::protocol::{Event, JsonObject, lossy_string};
use crate::text::excerpt;

/// Past this, a few events would rotate the whole history away.
const MAX_KEPT_BYTES: usize = 2 * MIB;
const MAX_TEXT_CHARS: usize = 4096;

/// Fields that identify the event: its session, its directory and its kind.
pub(super) const IDENTITY: &[&str] = &[
    "agent_id",
    "agent_transcript_path",
    "agent_type",
    "context_window",
    "cwd",
    "effort",
    "hook_event_name",
    "kind",
    "mcp_server",
    "model",
    "permission_mode",
    "prompt_id",
    "reason",
    "request_id",
    "session_id",
    "source",
    "status",
    "tool_name",
    "tool_use_id",
    "transcript_path",
    "trigger",
    "turn_id",
];
/// Fields that hold what a person, the model or a tool wrote.
const CONTENT: &[&str] = &["error", "last_assistant_message", "prompt", "tool_response"];
/// A key with one of these endings, or one of the names below, holds a path.
const PATH_ENDINGS: &[&str] = &[
    "path",
    "paths",
    "cwd",
    "dir",
    "directory",
    "filename",
    "url",
];
const PATH_NAMES: &[&str] = &["file", "files", "glob", "include", "pattern", "uri"];
const PATCH_HEADERS: &[&str] = &[
    "*** Begin Patch",
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
    "*** End Patch",
];

/// How much the log keeps. Keys are masked either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Shell commands and paths.
    Usual,
    /// Those, and all of the tool's arguments.
    Arguments,
    /// Prompts, file contents and tool output too.
    Full,
}

impl Detail {
    /// What `settings` keep of `event`.
    pub fn of(event: &Event, settings: &LogSettings) -> Self {
        let is_chosen = |tool: Cow<'_, str>| settings.keeps_arguments_of(&tool);
        if settings.full {
            Self::Full
        } else if event.text("tool_name").is_some_and(is_chosen) {
            Self::Arguments
        } else {
            Self::Usual
        }
    }
}

/// Which strings of a JSON value stay.
#[derive(Clone, Copy)]
enum Keep {
    All,
    Paths,
    /// Paths, and the lines of a patch that name files.
    PatchHeaders,
    Nothing,
}

/// The event's payload. It is borrowed exactly when nothing was lost.
pub(super) fn payload(event: &Event, detail: Detail) -> Cow<'_, str> {
    let input = what_to_keep_of_input(event, detail);
    let is_shell_call = tool_kind(event) == Some(ToolKind::Shell);
    let fields = event.fields().map(|(name, json)| {
        let keep = match name {
            _ if detail == Detail::Full || IDENTITY.contains(&name) => Keep::All,
            _ if CONTENT.contains(&name) => Keep::Nothing,
            "tool_input" => input,
            _ if is_shell_call => Keep::All,
            _ => Keep::Paths,
        };
        (mask::secrets(name), value(name, json, keep))
    });
    let mut fields: Vec<_> = fields.collect();
    let unchanged = fields
        .iter()
        .all(|field| matches!(field, (Cow::Borrowed(_), Cow::Borrowed(_))));
    let size = if unchanged {
        event.payload().len()
    } else {
        fields
            .iter()
            .map(|(name, json)| name.len() + json.len())
            .sum()
    };
    if detail != Detail::Full && size > MAX_KEPT_BYTES {
        fields = outline(fields);
    } else if unchanged {
        return event.payload().into();
    }
    JsonObject::from_iter(fields).into_text().into()
}

/// A rewritten input of the event's tool, as JSON. The flag is set if anything was lost.
pub(crate) fn input(event: &Event, detail: Detail, input: &Value) -> (String, bool) {
    let json = input.to_string();
    match value("tool_input", &json, what_to_keep_of_input(event, detail)) {
        kept if detail != Detail::Full && kept.len() > MAX_KEPT_BYTES => (start_of(&kept), true),
        Cow::Owned(kept) => (kept, true),
        Cow::Borrowed(_) => (json, false),
    }
}

/// Text that a hook wrote. It is masked before it is shortened, so that half a key is never kept.
pub(crate) fn text(text: &str) -> String {
    excerpt(&mask::secrets(text), MAX_TEXT_CHARS)
}

fn what_to_keep_of_input(event: &Event, detail: Detail) -> Keep {
    if detail != Detail::Usual {
        return Keep::All;
    }
    match tool_kind(event) {
        Some(ToolKind::Shell) => Keep::All,
        Some(ToolKind::Patch) => Keep::PatchHeaders,
        _ => Keep::Paths,
    }
}

fn tool_kind(event: &Event) -> Option<ToolKind> {
    tools::kind(&event.text("tool_name")?)
}

type Field<'a> = (Cow<'a, str>, Cow<'a, str>);

/// One copy of each field that identifies an oversized event, and the start of its input.
fn outline(fields: Vec<Field<'_>>) -> Vec<Field<'_>> {
    let last = |wanted: &&str| fields.iter().rfind(|(name, _)| name == wanted);
    let kept = IDENTITY.iter().chain(&["tool_input"]).filter_map(last);
    kept.map(|(name, json)| {
        if json.len() > MAX_TEXT_CHARS {
            (name.clone(), start_of(json).into())
        } else {
            (name.clone(), json.clone())
        }
    })
    .collect()
}

fn start_of(json: &str) -> String {
    quoted(&excerpt(json, MAX_TEXT_CHARS))
}

/// Redacts the valid JSON of the field `name`, in one pass whatever its depth.
fn value<'a>(name: &str, json: &'a str, keep: Keep) -> Cow<'a, str> {
    if matches!(keep, Keep::Nothing) && !matches!(json, "null" | "\"\"") {
        return quoted(&omitted(json.len())).into();
    }
    let (mut result, mut copied, mut at) = (String::new(), 0, 0);
    // The key that is in force at each depth. The items of an array share the array's key.
    let mut keys = vec![Label::of(name)];
    while let Some(found) = json[at..].find(['"', '{', '}']) {
        let start = at + found;
        at = start + 1;
        match json.as_bytes()[start] {
            b'{' => keys.push(Label::Other),
            b'}' => drop(keys.pop()),
            _ => {
                at += string_length(&json.as_bytes()[at..]);
                let Some(text) = lossy_string(&json[start..at]) else {
                    // Text that cannot be checked for secrets is not kept.
                    return quoted(&omitted(json.len())).into();
                };
                let kept = match keys.last_mut() {
                    Some(label) if json[at..].trim_start().starts_with(':') => {
                        *label = Label::of(&text);
                        mask::secrets(&text)
                    }
                    label => string(&text, label.map_or(Label::Other, |it| *it), keep),
                };
                if let Cow::Owned(kept) = kept {
                    result += &json[copied..start];
                    result += &quoted(&kept);
                    copied = at;
                }
            }
        }
    }
    match copied {
        0 => Cow::Borrowed(json),
        _ => Cow::Owned(result + &json[copied..]),
    }
}

/// What a key says about its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    Path,
    Secret,
    Other,
}

impl Label {
    pub fn of(key: &str) -> Self {
        let lowercase = key.to_ascii_lowercase();
        let is_path = PATH_ENDINGS.iter().any(|it| lowercase.ends_with(it));
        if is_path || PATH_NAMES.contains(&lowercase.as_str()) {
            Self::Path
        } else if mask::is_secret_name(key.as_bytes()) {
            Self::Secret
        } else {
            Self::Other
        }
    }
}

/// What the log keeps of one string.
fn string(text: &str, label: Label, keep: Keep) -> Cow<'_, str> {
    let is_path = || label == Label::Path && text.len() <= MAX_TEXT_CHARS && !text.contains('\n');
    match keep {
        // A replay logs text that has been omitted already, and must get the same mark.
        _ if text.is_empty() || is_omitted(text) => text.into(),
        _ if label == Label::Secret => mask::MASK.to_owned().into(),
        Keep::All => mask::secrets(text),
        _ if is_path() => mask::secrets(text),
        Keep::PatchHeaders if text.contains(PATCH_HEADERS[0]) => patch_headers(text),
        _ => omitted(text.len()).into(),
    }
}

/// A patch that only deletes files is all headers, and stays whole.
fn patch_headers(patch: &str) -> Cow<'_, str> {
    let is_header = |line: &&str| PATCH_HEADERS.iter().any(|it| line.trim().starts_with(it));
    let headers: String = patch.split_inclusive('\n').filter(is_header).collect();
    if headers == patch {
        mask::secrets(patch)
    } else {
        mask::secrets(&headers).into_owned().into()
    }
}

/// From just after a string's opening quote to just after its closing one.
fn string_length(json: &[u8]) -> usize {
    let mut at = 0;
    while let Some(&byte) = json.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    at.min(json.len())
}

fn omitted(bytes: usize) -> String {
    format!("[{bytes} bytes omitted]")
}

/// Whether `text` is the mark that [`omitted`] leaves.
pub(super) fn is_omitted(text: &str) -> bool {
    let size = text.strip_prefix('[');
    let size = size.and_then(|rest| rest.strip_suffix(" bytes omitted]"));
    size.is_some_and(|size| size.parse::<u32>().is_ok())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(tool: &str, input: Value) -> Value {
        json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
    }

    fn kept(event: &Value, detail: Detail) -> Value {
        let event = Event::parse(event.to_string()).unwrap();
        serde_json::from_str(&payload(&event, detail)).unwrap()
    }

    #[test]
    fn a_shell_event_stays_byte_for_byte() {
        let text = r#"{ "hook_event_name":"PreToolUse", "tool_name":"Bash", "later": {"a": "b"},
            "tool_input": {"command" : "l\u0073 \"}\" \ud800\\", "n": 1.50} }"#;
        let event = Event::parse(text).unwrap();
        assert!(matches!(payload(&event, Detail::Usual), Cow::Borrowed(kept) if kept == text));
    }

    #[test]
    fn other_tools_keep_their_paths_at_any_depth() {
        let input = json!({
            "edits": [{"filePath": "/a", "newString": "four"}, "loose"],
            "paths": ["/b", {"text": "one"}, "/c"],
            "file": "two\nlines",
            "all": true,
        });
        let left = json!({
            "edits": [{"filePath": "/a", "newString": "[4 bytes omitted]"}, "[5 bytes omitted]"],
            "paths": ["/b", {"text": "[3 bytes omitted]"}, "/c"],
            "file": "[9 bytes omitted]",
            "all": true,
        });
        let event = call("Edit", input);
        assert_eq!(kept(&event, Detail::Usual), call("Edit", left));
        assert_eq!(kept(&event, Detail::Full), event);
    }

    #[test]
    fn a_patch_keeps_the_lines_that_name_files() {
        let head = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n";
        let patch = |body| {
            call(
                "apply_patch",
                json!({"command": format!("{head}{body}*** End Patch")}),
            )
        };
        assert_eq!(kept(&patch("@@ x\n-old\n+new\n"), Detail::Usual), patch(""));
    }

    #[test]
    fn an_escape_does_not_hide_a_key_even_in_full() {
        let text =
            r#"{"hook_event_name":"Stop","x":["\u0067hp_0123456789abcdefghij"],"password":"a"}"#;
        assert_eq!(
            payload(&Event::parse(text).unwrap(), Detail::Full),
            r#"{"hook_event_name":"Stop","x":["[masked]"],"password":"[masked]"}"#
        );
    }

    #[test]
    fn an_oversized_event_is_cut_to_an_outline() {
        let event = call("Bash", json!({"command": "ls; ".repeat(MIB)}));
        let left = kept(&event, Detail::Usual);
        assert_eq!(left["tool_name"], "Bash");
        let input = left["tool_input"].as_str().unwrap();
        assert!(input.starts_with(r#"{"command":"ls; ls;"#) && input.len() < 5_000);
    }
}
