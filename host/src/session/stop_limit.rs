//! Ending a turn that a hook in hookbox's layers would keep going for ever.
//!
//! A block at the end of a turn sends the agent back to work, and Codex never breaks that loop.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Hooks;
use crate::config::{Hook, Owner};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{Decision, Event, EventKind, Outcome};
use crate::session_store::{Slot, StoreError};

/// The same as Claude Code's own limit.
const MAX_BLOCKS_IN_A_ROW: u32 = 8;
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);

/// The blocks in a row of each subagent, by its id. The main agent's id is empty.
type Counts = BTreeMap<String, u32>;

impl Hooks {
    /// Counts a block at the end of a turn, and lifts it from `outcome` if it is one too many. A
    /// tool call, a prompt or an end that is not blocked starts the count again.
    pub(super) async fn limit_stop_blocks(&self, event: &Event, outcome: &mut Outcome) {
        let Some(kind) = event.kind() else {
            return;
        };
        let is_persons_prompt = kind == EventKind::UserPromptSubmit
            && !event.native().is_some_and(|it| it.may_be_continuation);
        let is_progress = kind.is_tool_event() || is_persons_prompt;
        if !(is_progress || ends_turn(kind)) || !self.iter().any(is_limited) {
            return;
        }
        let Some(hook) = self.limited_blocker(outcome).filter(|_| ends_turn(kind)) else {
            // A store that cannot be used is reported when a block has to be counted.
            let _ = self.reset_stop_blocks(event).await;
            return;
        };
        let cause = match self.count_stop_block(event).await {
            Ok(count) if count > MAX_BLOCKS_IN_A_ROW => format!(
                "it has already done so {MAX_BLOCKS_IN_A_ROW} times in a row, with no tool call between"
            ),
            Err(error) if is_continuation(event) => {
                format!("hookbox cannot count how often it has done so ({error})")
            }
            _ => return,
        };
        let message = format!(
            "the hook `{}` wants the turn to go on, but the turn ends because {cause}",
            hook.name()
        );
        let diagnostic = Diagnostic::new(DiagnosticCode::HookOutput, Effect::Advisory, message)
            .with_fix("check the hook with `hookbox log` and `hookbox doctor`");
        outcome.warn(diagnostic.at(&hook.origin).for_hook(&hook.key));
        outcome.decision = Decision::None;
    }

    /// The first hook that blocked, if all those that did are subject to the limit.
    fn limited_blocker(&self, outcome: &Outcome) -> Option<&Hook> {
        if !outcome.decision.is_block() {
            return None;
        }
        let blocks = outcome
            .runs
            .iter()
            .filter(|run| !run.observed && run.decision.is_block());
        let hooks: Option<Vec<_>> = blocks
            .map(|run| {
                self.iter()
                    .find(|hook| hook.key == run.key && is_limited(hook))
            })
            .collect();
        hooks?.first().copied()
    }

    async fn count_stop_block(&self, event: &Event) -> Result<u32, StoreError> {
        let mut stored = self
            .store(event)
            .lock(Slot::StopBlocks, LOCK_TIMEOUT)
            .await?;
        let mut counts: Counts = stored.get()?;
        let before = counts.remove(&subagent(event)).unwrap_or_default();
        let is_next_turn = before > MAX_BLOCKS_IN_A_ROW && !is_continuation(event);
        let count = if is_next_turn {
            1
        } else {
            before.saturating_add(1)
        };
        counts.insert(subagent(event), count);
        stored.save(&counts)?;
        Ok(count)
    }

    async fn reset_stop_blocks(&self, event: &Event) -> Result<(), StoreError> {
        let store = self.store(event);
        if let Some(mut stored) = store.lock_existing(Slot::StopBlocks, LOCK_TIMEOUT).await? {
            let mut counts: Counts = stored.get()?;
            if counts.remove(&subagent(event)).is_some() {
                stored.save(&counts)?;
            }
        }
        Ok(())
    }
}

fn ends_turn(kind: EventKind) -> bool {
    matches!(kind, EventKind::Stop | EventKind::SubagentStop)
}

/// Hooks elsewhere follow their agent's rules exactly.
fn is_limited(hook: &Hook) -> bool {
    ends_turn(hook.event) && matches!(hook.owner, Owner::Hookbox(_))
}

/// Whether the agent says that a hook has already sent it back in this turn.
fn is_continuation(event: &Event) -> bool {
    event.json("stop_hook_active") == Some("true")
}

fn subagent(event: &Event) -> String {
    event.text("agent_id").unwrap_or_default().into_owned()
}
