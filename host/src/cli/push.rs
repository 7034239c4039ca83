//! `hookbox push`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;

use super::options::GlobalArgs;
use super::runtime;
use super::terminal::say;
use super::transfer::Transfer;
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::files;
use crate::registry::Reference;
use crate::sandbox::Code;
use crate::text::shell_word;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The component's file
    component: PathBuf,
    /// Where to put it, such as oci://registry.example.com/team/policy:1.0
    reference: Reference,
    #[command(flatten)]
    transfer: Transfer,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let (path, reference) = (args.component.display(), &args.reference);
    let bytes = files::read(&args.component, MAX_COMPONENT_BYTES)
        .with_context(|| format!("cannot read {path}"))?;
    let digest = Digest::of(&bytes);
    let host = global.builder().one_shot().build();
    runtime::block_on(async {
        // Better found here than on every teammate's machine.
        let code = Code::from_bytes(&*bytes);
        (host.sandbox().load(&code).await).with_context(|| format!("{path} cannot run"))?;
        args.transfer.push(reference, bytes).await
    })?;
    say!("Pushed {reference}\n  {digest}")?;
    say!(
        "Use it with `hookbox add {}`.",
        shell_word(&reference.to_string())
    )?;
    Ok(ExitCode::SUCCESS)
}
