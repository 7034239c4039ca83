//! Judging logged events again with today's components, to see what would change.
//!
//! Command and MCP hooks are never run again, because that could do harm. Their logged answers are
//! used instead. A component gets the logged facts, and the state that its session's earlier events
//! lead to. Where the log has too little for that, it is reported as not judged, and never guessed.

mod candidate;
mod judge;
mod logged_event;
mod replayers;
mod states;
mod summary;
mod written_rule;

use std::collections::{BTreeMap, HashMap, VecDeque};

pub(crate) use self::candidate::Candidate;
pub(crate) use self::judge::Replayed;
use self::logged_event::{CannotReplay, LoggedEvent};
use self::replayers::Replayers;
use self::states::{History, State};
pub(crate) use self::summary::{Summary, fuel_of};
use super::log::SessionKey;
use crate::audit::Record;
use crate::host::HostBuilder;

/// How many lines later than its place a line may have been logged. Past that it counts as missing.
const MAX_WAITING: usize = 1_000;

/// One pass over a log. Feed it records with [`Self::read`], and after each take what is ready.
pub(crate) struct Replay {
    replayers: Replayers,
    judge_incomplete: bool,
    /// By the session, and the name of the policy's state.
    histories: HashMap<(SessionKey, String), History>,
    /// The events that have been read and not yet returned, in the order of the log.
    waiting: VecDeque<WaitingEvent>,
    /// The position of the first of them among all that have been read.
    first_position: usize,
    has_read_all: bool,
    summary: Summary,
}

struct WaitingEvent {
    record: Record,
    logged: Option<LoggedEvent>,
    is_selected: bool,
    /// For each policy with state, what it had before this event. `None` until that is worked out.
    states: BTreeMap<String, Option<State>>,
}

impl Replay {
    /// With `judge_incomplete`, an event is judged even if the log omitted a part of it.
    pub fn new(builder: HostBuilder, candidate: Option<Candidate>, judge_incomplete: bool) -> Self {
        Self {
            replayers: Replayers::new(builder, candidate),
            judge_incomplete,
            histories: HashMap::new(),
            waiting: VecDeque::new(),
            first_position: 0,
            has_read_all: false,
            summary: Summary::default(),
        }
    }

    /// Takes the log's next record. One that is not selected only adds to its session's state.
    pub async fn read(&mut self, record: Record, is_selected: bool) -> anyhow::Result<()> {
        let position = self.first_position + self.waiting.len();
        let session = SessionKey::of(&record);
        let logged = LoggedEvent::restore(&record, self.judge_incomplete);
        let replayer = self.replayers.for_record(&record)?;
        let turns = states::turns(position, &record, logged.as_ref(), replayer);
        self.waiting.push_back(WaitingEvent {
            record,
            logged,
            is_selected,
            states: turns.keys().map(|name| (name.clone(), None)).collect(),
        });
        for (name, turn) in turns {
            let key = (session.clone(), name);
            self.histories.entry(key.clone()).or_default().add(turn);
            self.take_turns(&key).await?;
        }
        Ok(())
    }

    /// Says that the log has no more records, so that no event waits for another.
    pub fn end_of_log(&mut self) {
        self.has_read_all = true;
    }

    /// Judges the next selected event, and counts it in the summary. `None` if that has to wait for
    /// more of the log.
    pub async fn next_event(&mut self) -> anyhow::Result<Option<Replayed>> {
        while let Some(first) = self.waiting.front() {
            if let Some((name, _)) = first.states.iter().find(|(_, state)| state.is_none()) {
                if !self.has_read_all && self.waiting.len() <= MAX_WAITING {
                    return Ok(None);
                }
                let key = (SessionKey::of(&first.record), name.clone());
                self.histories
                    .entry(key.clone())
                    .or_default()
                    .stop_waiting();
                self.take_turns(&key).await?;
                continue;
            }
            self.first_position += 1;
            if let Some(event) = self.waiting.pop_front().filter(|event| event.is_selected) {
                return self.judge(event).await.map(Some);
            }
        }
        Ok(None)
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The configuration warnings that have come up since the last call. Each is returned once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.replayers.take_warnings()
    }

    /// Moves one policy's state through every waiting event whose turn has come.
    async fn take_turns(&mut self, key: &(SessionKey, String)) -> anyhow::Result<()> {
        let (_, name) = key;
        let history = self.histories.entry(key.clone()).or_default();
        while let Some(turn) = history.next_turn() {
            let event = &mut self.waiting[turn.position - self.first_position];
            let replayer = self.replayers.for_record(&event.record)?;
            let logged = event.logged.as_ref();
            let state = history
                .take_turn(
                    name,
                    &turn,
                    &event.record,
                    logged,
                    replayer,
                    self.judge_incomplete,
                )
                .await;
            if let Err(cause) = &state
                && *cause != CannotReplay::StateUnknown
                && !self.judge_incomplete
            {
                let mut hooks = replayer.hooks();
                if let Some(hook) = hooks.find(|hook| hook.state_name().as_ref() == Some(name)) {
                    let record = &event.record;
                    self.summary.add_lost_session(record, hook.name(), cause);
                }
            }
            event.states.insert(name.clone(), Some(state));
        }
        Ok(())
    }

    async fn judge(&mut self, event: WaitingEvent) -> anyhow::Result<Replayed> {
        let replayer = self.replayers.for_record(&event.record)?;
        let states = event.states.into_iter();
        let states = states.filter_map(|(name, it)| Some((name, it?))).collect();
        let replayed = judge::judge(event.record, event.logged.as_ref(), &states, replayer).await?;
        self.summary.add(&replayed);
        Ok(replayed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Host;
    use crate::manage::log::{Filter, Selection, sample_log};

    #[tokio::test]
    async fn a_turn_that_was_ended_after_too_many_blocks_still_ends() {
        let dir = tempfile::tempdir().unwrap();
        let config = dir.path().join("empty.json");
        std::fs::write(&config, r#"{"hooks": {}}"#).unwrap();
        let builder = Host::builder().system_dir(&dir).state_dir(&dir);
        let mut replay = Replay::new(builder, Some(Candidate::Config(config)), false);
        let line = r#"{"version": 1, "time": "2025-01-01T00:00:00Z", "agent": "codex",
            "role": "hook", "project": "/p", "session": "s", "event": "Stop", "decision": "none",
            "runs": [{"key": "k", "name": "nag", "type": "command", "status": "blocked",
                "verdict": "block", "reason": "Go on", "fuel": null, "duration_us": 1}],
            "incomplete": false, "payload": {"hook_event_name": "Stop"}}"#;
        let record = serde_json::from_str(line).unwrap();
        replay.read(record, true).await.unwrap();
        let replayed = replay.next_event().await.unwrap().unwrap();
        assert_eq!(replayed.today.unwrap().decision, "none");
    }

    #[tokio::test]
    async fn a_block_is_lifted_by_a_configuration_without_its_guard() {
        let dir = tempfile::tempdir().unwrap();
        let config = dir.path().join("empty.json");
        std::fs::write(&config, r#"{"hooks": {}}"#).unwrap();
        let builder = Host::builder().system_dir(&dir).state_dir(&dir);
        let candidate = Candidate::load(&config, None, builder.clone(), dir.path());
        let mut replay = Replay::new(builder, Some(candidate.await.unwrap()), false);

        let blocks = Filter {
            decision: Some("block".into()),
            ..Filter::default()
        };
        let mut selection = Selection::open(sample_log(), blocks).unwrap();
        let logged = selection.next_record().unwrap().unwrap();
        replay.read(logged, true).await.unwrap();
        let replayed = replay.next_event().await.unwrap().unwrap();

        assert_eq!(replayed.today.unwrap().decision, "none");
        let expected = Summary {
            events: 1,
            judged: 1,
            decisions_changed: 1,
            verdicts_changed: 1,
            ..Summary::default()
        };
        assert_eq!(replay.summary(), &expected);
    }
}
