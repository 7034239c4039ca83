//! The one table of the tools that hookbox knows, by the names that they have in events.

use crate::text::did_you_mean;

/// What a tool does, and so what its input holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolKind {
    /// Runs the text in `command`.
    Shell,
    /// Changes the files that the patch in `command` names.
    Patch,
    /// Creates or changes one file.
    EditFile,
    /// Reads or searches files.
    ReadFile,
    /// Reads from the web.
    Web,
    /// Starts a subagent.
    Subagent,
}

struct Tool {
    name: &'static str,
    kind: ToolKind,
    /// Other names that select this tool in a matcher, so that one matcher serves every agent.
    aliases: &'static [&'static str],
}

const fn tool(name: &'static str, kind: ToolKind, aliases: &'static [&'static str]) -> Tool {
    Tool {
        name,
        kind,
        aliases,
    }
}

const TOOLS: &[Tool] = &[
    tool("Bash", ToolKind::Shell, &[]),
    tool("Monitor", ToolKind::Shell, &["Bash"]),
    tool("PowerShell", ToolKind::Shell, &[]),
    tool("apply_patch", ToolKind::Patch, &["Edit", "Write"]),
    tool("Edit", ToolKind::EditFile, &["apply_patch"]),
    tool("Write", ToolKind::EditFile, &["apply_patch"]),
    tool("MultiEdit", ToolKind::EditFile, &["Edit", "apply_patch"]),
    tool("NotebookEdit", ToolKind::EditFile, &["Edit", "apply_patch"]),
    tool("Read", ToolKind::ReadFile, &[]),
    tool("Grep", ToolKind::ReadFile, &[]),
    tool("Glob", ToolKind::ReadFile, &[]),
    tool("WebFetch", ToolKind::Web, &[]),
    tool("WebSearch", ToolKind::Web, &[]),
    tool("Agent", ToolKind::Subagent, &["spawn_agent", "Task"]),
    tool("spawn_agent", ToolKind::Subagent, &["Agent"]),
];

fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

/// `None` for a tool that is not in the table, such as one of an MCP server.
pub(crate) fn kind(name: &str) -> Option<ToolKind> {
    find(name).map(|tool| tool.kind)
}

/// The other names that select the tool called `name` in a matcher.
pub(crate) fn aliases(name: &str) -> &'static [&'static str] {
    find(name).map_or(&[], |tool| tool.aliases)
}

/// The name of every tool in the table.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.name)
}

/// hookbox's name for a tool that some agent calls `name`. Another agent may have a tool of its own
/// by that name, so it is no certain mistake.
pub(crate) fn translated_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "read_file" | "view" => "Read",
        "write_file" | "create" => "Write",
        "replace" | "str_replace_editor" => "Edit",
        "patch" => "apply_patch",
        "grep_search" | "search_file_content" | "rg" => "Grep",
        "list_directory" => "Glob",
        "google_web_search" => "WebSearch",
        "invoke_agent" | "subagent" => "Agent",
        _ => return None,
    })
}

/// The tool that was probably meant, if `name` is none that a hook can see. Agents have tools that
/// are not in the table, so an unknown name alone is no mistake.
pub(crate) fn probably_meant(name: &str) -> Option<&'static str> {
    /// What models call the shell. A hook sees each of them as `Bash`.
    const SHELL_NAMES: [&str; 5] = [
        "shell",
        "shell_command",
        "exec_command",
        "local_shell",
        "run_shell_command",
    ];
    /// Real tools whose names look like a misspelling of another's.
    const LOOK_ALIKES: [&str; 1] = ["websearch"];

    let known = || names().chain(TOOLS.iter().flat_map(|tool| tool.aliases).copied());
    if LOOK_ALIKES.contains(&name) || known().any(|known| known == name) {
        None
    } else if SHELL_NAMES.iter().any(|it| it.eq_ignore_ascii_case(name)) {
        Some("Bash")
    } else {
        did_you_mean(name, known())
    }
}
