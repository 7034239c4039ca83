//! Finding the files in a layer that were meant to be read, but have the wrong name.

use std::fs;
use std::path::Path;

use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};

/// A layer may also hold scripts and their data, so only these names count.
fn name_that_was_meant(name: &str) -> Option<&'static str> {
    // Notepad adds `.txt`, and Explorer hides it.
    match name.to_lowercase().trim_end_matches(".txt") {
        "config.toml" | "config.local.toml" | "hookbox.toml" | "hooks.toml" | "rules.toml"
        | "config.yaml" | "config.yml" => Some("config.toml"),
        "hooks.json" | "config.json" => Some("hooks.json"),
        _ => None,
    }
}

/// A warning for each such file in `dir`, in the order of their names.
pub(super) fn warnings(dir: &Path) -> Vec<Diagnostic> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let is_fine = |meant: &str, name: &str| {
        let is_listed = names.iter().any(|it| it == meant);
        if is_listed {
            // Beside a file that is read, one in another format is a script's own.
            name == meant || name.ends_with(".yaml") || name.ends_with(".yml")
        } else {
            // Some file systems ignore case.
            name.eq_ignore_ascii_case(meant) && is_there(&dir.join(meant))
        }
    };
    let mut misnamed: Vec<_> = names
        .iter()
        .filter_map(|name| Some((name_that_was_meant(name)?, name)))
        .filter(|(meant, name)| !is_fine(meant, name))
        .collect();
    misnamed.sort();
    let warning = |(meant, name): (&str, &String)| {
        let message = "hookbox does not read a file of this name, so its hooks will not run";
        let fix = if names.iter().any(|it| it == meant) {
            format!("move its hooks into `{meant}`")
        } else {
            format!("name the file `{meant}`")
        };
        Diagnostic::new(DiagnosticCode::Misplaced, Effect::HooksSkipped, message)
            .in_file(&dir.join(name))
            .with_fix(fix)
    };
    misnamed.into_iter().map(warning).collect()
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
