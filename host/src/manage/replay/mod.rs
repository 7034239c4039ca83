//! Judging logged events again with today's components, to see what would change.
//!
//! Command and MCP hooks are never run again, because that could do harm. Their logged answers are
//! used instead.

mod candidate;
mod replayers;
mod summary;

use std::path::Path;

pub(crate) use self::candidate::Candidate;
use self::replayers::{Replayers, ran_agent_hooks_first};
pub(crate) use self::summary::{Summary, fuel_of};
use crate::audit::{Comparison, Context, Detail, Record};
use crate::host::HostBuilder;

/// One pass over a log.
pub(crate) struct Replay {
    replayers: Replayers,
    judge_incomplete: bool,
    summary: Summary,
}

impl Replay {
    /// With `judge_incomplete`, an event is judged even if the log omitted a part of it.
    pub fn new(builder: HostBuilder, candidate: Option<Candidate>, judge_incomplete: bool) -> Self {
        Self {
            replayers: Replayers::new(builder, candidate),
            judge_incomplete,
            summary: Summary::default(),
        }
    }

    /// Judges a logged event again, and counts it in the summary. Returns the record that would be
    /// logged today, or `None` if the log has too little of the event to judge it.
    pub async fn judge(&mut self, logged: &Record) -> anyhow::Result<Option<Record>> {
        let replayed = self.run_components(logged).await?;
        match &replayed {
            Some(replayed) => self.summary.add(&Comparison::new(logged, replayed)),
            None => self.summary.add_incomplete(),
        }
        Ok(replayed)
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The configuration warnings that have come up since the last call. Each is returned once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.replayers.take_warnings()
    }

    async fn run_components(&mut self, logged: &Record) -> anyhow::Result<Option<Record>> {
        let Some(event) = logged.restore() else {
            return Ok(None);
        };
        let replayer = self.replayers.for_record(logged)?;
        // What the log omitted cannot matter if no component would see the event.
        if logged.incomplete && !self.judge_incomplete && replayer.has_hooks_for(&event) {
            return Ok(None);
        }
        let logged_runs = logged.native_runs();
        let was_rewritten = logged_runs
            .iter()
            .any(|run| run.decision.updated_input().is_some());
        // Such hooks rewrite before components judge, and the log does not show which input each
        // component saw.
        if was_rewritten && ran_agent_hooks_first(logged) {
            return Ok(None);
        }
        let outcome = replayer.judge(&event, logged_runs, logged).await;
        let context = Context {
            agent: logged.agent,
            role: logged.role,
            project: Path::new(&logged.project),
            exit_code: None,
        };
        // Omit as much as the logged record did, so that the two rewrites can be compared.
        let detail = if logged.incomplete {
            Detail::Usual
        } else {
            Detail::Full
        };
        Ok(Some(Record::new(context, &event, &outcome, detail)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Host;
    use crate::manage::log::{Filter, Selection, sample_log};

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
        let replayed = replay.judge(&logged).await.unwrap().unwrap();

        assert_eq!(replayed.decision, "none");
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
