//! Gemini's tools and arguments, and their names in hookbox's events.

use serde_json::Value;
use url::Url;

use super::paths;
use crate::agents::translate::{Draft, Tool, mcp_name, required_text};
use crate::protocol::{EventError, EventKind};

pub(super) const SHELL: &str = "run_shell_command";

const TOOLS: &[Tool] = &[
    Tool::new(&[SHELL], if cfg!(windows) { "PowerShell" } else { "Bash" }).running_in("dir_path"),
    Tool::new(&["read_file"], "Read"),
    Tool::new(&["write_file"], "Write"),
    Tool::new(&["replace"], "Edit").renaming(&[("allow_multiple", "replace_all")]),
    Tool::new(&["grep_search", "search_file_content"], "Grep")
        .renaming(&[("dir_path", "path"), ("include_pattern", "glob")])
        .ignoring(&["path", "glob", "output_mode"]),
    Tool::new(&["glob", "list_directory"], "Glob")
        .renaming(&[("dir_path", "path")])
        .ignoring(&["path"]),
    Tool::new(&["web_fetch"], "WebFetch"),
    Tool::new(&["google_web_search"], "WebSearch"),
    Tool::new(&["invoke_agent"], "Agent").renaming(&[("agent_name", "subagent_type")]),
];

/// `None` for the tool of an MCP server, and for any other that hookbox does not know.
fn find_tool(payload: &Value) -> Option<&'static Tool> {
    Tool::find(TOOLS, payload["tool_name"].as_str()?).filter(|_| payload["mcp_context"].is_null())
}

pub(super) fn set_call(draft: &mut Draft, payload: &Value) -> Result<(), EventError> {
    let name = required_text(payload, &["tool_name"])?;
    let args = &payload["tool_input"];
    let Some(tool) = find_tool(payload) else {
        // The joined name does not show where the server's ends.
        let mcp = &payload["mcp_context"];
        match mcp["server_name"].as_str().zip(mcp["tool_name"].as_str()) {
            Some((server, tool)) => draft.set_call(&mcp_name(server, tool), args.clone()),
            None => draft.set_call(name, args.clone()),
        }
        return Ok(());
    };
    draft.set_call(tool.name, tool.common_input(args.clone()));
    if let Some(dir) = tool.dir_of(args) {
        draft.run_in(dir);
    }
    match (
        tool.name,
        args["file_path"].as_str(),
        args["dir_path"].as_str(),
    ) {
        ("Edit", Some(path), _) if args["old_string"] != "" => {
            let files = if draft.kind() == Some(EventKind::PreToolUse) {
                paths::files_to_edit(path, draft.dir())?
            } else {
                vec![paths::edited_file(
                    path,
                    draft.dir(),
                    &payload["tool_response"],
                )?]
            };
            draft.set_targets("file_path", files);
        }
        ("Read" | "Write" | "Edit", Some(path), _) => {
            draft.set_targets("file_path", vec![paths::file(path, draft.dir())?]);
        }
        ("Grep" | "Glob", _, Some(dir)) => {
            draft.set_targets("path", vec![paths::decoded(dir, draft.dir())?])
        }
        ("WebFetch", ..) => draft.set_targets("url", urls(args)),
        _ => {}
    }
    Ok(())
}

pub(super) fn to_native_input(payload: &Value, mut input: Value) -> Value {
    let args = &payload["tool_input"];
    let Some(tool) = find_tool(payload) else {
        return input;
    };
    if tool.name == "WebFetch" && args["url"].is_null() {
        move_url_into_prompt(&mut input, urls(args).first());
    }
    tool.native_input(input, args)
}

/// The URLs that `web_fetch` would open: usually the words of its prompt that are URLs.
fn urls(args: &Value) -> Vec<String> {
    let words = args["prompt"].as_str().unwrap_or_default().split(is_space);
    let in_prompt = words.filter(|word| word.contains("://") && Url::parse(word).is_ok());
    let urls = args["url"].as_str().into_iter().chain(in_prompt);
    urls.map(str::to_owned).collect()
}

/// JavaScript counts a byte order mark as white space.
fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// A hook that changes `url` means the URL that was taken from the prompt.
fn move_url_into_prompt(input: &mut Value, old_url: Option<&String>) {
    let new_url = input.as_object_mut().and_then(|it| it.shift_remove("url"));
    let Some(Value::String(new_url)) = new_url else {
        return;
    };
    input["prompt"] = match (input["prompt"].as_str(), old_url) {
        (Some(prompt), Some(old_url)) if prompt.contains(old_url) => {
            prompt.replace(old_url, &new_url)
        }
        (Some(prompt), _) if prompt.contains("://") => return,
        (prompt, _) => format!("{} {new_url}", prompt.unwrap_or_default()),
    }
    .into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_uses_the_agents_own_name_for_a_tool_is_told_hookboxs() {
        assert_eq!(Tool::names_without_advice(TOOLS), [""; 0]);
    }
}
