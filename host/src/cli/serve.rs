//! `hookbox serve`

use std::process::ExitCode;

use super::options::{GlobalArgs, LoadArgs};
use super::runtime;
use crate::serve;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    load: LoadArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let builder = args.load.builder(global);
    let host = builder.audit_log(true).exceptions(true).build();
    runtime::block_on_with_workers(serve::on_stdio(host, global.start_dir()))?;
    Ok(ExitCode::SUCCESS)
}
