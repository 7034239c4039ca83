//! When the configuration's warnings are shown inside an agent, where each event is a new process.

use super::Hooks;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{Event, EventKind};

impl Hooks {
    /// The warnings that the answer to `event` carries.
    ///
    /// They come at the start of a session and with each prompt. A headless run has no further
    /// prompt, so a hook that has stopped running is also mentioned at once, on any event.
    pub(super) fn diagnostics_to_mention(&self, event: &Event) -> Vec<Diagnostic> {
        if self.config.diagnostics.is_empty() {
            return Vec::new();
        }
        let store = self.store(event);
        let is_new = |diagnostic: &Diagnostic| store.is_first_mention(&diagnostic.to_string());
        let starts_turn = matches!(
            event.kind(),
            Some(EventKind::SessionStart | EventKind::UserPromptSubmit)
        );
        let is_mentioned = |diagnostic: &&Diagnostic| {
            // Its approved copy runs, and on a branch that lacks the entry there is nothing to fix.
            if diagnostic.code() == DiagnosticCode::Removed {
                return starts_turn && is_new(diagnostic);
            }
            let is_urgent = self.may_be_a_lost_guard(diagnostic) && is_new(diagnostic);
            is_urgent || starts_turn
        };
        self.diagnostics().filter(is_mentioned).cloned().collect()
    }

    /// An untrusted hook may be that of an approved project that has moved, if there is any.
    fn may_be_a_lost_guard(&self, diagnostic: &Diagnostic) -> bool {
        let search = self.host.search();
        diagnostic.effect() == Effect::HooksSkipped
            && (diagnostic.code() != DiagnosticCode::Untrusted
                || search.known_layers.has_any_project(&search.dirs))
    }
}
