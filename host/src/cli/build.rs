//! `hookbox build`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::runtime;
use super::terminal::say;
use crate::manage::build::{Package, save_component};
use crate::manage::inspect::InspectedComponent;

#[derive(Debug, Default, clap::Args)]
pub(super) struct Args {
    /// Where to write the component [default: NAME.wasm, next to Cargo.toml]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// More arguments for `cargo build`, such as --locked
    #[arg(last = true)]
    cargo_args: Vec<OsString>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let component = build(&Package::find()?, args)?;
    say!("Built {component}")?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn build(package: &Package, args: &Args) -> anyhow::Result<InspectedComponent> {
    let compiled = package.compile(&args.cargo_args)?;
    let output = args.output.clone().unwrap_or_else(|| package.component());
    runtime::block_on(save_component(&compiled, &output))
}
