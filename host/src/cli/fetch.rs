//! `hookbox fetch`

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;

use super::options::{GlobalArgs, LoadArgs};
use super::runtime;
use super::selection::Loaded;
use super::terminal::{self, say};
use super::transfer::Transfer;
use crate::config::ComponentSource;
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::trust::{self, Item, Standing};
use crate::{Trust, files};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Fetch what this JSON or TOML file names instead
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also fetch for hooks that nobody has approved, for --dangerously-bypass-hook-trust. This
    /// approves nothing
    #[arg(long)]
    untrusted: bool,
    #[command(flatten)]
    transfer: Transfer,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let load = LoadArgs {
        config: args.config.clone(),
        ..LoadArgs::default()
    };
    let loaded = Loaded::new(load.builder(global).inside_agent().build(), global)?;
    loaded.config.lockdown.clone().map_or(Ok(()), Err)?;

    let (mut seen, mut failed) = (HashSet::new(), false);
    for item in loaded.review.items.iter().filter(|item| item.is_written()) {
        let Some(name) = trust::pin(&item.hook) else {
            continue;
        };
        if matches!(item.standing, Standing::New | Standing::Changed) && !args.untrusted {
            say!("Left {} to `hookbox trust`.", item.hook.key)?;
        } else if seen.insert((name, item.hook.trust == Trust::Managed))
            && let Err(error) = runtime::block_on(fetch(args, &loaded, item, name))
        {
            terminal::complain("error", format_args!("{}: {error:#}", item.hook.origin));
            failed = true;
        }
    }
    if seen.is_empty() {
        say!("There is nothing to fetch.")?;
    }
    Ok(ExitCode::from(u8::from(failed)))
}

async fn fetch(args: &Args, loaded: &Loaded, item: &Item, pin: Digest) -> anyhow::Result<()> {
    let Some((ComponentSource::Oci(reference), sha256)) =
        item.hook.wasm().map(|wasm| (&wasm.source, wasm.sha256))
    else {
        return Ok(());
    };
    let approved = (loaded.review.copy(item)).filter(|_| item.standing == Standing::Approved);
    let approved = approved.map(|copy| copy.digest);
    let (name, digest) = (approved.unwrap_or(pin), approved.or(sha256));
    let store = (item.hook.trust != Trust::Managed).then(|| loaded.review.store.clone());
    let store = store.transpose()?;
    let path = match &store {
        Some(store) => store.component_file(name),
        None => trust::component_file(&loaded.host.search().dirs.system.join("hookbox"), name),
    };
    let kept = files::read(&path, MAX_COMPONENT_BYTES);
    if kept.is_ok_and(|bytes| digest == Some(Digest::of(bytes))) {
        return say!("{reference} is here already.");
    }
    let bytes = args.transfer.pull(&reference.parse()?, digest).await?;
    match store {
        Some(store) => store.keep(name, &bytes)?,
        None => files::for_everyone(&path, || files::write_users_file(&path, &bytes))
            .with_context(|| {
                format!(
                    "cannot write {}, which takes an administrator",
                    path.display()
                )
            })?,
    }
    say!("Fetched {reference} to {}.", path.display())
}
