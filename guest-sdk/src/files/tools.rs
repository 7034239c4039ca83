//! The files that an agent's own tools name.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Access, File, List, Path, patch};
use crate::tools::{self, Kind, text_argument};
use crate::{Event, ToolCall};

type Arguments = Map<String, Value>;

/// The arguments in which the edit tools take the text to write.
const NEW_TEXT: [&str; 5] = [
    "content",
    "new_string",
    "newString",
    "new_source",
    "newText",
];

/// Adds the call's files to `files`. After an error, those found before it are there.
pub(super) fn list(event: &Event, call: ToolCall<'_>, files: &mut Vec<File>) -> Result<(), String> {
    let Some(kind) = tools::kind(call.name()) else {
        return Ok(());
    };
    let arguments = call.arguments()?;
    if arguments.is_empty() {
        return Ok(());
    }
    let home = event.home().map(Path::new);
    let list = &mut List::new(event.path("."), home.as_ref(), files);
    match kind {
        Kind::Shell => {}
        Kind::Patch => {
            let text = text_argument(&arguments, "command")?.ok_or("it has no `command`")?;
            patch::list(text, list);
        }
        Kind::Search => search(&arguments, list)?,
        Kind::Paths(names) => {
            paths(names, &arguments, list)?;
            edits(names, &arguments, list)?;
            // Another server's tool of the same name may take other arguments.
            if list.files.is_empty() && !tools::is_mcp_file_tool(call.name()) {
                return Err(format!("it has no `{}`", names[0].1));
            }
        }
    }
    Ok(())
}

fn paths(
    names: &[(Access, &str)],
    arguments: &Arguments,
    list: &mut List<'_>,
) -> Result<(), String> {
    let text = new_text(arguments);
    for (access, name) in names {
        let values = match arguments.get(*name) {
            None | Some(Value::Null) => continue,
            Some(Value::Array(values)) => values,
            Some(value) => std::slice::from_ref(value),
        };
        let first = list.files.len();
        for value in values {
            let path = value
                .as_str()
                .ok_or_else(|| format!("`{name}` is not a path"))?;
            // Claude Code trims a path before it opens it.
            list.add_text(*access, path.trim(), false);
        }
        if let Some(text) = &text {
            list.set_text_from(first, text);
        }
    }
    Ok(())
}

/// An edit is to the file that the call names, unless it names its own, as AX Code's do.
fn edits(
    names: &[(Access, &str)],
    arguments: &Arguments,
    list: &mut List<'_>,
) -> Result<(), String> {
    let edits = match arguments.get("edits") {
        None | Some(Value::Null) => return Ok(()),
        Some(edits) => edits.as_array().ok_or("`edits` is not a list")?,
    };
    let shared_files = list.files.len();
    let mut shared_texts = Vec::new();
    // A malformed edit must not hide those that follow it.
    let mut result = Ok(());
    for edit in edits {
        let Some(edit) = edit.as_object() else {
            result = Err("an item of `edits` is not an object".into());
            continue;
        };
        let before = list.files.len();
        result = result.and(paths(names, edit, list));
        if list.files.len() == before {
            shared_texts.extend(new_text(edit));
        }
    }
    if !shared_texts.is_empty() {
        // A tool that takes no `edits` writes the call's own text.
        shared_texts.extend(new_text(arguments));
        let text: Arc<str> = shared_texts.join("\n").into();
        for file in &mut list.files[..shared_files] {
            file.text = Some(Arc::clone(&text));
        }
    }
    result
}

/// Every text counts, so that an argument which the tool ignores cannot hide the real one.
fn new_text(arguments: &Arguments) -> Option<Cow<'_, str>> {
    let texts = NEW_TEXT
        .iter()
        .filter_map(|name| arguments.get(*name)?.as_str());
    texts
        .map(Cow::Borrowed)
        .reduce(|earlier, text| format!("{earlier}\n{text}").into())
}

fn search(arguments: &Arguments, list: &mut List<'_>) -> Result<(), String> {
    let path = text_argument(arguments, "path")?.map(str::trim);
    if let Some(path) = path {
        list.add_text(Access::Read, path, true);
    }
    let directory = super::join_with_home(&list.cwd, path.unwrap_or("."), list.home);
    for name in ["glob", "include"] {
        let globs = text_argument(arguments, name)?.unwrap_or_default();
        for glob in split_globs(globs) {
            list.add_pattern(Access::Read, directory.as_str(), glob);
        }
    }
    let mode = text_argument(arguments, "output_mode")?;
    if matches!(mode, Some("files_with_matches" | "count")) {
        list.hide_contents_from(0);
    }
    Ok(())
}

/// Claude Code splits at white space, and then at commas where there are no braces.
fn split_globs(globs: &str) -> impl Iterator<Item = &str> {
    let pieces = globs.split_whitespace().flat_map(|glob| {
        let has_braces = glob.contains('{') && glob.contains('}');
        glob.split(move |it| it == ',' && !has_braces)
    });
    pieces.filter(|glob| !glob.is_empty())
}
