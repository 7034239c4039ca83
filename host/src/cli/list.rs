//! `hookbox list`

use std::path::Path;
use std::process::ExitCode;

use super::options::{GlobalArgs, LoadArgs};
use super::terminal::{self, hanging, say};
use crate::config::{ComponentSource, Handler, Hook, Trust};
use crate::diagnostic::{DiagnosticCode, Effect};
use crate::manage::hooks::list::listing;
use crate::session::Hooks;
use crate::text::excerpt;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    load: LoadArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let hooks = args.load.load(global)?;
    let errors: Vec<_> = hooks.config.errors().map(ToString::to_string).collect();
    if args.json {
        terminal::print_json(&listing(&hooks))?;
    } else {
        print_for_people(&hooks)?;
        // The errors are among the warnings, and are printed below.
        for warning in hooks.warnings() {
            if !errors.iter().any(|error| error == warning) {
                terminal::warn(hanging(warning, "warning: ".len()));
            }
        }
    }
    for error in &errors {
        terminal::error(hanging(error, "error: ".len()));
    }
    Ok(super::exit_code(errors.is_empty()))
}

fn print_for_people(hooks: &Hooks) -> anyhow::Result<()> {
    let mut file: Option<&Path> = None;
    for hook in hooks.iter() {
        if file != Some(hook.origin.file()) {
            if file.is_some() {
                say!()?;
            }
            file = Some(hook.origin.file());
            let heading = format!("{} ({})", hook.origin.file().display(), hook.source.name());
            say!("{}", hanging(&heading, 13))?;
        }
        let matcher = hook
            .matcher
            .text()
            .map(|text| format!(" {:?}", excerpt(text, 200)));
        let matcher = matcher.unwrap_or_default();
        let line = format!("{}{matcher}: {}", hook.event, what_it_runs(hook));
        say!("  {:9}  {}", state(hook), hanging(&line, 15))?;
        say!("{:13}key {}", "", hanging(hook.key(), 17))?;
        if let Some(signer) = hooks.config.signed_by.get(hook.key()) {
            let what = if hook.is_approved_copy {
                "the copy that runs was "
            } else {
                ""
            };
            say!("{:13}{what}signed by {signer}", "")?;
        }
    }
    if file.is_none() && !has_unlisted_hooks(hooks) {
        say!("No hooks. To add one: hookbox add recommended")?;
    }
    Ok(())
}

/// Whether an error or a warning, which is printed afterwards, tells of hooks that were left out.
fn has_unlisted_hooks(hooks: &Hooks) -> bool {
    let mut diagnostics = hooks.diagnostics();
    hooks.config.errors().next().is_some()
        || diagnostics
            .any(|it| it.effect() == Effect::HooksSkipped || it.code() == DiagnosticCode::Untrusted)
}

fn state(hook: &Hook) -> &'static str {
    match hook.trust {
        _ if !hook.enabled => "disabled",
        Trust::Managed => "managed",
        Trust::Trusted => "trusted",
        Trust::Untrusted => "untrusted",
        Trust::Modified => "modified",
    }
}

fn what_it_runs(hook: &Hook) -> String {
    let name = hook.name();
    let mut text = match &hook.handler {
        Handler::Wasm(wasm) => match (hook.rule(), &wasm.source) {
            (Some(_), _) if wasm.grants.approve => format!("rule {name} (allow, may approve)"),
            (Some(rule), _) => format!("rule {name} ({})", rule.action.name()),
            (None, ComponentSource::Pack(_)) => format!("pack {name}"),
            _ => format!("component {name}"),
        },
        Handler::Mcp(_) => format!("MCP tool {name}"),
        _ => format!("command {}", hook.command().unwrap_or_default()),
    };
    if hook.runs_in_background() {
        text += " (in the background)";
    }
    if hook.is_observed() {
        text += " (observed only)";
    }
    text
}
