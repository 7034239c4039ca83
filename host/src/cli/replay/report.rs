//! What a replay found.

use serde::Serialize;

use crate::audit::{Change, Comparison, HookRun, Record};
use crate::cli::log::show::{detail, headline, marks, one_line};
use crate::cli::terminal::{self, say};

/// Each figure counts events.
#[derive(Debug, Default, Serialize)]
pub(super) struct Tally {
    pub events: u64,
    pub judged: u64,
    pub incomplete: u64,
    pub decisions_changed: u64,
    verdicts_changed: u64,
    observers_would_act: u64,
    fuel_changed: u64,
    /// Over the runs whose fuel changed.
    fuel_before: u64,
    fuel_after: u64,
}

impl Tally {
    pub fn add(&mut self, comparison: &Comparison<'_>) {
        let any = |test: fn(&Change<'_>) -> bool| u64::from(comparison.hooks.iter().any(test));
        self.judged += 1;
        self.decisions_changed += u64::from(comparison.decision_changed);
        self.verdicts_changed += any(|change| change.verdict_changed);
        self.observers_would_act += any(|change| change.would_act);
        self.fuel_changed += any(|change| change.fuel_changed);
        for change in comparison.hooks.iter().filter(|it| it.fuel_changed) {
            self.fuel_before = self.fuel_before.saturating_add(fuel(change.before));
            self.fuel_after = self.fuel_after.saturating_add(fuel(change.after));
        }
    }

    pub fn print(&self) -> anyhow::Result<()> {
        let width = self.events.to_string().len();
        let row = |count: u64, what: &str| say!("  {count:width$}  {what}");
        say!("Events: {}", self.events)?;
        row(self.judged, "judged again")?;
        row(self.decisions_changed, "would get another decision")?;
        row(
            self.verdicts_changed,
            "would get another verdict from a component",
        )?;
        if self.observers_would_act > 0 {
            row(
                self.observers_would_act,
                "would be acted on if observe mode were lifted",
            )?;
        }
        let (before, after) = (self.fuel_before, self.fuel_after);
        match self.fuel_changed {
            0 => row(0, "would take other fuel")?,
            count => row(
                count,
                &format!("would take other fuel ({before} -> {after} in all)"),
            )?,
        }
        match self.incomplete {
            0 => row(0, "too incomplete to judge"),
            count => row(
                count,
                "too incomplete to judge (--incomplete judges what is left)",
            ),
        }
    }
}

/// Any rebuild changes the fuel of every event, which would bury the rest.
pub(super) fn is_worth_listing(comparison: &Comparison<'_>, fuel_alone: bool) -> bool {
    let mut changes = comparison.hooks.iter();
    comparison.decision_changed
        || changes.any(|it| fuel_alone || it.verdict_changed || it.would_act)
}

pub(super) fn print(
    before: &Record,
    after: &Record,
    comparison: &Comparison<'_>,
) -> anyhow::Result<()> {
    match comparison.decision_changed {
        true => headline(
            before,
            &format!("{} -> {}", before.decision, after.decision),
        )?,
        false => headline(before, &before.decision)?,
    }
    for change in &comparison.hooks {
        let [then, now] =
            [change.before, change.after].map(|run| run.map_or("not run", HookRun::word));
        let mut line = match change.verdict_changed {
            true => format!("{}  {then} -> {now}", change.name),
            false => format!("{}  {now}", change.name),
        };
        if change.fuel_changed {
            line += &format!("  {} -> {} fuel", fuel(change.before), fuel(change.after));
        }
        let run = change.after.or(change.before);
        say!(
            "    {}{}",
            one_line(&line),
            run.map(marks).unwrap_or_default()
        )?;
        if let Some(run) = change.after {
            detail("reason", run.error.as_deref().or(run.reason.as_deref()))?;
            detail("new input", run.updated_input.as_ref().map(|it| it.get()))?;
        }
    }
    say!()
}

pub(super) fn print_json(
    before: &Record,
    after: &Record,
    comparison: &Comparison<'_>,
) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Finding<'a> {
        logged: &'a Record,
        decision: &'a str,
        reason: Option<&'a str>,
        updated_input: Option<&'a serde_json::value::RawValue>,
        #[serde(flatten)]
        comparison: &'a Comparison<'a>,
    }
    terminal::print_json(&Finding {
        logged: before,
        decision: &after.decision,
        reason: after.reason.as_deref(),
        updated_input: after.updated_input.as_deref(),
        comparison,
    })
}

fn fuel(run: Option<&HookRun>) -> u64 {
    run.and_then(|run| run.fuel).unwrap_or_default()
}
