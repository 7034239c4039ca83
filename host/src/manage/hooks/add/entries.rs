//! The entries that a component gets in a layer, given those that are there already.

use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};

use super::EntryOptions;
use super::source::ResolvedSource;
use super::triggers::triggers;
use crate::config::{Definition, HandlerEntry, HookboxLayer, PackMatcher, WasmEntry};
use crate::protocol::{EventKind, Grant};
use crate::sandbox::{Contents, Description};
use crate::text::shell_word;
use crate::trust::{Review, ReviewedHook, StoredDefinition, TrustState};

#[derive(Clone)]
pub(super) struct PlannedEntry<'a> {
    pub source: &'a ResolvedSource,
    pub name: String,
    pub event: EventKind,
    pub matcher: Option<String>,
    pub handler: WasmEntry,
    /// The entry that this one updates.
    pub existing: Option<&'a ReviewedHook>,
    pub has_new_bytes: bool,
    /// The grants in `handler` that nobody has agreed to yet.
    pub grants_to_ask_for: Vec<Grant>,
}

/// For each of the source's policies and events, an update of each existing entry, or a new entry.
pub(super) fn plan<'a>(
    source: &'a ResolvedSource,
    options: &EntryOptions,
    review: &'a Review,
    layer: &Arc<HookboxLayer>,
) -> anyhow::Result<Vec<PlannedEntry<'a>>> {
    let mut entries = Vec::new();
    for policy in chosen_policies(source, options)? {
        let existing: Vec<_> = review
            .hooks
            .iter()
            .filter(|hook| hook.is_written() && hook.layer() == Some(layer))
            .filter(|hook| is_entry_for(hook, source, policy))
            .collect();
        for (event, matcher) in triggers(policy, options)? {
            let new = PlannedEntry::new(source, policy, event, matcher, options);
            let mut updates = Vec::new();
            for hook in existing
                .iter()
                .filter(|existing| existing.hook.event == event)
            {
                updates.extend(new.as_update_of(hook, review, options, policy)?);
            }
            if updates.is_empty() {
                entries.push(new);
            }
            entries.append(&mut updates);
        }
    }
    Ok(entries)
}

impl<'a> PlannedEntry<'a> {
    fn new(
        source: &'a ResolvedSource,
        policy: Option<&Description>,
        event: EventKind,
        matcher: Option<String>,
        options: &EntryOptions,
    ) -> Self {
        let policy_name = policy.map(|policy| policy.name.clone());
        let mut entry = Self {
            source,
            name: policy_name.clone().unwrap_or_else(|| source.given.clone()),
            event,
            matcher,
            handler: source.entry.clone(),
            existing: None,
            has_new_bytes: true,
            grants_to_ask_for: Vec::new(),
        };
        if entry.handler.pack.is_none() {
            entry.handler.policy = policy_name;
        }
        entry.apply_options(options, policy);
        entry
    }

    pub fn definition(&self) -> Definition {
        Definition {
            event: self.event,
            matcher: self.matcher.clone(),
            handler: HandlerEntry::Wasm(self.handler.clone()),
        }
    }

    /// Whether both would write the same entry, as when a source is named twice.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let updated_key = |entry: &Self| entry.existing.map(|existing| existing.hook.key.clone());
        self.definition().identity() == other.definition().identity()
            && updated_key(self) == updated_key(other)
    }

    /// The pack's current matcher, if this entry has one that an earlier release wrote.
    pub fn newer_matcher(&self) -> Option<&'static str> {
        let current = PackMatcher::of(&self.definition())?.current;
        (self.matcher.as_deref() != Some(current)).then_some(current)
    }

    /// Fails unless the entry is valid in `layer`, and its component accepts it.
    pub async fn check(&self, layer: &Arc<HookboxLayer>) -> anyhow::Result<()> {
        let hook = layer.hook(self.definition())?;
        if let Some(error) = hook.matcher.error() {
            bail!(error);
        }
        let wasm = hook.wasm().context("it is not a component")?;
        Ok(self.source.component.check(wasm).await?)
    }

    fn apply_options(&mut self, options: &EntryOptions, policy: Option<&Description>) {
        let handler = &mut self.handler;
        handler.settings.extend(options.settings.iter().cloned());
        handler.mode = options.mode.unwrap_or(handler.mode);
        handler.grants.extend(options.grants.iter().cloned());
        let agreed = handler.grants.clone();
        // A built-in pack has what it needs without a grant.
        if let Some(policy) = policy.filter(|_| handler.pack.is_none()) {
            handler.grants.extend(policy.needs.iter());
        }
        self.grants_to_ask_for = handler.grants.missing_from(&agreed).collect();
    }

    /// This new entry as an update of `existing`. `None` if that entry matches other calls.
    fn as_update_of(
        &self,
        existing: &'a ReviewedHook,
        review: &Review,
        options: &EntryOptions,
        policy: Option<&Description>,
    ) -> anyhow::Result<Option<Self>> {
        let Some(written) = &existing.hook.definition else {
            return Ok(None);
        };
        let HandlerEntry::Wasm(written_handler) = &written.handler else {
            return Ok(None);
        };
        let approved = review.approved_version(existing);
        let is_approved = existing.state == TrustState::NotRequired
            || approved
                .is_some_and(|version| version.definition == StoredDefinition::from(written));
        // A matcher that a person chose and approved is kept, unless another is asked for.
        let keeps_matcher = is_approved && options.matcher.is_none();
        let has_same_matcher = written.matcher == self.matcher
            || (PackMatcher::of(written).is_some()
                && PackMatcher::of(&self.definition()).is_some());
        if !has_same_matcher && !keeps_matcher {
            return Ok(None);
        }

        let digest = self.source.component.digest();
        let mut update = Self {
            matcher: written.matcher.clone(),
            handler: written_handler.clone(),
            existing: Some(existing),
            has_new_bytes: approved.is_some_and(|version| version.content != digest),
            ..self.clone()
        };
        if self.source.location_depends_on_version() {
            update.handler.component.clone_from(&self.handler.component);
        }
        if digest.is_some() && (written_handler.sha256.is_some() || self.handler.sha256.is_some()) {
            update.handler.sha256 = digest;
        }
        update.apply_options(options, policy);
        if is_approved {
            return Ok(Some(update));
        }

        // Somebody else may have written the entry. Updating it approves it, so it must have no
        // setting or grant that a new entry would not have.
        let apart_from_source = WasmEntry {
            component: self.handler.component.clone(),
            policy: self.handler.policy.clone(),
            sha256: self.handler.sha256,
            ..update.handler.clone()
        };
        let key = shell_word(&existing.hook.key);
        ensure!(
            apart_from_source == self.handler,
            "{} already has an entry for it, with keys that nobody has approved: review them with \
             `hookbox trust {key}`, or run `hookbox remove {key}` first",
            existing.hook.origin
        );
        update.grants_to_ask_for.clone_from(&self.grants_to_ask_for);
        Ok(Some(update))
    }
}

fn is_entry_for(
    hook: &ReviewedHook,
    source: &ResolvedSource,
    policy: Option<&Description>,
) -> bool {
    hook.hook.wasm().is_some_and(|wasm| {
        source.is_version_of(&wasm.source)
            && source.component.contents.description(wasm.policy()) == policy
    })
}

/// The policies to add. A plain WASI command gives a single `None`.
fn chosen_policies<'a>(
    source: &'a ResolvedSource,
    options: &EntryOptions,
) -> anyhow::Result<Vec<Option<&'a Description>>> {
    let Contents::Policies(all) = &source.component.contents else {
        ensure!(
            options.policy.is_none(),
            "a plain WASI command has no policies: leave out --policy"
        );
        return Ok(vec![None]);
    };
    let Some(wanted) = source.entry.pack.as_ref().or(options.policy.as_ref()) else {
        ensure!(!all.is_empty(), "it has no policies");
        return Ok(all.iter().map(Some).collect());
    };
    match all.iter().find(|policy| policy.name == *wanted) {
        Some(policy) => Ok(vec![Some(policy)]),
        None => {
            let names: Vec<_> = all.iter().map(|policy| &policy.name).collect();
            bail!("it has no policy {wanted:?}, only {names:?}")
        }
    }
}
