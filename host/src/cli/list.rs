//! `hookbox list`

use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::Number;

use super::options::{GlobalArgs, LoadArgs};
use super::terminal::{self, hanging, say};
use crate::config::{ComponentSource, Handler, Mode};
use crate::digest::Digest;
use crate::protocol::{Grants, OnFailure};
use crate::trust::hash;
use crate::{EventKind, HandlerKind, Hook, Hooks, Source, Trust};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    load: LoadArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing<'a> {
    hooks: Vec<Listed<'a>>,
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct Listed<'a> {
    key: &'a str,
    name: String,
    event: EventKind,
    #[serde(rename = "type")]
    kind: HandlerKind,
    matcher: Option<&'a str>,
    command: Option<&'a str>,
    timeout: Option<Number>,
    #[serde(rename = "async")]
    background: bool,
    on_failure: OnFailure,
    source: Source,
    file: String,
    managed: bool,
    enabled: bool,
    trust: Trust,
    hash: Option<String>,
    #[serde(flatten)]
    component: Option<Component<'a>>,
}

#[derive(Serialize)]
struct Component<'a> {
    /// `None` for a pack.
    component: Option<String>,
    policy: Option<&'a str>,
    /// Of the approved copy.
    digest: Option<Digest>,
    grants: &'a Grants,
    mode: Mode,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let hooks = args.load.load(global)?;
    let errors: Vec<_> = hooks.config.errors().map(ToString::to_string).collect();
    if args.json {
        terminal::print_json(&listing(&hooks))?;
    } else {
        print_for_people(&hooks)?;
        (hooks.warnings())
            .filter(|warning| !errors.iter().any(|error| error == warning))
            .for_each(|warning| terminal::complain("warning", hanging(warning, 9)));
    }
    for error in &errors {
        terminal::complain("error", hanging(error, 7));
    }
    Ok(ExitCode::from(u8::from(!errors.is_empty())))
}

pub(super) fn listing(hooks: &Hooks) -> impl Serialize {
    Listing {
        hooks: hooks.iter().map(Listed::new).collect(),
        warnings: hooks.warnings().collect(),
    }
}

impl<'a> Listed<'a> {
    fn new(hook: &'a Hook) -> Self {
        let component = hook.wasm().map(|wasm| Component {
            component: match &wasm.source {
                ComponentSource::Pack(_) => None,
                ComponentSource::File(path) => Some(path.display().to_string()),
                ComponentSource::Oci(reference) => Some(reference.clone()),
            },
            policy: wasm.policy(),
            digest: wasm.approved.as_ref().map(|approved| approved.digest),
            grants: &wasm.grants,
            mode: wasm.mode,
        });
        Self {
            key: hook.key(),
            name: hook.name(),
            event: hook.event(),
            kind: hook.kind(),
            matcher: hook.matcher.text(),
            command: hook.command(),
            timeout: match hook.timeout.subsec_nanos() {
                0 => Some(hook.timeout.as_secs().into()),
                _ => Number::from_f64(hook.timeout.as_secs_f64()),
            },
            background: hook.runs_in_background(),
            on_failure: hook.on_failure,
            source: hook.source(),
            file: hook.origin.file().display().to_string(),
            managed: hook.trust() == Trust::Managed,
            enabled: hook.enabled,
            trust: hook.trust(),
            hash: hash::of(hook),
            component,
        }
    }
}

fn print_for_people(hooks: &Hooks) -> anyhow::Result<()> {
    let mut file: Option<&Path> = None;
    for hook in hooks.iter() {
        if file != Some(hook.origin.file()) {
            if file.replace(hook.origin.file()).is_some() {
                say!()?;
            }
            let heading = format!("{} ({})", hook.origin.file().display(), hook.source.name());
            say!("{}", hanging(&heading, 13))?;
        }
        let matcher = hook.matcher.text().map(|text| format!(" {text:?}"));
        let matcher = matcher.unwrap_or_default();
        let line = format!("{}{matcher}: {}", hook.event, what_it_runs(hook));
        say!("  {:9}  {}", state(hook), hanging(&line, 15))?;
        say!("{:13}key {}", "", hanging(hook.key(), 17))?;
    }
    if file.is_none() {
        say!("No hooks. To add one: hookbox add block-force-push")?;
    }
    Ok(())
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
        Handler::Wasm(wasm) => match wasm.source {
            ComponentSource::Pack(_) => format!("pack {name}"),
            _ => format!("component {name}"),
        },
        Handler::Mcp(_) => format!("MCP tool {name}"),
        _ => format!("command {}", hook.command().unwrap_or_default()),
    };
    if hook.runs_in_background() {
        text += " (in the background)";
    }
    if hook.wasm().is_some_and(|wasm| wasm.mode == Mode::Observe) {
        text += " (observed only)";
    }
    text
}
