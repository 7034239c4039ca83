//! `hookbox test`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;

use super::format::printed_lines;
use super::terminal::{hanging, say};
use super::view::print_view;
use super::{build, exit_code, runtime};
use crate::manage::build::Package;
use crate::manage::inspect::InspectedComponent;
use crate::manage::policy_test::{Case, CaseFile, CaseReport, CaseResult, TestRunner};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// TOML files of test cases [default: cases.toml]
    #[arg(value_name = "CASES")]
    files: Vec<PathBuf>,
    /// Test this component file or built-in pack, instead of building the current crate
    #[arg(long, value_name = "SOURCE")]
    component: Option<String>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // The cases are read first, so that a typo is reported without waiting for the compiler.
    let (files, component) = if let Some(source) = &args.component {
        let files = read_cases(&args.files, Path::new(""))?;
        let component = runtime::block_on(InspectedComponent::source(source))?;
        (files, component)
    } else {
        let package = Package::find().context("without --component, `test` builds the crate")?;
        let files = read_cases(&args.files, &package.dir)?;
        (files, build::build(&package, &build::Args::default())?)
    };
    say!("Testing {component}")?;
    runtime::block_on(async {
        let (mut passed, mut failed) = (0, 0);
        for file in &files {
            let mut runner = TestRunner::new(&component, file)?;
            for case in &file.cases {
                let CaseReport { result, prints } = runner.run(case).await?;
                print_result(case, &result)?;
                for line in printed_lines(&prints) {
                    say!("        {line}")?;
                }
                match result {
                    CaseResult::Passed { .. } | CaseResult::PassedWithoutRunning => passed += 1,
                    CaseResult::Failed { .. } => failed += 1,
                }
            }
        }
        say!("{passed} passed, {failed} failed")?;
        Ok(exit_code(failed == 0))
    })
}

fn read_cases(paths: &[PathBuf], default_dir: &Path) -> anyhow::Result<Vec<CaseFile>> {
    if paths.is_empty() {
        return Ok(vec![CaseFile::read(&default_dir.join("cases.toml"))?]);
    }
    paths.iter().map(|path| CaseFile::read(path)).collect()
}

fn print_result(case: &Case, result: &CaseResult) -> anyhow::Result<()> {
    let cost = match result {
        CaseResult::Passed { fuel: Some(fuel) } => format!("{fuel} fuel"),
        CaseResult::Passed { fuel: None } => "unknown fuel".into(),
        CaseResult::PassedWithoutRunning => "not run".into(),
        CaseResult::Failed { messages, view } => {
            say!("  FAIL  {}: {}", case.location, case.name)?;
            for message in messages {
                say!("        {}", hanging(message, 10))?;
            }
            if let Some(view) = view {
                say!("        the call was parsed as:")?;
                print_view(view, 10)?;
            }
            return Ok(());
        }
    };
    say!("  ok    {cost:>14}  {}", case.name)
}
