//! Printing the table of `hookbox log --summary`.

use std::time::Duration;

use crate::cli::format::{one_line, short_duration};
use crate::cli::terminal::say;
use crate::manage::log::{Counts, HookTotals, Summary};

const HEADER: [&str; 6] = ["HOOK", "RUNS", "MEAN", "SLOWEST", "MOST FUEL", "VERDICTS"];

/// A longer name sticks out of its column.
const MAX_NAME_WIDTH: usize = 80;

pub(super) fn print(summary: &Summary) -> anyhow::Result<()> {
    if summary.events > 0 {
        say!("Events: {} ({})", summary.events, list(&summary.decisions))?;
    }
    if !summary.actions.is_empty() {
        say!("Actions: {}", list(&summary.actions))?;
    }
    if summary.hooks.is_empty() {
        return Ok(());
    }
    let mut rows = vec![HEADER.map(String::from)];
    rows.extend(summary.hooks.values().map(row));
    let name_widths = rows.iter().map(|[name, ..]| name.chars().count());
    let width = name_widths.max().unwrap_or_default().min(MAX_NAME_WIDTH);
    say!()?;
    for [name, runs, mean, slowest, fuel, verdicts] in rows {
        say!("{name:width$}  {runs:>7}  {mean:>8}  {slowest:>8}  {fuel:>10}  {verdicts}")?;
    }
    Ok(())
}

fn row(hook: &HookTotals) -> [String; 6] {
    let time = |micros| short_duration(Duration::from_micros(micros));
    let mode = if hook.observed { " (observed)" } else { "" };
    [
        one_line(&hook.name) + mode,
        hook.runs.to_string(),
        time(hook.total_duration_us / hook.runs),
        time(hook.max_duration_us),
        hook.max_fuel.map_or("-".into(), |fuel| fuel.to_string()),
        list(&hook.verdicts),
    ]
}

/// Such as `1 block, 3 pass`.
fn list(counts: &Counts) -> String {
    let counts = counts.iter().map(|(name, count)| format!("{count} {name}"));
    one_line(&counts.collect::<Vec<_>>().join(", "))
}
