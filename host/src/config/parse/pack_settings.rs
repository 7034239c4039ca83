//! Finding the globs in a pack's settings that cannot guard what their authors meant.
//!
//! These are warnings and not errors, because the rest of the pack still guards.

use serde_json::Value;

use super::rules::patterns;
use crate::config::model::definition::WasmEntry;
use crate::text::excerpt;

/// A warning for the first such glob. A component's settings are its own affair.
pub(crate) fn warning(entry: &WasmEntry) -> Option<String> {
    entry.pack.as_ref()?;
    entry.settings.iter().find_map(|(key, value)| {
        let check = match key.as_str() {
            "paths" => check_path,
            "branches" => patterns::branch,
            _ => return None,
        };
        let mut globs = value.as_array()?.iter().filter_map(Value::as_str);
        globs.find_map(|glob| {
            let problem = check(glob).err()?;
            let glob = excerpt(glob, 128);
            Some(format!(
                "{glob:?} in `{key}` probably guards nothing. It {problem}"
            ))
        })
    })
}

/// Unlike a rule, a setting may start with `$HOME/`, and may be a path in Windows' spelling.
/// Outside the project, a comma is more likely part of a name than a mistaken list.
fn check_path(glob: &str) -> Result<(), String> {
    let glob = glob.replace('\\', "/").replacen("$HOME/", "~/", 1);
    if glob.starts_with(['/', '~']) {
        patterns::path(&glob.replace(", ", ","))
    } else {
        patterns::path(&glob)
    }
}
