//! Printing what a replay found.

use serde::Serialize;
use serde_json::value::RawValue;

use crate::audit::{Comparison, HookRun, Record};
use crate::cli::format::one_line;
use crate::cli::log::record::{print_detail, print_heading, run_labels};
use crate::cli::terminal::{self, say};
use crate::manage::replay::{Summary, fuel_of};

/// How many sessions that were not judged are listed without `--verbose`.
const LISTED_SESSIONS: usize = 10;

pub(super) fn print_summary(summary: &Summary, verbose: bool) -> anyhow::Result<()> {
    let width = summary.events.to_string().len();
    let row = |count: u64, what: &str| say!("  {count:width$}  {what}");
    say!("Events: {}", summary.events)?;
    row(summary.judged, "judged again")?;
    row(summary.decisions_changed, "would get a different decision")?;
    let verdicts = "would get a different verdict from a component";
    row(summary.verdicts_changed, verdicts)?;
    if summary.observers_would_act > 0 {
        let observed = "would change if the hooks in observe mode were enforced";
        row(summary.observers_would_act, observed)?;
    }

    let mut fuel = String::from("would use a different amount of fuel");
    if summary.fuel_changed > 0 {
        let (before, after) = (summary.fuel_before, summary.fuel_after);
        fuel += &format!(" ({before} -> {after} in total)");
    }
    row(summary.fuel_changed, &fuel)?;

    let mut incomplete = String::from("not judged, because only a part was logged");
    if summary.incomplete > 0 {
        incomplete += " (--incomplete judges that part)";
    }
    row(summary.incomplete, &incomplete)?;
    if summary.partly_judged > 0 {
        row(summary.partly_judged, "of those judged by some components")?;
    }
    print_policies(summary)?;
    print_lost_sessions(summary, verbose)
}

/// Shows which components could not judge everything. If all could, there is nothing to add.
fn print_policies(summary: &Summary) -> anyhow::Result<()> {
    if summary.policies.values().all(|it| it.not_judged == 0) {
        return Ok(());
    }
    say!("\n  Judged  Not judged  Component")?;
    for (name, counts) in &summary.policies {
        let name = one_line(name);
        say!("  {:6}  {:10}  {name}", counts.judged, counts.not_judged)?;
    }
    Ok(())
}

fn print_lost_sessions(summary: &Summary, verbose: bool) -> anyhow::Result<()> {
    let sessions = &summary.sessions_not_judged;
    if sessions.is_empty() {
        return Ok(());
    }
    say!("\nA policy's state is unknown, so it has not judged the rest of these sessions:")?;
    let listed = if verbose { usize::MAX } else { LISTED_SESSIONS };
    for lost in sessions.iter().take(listed) {
        let id = lost.session.as_deref().unwrap_or("without an id");
        let (from, agent, policy, reason) = (&lost.from, lost.agent, &lost.policy, &lost.reason);
        let line = format!("{from}  {agent}  session {id}  {policy}: {reason}");
        say!("  {}", one_line(&line))?;
    }
    if sessions.len() > listed {
        say!(
            "  and {} more (--verbose lists all)",
            sessions.len() - listed
        )?;
    }
    Ok(())
}

pub(super) fn print_change(
    logged: &Record,
    replayed: &Record,
    comparison: &Comparison<'_>,
) -> anyhow::Result<()> {
    let mut decision = logged.decision.clone();
    if comparison.decision_changed {
        decision += &format!(" -> {}", replayed.decision);
    }
    print_heading(logged, &decision)?;
    for change in &comparison.hooks {
        let before = change.before.map_or("not run", HookRun::word);
        let after = change.after.map_or("not run", HookRun::word);
        let mut line = if change.verdict_changed {
            format!("{}  {before} -> {after}", change.name)
        } else {
            format!("{}  {after}", change.name)
        };
        if change.fuel_changed {
            let (before, after) = (fuel_of(change.before), fuel_of(change.after));
            line += &format!("  {before} -> {after} fuel");
        }
        let labels = change.after.or(change.before).map(run_labels);
        say!("    {}{}", one_line(&line), labels.unwrap_or_default())?;
        if let Some(run) = change.after {
            print_detail("reason", run.error.as_deref().or(run.reason.as_deref()))?;
            print_detail("new input", run.updated_input.as_deref().map(RawValue::get))?;
        }
    }
    say!()
}

pub(super) fn print_change_as_json(
    logged: &Record,
    replayed: &Record,
    comparison: &Comparison<'_>,
) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct ChangedEvent<'a> {
        logged: &'a Record,
        decision: &'a str,
        reason: Option<&'a str>,
        updated_input: Option<&'a RawValue>,
        #[serde(flatten)]
        comparison: &'a Comparison<'a>,
    }
    terminal::print_json(&ChangedEvent {
        logged,
        decision: &replayed.decision,
        reason: replayed.reason.as_deref(),
        updated_input: replayed.updated_input.as_deref(),
        comparison,
    })
}
