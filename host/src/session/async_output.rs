//! Carrying what `async` hooks say to a later event, where hookbox runs inside an agent.
//!
//! There such a hook outlives the process that answered its event, so its texts wait in the
//! session's store. So does context from before a tool, in an agent that takes it only afterwards.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Hooks;
use crate::protocol::{EntryKind, Event, Outcome};
use crate::session_store::{Slot, StoreError};
use crate::text::excerpt;

const MAX_TEXT_CHARS: usize = 64_000;
const MAX_WAITING_BYTES: usize = 512 * 1024;
const MAX_WAITING_TEXTS: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Waiting {
    /// The oldest first.
    texts: VecDeque<Text>,
    /// How many were dropped to stay within the limits.
    dropped: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Text {
    /// Context, or a warning.
    kind: EntryKind,
    text: String,
    /// The subagent whose event the hook ran for.
    subagent: Option<String>,
    saved: SystemTime,
}

/// What the answer to one event can take.
#[cfg(feature = "cli")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Carries {
    pub context: bool,
    pub warnings: bool,
    /// Context from before the tool may be waiting for this event.
    pub held_context: bool,
}

impl Hooks {
    /// Keeps the context and warnings of an `async` hook that ran for `event`.
    pub(super) async fn keep_async_output(
        &self,
        event: &Event,
        output: &Outcome,
    ) -> Result<(), StoreError> {
        // Nobody waits for this process, so a long timeout costs nothing.
        self.keep(event, output, Duration::from_secs(30)).await
    }

    /// Takes the context out of `outcome`, and keeps it for a later event that can carry it.
    #[cfg(feature = "cli")]
    pub(crate) async fn hold_context(&self, event: &Event, outcome: &mut Outcome) {
        let held = Outcome {
            context: std::mem::take(&mut outcome.context),
            ..Outcome::default()
        };
        if let Err(error) = self.keep(event, &held, Duration::from_secs(1)).await {
            outcome.warn(undelivered(format!(
                "a hook's context cannot be kept for the tool's result, as {error}"
            )));
        }
    }

    async fn keep(
        &self,
        event: &Event,
        output: &Outcome,
        lock_timeout: Duration,
    ) -> Result<(), StoreError> {
        if output.context.is_empty() && output.warnings.is_empty() {
            return Ok(());
        }
        let mut stored = self
            .store(event)
            .lock(Slot::AsyncOutput, lock_timeout)
            .await?;
        let mut waiting: Waiting = stored.get()?;
        for (kind, texts) in [
            (EntryKind::Context, &output.context),
            (EntryKind::Warning, &output.warnings),
        ] {
            waiting.texts.extend(texts.iter().map(|text| Text {
                kind,
                text: excerpt(text, MAX_TEXT_CHARS),
                subagent: event.text("agent_id").map(Into::into),
                saved: SystemTime::now(),
            }));
        }
        while waiting.is_over_limit() {
            waiting.texts.pop_front();
            waiting.dropped = waiting.dropped.saturating_add(1);
        }
        stored.save(&waiting)
    }

    /// Adds to `outcome` the texts that it can carry, of those that were waiting when `event`
    /// arrived. So an event never gets what its own `async` hooks say, however quick they are.
    #[cfg(feature = "cli")]
    pub(crate) async fn deliver_async_output(
        &self,
        event: &Event,
        arrived: SystemTime,
        carries: Carries,
        outcome: &mut Outcome,
    ) {
        let has_async_hooks = self.iter().any(|hook| hook.runs_in_background());
        if carries == Carries::default() || !(carries.held_context || has_async_hooks) {
            return;
        }
        let problem = match self.take_async_output(event, arrived, carries).await {
            Ok(Waiting { texts, dropped }) => {
                for Text { kind, text, .. } in texts {
                    match kind {
                        EntryKind::Context => outcome.context.push(text),
                        _ => outcome.warnings.push(text),
                    }
                }
                if dropped == 0 {
                    return;
                }
                format!(
                    "`async` hooks said more than hookbox keeps, so the oldest {dropped} of their texts were dropped"
                )
            }
            Err(error)
                if has_async_hooks
                    && carries.warnings
                    && self.store(event).is_first_mention("async output") =>
            {
                format!("what `async` hooks say cannot be delivered, as {error}")
            }
            Err(_) => return,
        };
        outcome.warn(undelivered(problem));
    }

    #[cfg(feature = "cli")]
    async fn take_async_output(
        &self,
        event: &Event,
        arrived: SystemTime,
        carries: Carries,
    ) -> Result<Waiting, StoreError> {
        const LOCK_TIMEOUT: Duration = Duration::from_millis(100);
        let mut stored = match self
            .store(event)
            .lock_existing(Slot::AsyncOutput, LOCK_TIMEOUT)
            .await
        {
            Ok(Some(stored)) => stored,
            // If the store is busy, its texts go with a later event.
            Ok(None) | Err(StoreError::LockTimeout(..)) => return Ok(Waiting::default()),
            Err(error) => return Err(error),
        };
        let subagent = event.text("agent_id").map(String::from);
        let can_go = |text: &Text| match text.kind {
            _ if text.saved > arrived => false,
            // A subagent gets only its own context. What it leaves goes to the main agent.
            EntryKind::Context => {
                carries.context && (subagent.is_none() || subagent == text.subagent)
            }
            _ => carries.warnings,
        };
        let mut left: Waiting = stored.get()?;
        let mut taken = Waiting::default();
        (taken.texts, left.texts) = left.texts.into_iter().partition(can_go);
        if carries.warnings {
            taken.dropped = std::mem::take(&mut left.dropped);
        }
        if !taken.texts.is_empty() || taken.dropped > 0 {
            stored.save(&left)?;
        }
        Ok(taken)
    }
}

#[cfg(feature = "cli")]
fn undelivered(problem: String) -> crate::diagnostic::Diagnostic {
    use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};

    Diagnostic::new(DiagnosticCode::HookOutput, Effect::Advisory, problem)
}

impl Waiting {
    fn is_over_limit(&self) -> bool {
        let bytes: usize = self.texts.iter().map(|it| it.text.len()).sum();
        self.texts.len() > MAX_WAITING_TEXTS || bytes > MAX_WAITING_BYTES
    }
}
