//! `hookbox inspect`

use std::process::ExitCode;

use anyhow::Context as _;
use serde_json::{Value, json};

use super::runtime;
use super::terminal::{self, say};
use crate::manage::build::Package;
use crate::manage::catalog::Pack;
use crate::manage::inspect::InspectedComponent;
use crate::protocol::Grants;
use crate::sandbox::{Contents, Description};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A component's file, a pack's name or `recommended` [default: what `hookbox build` made here]
    component: Option<String>,
    /// Show every built-in pack
    #[arg(long, conflicts_with = "component")]
    packs: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let inspected = runtime::block_on(async {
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
        let policies = inspected.policies().iter();
        let policies: Vec<_> = policies.map(|policy| to_json(policy, &inspected)).collect();
        terminal::print_json(&json!({
            "source": inspected.name,
            "digest": inspected.digest,
            "size": inspected.size,
            "kind": if inspected.contents == Contents::Command { "command" } else { "policies" },
            "policies": policies,
        }))?;
    } else {
        print_for_people(&inspected, args)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn to_json(policy: &Description, inspected: &InspectedComponent) -> Value {
    let mut fields = json!(policy);
    if let Some(pack) = inspected.catalog_entry(policy) {
        fields["rules"] = json!(pack.rules);
        fields["settings"] = json!(pack.settings);
    }
    fields
}

fn print_for_people(inspected: &InspectedComponent, args: &Args) -> anyhow::Result<()> {
    say!("{inspected}")?;
    if inspected.contents == Contents::Command {
        return say!(
            "\nA plain WASI command: only its entry says when it runs and what it may do."
        );
    }
    // A component's own words must not pass for a line of ours, such as "grants: none".
    let line = |text: &str| text.replace('\n', "\\n");
    for policy in inspected.policies() {
        say!(
            "\n{}",
            line(&format!("{}: {}", policy.name, policy.summary))
        )?;
        say!("  events:  {}", line(&policy.events.join(", ")))?;
        if let Some(matcher) = &policy.matcher {
            say!("  matcher: {}", line(matcher))?;
        }
        say!("  grants:  {}", line(&list(&policy.needs)))?;
        if let Some(pack) = inspected.catalog_entry(policy).filter(|_| !args.packs) {
            print_rules_and_settings(pack)?;
        }
    }
    if args.packs {
        say!("\n`hookbox inspect PACK` shows a pack's rules and settings.")?;
    }
    Ok(())
}

fn print_rules_and_settings(pack: &Pack) -> anyhow::Result<()> {
    if !pack.rules.is_empty() {
        say!("  rules:")?;
    }
    for rule in &pack.rules {
        say!(
            "    {} ({})\n      {}",
            rule.name,
            rule.action,
            rule.summary
        )?;
    }
    if !pack.settings.is_empty() {
        say!(
            "  settings, for `hookbox add {} --set KEY=VALUE`:",
            pack.name
        )?;
    }
    for setting in &pack.settings {
        let default = match &setting.default {
            Value::Null => String::new(),
            value => format!(", default {value}"),
        };
        say!(
            "    {} ({}{default})\n      {}",
            setting.name,
            setting.kind,
            setting.summary
        )?;
    }
    Ok(())
}

fn list(grants: &Grants) -> String {
    let names: Vec<_> = grants.iter().map(|grant| grant.to_string()).collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}
