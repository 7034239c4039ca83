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
use crate::audit::{Comparison, Record};
use crate::manage::replay::{Candidate, Replay, Summary};

/// Without a terminal to draw a progress bar on, a line is printed after this many events.
const EVENTS_PER_PROGRESS_LINE: u64 = 1_000;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A component to try beside the current ones, or a configuration file to try instead of them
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
    /// Also list the events where only the amount of fuel changed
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
        report::print_summary(&summary)?;
    }
    if !args.check {
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(
        summary.judged > 0,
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

    while let Some(logged) = selection.next_record()? {
        // A signal is only noticed while this task is not running.
        tokio::task::yield_now().await;
        let replayed = replay.judge(&logged).await?;
        for warning in replay.take_warnings() {
            bar.suspend(|| terminal::warn(warning));
        }
        if let Some(replayed) = replayed {
            print_if_changed(args, &logged, &replayed, &bar)?;
        }

        let (events, read_bytes) = (replay.summary().events, selection.reader().read_bytes);
        bar.set_position(read_bytes);
        if bar.is_hidden() && events.is_multiple_of(EVENTS_PER_PROGRESS_LINE) {
            let percent = read_bytes * 100 / total_bytes;
            terminal::print_to_stderr(&format!("replaying: {events} events, {percent}%"));
        }
    }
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

fn print_if_changed(
    args: &Args,
    logged: &Record,
    replayed: &Record,
    bar: &ProgressBar,
) -> anyhow::Result<()> {
    let comparison = Comparison::new(logged, replayed);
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
