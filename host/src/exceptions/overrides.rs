//! One dispatch's use of the store: passing guards with an exception, and recording a refusal.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use super::call;
use super::model::{Exception, Guard, Refusal, Uses};
use super::store::{Store, StoreError};
use crate::audit::redact;
use crate::config::{Config, Hook, Search};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::protocol::{Event, EventKind, Outcome, Override, Run};

/// Does nothing, and reads nothing, until something refuses the call.
pub(crate) struct Overrides<'a> {
    config: &'a Config,
    search: &'a Search,
    kind: EventKind,
    event: &'a Event,
    claim: OnceLock<Option<Claim>>,
    /// Every guard that has refused, whether or not it was passed.
    guards: Mutex<Vec<Guard>>,
}

/// The exceptions for a call. Those with one use have been taken out of the store, so that no
/// other process can use them too.
struct Claim {
    store: Store,
    call: Digest,
    exceptions: Vec<Exception>,
}

impl<'a> Overrides<'a> {
    /// `None` unless the event is about a call or a prompt that can still be refused.
    pub fn new(config: &'a Config, search: &'a Search, event: &'a Event) -> Option<Self> {
        Some(Self {
            config,
            search,
            kind: event.kind().filter(|kind| kind.rules().guards)?,
            event,
            claim: OnceLock::new(),
            guards: Mutex::default(),
        })
    }

    /// Notes that `hook` has refused the call, and gives the exception that passes it, if any.
    pub fn find(&self, hook: &Hook, run: &Run) -> Option<Override> {
        let guard = Guard::new(hook, run, hook.why_not_overridable());
        let mut exceptions = self.claim()?.exceptions.iter();
        let exception = exceptions.find(|exception| exception.passes(&guard));
        let mut guards = self.guards.lock().unwrap_or_else(PoisonError::into_inner);
        guards.push(guard);
        exception.map(|exception| Override {
            id: exception.id.clone(),
            reason: exception.reason.clone(),
        })
    }

    /// As [`find`](Self::find), for a call that is not real: it uses nothing up, and notes nothing.
    #[cfg(feature = "cli")]
    pub fn peek(&self, hook: &Hook, run: &Run) -> Option<Override> {
        let store = Store::find(self.config, self.search)?;
        let guard = Guard::new(hook, run, hook.why_not_overridable());
        let call = call::digest(self.event);
        let mut exceptions = store.read().ok()?.exceptions.into_iter();
        let exception = exceptions
            .find(|it| it.applies_to(&store.project, call, self.kind) && it.passes(&guard))?;
        Some(Override {
            id: exception.id,
            reason: exception.reason,
        })
    }

    /// Brings the store up to date with `outcome`, and tells the user what they can do about it.
    pub fn finish(&self, outcome: &mut Outcome) {
        let is_refused = outcome.decision.is_objection();
        if !is_refused && self.claim.get().is_none() {
            return;
        }
        let Some(claim) = self.claim() else {
            return;
        };
        let leftovers = self.leftovers(claim, outcome);
        let refusal = is_refused.then(|| self.refusal(claim, outcome));
        let command = refusal.as_ref().and_then(allow_command);
        if let Some(warning) = override_warning(outcome) {
            outcome.warn(warning);
        }
        if leftovers.is_empty() && refusal.is_none() {
            return;
        }
        let updated = claim.store.update(|contents| {
            for exception in leftovers {
                contents.add_exception(exception);
            }
            if let Some(refusal) = refusal {
                contents.add_refusal(refusal);
            }
        });
        match updated {
            Ok(()) => outcome.allow_command = command,
            Err(error) => outcome.warn(unusable_store(&error)),
        }
    }

    fn claim(&self) -> Option<&Claim> {
        let claim = || {
            let store = Store::find(self.config, self.search)?;
            let call = call::digest(self.event);
            // After an error the call stays refused, and recording that reports the error.
            let exceptions = take_exceptions(&store, call, self.kind).unwrap_or_default();
            Some(Claim {
                store,
                call,
                exceptions,
            })
        };
        self.claim.get_or_init(claim).as_ref()
    }

    /// What goes back into the store of the exceptions that were claimed.
    fn leftovers(&self, claim: &Claim, outcome: &Outcome) -> Vec<Exception> {
        let exceptions = claim.exceptions.iter().cloned();
        if outcome.decision.is_refusal() {
            // The call does not run, so it uses nothing up.
            return exceptions.filter(|it| it.uses != Uses::Unlimited).collect();
        }
        if self.kind != EventKind::PreToolUse {
            return Vec::new();
        }
        // The agent asks for permission with the input that the tool would run with.
        let call = match outcome.decision.updated_input() {
            Some(input) => call::digest(&self.event.with_field("tool_input", &input.to_string())),
            None => claim.call,
        };
        exceptions
            .filter(|it| it.uses != Uses::Unlimited || it.call != call)
            .map(|exception| Exception {
                call,
                uses: Uses::PermissionRequest,
                ..exception
            })
            .collect()
    }

    /// It also lists the guards that were already allowed. The next attempt has to pass them all.
    fn refusal(&self, claim: &Claim, outcome: &Outcome) -> Refusal {
        let refusing = self.guards.lock().unwrap_or_else(PoisonError::into_inner);
        let allowed = claim.exceptions.iter().flat_map(|it| &it.guards);
        let mut guards: Vec<Guard> = Vec::new();
        // If no guard stands in the way, hookbox itself refused, and no exception would help.
        let mut enforced = outcome.runs.iter().filter(|run| run.is_enforced());
        if enforced.any(|run| run.decision.is_objection()) {
            for guard in refusing.iter().chain(allowed) {
                if guards.iter().all(|it| it.identity != guard.identity) {
                    guards.push(guard.clone());
                }
            }
        }
        Refusal {
            project: claim.store.project.clone(),
            call: claim.call,
            time: SystemTime::now(),
            description: call::describe(self.event),
            dir: self.event.text("cwd").map(|dir| redact::text(&dir)),
            guards,
        }
    }
}

fn take_exceptions(
    store: &Store,
    call: Digest,
    kind: EventKind,
) -> Result<Vec<Exception>, StoreError> {
    let applies = |exception: &Exception| exception.applies_to(&store.project, call, kind);
    let mut found = store.read()?.exceptions;
    found.retain(applies);
    if found.iter().all(|it| it.uses == Uses::Unlimited) {
        return Ok(found);
    }
    store.update(|contents| {
        let all = &mut contents.exceptions;
        let found = all.iter().filter(|it| applies(it)).cloned().collect();
        all.retain(|it| it.uses == Uses::Unlimited || !applies(it));
        found
    })
}

/// `None` if no exception could lift the refusal.
fn allow_command(refusal: &Refusal) -> Option<String> {
    let can_be_lifted = refusal.why_not_overridable().is_none();
    can_be_lifted.then(|| format!("hookbox allow {}", refusal.id()))
}

fn override_warning(outcome: &Outcome) -> Option<Diagnostic> {
    let passed = outcome.runs.iter().filter(|run| run.overridden.is_some());
    let mut names: Vec<_> = passed.map(|run| format!("`{}`", run.name)).collect();
    names.sort();
    names.dedup();
    let message = format!("`hookbox allow` let this past {}.", names.join(", "));
    (!names.is_empty() && !outcome.decision.is_refusal()).then(|| for_user(message))
}

fn unusable_store(error: &StoreError) -> Diagnostic {
    for_user(format!("`hookbox allow` cannot use its file {error}"))
}

fn for_user(message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::Exception, Effect::Advisory, message)
}
