//! A tool's result as plain text. Gemini wraps it, and tells an exit code only inside it.

use serde_json::Value;

use super::tools::SHELL;
use crate::agents::translate::{Draft, text_of_parts};

pub(super) fn set_result(draft: &mut Draft, payload: &Value) {
    let response = &payload["tool_response"];
    let Some(content) = response.get("llmContent") else {
        return draft.set("tool_response", response.clone());
    };
    let content = text_of_parts(content);
    let text = unwrapped(&content).unwrap_or(&content);
    let (text, exit_code) = match command_output(text) {
        Some(output) if payload["tool_name"] == SHELL => output,
        _ => (text, None),
    };
    // After a failure the model may be given the error in place of the content.
    match response["error"]["message"].as_str() {
        Some(error) if !text.contains(error) => draft.set_result(&format!("{text}\n{error}"), None),
        _ => draft.set_result(text, exit_code),
    }
}

fn unwrapped(content: &str) -> Option<&str> {
    let (_attributes, rest) = content
        .strip_prefix("<untrusted_context")?
        .split_once(">\n")?;
    rest.strip_suffix("\n</untrusted_context>")
        .filter(|inside| !inside.contains("</untrusted_context>"))
}

/// The output of a command that has ended, and its exit code unless a signal ended it.
fn command_output(text: &str) -> Option<(&str, Option<i64>)> {
    let mut output = text.strip_prefix("Output: ")?;
    let mut take_last_line = |label: &str| {
        let (earlier, last) = output.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        output = earlier;
        Some(value)
    };
    take_last_line("Process Group PGID: ")?;
    take_last_line("Background PIDs: ");
    let signal = take_last_line("Signal: ");
    let exit_code = match take_last_line("Exit Code: ") {
        Some(code) => code.parse().ok(),
        None => signal.is_none().then_some(0),
    };
    Some((if output == "(empty)" { "" } else { output }, exit_code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_lines_tell_how_a_command_ended() {
        let ended = |lines: &str| {
            let text = format!("Output: {lines}\nProcess Group PGID: 7");
            command_output(&text).map(|(output, code)| (output.to_owned(), code))
        };
        assert_eq!(ended("(empty)"), Some(("".into(), Some(0))));
        assert_eq!(
            ended("a\nExit Code: 0\nExit Code: 3\nBackground PIDs: 8"),
            Some(("a\nExit Code: 0".into(), Some(3)))
        );
        assert_eq!(ended("a\nSignal: 9"), Some(("a".into(), None)));
        assert_eq!(command_output("Command moved to background"), None);
    }
}
