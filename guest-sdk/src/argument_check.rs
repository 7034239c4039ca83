//! Checking that a tool call's arguments have the shape that the shell and file views expect.

use crate::tools::{self, Kind, text_argument};
use crate::{Event, ToolCall, files};

/// Checks that the views can read the event's call. One that they cannot read would look like a
/// call that runs nothing and touches no file.
pub(crate) fn check_arguments(event: &Event) -> Result<(), String> {
    let Some(call) = event.tool_call() else {
        return Ok(());
    };
    let checked = match tools::kind(call.name()) {
        Some(Kind::Shell) => check_shell_arguments(call),
        Some(_) => files::check_tool_call(event, call),
        None => Ok(()),
    };
    checked.map_err(|cause| format!("cannot read this call of `{}`: {cause}", call.name()))
}

fn check_shell_arguments(call: ToolCall<'_>) -> Result<(), String> {
    let arguments = call.arguments()?;
    text_argument(&arguments, "workdir")?;
    // `Monitor` can watch a WebSocket instead, and a call without arguments has nothing to hide.
    let may_lack_command = arguments.is_empty() || call.name() == "Monitor";
    match text_argument(&arguments, "command")? {
        Some(_) if call.text("command").is_some() => Ok(()),
        Some(_) => Err("`command` is given more than once".into()),
        None if may_lack_command => Ok(()),
        None => Err("it has no `command`".into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_of_the_wrong_shape_are_an_error() {
        for (tool, input, cause) in [
            ("Bash", json!({"command": ["ls"]}), "not a string"),
            ("Bash", json!({"command": "ls", "workdir": 1}), "`workdir`"),
            ("Bash", json!({"cmd": "ls"}), "no `command`"),
            ("PowerShell", json!("ls"), "not a JSON object"),
            ("apply_patch", json!({"patch": "x"}), "no `command`"),
            ("Read", json!({"file_path": 1}), "`file_path`"),
            ("Read", json!({"file": "a"}), "no `file_path`"),
            ("Grep", json!({"glob": ["a"]}), "`glob`"),
            (
                "MultiEdit",
                json!({"file_path": "a", "edits": [1]}),
                "edits",
            ),
            (
                "MultiEdit",
                json!({"file_path": "a", "edits": "x"}),
                "edits",
            ),
            ("mcp__fs__read_file", json!({"paths": [1]}), "`paths`"),
        ] {
            let error = check_arguments(&Event::tool(tool, input)).unwrap_err();
            assert!(error.contains(tool) && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn other_tools_may_take_any_arguments() {
        for (tool, input) in [
            ("Monitor", json!({"ws": {"url": "wss://example.com"}})),
            ("mcp__db__query", json!("select 1")),
            ("mcp__drive__read_file", json!({"id": 7})),
        ] {
            assert_eq!(check_arguments(&Event::tool(tool, input)), Ok(()));
        }
    }
}
