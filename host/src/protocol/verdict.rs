//! One hook's answer, the same for every kind of handler.

use serde::{Deserialize, Serialize};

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

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    /// What the hook decided, or how it broke.
    pub ruling: Result<Decision, String>,
    pub context: Option<String>,
    /// The hook's own text for the user.
    pub warning: Option<String>,
    /// The hook's own text for the audit log.
    pub note: Option<String>,
    /// hookbox's words for the user about this run, to follow the hook's name.
    pub remark: Option<String>,
    /// What the `stop` entry shows, where the model reads something else.
    pub stop_entry: Option<String>,
}

/// A verdict as a run shows it.
#[derive(Debug, PartialEq)]
pub(crate) struct Settled {
    pub status: Status,
    pub decision: Decision,
    pub entries: Vec<Entry>,
}

impl Verdict {
    pub fn new(ruling: Result<Decision, String>) -> Self {
        Self {
            ruling,
            context: None,
            warning: None,
            note: None,
            remark: None,
            stop_entry: None,
        }
    }

    pub fn pass() -> Self {
        Self::new(Ok(Decision::None))
    }

    pub fn failed(error: impl Into<String>) -> Self {
        Self::new(Err(error.into()))
    }

    /// Applies `on_failure`, and lays the verdict out as entries in Codex's order.
    /// `breakage` words the reason of a block that comes from a failure.
    pub fn settle(
        self,
        kind: EventKind,
        on_failure: OnFailure,
        breakage: impl FnOnce(&str) -> String,
    ) -> Settled {
        let mut entries = Vec::new();
        let mut add = |kind, text: Option<String>| {
            entries.extend(text.map(|text| Entry { kind, text }));
        };
        add(EntryKind::Warning, self.warning);
        let (status, decision) = match self.ruling {
            Ok(decision) => {
                add(EntryKind::Context, self.context);
                let reason = decision.reason().map(str::to_owned);
                let status = match decision {
                    Decision::Stop { .. } => {
                        let aloud = kind.rules().stop == StopRule::StopsAloud;
                        let fallback = || aloud.then(|| stopped_by_hook(kind));
                        add(
                            EntryKind::Stop,
                            self.stop_entry.or(reason).or_else(fallback),
                        );
                        Status::Stopped
                    }
                    Decision::Block { .. } => {
                        add(EntryKind::Feedback, reason);
                        Status::Blocked
                    }
                    _ => {
                        add(EntryKind::Feedback, reason);
                        Status::Completed
                    }
                };
                (status, decision)
            }
            Err(error) if on_failure == OnFailure::Continue => {
                add(EntryKind::Error, Some(error));
                (Status::Failed, Decision::None)
            }
            Err(error) => {
                let reason = breakage(&error);
                add(EntryKind::Error, Some(error));
                add(EntryKind::Feedback, Some(reason.clone()));
                let decision = match kind.rules().fail_closed {
                    FailClosed::Blocks => Decision::Block { reason },
                    FailClosed::Stops => Decision::Stop {
                        reason: Some(reason),
                    },
                    FailClosed::Reports => Decision::None,
                };
                (Status::Blocked, decision)
            }
        };
        Settled {
            status,
            decision,
            entries,
        }
    }
}

pub(super) fn stopped_by_hook(kind: EventKind) -> String {
    format!("A {kind} hook stopped execution")
}
