//! `hookbox remove`

use std::process::ExitCode;

use anyhow::Context as _;

use super::options::GlobalArgs;
use super::selection::{AgentArg, Loaded, layer_of};
use super::terminal::{self, say};
use crate::config::LayerFiles;
use crate::text::shell_word;
use crate::trust::{Change, Standing};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The hook's key, its policy's name, or any part that is unique
    key: String,
    #[command(flatten)]
    agent: AgentArg,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let loaded = args.agent.load(global)?;
    let selected = loaded.select(&args.key)?;
    // The selection is one hook, or one policy of one layer.
    let first = loaded.item(selected[0]);
    let layer = layer_of(first).with_context(|| {
        format!(
            "{} is the agent's file, which hookbox only reads: edit it, or run `hookbox disable {}`",
            first.hook.origin,
            shell_word(&first.hook.key)
        )
    })?;
    let has_record = |place: &&usize| loaded.review.version(loaded.item(**place)).is_some();
    let retired = selected.iter().filter(has_record);
    let changes: Vec<_> = retired.map(|place| (*place, Change::Retire)).collect();
    let lock = (!changes.is_empty())
        .then(|| loaded.review.lock())
        .transpose()?;
    let retire = || match &lock {
        Some(lock) => anyhow::Ok(loaded.review.commit(&changes, lock)?),
        None => Ok(()),
    };

    let written: Vec<_> = (selected.iter().map(|place| loaded.item(*place)))
        .filter(|item| item.is_written())
        .collect();
    if written.is_empty() {
        retire()?;
    } else {
        let mut files = LayerFiles::open(layer)?;
        for item in written {
            let (file, place) = files.locate(&item.hook)?;
            file.remove(place)?;
        }
        files.save_then(retire)?;
    }
    report(&loaded, &selected)?;
    Ok(ExitCode::SUCCESS)
}

fn report(loaded: &Loaded, selected: &[usize]) -> anyhow::Result<()> {
    for item in selected.iter().map(|place| loaded.item(*place)) {
        let (key, file) = (&item.hook.key, item.hook.origin.file().display());
        match item.is_written() {
            true => say!("Removed {key} from {file}.")?,
            false => say!("Retired the approved copy of {key}.")?,
        }
        if item.standing == Standing::Hidden {
            let advice = "its layer has a broken file, which was not edited: take the entry out \
                          by hand, or it runs again once that file is mended";
            terminal::complain("warning", advice);
        }
    }
    Ok(())
}
