//! What the user is told about a signature that does not approve its layer.

use std::path::PathBuf;

use super::{SignedLayer, Standing};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::signature::FILE_NAME;
use crate::trust::review::{Review, TrustState};

const SIGN_AGAIN: &str = "restore the signed files, or have a signer run `hookbox sign`";

impl Review {
    pub fn signature_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (index, scope) in self.scopes.iter().enumerate() {
            let Some(signed) = &scope.signed else {
                continue;
            };
            let hooks = || self.hooks.iter().filter(|hook| hook.scope == Some(index));
            let is_relied_on = signed.history.current(&scope.signers).is_some();
            let has_pending = hooks().any(|hook| hook.is_pending());
            let is_worth_saying = match signed.standing {
                // A branch from before the layer was made has nothing to sign.
                Standing::Missing => is_relied_on && hooks().any(|hook| hook.is_written()),
                Standing::Older(_) => has_pending,
                _ => is_relied_on || has_pending,
            };
            // Any repository that one clones may be signed by a stranger, which is no fault.
            let is_strangers =
                signed.standing == Standing::UnknownSigner && signed.history.id.is_none();
            let effect = if is_strangers || !has_pending {
                Effect::Advisory
            } else if hooks().any(|hook| hook.state == TrustState::New) {
                Effect::HooksSkipped
            } else {
                Effect::ApprovedCopyRuns
            };
            if is_worth_saying {
                warnings.extend(signed.problem(effect));
            }
            warnings.extend(signed.not_saved());
        }
        warnings
    }
}

impl SignedLayer {
    pub fn file(&self) -> PathBuf {
        self.dir.join(FILE_NAME)
    }

    /// `None` if the signature is the current one.
    pub fn problem(&self, effect: Effect) -> Option<Diagnostic> {
        const NOTHING: &str = "this signature approves nothing, because";
        let (message, fix) = match &self.standing {
            Standing::Current => return None,
            Standing::Older(accepted) => (
                format!(
                    "this signature is older than the one of {accepted} that this clone has \
                     accepted, so it removes and changes nothing"
                ),
                "merge the later one, or go back to this one with `hookbox trust --accept-signature`",
            ),
            Standing::Missing => (
                "the layer's signature is missing, so what was last signed stays in force".into(),
                SIGN_AGAIN,
            ),
            Standing::UnknownSigner => (
                format!(
                    "{NOTHING} its key, {}, is not a trusted signer",
                    self.signature.as_ref()?.signer
                ),
                "if you know whose it is, run `hookbox trust --signer FILE` with their public key",
            ),
            Standing::OtherId => (
                format!(
                    "{NOTHING} it has another id than those that this clone has accepted, as if \
                     it came from another repository"
                ),
                "restore this repository's own files or, if the new id is meant, run `hookbox \
                 trust --accept-signature`",
            ),
            Standing::Invalid(cause) => (format!("{NOTHING} {cause}"), SIGN_AGAIN),
        };
        let diagnostic = Diagnostic::new(DiagnosticCode::Signature, effect, message);
        Some(diagnostic.in_file(&self.file()).with_fix(fix))
    }

    fn not_saved(&self) -> Option<Diagnostic> {
        let message = format!(
            "this signature applies, but cannot be remembered, so an edit of the layer would \
             switch its policies off: {}",
            self.save_error.as_ref()?
        );
        let diagnostic = Diagnostic::new(DiagnosticCode::Signature, Effect::Advisory, message);
        Some(diagnostic.in_file(&self.file()))
    }
}
