//! `hookbox replay`

mod candidate;
mod judges;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};

use self::candidate::Candidate;
use self::judges::Judges;
use self::report::Tally;
use super::log::selection::Selection;
use super::options::GlobalArgs;
use super::{runtime, terminal};
use crate::Agent;
use crate::audit::{Comparison, Context, Detail, Record, Role};

/// Where there is no terminal to draw a bar on, a line is printed after this many events.
const EVENTS_PER_PROGRESS_LINE: u64 = 1_000;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A component to try beside today's, or a configuration to try in their place
    candidate: Option<PathBuf>,
    /// Which policy of the candidate component to try
    #[arg(long, value_name = "NAME", requires = "candidate")]
    policy: Option<String>,
    /// Also judge incomplete events, by what is left of them, such as their paths
    #[arg(long)]
    incomplete: bool,
    /// Exit with 1 if a decision would change, or no event could be judged
    #[arg(long)]
    check: bool,
    /// Also list the events where only fuel changed
    #[arg(short, long)]
    verbose: bool,
    /// Print JSON: a line for each event that differs, then the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let tally = runtime::block_on(replay(args, global))?;
    match args.json {
        true => terminal::print_json(&serde_json::json!({"summary": tally}))?,
        false => tally.print()?,
    }
    anyhow::ensure!(
        !args.check || tally.events > tally.incomplete,
        "--check has checked nothing, as no event could be judged"
    );
    Ok(u8::from(args.check && tally.decisions_changed > 0).into())
}

async fn replay(args: &Args, global: &GlobalArgs) -> anyhow::Result<Tally> {
    let mut records = args.selection.open(global)?;
    let candidate = match &args.candidate {
        Some(file) => Candidate::load(file, args.policy.as_deref(), global).await?,
        None => Candidate::None,
    };
    let mut judges = Judges::new(global, candidate);
    let style = ProgressStyle::with_template("replaying {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::new(records.reader.total_bytes).with_style(style);
    let mut tally = Tally::default();

    while let Some(before) = records.next()? {
        tally.events += 1;
        bar.set_position(records.reader.read_bytes);
        if bar.is_hidden() && tally.events % EVENTS_PER_PROGRESS_LINE == 0 {
            let percent = records.reader.read_bytes * 100 / records.reader.total_bytes;
            terminal::complain(
                "replaying",
                format_args!("{} events, {percent}%", tally.events),
            );
        }
        // A signal is only heard while this task is not running.
        tokio::task::yield_now().await;

        let Some(after) = judge_again(&before, &mut judges, args.incomplete, &bar).await? else {
            tally.incomplete += 1;
            continue;
        };
        let comparison = Comparison::new(&before, &after);
        tally.add(&comparison);
        if report::is_worth_listing(&comparison, args.verbose) {
            bar.suspend(|| match args.json {
                true => report::print_json(&before, &after, &comparison),
                false => report::print(&before, &after, &comparison),
            })?;
        }
    }
    bar.finish_and_clear();
    records.report_gaps();
    Ok(tally)
}

/// `None` if too little is left of the event.
async fn judge_again(
    before: &Record,
    judges: &mut Judges<'_>,
    even_incomplete: bool,
    bar: &ProgressBar,
) -> anyhow::Result<Option<Record>> {
    let Some(event) = before.restore() else {
        return Ok(None);
    };
    let warn = |warning: &str| bar.suspend(|| terminal::complain("warning", warning));
    let judge = judges.of(before, warn)?;
    // What an event lost cannot matter where no component would look at it.
    if before.incomplete && !even_incomplete && judge.hears(&event) {
        return Ok(None);
    }
    let native = before.native_runs();
    // AX Code's own hooks rewrite before components judge, and the log keeps no order of the two.
    let rewrote = native
        .iter()
        .any(|run| run.decision.updated_input().is_some());
    if rewrote && (before.agent, before.role) == (Agent::AxCode, Role::Host) {
        return Ok(None);
    }
    let outcome = judge.judge(&event, native).await;
    let context = Context {
        agent: before.agent,
        role: before.role,
        project: Path::new(&before.project),
    };
    // Rewrites are compared as they would be logged.
    let detail = if before.incomplete {
        Detail::Usual
    } else {
        Detail::Full
    };
    Ok(Some(Record::new(context, &event, &outcome, detail)?))
}
