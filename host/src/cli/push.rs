//! `hookbox push`

use std::path::PathBuf;
use std::process::ExitCode;

use super::options::GlobalArgs;
use super::runtime;
use super::terminal::say;
use super::transfer::TransferArgs;
use crate::manage::push::push;
use crate::registry::Reference;
use crate::text::shell_word;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The component's file
    component: PathBuf,
    /// Where to put it, such as oci://registry.example.com/team/policy:1.0
    reference: Reference,
    #[command(flatten)]
    transfer: TransferArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let host = global.builder().one_shot().build();
    let reference = &args.reference;
    let digest = runtime::block_on(push(
        host.sandbox(),
        &args.component,
        reference,
        &args.transfer,
    ))?;
    say!("Pushed {reference}\n  {digest}")?;
    say!(
        "Use it with `hookbox add {}`.",
        shell_word(&reference.to_string())
    )?;
    Ok(ExitCode::SUCCESS)
}
