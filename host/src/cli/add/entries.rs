//! The entries that a component gets in a layer, given those that are there already.

use std::sync::Arc;

use anyhow::{bail, ensure};

use super::flags::Flags;
use super::source::Found;
use crate::cli::selection::layer_of;
use crate::cli::trust::powers;
use crate::config::{Definition, HandlerEntry, OwnLayer, WasmEntry};
use crate::protocol::Grants;
use crate::sandbox::{Contents, Description};
use crate::text::shell_word;
use crate::trust::{Item, Review, Standing};
use crate::{EventKind, Hook};

#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub source: &'a Found,
    pub name: String,
    pub event: EventKind,
    pub matcher: Option<String>,
    pub handler: WasmEntry,
    /// The entry that this one brings up to date.
    pub existing: Option<&'a Item>,
    pub has_new_bytes: bool,
    /// What it would be granted that nobody has agreed to yet.
    pub asks: Vec<String>,
}

pub(super) fn of<'a>(
    source: &'a Found,
    flags: &Flags,
    review: &'a Review,
    layer: &Arc<OwnLayer>,
) -> anyhow::Result<Vec<Entry<'a>>> {
    let mut entries = Vec::new();
    for policy in policies(source, flags)? {
        let name = policy.map(|it| it.name.as_str());
        let is_policy = |hook: &Hook| {
            hook.wasm().is_some_and(|wasm| {
                let named = source.component.contents.description(wasm.policy());
                source.is_version_of(&wasm.source) && named == policy
            })
        };
        let present: Vec<_> = (review.items.iter())
            .filter(|it| it.is_written() && layer_of(it) == Some(layer) && is_policy(&it.hook))
            .collect();
        for (event, matcher) in triggers(policy, flags)? {
            let mut fresh = Entry {
                source,
                name: name.unwrap_or(&source.given).into(),
                event,
                matcher,
                handler: source.entry.clone(),
                existing: None,
                has_new_bytes: true,
                asks: Vec::new(),
            };
            fresh.handler.policy = name.filter(|_| source.entry.pack.is_none()).map(Into::into);
            fresh.adjust(flags, policy);
            let count = entries.len();
            for item in present.iter().filter(|item| item.hook.event == event) {
                entries.extend(fresh.over(item, review, flags, policy)?);
            }
            if entries.len() == count {
                entries.push(fresh);
            }
        }
    }
    Ok(entries)
}

impl<'a> Entry<'a> {
    pub fn definition(&self) -> Definition {
        Definition {
            event: self.event,
            matcher: self.matcher.clone(),
            handler: HandlerEntry::Wasm(self.handler.clone()),
        }
    }

    pub fn replaces_same_as(&self, other: &Self) -> bool {
        self.existing.map(|it| &it.hook.key) == other.existing.map(|it| &it.hook.key)
    }

    fn adjust(&mut self, flags: &Flags, policy: Option<&Description>) {
        let handler = &mut self.handler;
        handler.settings.extend(flags.settings.iter().cloned());
        handler.mode = flags.mode.unwrap_or(handler.mode);
        (flags.grants.iter()).for_each(|given| widen(&mut handler.grants, given));
        let agreed = powers(&handler.grants);
        (policy.iter()).for_each(|policy| widen(&mut handler.grants, &policy.needs));
        self.asks = powers(&handler.grants);
        self.asks.retain(|power| !agreed.contains(power));
    }

    /// This fresh entry as an update of `item`, unless that is an entry for other calls.
    fn over(
        &self,
        item: &'a Item,
        review: &Review,
        flags: &Flags,
        policy: Option<&Description>,
    ) -> anyhow::Result<Option<Self>> {
        let Some(written) = &item.hook.definition else {
            return Ok(None);
        };
        let HandlerEntry::Wasm(handler) = &written.handler else {
            return Ok(None);
        };
        let approved = review.version(item);
        let is_approved = item.standing == Standing::Settled
            || approved.is_some_and(|version| version.definition == *written);
        // A matcher that a person chose and approved stays.
        if written.matcher != self.matcher && (flags.matcher.is_some() || !is_approved) {
            return Ok(None);
        }
        let digest = self.source.component.digest();
        let mut update = Self {
            matcher: written.matcher.clone(),
            handler: handler.clone(),
            existing: Some(item),
            has_new_bytes: approved.is_some_and(|version| version.content != digest),
            ..self.clone()
        };
        if self.source.moves() {
            update.handler.component.clone_from(&self.handler.component);
        }
        if digest.is_some() && (handler.sha256.is_some() || self.handler.sha256.is_some()) {
            update.handler.sha256 = digest;
        }
        update.adjust(flags, policy);
        if !is_approved {
            // Whoever wrote it must not have its settings or grants approved along the way.
            let said = WasmEntry {
                component: self.handler.component.clone(),
                policy: self.handler.policy.clone(),
                sha256: self.handler.sha256,
                ..update.handler.clone()
            };
            let key = shell_word(&item.hook.key);
            ensure!(
                said == self.handler,
                "{} has it already, with keys that nobody has approved: review them with \
                 `hookbox trust {key}`, or run `hookbox remove {key}` first",
                item.hook.origin
            );
            update.asks.clone_from(&self.asks);
        }
        Ok(Some(update))
    }
}

/// `None` stands for a plain WASI command.
fn policies<'a>(source: &'a Found, flags: &Flags) -> anyhow::Result<Vec<Option<&'a Description>>> {
    let Contents::Policies(all) = &source.component.contents else {
        ensure!(
            flags.policy.is_none(),
            "a plain WASI command has no policies: drop --policy"
        );
        return Ok(vec![None]);
    };
    let wanted = source.entry.pack.as_ref().or(flags.policy.as_ref());
    let chosen = all
        .iter()
        .filter(|it| wanted.is_none_or(|name| *name == it.name));
    let chosen: Vec<_> = chosen.map(Some).collect();
    if chosen.is_empty() {
        let names: Vec<_> = all.iter().map(|it| &it.name).collect();
        bail!(
            "it has no policy {:?}, only {names:?}",
            wanted.map_or("", |it| it)
        );
    }
    Ok(chosen)
}

/// Each event to run on, with its matcher.
fn triggers(
    policy: Option<&Description>,
    flags: &Flags,
) -> anyhow::Result<Vec<(EventKind, Option<String>)>> {
    let named = policy.map_or(&[][..], |it| &it.events);
    let described: Vec<_> = named
        .iter()
        .filter_map(|it| EventKind::from_name(it))
        .collect();
    let events = if flags.events.is_empty() {
        ensure!(
            described.len() == named.len(),
            "it is for the events {named:?}, and this hookbox does not know them all: upgrade, or \
             choose with --event"
        );
        &described
    } else {
        &flags.events
    };
    ensure!(
        !events.is_empty(),
        "it does not say when it runs, as a plain WASI command cannot: name an event, such as \
         `--event PreToolUse --matcher Bash`"
    );
    // A matcher names tools wherever tools are among the events, and would match nothing elsewhere.
    let (matcher, meant_for) = match &flags.matcher {
        Some(matcher) => (Some(matcher), events),
        None => (policy.and_then(|it| it.matcher.as_ref()), &described),
    };
    let names_tools = meant_for.iter().any(|event| event.is_tool_event());
    let fits = |event: EventKind| match names_tools {
        true => event.is_tool_event(),
        false => event.rules().matcher_field.is_some() && meant_for.contains(&event),
    };
    ensure!(
        flags.matcher.is_none() || events.iter().any(|event| fits(*event)),
        "its events take no matcher: drop --matcher"
    );
    let trigger = |event: &EventKind| (*event, matcher.filter(|_| fits(*event)).cloned());
    Ok(events.iter().map(trigger).collect())
}

fn widen(grants: &mut Grants, more: &Grants) {
    grants.approve |= more.approve;
    grants.rewrite |= more.rewrite;
    grants.clock |= more.clock;
    for (list, more) in [(&mut grants.read, &more.read), (&mut grants.env, &more.env)] {
        for item in more {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
    }
}
