//! Totals over a log's records, for each hook. Their JSON is what `log --summary --json` prints.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::selection::Selection;
use crate::audit::HookRun;

/// How often each decision or verdict occurred, by its name.
pub(crate) type Counts = BTreeMap<String, u64>;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub events: u64,
    pub decisions: Counts,
    /// What people did. These are not among the events.
    #[serde(skip_serializing_if = "Counts::is_empty")]
    pub actions: Counts,
    /// By the hook's key and whether it was in observe mode. The two modes are counted apart,
    /// because a verdict that was only observed had no effect.
    #[serde(serialize_with = "serialize_values")]
    pub hooks: BTreeMap<(String, bool), HookTotals>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct HookTotals {
    pub key: String,
    pub name: String,
    pub observed: bool,
    /// At least 1.
    pub runs: u64,
    pub verdicts: Counts,
    pub total_duration_us: u64,
    pub max_duration_us: u64,
    pub max_fuel: Option<u64>,
}

impl Summary {
    /// Reads `selection` to its end. If its filter names a hook, only that hook's runs count.
    pub fn of(selection: &mut Selection) -> anyhow::Result<Self> {
        let mut summary = Self::default();
        while let Some(record) = selection.next_record()? {
            if record.action.is_some() {
                *summary.actions.entry(record.event).or_default() += 1;
                continue;
            }
            summary.events += 1;
            *summary.decisions.entry(record.decision).or_default() += 1;
            for run in &record.runs {
                if selection.filter().matches_hook(run) {
                    let totals = summary.hooks.entry((run.key.clone(), run.observed));
                    totals.or_default().add(run);
                }
            }
        }
        Ok(summary)
    }
}

impl HookTotals {
    fn add(&mut self, run: &HookRun) {
        self.key.clone_from(&run.key);
        self.name.clone_from(&run.name);
        self.observed = run.observed;
        self.runs += 1;
        *self.verdicts.entry(run.word().to_owned()).or_default() += 1;
        self.total_duration_us = self.total_duration_us.saturating_add(run.duration_us);
        self.max_duration_us = self.max_duration_us.max(run.duration_us);
        self.max_fuel = self.max_fuel.max(run.fuel);
    }
}

fn serialize_values<K, S: Serializer>(
    map: &BTreeMap<K, HookTotals>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.values())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manage::log::{Filter, sample_log};

    #[test]
    fn a_filter_for_one_hook_leaves_the_other_hooks_of_its_events_out() {
        let filter = Filter {
            hook: Some("block-force-push".into()),
            ..Filter::default()
        };
        let summary = Summary::of(&mut Selection::open(sample_log(), filter).unwrap()).unwrap();
        assert_eq!((summary.events, summary.hooks.len()), (3, 1));
        let totals = summary.hooks.values().next().unwrap();
        let verdicts = Counts::from([("block".into(), 1), ("pass".into(), 3)]);
        assert_eq!((totals.runs, &totals.verdicts), (4, &verdicts));
        assert_eq!(totals.total_duration_us, 250);
        assert_eq!(totals.max_fuel, Some(48210));
    }
}
