//! Copilot's tools and arguments, and their names in hookbox's events.

use std::path::Path;

use serde_json::{Value, json};

use super::user_dir;
use crate::agents::translate::{
    Draft, Tool, decoded, first_of, mcp_name, required_text, servers_in, split_mcp_name,
};
use crate::dirs::Dirs;
use crate::protocol::{EventError, EventKind};

const NAME_FIELDS: [&str; 2] = ["toolName", "tool_name"];
const ARGS_FIELDS: [&str; 3] = ["toolArgs", "toolInput", "tool_input"];

const FILE_ARGUMENTS: &[(&str, &str)] = &[
    ("path", "file_path"),
    ("file_text", "content"),
    ("old_str", "old_string"),
    ("new_str", "new_string"),
];

/// A payload in snake case has Claude Code's names for the tools, but Copilot's for the arguments.
const TOOLS: &[Tool] = &[
    Tool::new(&["bash"], "Bash"),
    Tool::new(&["powershell"], "PowerShell"),
    Tool::new(&["view", "Read"], "Read").renaming(FILE_ARGUMENTS),
    Tool::new(&["create", "Write"], "Write").renaming(FILE_ARGUMENTS),
    Tool::new(&["edit", "Edit"], "Edit").renaming(FILE_ARGUMENTS),
    Tool::new(&["apply_patch"], "apply_patch").renaming(&[("input", "command")]),
    Tool::new(&["grep", "rg", "Grep"], "Grep").renaming(&[("paths", "path")]),
    Tool::new(&["glob", "Glob"], "Glob").renaming(&[("paths", "path")]),
    Tool::new(&["web_fetch"], "WebFetch"),
    Tool::new(&["web_search"], "WebSearch"),
    Tool::new(&["task", "Agent"], "Agent").renaming(&[("agent_type", "subagent_type")]),
];

const BUILT_IN_SERVER: &str = "github-mcp-server";
const PROJECT_SERVER_FILES: [(&str, &str); 3] = [
    (".mcp.json", "mcpServers"),
    (".github/mcp.json", "mcpServers"),
    (".vscode/mcp.json", "servers"),
];

/// The arguments. Copilot shows a hook those that a model sent as JSON text, and then decodes them.
fn args_of(payload: &Value) -> Value {
    decoded(first_of(payload, &ARGS_FIELDS))
}

fn find_tool(name: &str, args: &Value) -> Option<&'static Tool> {
    let name = match (name, args["command"].as_str()) {
        ("Edit", _) if args.is_string() || args["input"].is_string() && args["path"].is_null() => {
            "apply_patch"
        }
        ("str_replace_editor", Some(command @ ("view" | "create"))) => command,
        ("str_replace_editor", _) => "edit",
        (name, _) => name,
    };
    Tool::find(TOOLS, name)
}

pub(super) fn set_call(draft: &mut Draft, payload: &Value) -> Result<(), EventError> {
    let name = required_text(payload, &NAME_FIELDS)?;
    let mut args = args_of(payload);
    let Some(tool) = find_tool(name, &args) else {
        let is_split = draft.kind() == Some(EventKind::PermissionRequest);
        let name = match name.split_once('/').filter(|_| is_split) {
            Some((server, tool)) => mcp_name(server, tool),
            None => guess_mcp_name(name, draft.dir()).unwrap_or_else(|| name.to_owned()),
        };
        draft.set_call(&name, args);
        return Ok(());
    };
    match tool.name {
        "apply_patch" if args.is_string() => draft.set_call(tool.name, json!({"command": args})),
        "Grep" | "Glob" => {
            // With an empty list Copilot searches the session's directory.
            if args["paths"] == json!([]) {
                args["paths"] = ".".into();
            }
            let paths = searched_paths(&args, draft.dir());
            draft.set_call(tool.name, tool.common_input(args));
            draft.set_targets("path", paths);
        }
        _ => draft.set_call(tool.name, tool.common_input(args)),
    }
    Ok(())
}

pub(super) fn to_native_input(payload: &Value, input: Value) -> Value {
    let name = first_of(payload, &NAME_FIELDS).as_str().unwrap_or_default();
    let args = args_of(payload);
    match find_tool(name, &args) {
        Some(_) if args.is_string() && input["command"].is_string() => input["command"].clone(),
        Some(tool) => tool.native_input(input, &args),
        None => input,
    }
}

/// A search takes one path or several. Copilot splits one that does not exist at white space.
fn searched_paths(args: &Value, dir: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    for value in [&args["paths"], &args["path"]] {
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        for path in values.iter().filter_map(Value::as_str) {
            paths.push(path.to_owned());
            if path.contains(char::is_whitespace) && !dir.join(path).exists() {
                paths.extend(path.split_whitespace().map(str::to_owned));
            }
        }
    }
    paths
}

/// Copilot joins a server and its tool with a hyphen, which either may hold too. None of its own
/// tools has one. Without a configured server that fits, the last hyphen is the likeliest.
fn guess_mcp_name(joined: &str, dir: &Path) -> Option<String> {
    if joined.starts_with("mcp__") {
        return None;
    }
    let (server, tool) = joined.rsplit_once('-')?;
    if !server.contains('-') {
        return Some(mcp_name(server, tool));
    }
    let mut users = vec![BUILT_IN_SERVER.to_owned()];
    if let Some(home) = user_dir(&Dirs::from_env()) {
        users.extend(servers_in(&home.join("mcp-config.json"), "mcpServers"));
    }
    // The user's come first, so that a project cannot rename their tools.
    split_mcp_name(joined, '-', &users)
        .or_else(|| split_mcp_name(joined, '-', &project_servers(dir)))
        .or_else(|| Some(mcp_name(server, tool)))
}

fn project_servers(dir: &Path) -> Vec<String> {
    let in_dir =
        |dir: &Path| PROJECT_SERVER_FILES.map(|(name, key)| servers_in(&dir.join(name), key));
    dir.ancestors().flat_map(in_dir).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_uses_the_agents_own_name_for_a_tool_is_told_hookboxs() {
        assert_eq!(Tool::names_without_advice(TOOLS), [""; 0]);
    }
}
