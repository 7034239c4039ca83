//! The files that a patch changes, and the lines that it adds to them.

use super::{Access, List};

/// Reads `apply_patch`'s format. It allows blanks around a header, except that in an update a line
/// that starts with a space is context.
pub(super) fn list(patch: &str, list: &mut List<'_>) {
    // The index of the file that is being updated.
    let mut updated = None;
    let mut added = AddedLines::default();
    for line in patch.lines() {
        let line = if updated.is_some() {
            line
        } else {
            line.trim_start()
        };
        let header = line.strip_prefix("*** ").and_then(|it| it.split_once(':'));
        let Some((header, path)) = header else {
            added.take_from(line);
            continue;
        };
        let access = match header {
            "Add File" | "Update File" | "Move to" => Access::Write,
            "Delete File" => Access::Delete,
            _ => continue,
        };
        match header {
            "Update File" => updated = Some(list.files.len()),
            "Move to" => {
                if let Some(source) = updated.and_then(|index| list.files.get_mut(index)) {
                    source.access = Access::Move;
                }
            }
            _ => updated = None,
        }
        added.start_file(list);
        list.add_text(access, path.trim(), false);
    }
    added.end_file(list);
}

/// Reads a unified diff, for `git apply` and `patch`.
pub(super) fn list_unified(diff: &str, list: &mut List<'_>) {
    fn path<'a>(line: &'a str, marker: &str, prefix: &str) -> Option<&'a str> {
        let path = line.strip_prefix(marker)?.split('\t').next()?;
        Some(path.strip_prefix(prefix).unwrap_or(path))
    }
    let mut added = AddedLines::default();
    let mut previous = "";
    for line in diff.lines() {
        let old = path(previous, "--- ", "a/");
        previous = line;
        let Some((old, new)) = old.zip(path(line, "+++ ", "b/")) else {
            added.take_from(line);
            continue;
        };
        added.start_file(list);
        if new == "/dev/null" {
            list.add_text(Access::Delete, old, false);
        } else {
            list.add_text(Access::Write, new, false);
        }
    }
    added.end_file(list);
}

/// The lines that a patch adds to the file whose header came last.
#[derive(Default)]
struct AddedLines {
    /// That file's index in the list.
    file: Option<usize>,
    text: String,
}

impl AddedLines {
    fn take_from(&mut self, patch_line: &str) {
        if let Some(line) = patch_line.strip_prefix('+') {
            self.text.extend([line, "\n"]);
        }
    }

    /// Call this just before the file is added to the list.
    fn start_file(&mut self, list: &mut List<'_>) {
        self.end_file(list);
        self.file = Some(list.files.len());
    }

    fn end_file(&mut self, list: &mut List<'_>) {
        if let Some(file) = self.file.take() {
            list.set_text_from(file, &self.text);
        }
        self.text.clear();
    }
}
