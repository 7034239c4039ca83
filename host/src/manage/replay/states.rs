//! Working out the state that each policy had at each event.
//!
//! A line is logged after the state's lock is released, so the lines of parallel calls can be out of
//! order, and two policies can have seen the same calls in different orders. Each policy's state is
//! therefore folded by itself, in the order of its own sequence numbers.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::logged_event::{CannotReplay, LoggedEvent, runs_of};
use crate::audit::Record;
use crate::config::Hook;
use crate::session::{NO_STATE, Replayer};

/// A policy's state as JSON, or why it cannot be known.
pub(super) type State = Result<String, CannotReplay>;

/// One policy's part in one event.
#[derive(Clone, Debug)]
pub(super) struct Turn {
    /// The event's position among those that the replay has read.
    pub position: usize,
    /// The first and the last of its logged sequence numbers. A batch of calls has several.
    sequence: Option<(u64, u64)>,
    /// Events are missing just before it.
    follows_gap: bool,
}

/// One policy in one session.
#[derive(Debug)]
pub(super) struct History {
    state: State,
    last_sequence: u64,
    waiting: VecDeque<Turn>,
}

/// A turn for each policy with state that runs on the event today, or that ran on it at the time.
/// The keys are the names that [`Hook::state_name`] gives.
pub(super) fn turns(
    position: usize,
    record: &Record,
    logged: Option<&LoggedEvent>,
    replayer: &Replayer,
) -> BTreeMap<String, Turn> {
    let mut turns = BTreeMap::new();
    let mut running = None;
    for hook in replayer.hooks() {
        let Some(name) = hook.state_name() else {
            continue;
        };
        let mut numbers: Vec<_> = runs_of(hook, record, replayer)
            .filter_map(|run| run.sequence)
            .collect();
        let runs_today = logged.is_none_or(|logged| {
            let running = running.get_or_insert_with(|| replayer.hooks_for(&logged.event));
            running.iter().any(|it| it.key == hook.key)
        });
        if runs_today || !numbers.is_empty() {
            let all: &mut Vec<u64> = turns.entry(name).or_default();
            all.append(&mut numbers);
        }
    }
    let turn = |numbers: Vec<u64>| Turn {
        position,
        sequence: numbers
            .iter()
            .copied()
            .min()
            .zip(numbers.iter().copied().max()),
        follows_gap: false,
    };
    let turns = turns.into_iter();
    turns.map(|(name, numbers)| (name, turn(numbers))).collect()
}

impl Default for History {
    fn default() -> Self {
        Self {
            state: Ok(NO_STATE.into()),
            last_sequence: 0,
            waiting: VecDeque::new(),
        }
    }
}

impl History {
    pub fn add(&mut self, turn: Turn) {
        self.waiting.push_back(turn);
    }

    /// Removes the turn that comes next, unless that one has not been read yet. A turn without a
    /// number keeps its place in the log.
    pub fn next_turn(&mut self) -> Option<Turn> {
        let mut waiting = self.waiting.iter().enumerate();
        let (index, _) = waiting.find(|(index, turn)| match turn.sequence {
            Some((first, _)) => turn.follows_gap || first.saturating_sub(1) <= self.last_sequence,
            None => *index == 0,
        })?;
        let turn = self.waiting.remove(index)?;
        match turn.sequence {
            // The stored state had expired or been deleted, so the policy started afresh.
            Some((1, last)) if self.last_sequence > 0 => {
                self.state = Ok(NO_STATE.into());
                self.last_sequence = last;
            }
            Some((_, last)) => self.last_sequence = self.last_sequence.max(last),
            None => {}
        }
        Some(turn)
    }

    /// Gives up on the events that should come before the lowest number that is waiting.
    pub fn stop_waiting(&mut self) {
        let numbered = self.waiting.iter_mut().filter(|it| it.sequence.is_some());
        if let Some(turn) = numbered.min_by_key(|turn| turn.sequence) {
            turn.follows_gap = true;
        }
    }

    /// Runs the policy called `name` alone, to move its state past `turn`. Returns the state that
    /// it had before, or why it cannot judge that event. With `judge_incomplete`, it goes on from the
    /// last state that is known.
    pub async fn take_turn(
        &mut self,
        name: &str,
        turn: &Turn,
        record: &Record,
        logged: Option<&LoggedEvent>,
        replayer: &Replayer,
        judge_incomplete: bool,
    ) -> State {
        let before = self.state.clone()?;
        let after = match logged {
            _ if turn.follows_gap && !judge_incomplete => Err(CannotReplay::EventsMissing),
            Some(logged) => state_after(name, &before, record, logged, replayer).await,
            None => Err(CannotReplay::Unusable),
        };
        match after {
            Ok(after) => {
                self.state = Ok(after);
                Ok(before)
            }
            Err(cause) => {
                if !judge_incomplete {
                    self.state = Err(CannotReplay::StateUnknown);
                }
                Err(cause)
            }
        }
    }
}

async fn state_after(
    name: &str,
    before: &str,
    record: &Record,
    logged: &LoggedEvent,
    replayer: &Replayer,
) -> State {
    let simulation = logged.simulation(HashMap::from([(name.to_owned(), before.to_owned())]));
    let is_the_policy = |hook: &Hook| hook.state_name().as_deref() == Some(name);
    let outcome = replayer.judge(&logged.event, record, is_the_policy, Vec::new(), simulation);
    let mut state = before.to_owned();
    // A run on a rewritten input stores nothing.
    for run in outcome.await.runs.into_iter().filter(|run| !run.rejudged) {
        if let Some(cause) = logged.why_not_replayable(&run) {
            return Err(cause);
        }
        state = run.details.new_state.unwrap_or(state);
    }
    Ok(state)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds turns with these numbers, and gives the positions of those that can then be taken.
    fn order(history: &mut History, numbers: &[Option<u64>]) -> Vec<usize> {
        for (position, number) in numbers.iter().enumerate() {
            history.add(Turn {
                position,
                sequence: number.map(|number| (number, number)),
                follows_gap: false,
            });
        }
        std::iter::from_fn(|| history.next_turn().map(|turn| turn.position)).collect()
    }

    #[test]
    fn turns_are_taken_by_their_numbers_and_one_without_keeps_its_place() {
        let numbers = [Some(2), None, Some(3), Some(1)];
        assert_eq!(order(&mut History::default(), &numbers), [3, 0, 1, 2]);
    }

    #[test]
    fn turns_after_a_gap_wait_until_it_is_given_up_on() {
        let mut history = History::default();
        assert_eq!(order(&mut history, &[Some(1), Some(4), Some(3)]), [0]);
        history.stop_waiting();
        let turns = std::iter::from_fn(|| history.next_turn());
        let turns: Vec<_> = turns.map(|it| (it.position, it.follows_gap)).collect();
        assert_eq!(turns, [(2, true), (1, false)]);
    }

    #[test]
    fn a_second_number_one_starts_afresh() {
        let mut history = History::default();
        order(&mut history, &[Some(1), Some(2)]);
        history.state = Ok("7".into());
        assert_eq!(order(&mut history, &[Some(1), Some(2)]), [0, 1]);
        assert_eq!(history.state, Ok(NO_STATE.into()));
    }
}
