//! The file that a tool will really open. Gemini corrects a path only after its hooks have seen it.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::agents::translate::resolve;
use crate::protocol::{EventError, EventErrorKind};
use crate::text::excerpt;

/// Gemini searches only 50, but it skips those that git ignores, and so may get further.
const MAX_SEARCHED_DIRS: usize = 5_000;

/// `path` as the file tools read it, seen from `dir`.
pub(super) fn file(path: &str, dir: &Path) -> Result<String, EventError> {
    decoded(without_mention(&path.replace('\0', ""), dir), dir)
}

/// Each file that `replace` may change. If a relative path leads nowhere, Gemini takes a file below
/// `dir` whose path ends like it.
pub(super) fn files_to_edit(path: &str, dir: &Path) -> Result<Vec<String>, EventError> {
    let direct = file(path, dir)?;
    if Path::new(path).is_absolute() || resolve(dir, &direct).exists() {
        return Ok(vec![direct]);
    }
    let path = path.replace('\0', "");
    let found = search(without_mention(&path, dir), dir).ok_or_else(|| {
        unclear(
            &path,
            "which does not exist, so Gemini would search for it: give its full path",
        )
    })?;
    if found.is_empty() {
        return Ok(vec![direct]);
    }
    found.iter().map(|file| decoded(file, dir)).collect()
}

/// The file that `replace` has changed, as its `response` tells.
pub(super) fn edited_file(path: &str, dir: &Path, response: &Value) -> Result<String, EventError> {
    let direct = file(path, dir)?;
    Ok(match response["returnDisplay"]["filePath"].as_str() {
        Some(edited) if resolve(dir, &direct) != Path::new(edited) => edited.to_owned(),
        _ => direct,
    })
}

/// `path` with escapes such as `%2E` decoded. Some tools do that more than once, so a path that
/// would change again is refused.
pub(super) fn decoded(path: &str, dir: &Path) -> Result<String, EventError> {
    // Gemini resolves the path first, so an encoded slash does not make it absolute.
    let resolved = resolve(dir, path).to_string_lossy().into_owned();
    let once = decode_once(&resolved);
    if once == resolved {
        return Ok(path.to_owned());
    }
    if decode_once(&once) != once {
        return Err(unclear(
            path,
            "which is percent-encoded twice: write it plainly",
        ));
    }
    Ok(match Path::new(&once).strip_prefix(dir) {
        Ok(inside) if Path::new(path).is_relative() => inside.to_string_lossy().into_owned(),
        _ => once,
    })
}

/// As JavaScript's `decodeURIComponent`, where any mistake leaves all of the text as it is.
fn decode_once(path: &str) -> String {
    let is_escape = |rest: &str| {
        let digits = rest.as_bytes().get(..2);
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    match percent_decode_str(path).decode_utf8() {
        Ok(text) if path.split('%').skip(1).all(is_escape) => text.into_owned(),
        _ => path.to_owned(),
    }
}

/// Models copy the `@` with which a prompt mentions a file. It is dropped unless a name has it.
fn without_mention<'a>(path: &'a str, dir: &Path) -> &'a str {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let Some(mentioned) = path.strip_prefix('@') else {
        return path;
    };
    let rest = mentioned.trim_start_matches(SEPARATORS);
    let first_name = path.split(SEPARATORS).next().unwrap_or(path);
    let is_literal = resolve(dir, path).exists()
        || (!mentioned.starts_with(SEPARATORS) && dir.join(first_name).exists());
    if is_literal || rest.is_empty() {
        path
    } else {
        rest
    }
}

/// The files below `dir` that have the name in `path`, and end like it. `None` if there are too
/// many directories to be sure.
fn search(path: &str, dir: &Path) -> Option<Vec<String>> {
    let name = Path::new(path).file_name();
    let ending = path.replace('\\', "/");
    let mut found = Vec::new();
    let mut waiting = VecDeque::from([dir.to_owned()]);
    for _ in 0..MAX_SEARCHED_DIRS {
        let Some(next) = waiting.pop_front() else {
            found.sort();
            return Some(found);
        };
        for entry in fs::read_dir(next).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                waiting.push_back(entry.path());
            } else if name == Some(&entry.file_name()) {
                let file = entry.path().to_string_lossy().into_owned();
                found.extend(file.replace('\\', "/").ends_with(&ending).then_some(file));
            }
        }
    }
    None
}

fn unclear(path: &str, why: &str) -> EventError {
    let problem = format!("names the path {:?}, {why}", excerpt(path, 200));
    EventError::new(EventErrorKind::Ambiguous, problem)
}
