//! `hookbox enable`

use std::process::ExitCode;

use anyhow::ensure;

use super::options::GlobalArgs;
use super::selection::AgentArg;
use super::terminal::{self, say};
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
    let paused = selected
        .iter()
        .filter(|it| loaded.item(**it).pause.is_some());
    loaded.commit(&paused.map(|it| (*it, Change::Enable)).collect::<Vec<_>>())?;

    for item in selected.iter().map(|place| loaded.item(*place)) {
        let key = &item.hook.key;
        ensure!(
            item.hook.enabled,
            "{key} is disabled under `[hooks.state]` in Codex's config.toml, which hookbox only \
             reads: switch it on there"
        );
        match item.pause {
            Some(_) => say!("Enabled {key}.")?,
            None => say!("{key} is already enabled.")?,
        }
        if !matches!(item.standing, Standing::Approved | Standing::Settled) {
            let key = shell_word(key);
            let advice = format_args!("it is not trusted as it stands: run `hookbox trust {key}`");
            terminal::complain("warning", advice);
        }
    }
    Ok(ExitCode::SUCCESS)
}
