//! `hookbox check`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use serde::Serialize;

use super::dispatch::{self, Detail, Report};
use super::options::{GlobalArgs, LoadArgs};
use super::runtime;
use super::terminal::{self, say};
use super::view::print_view;
use crate::manage::check::{Checked, ToolCall, check};
use crate::manage::precompile;
use crate::session::BackgroundOutput;
use crate::view::View;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("call").required(true))]
pub(super) struct Args {
    /// A shell command, in quotes. It is never run
    #[arg(group = "call")]
    command: Option<String>,
    /// Check reading this file, instead of a command
    #[arg(long, value_name = "PATH", group = "call")]
    read: Option<PathBuf>,
    /// Check writing this file, instead of a command
    #[arg(long, value_name = "PATH", group = "call")]
    write: Option<PathBuf>,
    /// The text that --write would put in the file [default: none]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["command", "read"])]
    content: Option<String>,
    #[command(flatten)]
    load: LoadArgs,
    /// Print the outcome and the view as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct ReportWithView<'a> {
    #[serde(flatten)]
    report: &'a Report,
    view: &'a View,
}

impl Args {
    fn call(&self) -> anyhow::Result<ToolCall> {
        if let Some(path) = self.read.clone() {
            return Ok(ToolCall::Read { path });
        }
        if let Some(path) = self.write.clone() {
            let content = self.content.clone().unwrap_or_default();
            return Ok(ToolCall::Write { path, content });
        }
        let command = self.command.clone().unwrap_or_default();
        ensure!(
            !command.trim().is_empty(),
            "the command is empty: give one in quotes, as in `hookbox check 'git push -f'`"
        );
        Ok(ToolCall::Run { command })
    }
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let call = args.call()?;
    let builder = args.load.builder(global).exceptions(true);
    let hooks = builder.one_shot().build().load(global.start_dir())?;
    // Otherwise the first check would be silent for long, and count that as a policy's own time.
    let components = precompile::uncompiled(&hooks);
    if !args.json && !components.is_empty() {
        terminal::note("compiling the policies, once...");
        // A broken component is reported by the check itself.
        runtime::block_on(async { Ok(precompile::compile(&hooks, &components).await) })?;
    }
    let Checked {
        event,
        outcome,
        view,
    } = runtime::block_on(check(&hooks, &call))?;
    let report = Report {
        outcome,
        background: BackgroundOutput::default(),
    };
    if args.json {
        dispatch::print_prints_to_stderr(&report);
        terminal::print_json(&ReportWithView {
            report: &report,
            view: &view,
        })?;
    } else {
        say!("Parsed as")?;
        print_view(&view, 2)?;
        say!()?;
        dispatch::print_hooks(&event, &report, Detail::Reasons)?;
        say!()?;
        dispatch::print_decision(&report)?;
    }
    Ok(ExitCode::SUCCESS)
}
