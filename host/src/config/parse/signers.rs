//! `trusted_signers`: the keys whose signatures an administrator accepts for every user.

use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::document::decode::strict;
use crate::document::{Document, Field, Node, SpannedError};
use crate::signature::Signer;

pub(crate) const KEY: &str = "trusted_signers";

pub(crate) fn read(field: &Field<'_>) -> Result<Vec<Signer>, SpannedError> {
    // Were `strict` to see a single text, its error would quote what may be a private key.
    if field.node.text().is_some() {
        let message = format!("`{KEY}` must be a list of public keys: put the key in `[...]`");
        return Err(SpannedError::new(field.at, message));
    }
    let lines: Vec<String> = strict(KEY, &field.node)?;
    let read = |(line, item): (&String, &Node<'_>)| {
        line.parse()
            .map_err(|error| SpannedError::new(item.at, format!("in `{KEY}`, {error}")))
    };
    lines.iter().zip(field.node.items()).map(read).collect()
}

/// The warning for the key in a layer that is not the managed one.
pub(crate) fn misplaced(document: &Document, field: &Field<'_>) -> Diagnostic {
    let message = format!("`{KEY}` has no effect here, because only the managed layer can set it");
    Diagnostic::new(DiagnosticCode::Misplaced, Effect::Advisory, message)
        .at(&document.origin.at(field.at))
        .with_fix("remove it, and run `hookbox trust --signer FILE`")
}
