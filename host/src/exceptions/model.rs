//! What the store holds. These types are its format, so a field is only ever added, with a default.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::audit::redact;
use crate::config::Hook;
use crate::digest::Digest;
use crate::protocol::{EventKind, Run};
use crate::text::excerpt;

const REFUSAL_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_REFUSALS: usize = 100;
const MAX_EXCEPTIONS: usize = 200;
const MAX_REASON_CHARS: usize = 1000;

/// The refusals and exceptions of all the user's projects, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub refusals: Vec<Refusal>,
    pub exceptions: Vec<Exception>,
}

/// A call or a prompt that was blocked, or that a guard asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub project: String,
    pub call: Digest,
    pub time: SystemTime,
    /// The call, for a person to read.
    pub description: String,
    pub dir: Option<String>,
    /// Empty if hookbox itself refused, as it does when it cannot read a managed file.
    pub guards: Vec<Guard>,
}

/// A hook that refused a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Guard {
    /// See [`Guard::identity_of`].
    pub identity: Digest,
    pub name: String,
    pub reason: String,
    /// Why no exception can pass it, as a sentence.
    pub why_not_overridable: Option<String>,
}

/// A person's permission for one call to pass the guards that refused it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Exception {
    pub project: String,
    pub call: Digest,
    /// The id that the person gave to `hookbox allow`.
    pub id: String,
    pub guards: Vec<Guard>,
    pub uses: Uses,
    pub expires: SystemTime,
    /// Why the person allowed it.
    pub reason: Option<String>,
}

/// How often an exception applies before it expires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Uses {
    Once,
    Unlimited,
    /// The call has passed `PreToolUse`, and may yet come as one `PermissionRequest`.
    PermissionRequest,
}

impl Contents {
    /// Records `refusal` in place of an earlier one of the same call.
    pub fn add_refusal(&mut self, refusal: Refusal) {
        self.refusals
            .retain(|old| (&old.project, old.call) != (&refusal.project, refusal.call));
        self.refusals.push(refusal);
        let excess = self.refusals.len().saturating_sub(MAX_REFUSALS);
        self.refusals.drain(..excess);
    }

    /// Adds `exception` in place of an earlier one of its kind, so that uses never add up. One for
    /// a period replaces every kind, so that nothing outlasts the period.
    pub fn add_exception(&mut self, exception: Exception) {
        self.exceptions.retain(|old| {
            let is_replaced = match exception.uses {
                // The digest of a rewritten call differs, but its id does not.
                Uses::Unlimited => old.id == exception.id,
                uses => old.uses == uses && old.call == exception.call,
            };
            old.project != exception.project || !is_replaced
        });
        self.exceptions.push(exception);
        // Dropping the oldest is safe: its call is refused again.
        let excess = self.exceptions.len().saturating_sub(MAX_EXCEPTIONS);
        self.exceptions.drain(..excess);
    }

    pub fn drop_expired(&mut self, now: SystemTime) {
        let is_old = |time| now.duration_since(time).unwrap_or_default() > REFUSAL_LIFETIME;
        self.refusals.retain(|refusal| !is_old(refusal.time));
        self.exceptions.retain(|exception| exception.expires > now);
    }
}

impl Refusal {
    pub fn id(&self) -> String {
        super::call::id(self.call)
    }

    /// Its description, without the arguments that the audit log would leave out.
    #[cfg(feature = "cli")]
    pub fn description_for_log(&self) -> &str {
        match self.description.split_once(": ") {
            Some((tool, _)) if !super::call::is_file_or_shell_tool(tool) => tool,
            _ => &self.description,
        }
    }

    /// Why no exception can let this call through.
    pub fn why_not_overridable(&self) -> Option<&str> {
        if self.guards.is_empty() {
            return Some("hookbox itself refused it, and no guard did: run `hookbox doctor`");
        }
        self.guards
            .iter()
            .find_map(|guard| guard.why_not_overridable.as_deref())
    }
}

impl Guard {
    pub fn new(hook: &Hook, run: &Run, why_not_overridable: Option<String>) -> Self {
        let reason = redact::text(run.decision.reason().unwrap_or_default());
        Self {
            identity: Self::identity_of(hook),
            name: redact::text(&run.name),
            reason: excerpt(&reason, MAX_REASON_CHARS),
            why_not_overridable,
        }
    }

    /// The digest of a hook's layer and handler. Its key would not do: that names the event, and
    /// for a command hook it is a position, which another hook can take.
    pub fn identity_of(hook: &Hook) -> Digest {
        let handler = match &hook.definition {
            Some(definition) => json!(definition.handler),
            None => json!(hook.name()),
        };
        Digest::of(json!([hook.source, handler, hook.command()]).to_string())
    }
}

impl Exception {
    pub fn applies_to(&self, project: &str, call: Digest, kind: EventKind) -> bool {
        let takes_event =
            self.uses != Uses::PermissionRequest || kind == EventKind::PermissionRequest;
        takes_event && self.call == call && self.project == project
    }

    pub fn passes(&self, guard: &Guard) -> bool {
        let is_listed = self.guards.iter().any(|it| it.identity == guard.identity);
        is_listed && guard.why_not_overridable.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(number: usize, time: SystemTime) -> Refusal {
        Refusal {
            project: "/repo".into(),
            call: Digest::of(number.to_string()),
            time,
            description: number.to_string(),
            dir: None,
            guards: Vec::new(),
        }
    }

    #[test]
    fn only_the_latest_refusals_are_kept_and_each_call_once() {
        let mut contents = Contents::default();
        for number in (0..=MAX_REFUSALS).chain([7]) {
            contents.add_refusal(refusal(number, SystemTime::UNIX_EPOCH));
        }
        assert_eq!(contents.refusals.len(), MAX_REFUSALS);
        assert_eq!(contents.refusals[0].description, "1");
        assert_eq!(contents.refusals[MAX_REFUSALS - 1].description, "7");
    }

    #[test]
    fn a_refusal_is_forgotten_after_a_day() {
        let start = SystemTime::UNIX_EPOCH;
        let mut contents = Contents::default();
        contents.add_refusal(refusal(0, start));
        contents.drop_expired(start + REFUSAL_LIFETIME);
        assert_eq!(contents.refusals.len(), 1);
        contents.drop_expired(start + REFUSAL_LIFETIME * 2);
        assert!(contents.refusals.is_empty());
    }
}
