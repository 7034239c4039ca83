//! Finding the entries in a pack's settings that cannot guard what their authors meant.
//!
//! These are warnings and not errors, because the rest of the pack still guards.

use serde_json::Value;

use super::rules::{advice, patterns};
use crate::config::model::definition::WasmEntry;
use crate::text::{excerpt, suggest};

/// What the setting `commands` of `protect-hooks` can name.
pub(crate) const HOOKBOX_COMMANDS: &str = "init install uninstall import doctor check dispatch \
    hook list add remove trust sign allow disable enable fetch new build test update-sdk inspect \
    push completions man serve log replay";

/// A warning for the first such entry. A component's settings are its own affair.
pub(crate) fn warning(entry: &WasmEntry) -> Option<String> {
    let pack = entry.pack.as_deref()?;
    entry.settings.iter().find_map(|(key, value)| {
        let check = match key.as_str() {
            "paths" => check_path,
            "branches" if value.as_array().is_some_and(Vec::is_empty) => {
                return Some("`branches` is empty, so it guards nothing: name a branch".into());
            }
            "branches" => check_branch,
            "tools" => check_tool,
            "wrappers" => check_wrapper,
            "commands" if pack == "protect-hooks" => check_hookbox_command,
            _ => return None,
        };
        entries(value).into_iter().find_map(|text| {
            let problem = check(text).err()?;
            let text = excerpt(text, 128);
            Some(format!(
                "{text:?} in `{key}` probably guards nothing. It {problem}"
            ))
        })
    })
}

/// The items of a list, or the keys of a table.
fn entries(setting: &Value) -> Vec<&str> {
    match setting {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        Value::Object(table) => table.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}

/// Unlike a rule, a setting may start with `$HOME/`, and may be a path in Windows' spelling.
/// Outside the project, a comma is more likely part of a name than a mistaken list.
fn check_path(glob: &str) -> Result<(), String> {
    let glob = glob.replace('\\', "/").replacen("$HOME/", "~/", 1);
    let without_spaces = glob.replace(", ", ",");
    let has_second_path = without_spaces.contains(",/") || without_spaces.contains(",~");
    if glob.starts_with(['/', '~']) && !has_second_path {
        return patterns::path(&without_spaces);
    }
    patterns::path(&glob)?;
    as_error(advice::path(&glob))
}

fn check_branch(glob: &str) -> Result<(), String> {
    patterns::branch(glob)?;
    as_error(advice::branch(glob))
}

fn check_tool(name: &str) -> Result<(), String> {
    if name.contains(['*', '?', '[', '{']) {
        return Err("is not read as a glob: write each tool's whole name".into());
    }
    patterns::tool(name)?;
    as_error(advice::tool(name))
}

fn check_wrapper(name: &str) -> Result<(), String> {
    as_error(advice::comma_list(name))
}

fn check_hookbox_command(name: &str) -> Result<(), String> {
    let commands: Vec<_> = HOOKBOX_COMMANDS.split(' ').collect();
    if commands.contains(&name) {
        return Ok(());
    }
    let fix = suggest(name, &commands);
    Err(format!("is no command of hookbox's: {fix}"))
}

fn as_error(doubt: Option<&str>) -> Result<(), String> {
    doubt.map_or(Ok(()), |doubt| Err(doubt.into()))
}
