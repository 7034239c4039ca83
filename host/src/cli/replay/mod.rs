//! `hookbox replay`

mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::log::filter::{FilterArgs, report_skipped_lines};
use super::options::GlobalArgs;
use super::{exit_code, runtime, terminal};
use crate::manage::log::SessionKey;
use crate::manage::replay::{Candidate, Replay, Replayed, Summary};

/// Without a terminal to draw a progress bar on, a line is printed after this many events.
const EVENTS_PER_PROGRESS_LINE: u64 = 1_000;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A pack, a rule or a component to try beside the current ones, or a configuration file to try instead of them
    candidate: Option<PathBuf>,
    /// Which policy to try, if the candidate component has several
    #[arg(long, value_name = "NAME", requires = "candidate")]
    policy: Option<String>,
    /// Also judge events that were only partly logged, using what was kept, such as their paths
    #[arg(long)]
    incomplete: bool,
    /// Exit with 1 if a decision would change, or if no event could be judged
    #[arg(long)]
    check: bool,
    /// Also list the events where only the amount of fuel changed, and every session that was
    /// not judged
    #[arg(short, long)]
    verbose: bool,
    /// Print JSON: one line for each event that would change, then the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let summary = runtime::block_on(replay(args, global))?;
    if args.json {
        terminal::print_json(&json!({"summary": summary}))?;
    } else {
        report::print_summary(&summary, args.verbose)?;
    }
    if !args.check {
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(
        summary.judged + summary.partly_judged > 0,
        "--check has checked nothing, because no event could be judged"
    );
    Ok(exit_code(summary.decisions_changed == 0))
}

async fn replay(args: &Args, global: &GlobalArgs) -> anyhow::Result<Summary> {
    let mut selection = args.filter.open(global)?;
    let mut replay = Replay::new(
        global.builder(),
        load_candidate(args, global).await?,
        args.incomplete,
    );
    let total_bytes = selection.reader().total_bytes;
    let style = ProgressStyle::with_template("replaying {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::new(total_bytes).with_style(style);

    // A policy's state depends on the whole session, whichever of its events the filters select.
    let sessions = selection.sessions()?;

    while let Some((record, is_selected)) = selection.next_of_all()? {
        // A signal is only noticed while this task is not running.
        tokio::task::yield_now().await;
        if sessions.contains(&SessionKey::of(&record)) {
            replay.read(record, is_selected).await?;
        }
        bar.set_position(selection.reader().read_bytes);
        print_what_is_ready(args, &mut replay, &bar).await?;
    }
    replay.end_of_log();
    print_what_is_ready(args, &mut replay, &bar).await?;
    bar.finish_and_clear();
    report_skipped_lines(&selection);
    Ok(replay.summary().clone())
}

async fn load_candidate(args: &Args, global: &GlobalArgs) -> anyhow::Result<Option<Candidate>> {
    let Some(file) = &args.candidate else {
        return Ok(None);
    };
    let policy = args.policy.as_deref();
    let candidate = Candidate::load(file, policy, global.builder(), &global.start_dir()).await?;
    candidate.warnings().iter().for_each(terminal::warn);
    Ok(Some(candidate))
}

async fn print_what_is_ready(
    args: &Args,
    replay: &mut Replay,
    bar: &ProgressBar,
) -> anyhow::Result<()> {
    for warning in replay.take_warnings() {
        bar.suspend(|| terminal::warn(warning));
    }
    while let Some(replayed) = replay.next_event().await? {
        print_if_changed(args, &replayed, bar)?;
        let events = replay.summary().events;
        if bar.is_hidden() && events.is_multiple_of(EVENTS_PER_PROGRESS_LINE) {
            let percent = bar.position() * 100 / bar.length().unwrap_or(0).max(1);
            terminal::print_to_stderr(&format!("replaying: {events} events, {percent}%"));
        }
    }
    Ok(())
}

fn print_if_changed(args: &Args, event: &Replayed, bar: &ProgressBar) -> anyhow::Result<()> {
    let (Some(replayed), Some(comparison)) = (&event.today, event.comparison()) else {
        return Ok(());
    };
    let logged = &event.logged;
    // Rebuilding a component changes the fuel of every event, which would bury the other changes.
    let mut changes = comparison.hooks.iter();
    let is_worth_listing = comparison.decision_changed
        || changes.any(|change| args.verbose || change.verdict_changed || change.would_act);
    if !is_worth_listing {
        Ok(())
    } else if args.json {
        bar.suspend(|| report::print_change_as_json(logged, replayed, &comparison))
    } else {
        bar.suspend(|| report::print_change(logged, replayed, &comparison))
    }
}
