//! The agents' own file tools.

use super::{Access, File, List, Path, patch};
use crate::{Event, ToolCall};

/// AX Code's `multiedit` names a file in each edit.
#[derive(serde::Deserialize)]
struct Edits {
    edits: Vec<Edit>,
}

#[derive(serde::Deserialize)]
struct Edit {
    #[serde(alias = "filePath")]
    file_path: Option<String>,
}

pub(super) fn files(event: &Event, call: ToolCall<'_>) -> Vec<File> {
    let (mut files, home) = (Vec::new(), event.home().map(Path::new));
    let mut list = List {
        cwd: event.path("."),
        home: home.as_ref(),
        files: &mut files,
    };
    let mut add = |access, argument| {
        if let Some(path) = call.text(argument) {
            list.add_text(access, &path, false);
        }
    };
    match call.name() {
        "Read" => add(Access::Read, "file_path"),
        "Write" | "Edit" => add(Access::Write, "file_path"),
        "NotebookEdit" => add(Access::Write, "notebook_path"),
        "view_image" => add(Access::Read, "path"),
        "MultiEdit" => {
            add(Access::Write, "file_path");
            let edits = call.parse().map_or(Vec::new(), |it: Edits| it.edits);
            for path in edits.into_iter().filter_map(|edit| edit.file_path) {
                list.add_text(Access::Write, &path, false);
            }
        }
        "Grep" => {
            add(Access::Read, "path");
            if let Some(pattern) = call.text("glob").or_else(|| call.text("include")) {
                let directory = call.text("path").unwrap_or(".".into());
                list.add_pattern(Access::Read, &directory, &pattern);
            }
        }
        "apply_patch" => patch::list(&call.text("command").unwrap_or_default(), &mut list),
        _ => {}
    }
    files
}
