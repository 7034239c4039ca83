//! `hookbox inspect`

use std::fmt;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, bail};
use serde_json::json;

use super::build::Package;
use super::runtime;
use super::terminal::{self, say};
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
use crate::dirs::Dirs;
use crate::files;
use crate::protocol::Grants;
use crate::sandbox::{Code, Contents, Description, Guest, Sandbox, Usage, packs};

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
            Some(source) => Examined::source(source).await,
            None if args.packs => Examined::packs().await,
            None => {
                let built = Package::find().map(|package| package.component());
                let built = built.ok().filter(|file| file.exists()).context(
                    "nothing has been built here: name a component's file or a pack, or list the \
                     packs with --packs",
                )?;
                Examined::file(&built).await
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

/// A component that loads, and what it says that it holds.
pub(super) struct Examined {
    pub name: String,
    digest: Digest,
    size: usize,
    pub guest: Arc<Guest>,
    pub contents: Contents,
}

impl Examined {
    pub async fn new(name: String, code: &Code, size: usize) -> anyhow::Result<Self> {
        let sandbox = Sandbox::new(Dirs::from_env().cache, Usage::OneShot);
        let cannot = || format!("cannot load {name}");
        let guest = sandbox.load(code).await.with_context(cannot)?;
        let contents = guest.describe().await.with_context(cannot)?;
        Ok(Self {
            name,
            digest: code.digest(),
            size,
            guest,
            contents,
        })
    }

    /// A pack's name, or else a file.
    pub async fn source(source: &str) -> anyhow::Result<Self> {
        if source.contains(['.', '/', '\\']) || Path::new(source).is_file() {
            return Self::file(Path::new(source)).await;
        }
        let packs = Self::packs().await?;
        let Some(pack) = packs.policies().iter().find(|pack| pack.name == source) else {
            let names: Vec<_> = packs.policies().iter().map(|pack| &*pack.name).collect();
            bail!(
                "{source} is neither a file nor one of the packs: {}",
                names.join(", ")
            );
        };
        let contents = Contents::Policies(vec![pack.clone()]);
        Ok(Self {
            name: source.into(),
            contents,
            ..packs
        })
    }

    async fn packs() -> anyhow::Result<Self> {
        Self::new(
            "the built-in packs".into(),
            &Code::Packs,
            packs::COMPONENT.len(),
        )
        .await
    }

    async fn file(path: &Path) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let bytes = files::read(path, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read {name}"))?;
        let size = bytes.len();
        Self::new(name, &Code::from_bytes(bytes), size).await
    }

    /// None for a plain WASI command.
    pub fn policies(&self) -> &[Description] {
        match &self.contents {
            Contents::Policies(policies) => policies,
            Contents::Command => &[],
        }
    }
}

impl fmt::Display for Examined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kib = self.size.div_ceil(1024);
        write!(f, "{} ({kib} KiB, {})", self.name, self.digest)
    }
}

fn print_for_people(examined: &Examined) -> anyhow::Result<()> {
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
