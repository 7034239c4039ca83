//! The log, summed up by hook.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::show::one_line;
use crate::audit::{HookRun, Record};
use crate::cli::dispatch::short_time;
use crate::cli::terminal::say;

#[derive(Debug, Default, Serialize)]
pub(super) struct Summary {
    events: u64,
    decisions: Counts,
    /// By key and mode, so that what a hook only observed is not taken for what it did.
    #[serde(serialize_with = "values")]
    hooks: BTreeMap<(String, bool), Totals>,
}

#[derive(Debug, Default, Serialize)]
struct Totals {
    key: String,
    name: String,
    observed: bool,
    runs: u64,
    verdicts: Counts,
    total_duration_us: u64,
    max_duration_us: u64,
    max_fuel: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
struct Counts(BTreeMap<String, u64>);

impl Summary {
    pub fn add(&mut self, record: &Record, wanted: impl Fn(&HookRun) -> bool) {
        self.events += 1;
        self.decisions.add(&record.decision);
        for run in record.runs.iter().filter(|run| wanted(run)) {
            let totals = self.hooks.entry((run.key.clone(), run.observed));
            let totals = totals.or_insert_with(|| Totals {
                key: run.key.clone(),
                observed: run.observed,
                ..Totals::default()
            });
            totals.name.clone_from(&run.name);
            totals.runs += 1;
            totals.verdicts.add(run.word());
            totals.total_duration_us = totals.total_duration_us.saturating_add(run.duration_us);
            totals.max_duration_us = totals.max_duration_us.max(run.duration_us);
            totals.max_fuel = totals.max_fuel.max(run.fuel);
        }
    }

    pub fn print(&self) -> anyhow::Result<()> {
        if self.events == 0 {
            return Ok(());
        }
        say!("Events: {} ({})", self.events, self.decisions.listed())?;
        let header = ["HOOK", "RUNS", "MEAN", "SLOWEST", "MOST FUEL", "VERDICTS"].map(String::from);
        let rows: Vec<_> = self.hooks.values().map(Totals::row).collect();
        let Some(width) = rows.iter().map(|row| row[0].chars().count().max(4)).max() else {
            return Ok(());
        };
        say!()?;
        for [name, runs, mean, slowest, fuel, verdicts] in [header].iter().chain(&rows) {
            say!("{name:width$}  {runs:>7}  {mean:>8}  {slowest:>8}  {fuel:>10}  {verdicts}")?;
        }
        Ok(())
    }
}

impl Totals {
    fn row(&self) -> [String; 6] {
        let time = |micros| short_time(Duration::from_micros(micros));
        let mode = if self.observed { " (observed)" } else { "" };
        [
            one_line(&self.name) + mode,
            self.runs.to_string(),
            time(self.total_duration_us / self.runs),
            time(self.max_duration_us),
            (self.max_fuel).map_or_else(|| "-".into(), |fuel| fuel.to_string()),
            self.verdicts.listed(),
        ]
    }
}

impl Counts {
    fn add(&mut self, word: &str) {
        *self.0.entry(word.to_owned()).or_default() += 1;
    }

    fn listed(&self) -> String {
        let counts = self.0.iter().map(|(word, count)| format!("{count} {word}"));
        one_line(&counts.collect::<Vec<_>>().join(", "))
    }
}

fn values<K, S: Serializer>(map: &BTreeMap<K, Totals>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.values())
}
