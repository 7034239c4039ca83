//! A `hooks.json` of Codex or of a plugin. One error keeps all of its hooks from loading.

use crate::config::{HooksReader, Owner, ParsedHooks, Source, Strictness, top_level};
use crate::diagnostic::{ConfigError, Diagnostic, Effect};
use crate::document::decode::lenient;
use crate::document::{Document, Node, SpannedError, UnknownKey};

const KEYS: [&str; 2] = ["hooks", "description"];

/// Reads `root`, an object shaped like a `hooks.json`.
pub(super) fn read(
    document: &Document,
    root: &Node<'_>,
    source: Source,
    owner: Owner,
    key_origin: String,
) -> Result<ParsedHooks, ConfigError> {
    check_top(root).map_err(|error| document.error(error))?;
    let reader = HooksReader {
        document,
        strictness: Strictness::Lenient,
        source,
        owner,
        key_origin,
    };
    let found = reader.read(root);
    match found.errors.first() {
        Some((_, error)) => Err(error.clone()),
        None => Ok(found),
    }
}

/// The warning for a file that `error` keeps from loading.
pub(super) fn dropped(error: &ConfigError) -> Diagnostic {
    let consequence = "As in Codex, none of this file's hooks will run until that is fixed";
    error
        .clone()
        .and(consequence)
        .to_diagnostic(Effect::HooksSkipped)
}

fn check_top(root: &Node<'_>) -> Result<(), SpannedError> {
    if let Some(error) = root.repeated_key() {
        return Err(error);
    }
    for field in root.fields() {
        if field.name == "description" {
            lenient::<Option<String>>(&field.name, &field.node)?;
        } else if field.name != "hooks" {
            let valid = &KEYS;
            let mut error = top_level::unknown_key(&UnknownKey { field, valid });
            if matches!(&*field.name, "$schema" | "permissions" | "env") {
                error.message = format!("Codex allows no `{}` here: remove it", field.name);
            }
            return Err(error);
        }
    }
    Ok(())
}
