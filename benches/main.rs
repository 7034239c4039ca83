//! Times hookbox beside what one would use instead: `cargo bench`. See `docs/performance.md`.

mod chart;
mod library;
mod measure;
mod other_hooks;
mod processes;
mod programs;
mod report;
mod workshop;

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use clap::Parser;

use crate::workshop::{Workshop, checkout};

#[derive(Parser)]
struct Args {
    /// How often each case is run
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Write the figures and the chart into docs/
    #[arg(long)]
    publish: bool,
    #[command(flatten)]
    programs: programs::Given,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let workshop = Workshop::prepare()?;
    let mut cases = processes::cases(&workshop, &args.programs)?;
    cases.extend(other_hooks::cases(&workshop)?);
    cases.extend(library::cases(&workshop)?);
    let results = measure::interleave(cases, args.rounds)?;

    let figures = report::markdown(&results, args.rounds);
    println!("{figures}");
    let chart = if args.publish {
        checkout("docs/performance.svg")
    } else {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("performance.svg")
    };
    fs::write(&chart, chart::svg(&results))?;
    eprintln!("Drew {}", chart.display());
    if args.publish {
        publish(&figures)?;
    }
    Ok(())
}

/// Replaces what stands between the page's two markers.
fn publish(figures: &str) -> Result<()> {
    const MARKER: &str = "<!-- cargo bench -- --publish -->";
    let path = checkout("docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let parts: Result<[_; 3], _> = page.split(MARKER).collect::<Vec<_>>().try_into();
    let [before, _, after] = parts
        .ok()
        .context(format!("the page needs two lines {MARKER}"))?;
    let chart = "![The time of one hook, as a whole process](performance.svg)";
    let page = format!("{before}{MARKER}\n\n{chart}\n\n{figures}\n{MARKER}{after}");
    Ok(fs::write(path, page)?)
}
