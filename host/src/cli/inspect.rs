//! `hookbox inspect`

use std::process::ExitCode;

use anyhow::Context as _;
use serde_json::json;

use super::runtime;
use super::terminal::{self, say};
use crate::manage::build::Package;
use crate::manage::inspect::InspectedComponent;
use crate::protocol::Grants;
use crate::sandbox::Contents;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A component's file, or the name of a pack [default: what `hookbox build` made here]
    component: Option<String>,
    /// Show every built-in pack
    #[arg(long, conflicts_with = "component")]
    packs: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let examined = runtime::block_on(async {
        match &args.component {
            Some(source) => InspectedComponent::source(source).await,
            None if args.packs => InspectedComponent::packs().await,
            None => {
                let built = Package::find().map(|package| package.component());
                let built = built.ok().filter(|file| file.exists()).context(
                    "nothing has been built here: name a component's file or a pack, or list the \
                     packs with --packs",
                )?;
                InspectedComponent::file(&built).await
            }
        }
    })?;
    if args.json {
        terminal::print_json(&json!({
            "source": examined.name,
            "digest": examined.digest,
            "size": examined.size,
            "kind": if examined.contents == Contents::Command { "command" } else { "policies" },
            "policies": examined.policies(),
        }))?;
    } else {
        print_for_people(&examined)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_for_people(examined: &InspectedComponent) -> anyhow::Result<()> {
    say!("{examined}")?;
    if examined.contents == Contents::Command {
        return say!(
            "\nA plain WASI command: only its entry says when it runs and what it may do."
        );
    }
    // A component's own words must not pass for a line of ours, such as "grants: none".
    let line = |text: &str| text.replace('\n', "\\n");
    for policy in examined.policies() {
        say!(
            "\n{}",
            line(&format!("{}: {}", policy.name, policy.summary))
        )?;
        say!("  events:  {}", line(&policy.events.join(", ")))?;
        if let Some(matcher) = &policy.matcher {
            say!("  matcher: {}", line(matcher))?;
        }
        say!("  grants:  {}", line(&list(&policy.needs)))?;
    }
    Ok(())
}

fn list(grants: &Grants) -> String {
    let flags = [
        ("approve", grants.approve),
        ("rewrite", grants.rewrite),
        ("clock", grants.clock),
    ];
    let needed: Vec<_> = (flags.iter().filter(|(_, set)| *set))
        .map(|(name, _)| (*name).to_owned())
        .chain(grants.read.iter().map(|dir| format!("read {dir}")))
        .chain(grants.env.iter().map(|name| format!("env {name}")))
        .collect();
    if needed.is_empty() {
        "none".into()
    } else {
        needed.join(", ")
    }
}
