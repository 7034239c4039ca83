//! `hookbox log`

pub(super) mod selection;
pub(super) mod show;
mod summary;

use std::io;
use std::process::ExitCode;

use self::selection::Selection;
use self::summary::Summary;
use super::options::GlobalArgs;
use super::terminal;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Sum up by hook instead of listing events
    #[arg(long)]
    summary: bool,
    /// Also show the hooks that passed or did not run
    #[arg(short, long, conflicts_with_all = ["summary", "json"])]
    verbose: bool,
    /// Print JSON: a record a line, or the summary as one object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    match print(args, global) {
        // As in `hookbox log | head`.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {}
        result => result?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(args: &Args, global: &GlobalArgs) -> anyhow::Result<()> {
    let mut records = args.selection.open(global)?;
    let mut summary = Summary::default();
    while let Some(record) = records.next()? {
        match (args.summary, args.json) {
            (true, _) => summary.add(&record, |run| args.selection.names(run)),
            (false, true) => terminal::print_json(&record)?,
            (false, false) => show::record(&record, args.verbose)?,
        }
    }
    records.report_gaps();
    match (args.summary, args.json) {
        (true, true) => terminal::print_json(&summary),
        (true, false) => summary.print(),
        (false, _) => Ok(()),
    }
}
