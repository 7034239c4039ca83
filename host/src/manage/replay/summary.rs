//! What a replay found, in numbers. Their JSON is the last line of `replay --json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Replayed;
use super::logged_event::CannotReplay;
use crate::audit::{Comparison, HookRun, Record};
use crate::protocol::Agent;

/// Each number counts events, except for the two amounts of fuel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Summary {
    pub events: u64,
    pub judged: u64,
    /// Not judged by every component, because the log has too little of them.
    pub incomplete: u64,
    /// Of those, the ones that some component did judge.
    pub partly_judged: u64,
    pub decisions_changed: u64,
    pub verdicts_changed: u64,
    /// A hook in observe mode would change the decision if it were enforced.
    pub observers_would_act: u64,
    pub fuel_changed: u64,
    /// The logged fuel of all runs whose fuel changed.
    pub fuel_before: u64,
    /// The fuel that the same runs take today.
    pub fuel_after: u64,
    /// By the component's name.
    pub policies: BTreeMap<String, PolicyCounts>,
    pub sessions_not_judged: Vec<LostSession>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct PolicyCounts {
    pub judged: u64,
    pub not_judged: u64,
}

/// A session in which a policy's state is unknown from some event on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct LostSession {
    pub agent: Agent,
    pub project: String,
    pub session: Option<String>,
    pub policy: String,
    /// The time of that event, in RFC 3339.
    pub from: String,
    pub reason: String,
}

impl Summary {
    pub(super) fn add(&mut self, replayed: &Replayed) {
        self.events += 1;
        for name in &replayed.judged {
            self.policies.entry(name.clone()).or_default().judged += 1;
        }
        for name in &replayed.not_judged {
            self.policies.entry(name.clone()).or_default().not_judged += 1;
        }
        let Some(comparison) = replayed.comparison() else {
            self.incomplete += 1;
            return;
        };
        if replayed.not_judged.is_empty() {
            self.judged += 1;
        } else {
            self.incomplete += 1;
            self.partly_judged += 1;
        }
        self.add_changes(&comparison);
    }

    pub(super) fn add_lost_session(&mut self, from: &Record, policy: String, cause: &CannotReplay) {
        self.sessions_not_judged.push(LostSession {
            agent: from.agent,
            project: from.project.clone(),
            session: from.session.clone(),
            policy,
            from: humantime::format_rfc3339_seconds(from.time).to_string(),
            reason: cause.to_string(),
        });
    }

    fn add_changes(&mut self, comparison: &Comparison<'_>) {
        let changes = &comparison.hooks;
        if comparison.decision_changed {
            self.decisions_changed += 1;
        }
        if changes.iter().any(|change| change.verdict_changed) {
            self.verdicts_changed += 1;
        }
        if changes.iter().any(|change| change.would_act) {
            self.observers_would_act += 1;
        }
        if changes.iter().any(|change| change.fuel_changed) {
            self.fuel_changed += 1;
        }
        for change in changes.iter().filter(|change| change.fuel_changed) {
            self.fuel_before = self.fuel_before.saturating_add(fuel_of(change.before));
            self.fuel_after = self.fuel_after.saturating_add(fuel_of(change.after));
        }
    }
}

/// A component that did not run used no fuel.
pub(crate) fn fuel_of(run: Option<&HookRun>) -> u64 {
    run.and_then(|run| run.fuel).unwrap_or(0)
}
