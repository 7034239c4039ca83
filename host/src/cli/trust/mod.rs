//! `hookbox trust`

mod card;

use std::collections::{BTreeSet, HashMap};
use std::process::ExitCode;

use anyhow::{Context as _, bail, ensure};

pub(super) use self::card::powers;
use super::component::{self, Component};
use super::options::GlobalArgs;
use super::runtime;
use super::selection::{AgentArg, Loaded, layer_of};
use super::terminal::{self, say};
use super::transfer::Transfer;
use crate::config::ComponentSource;
use crate::digest::Digest;
use crate::text::shell_word;
use crate::trust::{Change, Item, Reviewed, Standing};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A hook's key, its policy's name, or any part that is unique [default: ask about each]
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// Approve everything as it now stands, deleted entries included
    #[arg(long, conflicts_with = "keys")]
    all: bool,
    /// Do not ask, even on a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    agent: AgentArg,
    #[command(flatten)]
    transfer: Transfer,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let loaded = args.agent.load(global)?;
    let mut selected = BTreeSet::new();
    for key in &args.keys {
        selected.extend(loaded.select(key)?);
    }
    let mut round = Round {
        args,
        loaded: &loaded,
        components: HashMap::new(),
        changes: Vec::new(),
        failed: false,
    };
    if args.keys.is_empty() {
        selected.extend(0..loaded.review.items.len());
        loaded.config.errors().for_each(|error| round.fail(error));
    }
    let is_pending = |place: &usize| {
        !matches!(
            loaded.item(*place).standing,
            Standing::Settled | Standing::Approved
        )
    };
    let (mut pending, settled): (Vec<_>, Vec<_>) = selected.into_iter().partition(is_pending);
    // A former entry is decided on once it is known whether its successor runs.
    pending.sort_by_key(|place| !loaded.item(*place).is_written());

    let named = args.all || !args.keys.is_empty();
    let asks = terminal::is_interactive() && !(args.yes && named);
    if !named && !asks && !pending.is_empty() {
        for place in pending {
            say!("{}", card::of(&loaded.review, loaded.item(place), None))?;
        }
        bail!("nothing was approved, as there is no terminal to ask on: name hooks, or pass --all");
    }
    for &place in &settled {
        round.attempt(place, Round::refresh);
    }
    for &place in &pending {
        round.attempt(place, |round, place| round.decide(place, asks));
    }
    loaded.commit(&round.changes)?;

    let decided: Vec<_> = round
        .changes
        .iter()
        .filter(|it| is_pending(&it.0))
        .collect();
    for (place, change) in &decided {
        let key = &loaded.item(*place).hook.key;
        match change {
            Change::Retire => say!("Retired {key}: its entry is gone, and it no longer runs.")?,
            _ => say!("Trusted {key}.")?,
        }
    }
    let left = (0..loaded.review.items.len()).filter(is_pending).count() - decided.len();
    match left {
        0 if decided.is_empty() && !round.failed => say!("No hook is waiting to be trusted.")?,
        0 => {}
        _ if pending.is_empty() => say!("That is trusted already. Still to review: {left}.")?,
        _ => say!("Still to review: {left}.")?,
    }
    Ok(ExitCode::from(u8::from(round.failed)))
}

/// One pass over the hooks. Nothing is written until it ends.
struct Round<'a> {
    args: &'a Args,
    loaded: &'a Loaded,
    /// By digest, as several entries often share one.
    components: HashMap<Option<Digest>, Component>,
    changes: Vec<(usize, Change)>,
    failed: bool,
}

impl Round<'_> {
    fn fail(&mut self, error: impl std::fmt::Display) {
        terminal::complain("error", error);
        self.failed = true;
    }

    /// One hook's fault does not hold up the others.
    fn attempt(&mut self, place: usize, step: impl FnOnce(&mut Self, usize) -> anyhow::Result<()>) {
        if let Err(error) = step(self, place) {
            let hook = &self.loaded.item(place).hook;
            let (name, origin) = (hook.name(), &hook.origin);
            self.fail(format_args!("cannot trust `{name}` ({origin}): {error:#}"));
        }
    }

    /// Makes an approved component's version the latest, mends its copy and fills the cache.
    fn refresh(&mut self, place: usize) -> anyhow::Result<()> {
        let item = self.loaded.item(place);
        if item.standing == Standing::Approved
            && let Some(component) = self.prepare(item)?
        {
            let approved = self.loaded.review.copy(item).map(|copy| copy.digest);
            ensure!(
                component.digest() == approved,
                "it changed meanwhile: try again"
            );
            self.changes
                .push((place, Change::Approve(component.reviewed)));
        }
        Ok(())
    }

    fn decide(&mut self, place: usize, asks: bool) -> anyhow::Result<()> {
        let (review, item) = (&self.loaded.review, self.loaded.item(place));
        review.refusal(item).cloned().map_or(Ok(()), Err)?;
        if layer_of(item).is_some_and(|layer| self.loaded.require_sound_files(layer).is_err()) {
            bail!("its layer has a broken file: mend what `hookbox list` shows");
        }
        let agrees = |component: Option<&Component>, question: &str| {
            if asks {
                terminal::show(&card::of(review, item, component));
            }
            anyhow::Ok(!asks || terminal::confirm(question)?)
        };
        let key = shell_word(&item.hook.key);
        let change = match &item.standing {
            Standing::Unreadable(cause) => {
                bail!("{cause}: restore it, or run `hookbox remove {key}`")
            }
            Standing::Gone if self.failed => bail!(
                "its entry is gone, but its copy keeps running until the errors above are mended, \
                 or until `hookbox remove {key}`"
            ),
            Standing::Gone | Standing::Hidden => {
                agrees(None, "Stop running it?")?.then_some(Change::Retire)
            }
            // A repository's file chooses the registry, so nothing is sent there unasked.
            _ if crate::trust::pin(&item.hook).is_some() => {
                if !agrees(None, "Download and trust it?")? {
                    return Ok(());
                }
                Some(Change::Approve(
                    self.prepare(item)?.and_then(|it| it.reviewed),
                ))
            }
            _ => {
                let component = self.prepare(item)?;
                (agrees(component.as_ref(), "Trust it?")?)
                    .then(|| Change::Approve(component.and_then(|it| it.reviewed)))
            }
        };
        self.changes.extend(change.map(|change| (place, change)));
        Ok(())
    }

    /// The hook's component, compiled and checked. `None` for a native hook.
    fn prepare(&mut self, item: &Item) -> anyhow::Result<Option<Component>> {
        let Some(wasm) = item.hook.wasm() else {
            return Ok(None);
        };
        runtime::block_on(async {
            let reviewed = match &wasm.source {
                ComponentSource::Pack(_) => None,
                ComponentSource::File(path) => Some(component::read(path)?),
                ComponentSource::Oci(reference) => {
                    Some(self.download(item, reference, wasm.sha256).await?)
                }
            };
            let digest = reviewed.as_ref().map(|it| it.digest);
            let mut component = match self.components.get(&digest) {
                Some(known) => known.clone(),
                None => (Component::load(&self.loaded.host, reviewed.clone()).await)
                    .context("its component does not load")?,
            };
            self.components.insert(digest, component.clone());
            // The same bytes may have come from another file.
            if let Some((kept, read)) = component.reviewed.as_mut().zip(reviewed) {
                kept.stamp = read.stamp;
            }
            component.check(wasm).await?;
            Ok(Some(component))
        })
    }

    /// Bytes that are at hand are not downloaded again.
    async fn download(
        &self,
        item: &Item,
        reference: &str,
        sha256: Option<Digest>,
    ) -> anyhow::Result<Reviewed> {
        let review = &self.loaded.review;
        let approved = review
            .copy(item)
            .filter(|_| item.standing == Standing::Approved);
        let pin = sha256.or(approved.map(|copy| copy.digest));
        let at_hand = pin.and_then(|pin| {
            let loaded = self.components.get(&Some(pin));
            let kept = || component::read(&review.store.as_ref().ok()?.component_file(pin)).ok();
            let found = loaded.and_then(|it| it.reviewed.clone()).or_else(kept);
            found.filter(|found| found.digest == pin)
        });
        Ok(match at_hand {
            Some(found) => Reviewed {
                stamp: None,
                ..found
            },
            None => component::downloaded(self.args.transfer.pull(&reference.parse()?, pin).await?),
        })
    }
}
