//! What a person sees before deciding on a hook: what it is, what it may do and what changed.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::rule_words;
use crate::config::{Handler, Hook, Mode, Owner};
use crate::digest::Digest;
use crate::sandbox::Description;
use crate::text::excerpt;
use crate::trust::{
    ApprovedVersion, Review, ReviewedHook, StoredDefinition, TrustState, hash, needs_person,
};

/// A hook that waits for a person's decision, as [`Host::pending`](crate::Host::pending) lists it.
///
/// `Display` gives the text that `hookbox trust` shows. All of its text can come from the hook's
/// author, so escape it before it reaches a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PendingHook {
    key: String,
    name: String,
    status: PendingStatus,
    details: Vec<Detail>,
    fingerprint: String,
}

/// Why a [`PendingHook`] needs a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PendingStatus {
    /// It has never been approved, so it does not run.
    New,
    /// Its entry or its component has changed since it was approved.
    Changed,
    /// Its entry is missing, and its approved copy still runs. Trusting this stops the copy.
    Removed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Detail {
    label: String,
    text: String,
}

impl PendingHook {
    /// `digest` is that of the component's file, and `description` what its policy says of itself.
    pub(super) fn new(
        review: &Review,
        reviewed: &ReviewedHook,
        digest: Option<Digest>,
        description: Option<&Description>,
    ) -> Self {
        let hook = &reviewed.hook;
        let mut pending = Self {
            key: hook.key.clone(),
            name: hook.name(),
            status: match reviewed.state {
                // A signed policy that a person names is new to that person.
                TrustState::New | TrustState::Approved => PendingStatus::New,
                TrustState::Removed | TrustState::InBrokenFile => PendingStatus::Removed,
                _ => PendingStatus::Changed,
            },
            details: Vec::new(),
            fingerprint: fingerprint(reviewed, digest),
        };
        let approved = review.approved_version(reviewed);
        let fields = match (approved, &hook.definition) {
            (Some(approved), _) if !reviewed.is_written() => shown(&approved.definition),
            (_, Some(definition)) => shown(&definition.into()),
            (_, None) => Map::new(),
        };

        pending.add("key", &hook.key);
        pending.add("from", &hook.origin);
        if let Some(description) = description {
            pending.add("it says", excerpt(&description.summary, 200));
        }
        // The grants are put into words below.
        for (key, value) in fields.iter().filter(|(key, _)| *key != "grants") {
            match value {
                Value::String(text) => pending.add(key, text),
                value => pending.add(key, value),
            }
        }
        if let Some(digest) = digest {
            pending.add("bytes", digest);
        }
        pending.add_permissions(hook, description);
        if let Some(approved) = approved.filter(|_| reviewed.is_written()) {
            pending.add_changed_fields(approved, &fields);
            pending.add_changed_content(approved, hook, digest);
        }
        match &reviewed.state {
            TrustState::ComponentUnreadable(cause) => pending.add("problem", cause),
            TrustState::InBrokenFile => pending.add("problem", "a file of its layer has an error"),
            _ => {}
        }
        if review.awaits_download(reviewed) {
            pending.add("signed", "yes, so `hookbox fetch` is all that it needs");
        } else if let Some(cause) = needs_person(hook)
            && review.is_in_signed_layer(reviewed)
        {
            pending.add("signed", format!("no signature can approve it: {cause}"));
        }
        if reviewed.pause.is_some() || !hook.enabled {
            pending.add("disabled", "it stays off, even if you trust it");
        }
        pending
    }

    /// The hook's [key](crate::Hook::key).
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The hook's [name](crate::Hook::name).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Why it needs a decision.
    pub fn status(&self) -> PendingStatus {
        self.status
    }

    /// What to show, as labels and their texts: the hook's entry, what it may do, and what has
    /// changed. Show all of them. Their wording may change in any release.
    pub fn details(&self) -> impl Iterator<Item = (&str, &str)> {
        self.details
            .iter()
            .map(|detail| (detail.label.as_str(), detail.text.as_str()))
    }

    /// Identifies exactly what is shown, for [`Host::trust`](crate::Host::trust).
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    fn add(&mut self, label: &str, text: impl fmt::Display) {
        self.details.push(Detail {
            label: label.into(),
            text: text.to_string(),
        });
    }

    fn add_permissions(&mut self, hook: &Hook, description: Option<&Description>) {
        const MAX_NOT_GRANTED: usize = 10;
        let wasm = match &hook.handler {
            Handler::Wasm(wasm) => wasm,
            Handler::Mcp(_) => {
                return self.add("may", "send the event to that server, which has no sandbox");
            }
            _ => return self.add("may", "do anything that you can: a command has no sandbox"),
        };
        match (wasm.mode, hook.rule()) {
            (Mode::Enforce, Some(rule)) => self.add("may", rule_words::effect(rule.action)),
            (Mode::Enforce, None) => self.add(
                "may",
                "block, ask, stop, warn and add context, from inside the sandbox",
            ),
            (Mode::Observe, _) => {
                self.add("may", "only have its verdict recorded: it stops nothing")
            }
        }
        let grants = wasm.effective_grants();
        for grant in grants.iter() {
            self.add("may also", grant.describe());
        }
        if let Some(description) = description {
            for grant in description
                .needs
                .missing_from(&grants)
                .take(MAX_NOT_GRANTED)
            {
                self.add("not granted", excerpt(&grant.describe(), 100));
            }
        }
    }

    fn add_changed_fields(&mut self, approved: &ApprovedVersion, new: &Map<String, Value>) {
        let old = shown(&approved.definition);
        let dropped_keys = old.keys().filter(|key| !new.contains_key(*key));
        let show = |value: Option<&Value>| value.map_or("(not set)".into(), Value::to_string);
        for key in new.keys().chain(dropped_keys) {
            let (old, new) = (old.get(key), new.get(key));
            if old != new {
                self.add("changed", format!("{key}: {} -> {}", show(old), show(new)));
            }
        }
    }

    fn add_changed_content(
        &mut self,
        approved: &ApprovedVersion,
        hook: &Hook,
        digest: Option<Digest>,
    ) {
        let (what, new) = match &hook.owner {
            Owner::Plugin(plugin) => ("the plugin's files", plugin.content_hash.get().copied()),
            _ => ("the component's bytes", digest),
        };
        if let (Some(old), Some(new)) = (approved.content, new)
            && old != new
        {
            self.add(
                "changed",
                format!("{what}: {:.12} -> {:.12}", old.hex(), new.hex()),
            );
        }
    }
}

impl fmt::Display for PendingHook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            PendingStatus::New => "is new",
            PendingStatus::Changed => "has changed",
            PendingStatus::Removed => {
                "is missing from the configuration, and its approved copy still runs"
            }
        };
        write!(f, "{} {status}", one_line(&self.name))?;
        for (label, text) in self.details() {
            write!(f, "\n  {:15} {}", format!("{label}:"), one_line(text))?;
        }
        Ok(())
    }
}

/// A hash of everything that a decision on the hook covers: which hook it is, whether it is being
/// approved or retired, its whole entry, its plugin's files, and its component's `digest`.
pub(super) fn fingerprint(reviewed: &ReviewedHook, digest: Option<Digest>) -> String {
    let hook = &reviewed.hook;
    let definition = hook.definition.as_ref().map(StoredDefinition::from);
    let covered = json!([
        hook.key,
        reviewed.is_written(),
        definition,
        hash::of(hook),
        digest
    ]);
    Digest::of(covered.to_string()).to_string()
}

/// The keys of an entry, as a person sees them.
fn shown(definition: &StoredDefinition) -> Map<String, Value> {
    match definition.rule() {
        Some(rule) => rule_words::fields(&rule),
        None => definition.visible_fields(),
    }
}

/// Quotes text that has several lines, so that a hook's own words cannot pass for a line of ours.
fn one_line(text: &str) -> String {
    if text.contains('\n') {
        Value::from(text).to_string()
    } else {
        text.to_owned()
    }
}
