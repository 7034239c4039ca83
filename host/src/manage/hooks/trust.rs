//! Going through the hooks that wait for a decision, as `hookbox trust` does.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::ptr;

use anyhow::{bail, ensure};

use super::component::{self, Component};
use super::{Confirm, LoadedHooks, PendingHook, nested};
use crate::audit::ActionName;
use crate::config::ComponentSource;
use crate::digest::Digest;
use crate::host::Host;
use crate::protocol::OnFailure;
use crate::registry::Transport;
use crate::text::shell_word;
use crate::trust::{Change, ComponentBytes, ReviewedHook, TrustState, pinned_digest};

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The keys of the hooks that were approved.
    pub trusted: Vec<String>,
    /// The keys of the removed hooks whose approved copies were stopped.
    pub retired: Vec<String>,
    /// An error in one hook does not hold up the others.
    pub errors: Vec<String>,
    /// Whether any of the selected hooks was waiting for a decision.
    pub any_was_pending: bool,
    /// How many hooks are still waiting, selected or not.
    pub still_pending: usize,
    /// The `.hookbox/` directories further down the project that also wait for a decision.
    pub other_layers: Vec<PathBuf>,
}

/// Every hook that waits for a decision. No component is read.
pub(crate) fn pending(loaded: &LoadedHooks) -> Vec<PendingHook> {
    let pending = loaded.review.hooks.iter().filter(|hook| hook.is_pending());
    pending
        .map(|hook| PendingHook::new(&loaded.review, hook, None, None))
        .collect()
}

/// Asks about each pending hook that `keys` mean, or about all of them if there are no keys.
/// Nothing is written until the last answer.
pub(crate) async fn trust(
    host: &Host,
    loaded: &LoadedHooks,
    keys: &[String],
    user: &impl Confirm,
    transport: &impl Transport,
) -> anyhow::Result<Report> {
    let mut selected: Vec<_> = loaded.review.hooks.iter().collect();
    let mut report = Report::default();
    if keys.is_empty() {
        report
            .errors
            .extend(loaded.config.errors().map(ToString::to_string));
    } else {
        let mut named = Vec::new();
        for key in keys {
            named.extend(loaded.select(key)?);
        }
        selected.retain(|hook| named.iter().any(|other| ptr::eq(*hook, *other)));
    }
    let is_only_signed = |hook: &ReviewedHook| loaded.review.signer_of(hook).is_some();
    let needs_answer =
        |hook: &ReviewedHook| hook.is_pending() || (!keys.is_empty() && is_only_signed(hook));
    report.any_was_pending = selected.iter().any(|hook| needs_answer(hook));
    // Approved hooks come first. Removed entries come last, when it is known whether whatever
    // replaces them could be approved.
    selected.sort_by_key(|hook| (hook.is_pending(), !hook.is_written()));

    let mut reviewer = Reviewer {
        host,
        loaded,
        user,
        transport,
        known_bytes: HashMap::new(),
    };
    let mut changes = Vec::new();
    for hook in selected {
        let change = match hook.state {
            TrustState::NotRequired => Ok(None),
            // Only a hook that is named becomes the person's own, and so outlasts its signer.
            TrustState::Approved if is_only_signed(hook) && keys.is_empty() => {
                reviewer.repair_copy(hook).map(|()| None)
            }
            TrustState::Approved if !is_only_signed(hook) => reviewer.refresh(hook).await,
            _ => reviewer.decide(hook, !report.errors.is_empty()).await,
        };
        match change {
            Ok(Some(change)) => changes.push((hook, change)),
            Ok(None) => {}
            Err(error) => {
                let (name, origin) = (hook.hook.name(), &hook.hook.origin);
                report
                    .errors
                    .push(format!("cannot trust `{name}` ({origin}): {error:#}"));
            }
        }
    }
    if let Err(error) = commit_what_still_applies(loaded, &mut changes, &mut report) {
        report.errors.push(error.to_string());
        changes.clear();
    } else if let Err(error) = loaded.review.retire_deleted_guards() {
        report.errors.push(error.to_string());
    }
    if keys.is_empty() {
        report.other_layers = nested::waiting_layers(host, loaded);
    }

    for (hook, change) in changes.iter().filter(|(hook, _)| needs_answer(hook)) {
        match change {
            Change::Retire => report.retired.push(hook.hook.key.clone()),
            _ => report.trusted.push(hook.hook.key.clone()),
        }
    }
    let pending = loaded.review.hooks.iter().filter(|hook| hook.is_pending());
    let decided = changes.iter().filter(|(hook, _)| hook.is_pending());
    report.still_pending = pending.count() - decided.count();
    Ok(report)
}

/// Records `changes`, except those that another command has overtaken while a person was deciding.
fn commit_what_still_applies(
    loaded: &LoadedHooks,
    changes: &mut Vec<(&ReviewedHook, Change)>,
    report: &mut Report,
) -> anyhow::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let lock = loaded.review.lock()?;
    let current = loaded.reload()?;
    // The two files of a layer can give two hooks the same key.
    let place = |it: &ReviewedHook| (it.hook.origin.file().to_owned(), it.hook.key.clone());
    let written = current.review.hooks.iter().filter(|hook| hook.is_written());
    let written: HashMap<_, _> = written.map(|hook| (place(hook), hook)).collect();
    let written_keys: HashSet<_> = written.keys().map(|(_, key)| key).collect();

    changes.retain(|(hook, change)| {
        let now = written.get(&place(hook));
        if !hook.is_pending() {
            // Nobody was asked about this one, so nothing that has happened to it may be undone.
            let before = loaded.review.approved_version(hook);
            return now.is_some_and(|now| {
                !now.is_pending() && current.review.approved_version(now) == before
            });
        }
        let (applies, what_happened) = match change {
            Change::Retire => (!written_keys.contains(&hook.hook.key), "added again"),
            _ => (now.is_some(), "removed"),
        };
        if !applies {
            report.errors.push(format!(
                "`{}` was {what_happened} while you were deciding, so your answer was not recorded",
                hook.hook.name()
            ));
        }
        applies
    });
    loaded.review.commit(changes, &lock)?;
    let mut decided = changes.clone();
    decided.retain(|(hook, _)| hook.is_pending() || loaded.review.signer_of(hook).is_some());
    loaded.log_changes(ActionName::Trust, &decided);
    Ok(())
}

struct Reviewer<'a, U, T> {
    host: &'a Host,
    loaded: &'a LoadedHooks,
    user: &'a U,
    transport: &'a T,
    /// Several entries often share one component, which is then downloaded and held only once.
    known_bytes: HashMap<Digest, ComponentBytes>,
}

impl<U: Confirm, T: Transport> Reviewer<'_, U, T> {
    /// Approves an approved component or guard again. That makes its version the one to fall back
    /// on, repairs its copy in the store and fills the compile cache.
    async fn refresh(&mut self, hook: &ReviewedHook) -> anyhow::Result<Option<Change>> {
        let Some(component) = self.load_component(hook).await? else {
            let is_guard = hook.layer().is_some() && hook.hook.on_failure == OnFailure::Block;
            return Ok(is_guard.then_some(Change::Approve(None)));
        };
        let approved = self
            .loaded
            .review
            .approved_copy(hook)
            .map(|copy| copy.digest);
        ensure!(
            component.digest() == approved,
            "its component changed while it was being read: try again"
        );
        Ok(Some(Change::Approve(component.bytes)))
    }

    /// Puts a signed component's copy back into the store, if it is damaged or gone.
    fn repair_copy(&self, hook: &ReviewedHook) -> anyhow::Result<()> {
        let source = hook.hook.wasm().map(|wasm| &wasm.source);
        if let (Some(ComponentSource::File(path)), Ok(store)) = (source, &self.loaded.review.store)
        {
            let component = component::read(path)?;
            store.save_component(component.digest, &component.bytes)?;
        }
        Ok(())
    }

    /// `None` if the person says no.
    async fn decide(
        &mut self,
        hook: &ReviewedHook,
        after_errors: bool,
    ) -> anyhow::Result<Option<Change>> {
        self.loaded.check_can_decide(hook)?;
        if !hook.is_written() {
            if after_errors {
                bail!(
                    "its entry is gone, but its approved copy keeps running until the errors above \
                     are fixed, or until you run `hookbox remove {}`",
                    shell_word(&hook.hook.key)
                );
            }
            let agreed = self.ask(hook, None, "Stop running it?").await?;
            return Ok(agreed.then_some(Change::Retire));
        }

        // A repository's file chooses the registry, so nothing is sent there without asking.
        let needs_download = pinned_digest(&hook.hook).is_some();
        if needs_download && !self.ask(hook, None, "Download and trust it?").await? {
            return Ok(None);
        }
        let component = self.load_component(hook).await?;
        if !needs_download && !self.ask(hook, component.as_ref(), "Trust it?").await? {
            return Ok(None);
        }
        Ok(Some(Change::Approve(
            component.and_then(|component| component.bytes),
        )))
    }

    async fn ask(
        &self,
        hook: &ReviewedHook,
        component: Option<&Component>,
        question: &'static str,
    ) -> anyhow::Result<bool> {
        let digest = component.and_then(Component::digest);
        let description = component
            .and_then(|component| component.contents.description(hook.hook.wasm()?.policy()));
        let prompt = PendingHook::new(&self.loaded.review, hook, digest, description);
        self.user.confirm(format!("\n{prompt}"), question).await
    }

    /// The hook's component, compiled and checked. `None` for a command or MCP hook.
    async fn load_component(&mut self, hook: &ReviewedHook) -> anyhow::Result<Option<Component>> {
        let Some(wasm) = hook.hook.wasm() else {
            return Ok(None);
        };
        let mut bytes = match &wasm.source {
            ComponentSource::Pack(_) => None,
            ComponentSource::File(path) => Some(component::read(path)?),
            ComponentSource::Oci(reference) => Some(self.download(hook, reference).await?),
        };
        if let Some(read) = &mut bytes {
            let known = self
                .known_bytes
                .entry(read.digest)
                .or_insert_with(|| ComponentBytes {
                    stamp: None,
                    ..read.clone()
                });
            read.bytes = known.bytes.clone();
        }
        let component = Component::load(self.host, bytes).await?;
        component.check(wasm).await?;
        self.loaded.check_examples(self.host, hook).await?;
        Ok(Some(component))
    }

    /// Bytes that are already here are not downloaded again.
    async fn download(
        &self,
        hook: &ReviewedHook,
        reference: &str,
    ) -> anyhow::Result<ComponentBytes> {
        let expected = self.loaded.expected_digest(hook);
        if let Some(digest) = expected {
            let known = self.known_bytes.get(&digest).cloned();
            if let Some(bytes) = known.or_else(|| self.loaded.stored_component(digest)) {
                return Ok(bytes);
            }
        }
        let bytes = self.transport.pull(&reference.parse()?, expected).await?;
        Ok(ComponentBytes::new(bytes))
    }
}
