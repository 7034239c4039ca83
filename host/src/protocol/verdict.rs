//! One hook's result.
//!
//! Each kind of handler reads its hook's reply into a [`Verdict`]. The session records that as a
//! public [`Run`](super::Run), and merges the runs into one [`Outcome`](super::Outcome).

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::component::RunDetails;
use super::kind::{FailClosed, StopRule};
use super::{Decision, Entry, EntryKind, EventKind, Status};

/// What a hook's failure means for the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnFailure {
    /// Report the failure and go on.
    Continue,
    /// Treat the failure as a block.
    Block,
}

/// What a refusal after a tool does to the tool's result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum ToolOutput {
    /// The model gets the reason in its place.
    #[default]
    Withheld,
    /// The model gets the reason beside it, where the agent can do that.
    Kept,
    /// The model gets this in its place. The reason is the same as text, and is never logged.
    Replaced(Value),
}

/// What an answer asks for beyond its [`Decision`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    pub output: ToolOutput,
    /// A block also ends the turn, with this reason, where the agent can do both.
    pub ends_turn: Option<String>,
    /// A rewrite of a shell call or a patch replaces all of its arguments, not `command` alone.
    pub replaces_all_arguments: bool,
}

/// What one hook said about one event, whatever kind of handler it is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    /// What the hook decided, or why it failed.
    pub decision: Result<Decision, String>,
    pub effects: Effects,
    /// The hook's text for the model.
    pub context: Option<String>,
    /// The hook's text for the user.
    pub warning: Option<String>,
    /// The hook's text for the audit log.
    pub note: Option<String>,
    /// hookbox's own warning about this run. It completes a sentence that starts with the hook.
    pub host_warning: Option<String>,
    /// The text of the `stop` entry, where it differs from the reason that the model reads.
    pub stop_entry: Option<String>,
    /// The fuel that a component used.
    pub fuel: Option<u64>,
    /// The digest of the component that ran.
    pub digest: Option<String>,
    pub details: RunDetails,
}

impl Verdict {
    pub fn new(decision: Result<Decision, String>) -> Self {
        Self {
            decision,
            effects: Effects::default(),
            context: None,
            warning: None,
            note: None,
            host_warning: None,
            stop_entry: None,
            fuel: None,
            digest: None,
            details: RunDetails::default(),
        }
    }

    pub fn pass() -> Self {
        Self::new(Ok(Decision::None))
    }

    pub fn failed(error: impl Into<String>) -> Self {
        Self::new(Err(error.into()))
    }

    /// Turns an answer into a failure, which replaces no result and changes no state.
    pub fn fail(&mut self, error: String) {
        self.decision = Err(error);
        self.effects = Effects::default();
        self.details.new_state = None;
        self.details.ignores_content = false;
    }

    /// Replaces a tool's result with `output`, which reads as `text`. It is a block, so that
    /// whoever does not know of replacements still withholds the original.
    pub fn replace_output(text: String, output: Value) -> Self {
        let mut verdict = Self::new(Ok(Decision::block(text)));
        verdict.effects.output = ToolOutput::Replaced(output);
        verdict
    }

    /// Applies `on_failure`, and gives the run's status, its decision and its entries, in the
    /// order in which Codex lists them.
    ///
    /// `explain_failure` turns an error into the reason for the block that it causes.
    pub fn resolve(
        self,
        kind: EventKind,
        on_failure: OnFailure,
        explain_failure: impl FnOnce(&str) -> String,
    ) -> (Status, Decision, Vec<Entry>) {
        let mut entries = Vec::new();
        let mut add = |kind, text: Option<String>| {
            entries.extend(text.map(|text| Entry { kind, text }));
        };
        add(EntryKind::Warning, self.warning);
        let (status, decision) = match self.decision {
            Ok(Decision::Stop { reason }) => {
                let mut text = self.stop_entry.or_else(|| reason.clone());
                if kind.rules().stop == StopRule::StopsWithEntry {
                    text.get_or_insert_with(|| default_stop_reason(kind));
                }
                add(EntryKind::Context, self.context);
                add(EntryKind::Stop, text);
                (Status::Stopped, Decision::Stop { reason })
            }
            Ok(decision) => {
                add(EntryKind::Context, self.context);
                add(EntryKind::Feedback, decision.reason().map(str::to_owned));
                match decision {
                    Decision::Block { .. } => (Status::Blocked, decision),
                    _ => (Status::Completed, decision),
                }
            }
            Err(error) if on_failure == OnFailure::Continue => {
                add(EntryKind::Error, Some(error));
                (Status::Failed, Decision::None)
            }
            Err(error) => {
                let reason = explain_failure(&error);
                add(EntryKind::Error, Some(error));
                add(EntryKind::Feedback, Some(reason.clone()));
                (Status::Blocked, fail_closed(kind, reason))
            }
        };
        (status, decision, entries)
    }
}

fn fail_closed(kind: EventKind, reason: String) -> Decision {
    match kind.rules().fail_closed {
        FailClosed::Blocks => Decision::Block { reason },
        FailClosed::Stops => Decision::Stop {
            reason: Some(reason),
        },
        FailClosed::Reports => Decision::None,
    }
}

pub(super) fn default_stop_reason(kind: EventKind) -> String {
    format!("A {kind} hook stopped execution")
}
