//! A `hooks.json` of Codex's or of a plugin's, which loads whole or not at all.

use crate::config::{HooksReader, Owner, ParsedHooks, Source, Strictness, top_level};
use crate::diagnostic::{ConfigError, Diagnostic, Effect};
use crate::document::decode::lenient;
use crate::document::{Document, Node, SpannedError, UnknownKey};

const KEYS: [&str; 2] = ["hooks", "description"];

/// Reads `root`, an object shaped like a `hooks.json`.
pub(super) fn read(
    document: &Document,
    root: &Node<'_>,
    (source, owner): (Source, Owner),
    key_origin: String,
) -> Result<ParsedHooks, ConfigError> {
    check_top(root).map_err(|fault| document.error(fault))?;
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
    let consequence = "As in Codex, none of this file's hooks will run until that is mended";
    error
        .clone()
        .and(consequence)
        .to_diagnostic(Effect::HooksSkipped)
}

fn check_top(root: &Node<'_>) -> Result<(), SpannedError> {
    root.repeated_key().map_or(Ok(()), Err)?;
    for field in root.fields() {
        if field.name == "description" {
            lenient::<Option<String>>(&field.name, &field.node)?;
        } else if field.name != "hooks" {
            let valid = &KEYS;
            let mut fault = top_level::unknown_key(&UnknownKey { field, valid });
            if matches!(&*field.name, "$schema" | "permissions" | "env") {
                fault.message = format!("Codex allows no `{}` here: remove it", field.name);
            }
            return Err(fault);
        }
    }
    Ok(())
}
