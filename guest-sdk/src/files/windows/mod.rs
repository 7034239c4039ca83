//! The files of PowerShell's cmdlets, of .NET calls, and of the programs that come with Windows.

mod cmdlets;
mod dotnet;
mod programs;

use super::programs::path_inside;
use super::{Access, List};
use crate::shell::{Command, Word};

/// Gives whether the command is one of these.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    if command.is_cmdlet() {
        cmdlets::list(command, list);
    } else if command.program().starts_with(['[', '.']) && command.program().len() > 2 {
        return dotnet::list(command, list);
    } else {
        return programs::list(command, list);
    }
    true
}

/// A path with the separator that the rest of the SDK splits at. A leading backslash means more
/// than a slash does, so such a path stays as it is.
fn with_slashes(path: &Word) -> Word {
    if path.as_str().starts_with('\\') {
        return path.clone();
    }
    path.with_text(&path.as_str().replace('\\', "/"))
}

/// `target` may be a directory, in which each source keeps its name.
fn write_into(target: &Word, sources: &[Word], recursive: bool, list: &mut List<'_>) {
    list.add(Access::Write, target);
    for copy in sources.iter().filter_map(|it| path_inside(target, it)) {
        list.add_tree(Access::Write, &copy, recursive);
    }
}

/// The names that `pattern` selects in a directory, at its top or at any depth.
fn below(directory: &Word, pattern: &str, at_any_depth: bool) -> Word {
    let directory = directory.as_str();
    let directory = directory.strip_suffix("/*").unwrap_or(directory);
    let depth = if at_any_depth { "/**" } else { "" };
    let mut glob = match directory {
        "*" => Word::new(&format!(".{depth}/{pattern}")),
        _ => Word::new(&format!("{directory}{depth}/{pattern}")),
    };
    glob.glob = true;
    glob
}
