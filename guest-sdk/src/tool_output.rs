//! A tool's result as text, whatever shape the agent gives it.

use serde_json::Value;

use crate::tool_call::parse_lossy;
use crate::{Event, wit};

/// Where a result that is an object holds its text, as JSON pointers. The first group that is
/// there counts.
const TEXT_PLACES: &[&[&str]] = &[
    &["/stdout", "/stderr"],
    &["/file/content"],
    &["/content"],
    &["/result"],
    &["/output"],
];

impl Event {
    /// What the tool printed or returned, on `PostToolUse` and `PostToolUseFailure`. For a command,
    /// that is its standard output and its standard error. A result in an unknown shape comes as
    /// JSON text. It is `None` where the agent sends no result, as AX Code does.
    ///
    /// ```
    /// use hookbox_sdk::{Event, json};
    ///
    /// for event in [
    ///     Event::bash("make").with_response(json!("done")),
    ///     Event::bash("make").with_response(json!({"stdout": "done", "stderr": ""})),
    ///     Event::bash("make").with_error("Exit code 2\ndone"),
    /// ] {
    ///     assert_eq!(event.output_text().unwrap(), "done");
    /// }
    /// ```
    pub fn output_text(&self) -> Option<String> {
        if let Some(error) = self.tool_error() {
            return Some(without_exit_code(error).to_owned());
        }
        let json = self.tool_response()?;
        Some(parse_lossy(json).map_or_else(|_| json.to_owned(), |response| text_of(&response)))
    }

    /// The tool's result after `change` has been applied to each string in it, for
    /// [`Verdict::replace_output`](crate::Verdict::replace_output). Images and the like are left
    /// alone. It is `None` if the event has no result, or one that is nested too deeply to read.
    ///
    /// ```
    /// use hookbox_sdk::{Event, json};
    ///
    /// let event = Event::bash("ls").with_response(json!({"stdout": "a b", "interrupted": false}));
    /// let response = event.response_with(|text| *text = text.replace('a', "*"));
    /// assert_eq!(response, Some(json!({"stdout": "* b", "interrupted": false})));
    /// ```
    pub fn response_with(&self, mut change: impl FnMut(&mut String)) -> Option<Value> {
        let mut response = parse_lossy(self.tool_response()?).ok()?;
        change_strings(&mut response, &mut change);
        Some(response)
    }

    /// A new result in both of the forms that agents take.
    pub(crate) fn replacement(&self, output: Value) -> wit::Replacement {
        let text = text_of(&output);
        let original = self.tool_response().filter(|_| output.is_string());
        let shaped = original.and_then(|json| in_shape_of(parse_lossy(json).ok()?, &text));
        wit::Replacement {
            text,
            response: shaped.unwrap_or(output).to_string(),
        }
    }
}

/// Claude Code puts a line before the output of a command that failed.
fn without_exit_code(error: &str) -> &str {
    let (first_line, rest) = error.split_once('\n').unwrap_or((error, ""));
    match first_line.strip_prefix("Exit code ") {
        Some(code) if code.parse::<i64>().is_ok() => rest,
        _ => error,
    }
}

fn text_of(response: &Value) -> String {
    let parts: Vec<String> = match response {
        Value::Null => return String::new(),
        Value::String(text) => return text.clone(),
        Value::Array(blocks) => blocks.iter().map(text_of).collect(),
        _ if is_binary(response) => return String::new(),
        _ if response["type"] == "text" && response["text"].is_string() => {
            return text_of(&response["text"]);
        }
        _ => match text_places(response) {
            Some(places) => {
                let values = places.iter().filter_map(|place| response.pointer(place));
                values.map(text_of).collect()
            }
            None => return response.to_string(),
        },
    };
    let mut text = String::new();
    for part in parts.iter().filter(|part| !part.is_empty()) {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(part);
    }
    // An MCP tool may give structured content alone.
    match response.get("structuredContent") {
        Some(structured) if text.is_empty() && !structured.is_null() => structured.to_string(),
        _ => text,
    }
}

fn text_places(response: &Value) -> Option<&'static [&'static str]> {
    let mut groups = TEXT_PLACES.iter().copied();
    groups.find(|places| places.iter().any(|it| response.pointer(it).is_some()))
}

/// Claude Code ignores a bare string in place of the result of one of its own tools.
fn in_shape_of(mut response: Value, text: &str) -> Option<Value> {
    let mut text = Some(text);
    for place in text_places(&response)? {
        match response.pointer_mut(place) {
            Some(Value::String(old)) => text.take().unwrap_or_default().clone_into(old),
            Some(Value::Array(blocks)) => {
                *blocks = vec![serde_json::json!({"type": "text", "text": text.take()?})];
            }
            _ => {}
        }
    }
    response.as_object_mut()?.remove("structuredContent");
    text.is_none().then_some(response)
}

fn change_strings(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    if is_binary(value) {
        return;
    }
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|it| change_strings(it, change)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|it| change_strings(it, change)),
        _ => {}
    }
}

/// Whether it is an object that holds Base64, not text.
fn is_binary(value: &Value) -> bool {
    matches!(value["type"].as_str(), Some("image" | "audio" | "pdf")) || value["isImage"] == true
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_shape_gives_its_text_and_takes_another() {
        let block = |text| json!({"type": "text", "text": text});
        let image = json!({"type": "image", "data": "AAAA"});
        for (response, replaced) in [
            (json!("a\nb"), json!("new")),
            (
                json!({"stdout": "a", "stderr": "b", "interrupted": false}),
                json!({"stdout": "new", "stderr": "", "interrupted": false}),
            ),
            (
                json!({"type": "text", "file": {"filePath": "/f", "content": "a\nb"}}),
                json!({"type": "text", "file": {"filePath": "/f", "content": "new"}}),
            ),
            (json!([block("a\n"), image, block("b")]), json!("new")),
            (
                json!({"content": [block("a\nb")], "structuredContent": {"a": "b"}}),
                json!({"content": [block("new")]}),
            ),
        ] {
            let event = Event::bash("ls").with_response(response);
            assert_eq!(event.output_text().unwrap(), "a\nb");
            let replacement = event.replacement("new".into());
            assert_eq!(replacement.text, "new");
            assert_eq!(replacement.response, replaced.to_string());
        }
    }

    #[test]
    fn an_unknown_shape_is_json_and_a_missing_result_is_none() {
        let event = Event::bash("ls").with_response(json!({"count": 1}));
        assert_eq!(event.output_text().unwrap(), r#"{"count":1}"#);
        let event = event.with_kind(crate::EventKind::PostToolUse);
        assert_eq!(event.output_text(), None);
    }
}
