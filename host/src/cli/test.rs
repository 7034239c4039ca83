//! `hookbox test`

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, ensure};

use super::format::{one_line, printed_lines};
use super::options::GlobalArgs;
use super::terminal::{self, hanging, say};
use super::view::print_view;
use super::{build, exit_code, runtime};
use crate::manage::build::Package;
use crate::manage::inspect::InspectedComponent;
use crate::manage::policy_test::{
    CASES_FILE, Case, CaseFile, CaseReport, CaseResult, LayerRunner, ProjectLayer, TestRunner,
    dir_of_layer_with_cases, is_among_a_policys_cases,
};
use crate::manage::rule_examples::Example;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// TOML files of test cases [default: cases.toml, or else the project's cases and examples]
    #[arg(value_name = "CASES")]
    files: Vec<PathBuf>,
    /// Test this component file or built-in pack, instead of building the current crate
    #[arg(long, value_name = "SOURCE")]
    component: Option<String>,
}

#[derive(Debug, Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let Tally { passed, failed } = match project_to_test(args, global) {
        Some(dir) => runtime::block_on(test_project(&dir, global))?,
        None => test_policy(args)?,
    };
    say!("{passed} passed, {failed} failed")?;
    Ok(exit_code(failed == 0))
}

/// Where to look for a project's layer. `None` if one policy is to be tested.
fn project_to_test(args: &Args, global: &GlobalArgs) -> Option<PathBuf> {
    match &args.files[..] {
        _ if args.component.is_some() => None,
        [] if env::current_dir().is_ok_and(|dir| is_among_a_policys_cases(&dir)) => None,
        [] => Some(global.start_dir()),
        [file] => dir_of_layer_with_cases(file),
        _ => None,
    }
}

fn test_policy(args: &Args) -> anyhow::Result<Tally> {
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
        let mut tally = Tally::default();
        for file in &files {
            let mut runner = TestRunner::new(&component, file)?;
            for case in &file.cases {
                tally.report(case, &runner.run(case).await?)?;
            }
        }
        Ok(tally)
    })
}

async fn test_project(dir: &Path, global: &GlobalArgs) -> anyhow::Result<Tally> {
    let host = global.builder().one_shot().build();
    let layer = ProjectLayer::load(&host, dir).await?;
    layer.errors.iter().for_each(terminal::error);
    ensure!(
        layer.errors.is_empty(),
        "nothing was tested, because the layer is broken"
    );
    let files = layer.case_files()?;
    let examples = layer.examples(&host).await;
    ensure!(
        !(files.is_empty() && examples.is_empty()),
        "there is nothing to test: write .hookbox/{CASES_FILE}, or give a rule `match` and \
         `no_match` examples"
    );
    for dir in &layer.dirs {
        say!("Testing {}", dir.display())?;
    }
    for warning in &layer.warnings {
        say!("warning: {}", hanging(&warning.to_string(), 9))?;
    }

    let mut tally = Tally::default();
    for example in &examples {
        tally.report_example(example)?;
    }
    for file in &files {
        let mut runner = LayerRunner::new(&layer, file, global.builder())?;
        for case in &file.cases {
            tally.report(case, &runner.run(case).await)?;
        }
    }
    Ok(tally)
}

impl Tally {
    fn report_example(&mut self, example: &Example<'_>) -> anyhow::Result<()> {
        let list = if example.should_match {
            "match"
        } else {
            "no_match"
        };
        let name = format!("{}: {}", example.rule.name(), one_line(example.text));
        let Some(failure) = &example.failure else {
            self.passed += 1;
            return say!("  ok    {list:>14}  {name}");
        };
        self.failed += 1;
        say!("  FAIL  {}: {name}", example.rule.origin)?;
        say!("        {}", hanging(failure, 10))
    }

    fn report(&mut self, case: &Case, report: &CaseReport) -> anyhow::Result<()> {
        match report.result {
            CaseResult::Passed { .. } | CaseResult::PassedWithoutRunning => self.passed += 1,
            CaseResult::Failed { .. } => self.failed += 1,
        }
        print_result(case, &report.result)?;
        printed_lines(&report.prints).try_for_each(|line| say!("        {line}"))
    }
}

fn read_cases(paths: &[PathBuf], default_dir: &Path) -> anyhow::Result<Vec<CaseFile>> {
    if paths.is_empty() {
        return Ok(vec![CaseFile::read(&default_dir.join(CASES_FILE))?]);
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
