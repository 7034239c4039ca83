//! `hookbox log`

pub(super) mod filter;
pub(super) mod record;
mod summary;

use std::process::ExitCode;

use self::filter::{FilterArgs, report_skipped_lines};
use super::options::GlobalArgs;
use super::terminal;
use crate::manage::log::Summary;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Show totals for each hook instead of listing the events
    #[arg(long)]
    summary: bool,
    /// Also show the hooks that passed or did not run
    #[arg(short, long, conflicts_with_all = ["summary", "json"])]
    verbose: bool,
    /// Print JSON: one record per line, or the summary as one object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    match print(args, global) {
        // The reader has seen enough, as in `hookbox log | head`.
        Err(error) if terminal::is_closed_pipe(&error) => {}
        result => result?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(args: &Args, global: &GlobalArgs) -> anyhow::Result<()> {
    let mut selection = args.filter.open_with_actions(global)?;
    if args.summary {
        let summary = Summary::of(&mut selection)?;
        report_skipped_lines(&selection);
        if args.json {
            return terminal::print_json(&summary);
        }
        return summary::print(&summary);
    }
    while let Some(record) = selection.next_record()? {
        if args.json {
            terminal::print_json(&record)?;
        } else {
            record::print(&record, args.verbose)?;
        }
    }
    report_skipped_lines(&selection);
    Ok(())
}
