//! OpenCode's tools and arguments, and their names in hookbox's events.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::config_files;
use crate::agents::translate::{Draft, Tool, first_of, servers_in, split_mcp_name};
use crate::dirs::Dirs;
use crate::protocol::{EventError, EventErrorKind};

const TOOLS: &[Tool] = &[
    Tool::new(&["bash", "shell"], "Bash").running_in("workdir"),
    Tool::new(&["apply_patch", "patch"], "apply_patch").renaming(&[("patchText", "command")]),
    Tool::new(&["grep"], "Grep")
        .renaming(&[("include", "glob")])
        .ignoring(&["glob", "output_mode"]),
    Tool::new(&["glob"], "Glob"),
    Tool::new(&["webfetch"], "WebFetch"),
    Tool::new(&["websearch"], "WebSearch"),
    Tool::new(&["task"], "Agent"),
    Tool::new(&["subagent"], "Agent").renaming(&[("agent", "subagent_type")]),
];

const OLD: (&str, &str) = ("oldString", "old_string");
const NEW: (&str, &str) = ("newString", "new_string");
const ALL: (&str, &str) = ("replaceAll", "replace_all");
const FILE_TOOLS_1: &[Tool] = &file_tools(&[("filePath", "file_path"), OLD, NEW, ALL]);
const FILE_TOOLS_2: &[Tool] = &file_tools(&[("path", "file_path"), OLD, NEW, ALL]);

const fn file_tools(arguments: &'static [(&'static str, &'static str)]) -> [Tool; 3] {
    [
        Tool::new(&["read"], "Read").renaming(arguments),
        Tool::new(&["write"], "Write").renaming(arguments),
        Tool::new(&["edit"], "Edit").renaming(arguments),
    ]
}

/// A tool call, wherever the payload has its parts.
#[derive(Debug)]
pub(super) struct Call<'a> {
    name: &'a str,
    args: &'a Value,
    pub id: &'a Value,
}

impl<'a> Call<'a> {
    pub fn of(payload: &'a Value) -> Self {
        // Version 2's form, or Codex's own, as doctor sends it.
        if let Some(name) = first_of(payload, &["tool", "tool_name"]).as_str() {
            let args = first_of(payload, &["input", "tool_input"]);
            let id = &payload["id"];
            return Self { name, args, id };
        }
        let input = &payload["input"];
        Self {
            name: input["tool"].as_str().unwrap_or_default(),
            args: input.get("args").unwrap_or(&payload["output"]["args"]),
            id: &input["callID"],
        }
    }

    /// Version 1 ignores `path`, and version 2 drops `filePath` before any hook sees the call.
    fn tool(&self) -> Option<&'static Tool> {
        let is_version_2 = self.args.get("filePath").is_none();
        let file_tools = if is_version_2 {
            FILE_TOOLS_2
        } else {
            FILE_TOOLS_1
        };
        Tool::find(TOOLS, self.name).or_else(|| Tool::find(file_tools, self.name))
    }
}

/// `servers` is the list of the configured MCP servers, if the plugin has sent it.
pub(super) fn set_call(
    draft: &mut Draft,
    call: &Call<'_>,
    servers: &Value,
) -> Result<(), EventError> {
    if call.name.is_empty() {
        return Err(EventError::new(
            EventErrorKind::MissingField,
            "names no tool",
        ));
    }
    let Some(tool) = call.tool() else {
        let name = split_mcp_name(call.name, '_', &server_names(servers, draft.dir()));
        draft.set_call(name.as_deref().unwrap_or(call.name), call.args.clone());
        return Ok(());
    };
    draft.set_call(tool.name, tool.common_input(call.args.clone()));
    match tool.dir_of(call.args) {
        // Only version 2 knows `~`.
        Some(dir) if call.name == "shell" => draft.run_in(with_home(dir)),
        Some(dir) => draft.run_in(dir),
        None => {}
    }
    Ok(())
}

pub(super) fn to_native_input(payload: &Value, input: Value) -> Value {
    let call = Call::of(payload);
    match call.tool() {
        Some(tool) => tool.native_input(input, call.args),
        None => input,
    }
}

fn server_names(sent: &Value, dir: &Path) -> Vec<String> {
    if let Some(names) = sent.as_array() {
        return names
            .iter()
            .filter_map(Value::as_str)
            .map(Into::into)
            .collect();
    }
    let files = config_files(&Dirs::from_env(), dir);
    files
        .iter()
        .flat_map(|file| servers_in(file, "mcp"))
        .collect()
}

fn with_home(path: &str) -> PathBuf {
    match Path::new(path)
        .strip_prefix("~")
        .ok()
        .zip(Dirs::from_env().home)
    {
        Some((rest, home)) => home.join(rest),
        None => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_uses_the_agents_own_name_for_a_tool_is_told_hookboxs() {
        // AX Code has a `websearch` too, which keeps its name.
        assert_eq!(Tool::names_without_advice(TOOLS), ["websearch"]);
        assert_eq!(Tool::names_without_advice(FILE_TOOLS_2), [""; 0]);
    }
}
