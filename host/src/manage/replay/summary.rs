//! What a replay found, in numbers. Their JSON is the last line of `replay --json`.

use serde::Serialize;

use crate::audit::{Comparison, HookRun};

/// Each field counts events, except for the two amounts of fuel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Summary {
    pub events: u64,
    pub judged: u64,
    /// Not judged, because the log has too little of them.
    pub incomplete: u64,
    pub decisions_changed: u64,
    pub verdicts_changed: u64,
    /// A hook in observe mode would change the decision if it were enforced.
    pub observers_would_act: u64,
    pub fuel_changed: u64,
    /// The logged fuel of all runs whose fuel changed.
    pub fuel_before: u64,
    /// The fuel that the same runs take today.
    pub fuel_after: u64,
}

impl Summary {
    pub(super) fn add(&mut self, comparison: &Comparison<'_>) {
        let changes = &comparison.hooks;
        self.events += 1;
        self.judged += 1;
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

    pub(super) fn add_incomplete(&mut self) {
        self.events += 1;
        self.incomplete += 1;
    }
}

/// A component that did not run used no fuel.
pub(crate) fn fuel_of(run: Option<&HookRun>) -> u64 {
    run.and_then(|run| run.fuel).unwrap_or(0)
}
