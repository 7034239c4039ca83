//! The agents' tools that run commands or touch files, as matchers for a
//! [`Description`](crate::Description).
//!
//! ```
//! use hookbox_sdk::{Description, tools};
//!
//! const DESCRIPTION: Description =
//!     Description::new("keep-migrations", "Protects old migrations").matcher(tools::CHANGES);
//! ```
//!
//! hookbox sends `Monitor` to a matcher that names `Bash`, and `apply_patch`, `MultiEdit` and
//! `NotebookEdit` to one that names `Edit`. Each matcher takes in MCP tools, because a server may
//! offer a shell or file tools of its own.

use serde_json::{Map, Value};

use crate::access::Access;

/// The tools that run shell text.
pub const SHELLS: &str = "Bash|PowerShell|mcp__.*";

/// The shells, and the tools that change files.
pub const CHANGES: &str = "Bash|PowerShell|Edit|Write|mcp__.*";

/// The shells, and the tools that read or change files.
pub const FILES: &str = "Bash|PowerShell|Edit|Write|Read|Grep|view_image|mcp__.*";

/// What a tool does with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Runs the text in `command`.
    Shell,
    /// Applies the patch in `command`.
    Patch,
    /// Searches the files that `path` and `glob` select.
    Search,
    /// Does this to the paths in these arguments, and in the same arguments of each of `edits`.
    Paths(&'static [(Access, &'static str)]),
}

const TOOLS: [(&str, Kind); 11] = [
    ("Bash", Kind::Shell),
    ("Monitor", Kind::Shell),
    ("PowerShell", Kind::Shell),
    ("apply_patch", Kind::Patch),
    ("Grep", Kind::Search),
    ("Read", Kind::Paths(&[(Access::Read, "file_path")])),
    ("view_image", Kind::Paths(&[(Access::Read, "path")])),
    ("Write", Kind::Paths(&[(Access::Write, "file_path")])),
    ("Edit", Kind::Paths(&[(Access::Write, "file_path")])),
    (
        "MultiEdit",
        Kind::Paths(&[(Access::Write, "file_path"), (Access::Write, "filePath")]),
    ),
    (
        "NotebookEdit",
        Kind::Paths(&[(Access::Write, "notebook_path")]),
    ),
];

/// What the tool does, if it runs commands or touches files.
pub(crate) fn kind(tool: &str) -> Option<Kind> {
    match TOOLS.iter().find(|(name, _)| *name == tool) {
        Some((_, kind)) => Some(*kind),
        None => mcp_file_tool(tool),
    }
}

/// Knows the file tools of MCP servers by their usual names, whatever the server is called.
fn mcp_file_tool(tool: &str) -> Option<Kind> {
    match tool.strip_prefix("mcp__") {
        Some(rest) => file_tool(rest.rsplit_once("__")?.1),
        // AX Code calls one `SERVER_TOOL`, and a server's name may have a `_` too.
        None => (tool.match_indices('_')).find_map(|(at, _)| file_tool(&tool[at + 1..])),
    }
}

/// Whether the tool is known only by the end of its name, so that its arguments are a guess.
pub(crate) fn is_mcp_file_tool(tool: &str) -> bool {
    mcp_file_tool(tool).is_some()
}

fn file_tool(name: &str) -> Option<Kind> {
    use Access::{Delete, Move, Read, Write};
    const READ_PATHS: [(Access, &str); 5] = usual_path_arguments(Read);
    const WRITTEN_PATHS: [(Access, &str); 5] = usual_path_arguments(Write);
    const DELETED_PATHS: [(Access, &str); 5] = usual_path_arguments(Delete);
    Some(Kind::Paths(match name {
        "read_file" | "read_text_file" | "read_media_file" | "read_multiple_files" => &READ_PATHS,
        "write_file" | "edit_file" | "create_file" | "append_file" | "edit_block" => &WRITTEN_PATHS,
        "delete_file" | "remove_file" => &DELETED_PATHS,
        "move_file" => &[(Move, "source"), (Write, "destination")],
        "copy_file" => &[(Read, "source"), (Write, "destination")],
        _ => return None,
    }))
}

const fn usual_path_arguments(access: Access) -> [(Access, &'static str); 5] {
    [
        (access, "path"),
        (access, "paths"),
        (access, "file_path"),
        (access, "filePath"),
        (access, "relative_path"),
    ]
}

/// An argument that must be a string if it is given.
pub(crate) fn text_argument<'a>(
    arguments: &'a Map<String, Value>,
    name: &str,
) -> Result<Option<&'a str>, String> {
    match arguments.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => Err(format!("`{name}` is not a string")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_matchers_name_every_tool_of_their_kind() {
        for (tool, kind) in TOOLS {
            let name = match tool {
                "Monitor" => "Bash",
                "apply_patch" | "MultiEdit" | "NotebookEdit" => "Edit",
                name => name,
            };
            let is_in = |matcher: &str| matcher.split('|').any(|listed| listed == name);
            let only_reads = matches!(kind, Kind::Search | Kind::Paths([(Access::Read, _)]));
            assert_eq!(is_in(SHELLS), kind == Kind::Shell, "{tool}");
            assert_eq!(is_in(CHANGES), !only_reads, "{tool}");
            assert!(is_in(FILES), "{tool}");
        }
    }
}
