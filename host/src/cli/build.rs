//! `hookbox build`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::runtime;
use super::terminal::{self, say};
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
    let compiled = package.compile(&args.cargo_args);
    // After cargo's own output, and also if it failed: an old SDK may be the cause.
    match package.sdk_copy() {
        Ok(Some(copy)) if copy.is_stale() => terminal::warn(format_args!(
            "the SDK in {} is stale, as this hookbox has a later one: run `hookbox update-sdk`",
            copy.dir.display()
        )),
        Ok(_) => {}
        Err(error) => terminal::warn(format_args!("{error:#}")),
    }
    let compiled = compiled?;
    if let Some(path) = &compiled.local_path {
        terminal::warn(format_args!(
            "the component contains the local path {}: look for an `env!` in the code",
            path.display()
        ));
    }
    let output = args.output.clone().unwrap_or_else(|| package.component());
    runtime::block_on(save_component(&compiled, &output))
}
