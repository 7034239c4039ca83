//! The headers of a patch.

use super::{Access, List};

/// Reads `apply_patch`'s format. It allows blanks around a header, except that in an update a line
/// that starts with a space is context.
pub(super) fn list(patch: &str, list: &mut List<'_>) {
    let mut updated = None;
    for line in patch.lines() {
        let line = if updated.is_some() {
            line
        } else {
            line.trim_start()
        };
        let Some((header, path)) = line.strip_prefix("*** ").and_then(|it| it.split_once(':'))
        else {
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
        list.add_text(access, path.trim(), false);
    }
}

/// Reads a unified diff, for `git apply` and `patch`.
pub(super) fn list_unified(diff: &str, list: &mut List<'_>) {
    fn path<'a>(line: &'a str, marker: &str, prefix: &str) -> Option<&'a str> {
        let path = line.strip_prefix(marker)?.split('\t').next()?;
        Some(path.strip_prefix(prefix).unwrap_or(path))
    }
    for (old, new) in diff.lines().zip(diff.lines().skip(1)) {
        match (path(old, "--- ", "a/"), path(new, "+++ ", "b/")) {
            (Some(old), Some("/dev/null")) => list.add_text(Access::Delete, old, false),
            (Some(_), Some(new)) => list.add_text(Access::Write, new, false),
            _ => {}
        }
    }
}
