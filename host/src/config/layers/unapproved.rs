//! The limit on a project's file of which nothing is approved. None of its hooks can run, so it must
//! not slow down every call.

use std::path::Path;

use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};

const MAX_UNAPPROVED_BYTES: usize = 128 * 1024;

/// Whether parsing `text` would take noticeable time. White space takes next to none.
pub(crate) fn is_too_large_unapproved(text: &str) -> bool {
    let mut significant = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    text.len() > MAX_UNAPPROVED_BYTES && significant.nth(MAX_UNAPPROVED_BYTES).is_some()
}

/// The warning for a file that was not parsed.
pub(crate) fn too_large_unapproved(file: &Path, code: DiagnosticCode) -> Diagnostic {
    let message = format!(
        "this file is not trusted, so its hooks will not run, and as it is over {} KiB they are \
         not listed",
        MAX_UNAPPROVED_BYTES / 1024
    );
    Diagnostic::new(code, Effect::HooksSkipped, message).in_file(file)
}
