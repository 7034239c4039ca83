//! What a sandboxed policy is given, and under which name its state is kept.

use std::borrow::Cow;

use super::definition::repository;
use super::hook::{ComponentSource, Hook, Owner, WasmHandler};
use super::packs;
use super::rule::RULES_POLICY;
use crate::protocol::{Grant, Grants};

impl WasmHandler {
    /// The grants of its entry, and for a built-in pack those that the pack needs.
    pub fn effective_grants(&self) -> Cow<'_, Grants> {
        let mut grants = Cow::Borrowed(&self.grants);
        if let ComponentSource::Pack(name) = &self.source {
            for grant in packs::needs(name) {
                grants.to_mut().extend(grant.parse::<Grant>());
            }
        }
        grants
    }
}

impl Hook {
    /// What identifies the policy's state within a session. `None` if it keeps none.
    ///
    /// The entries of one policy in one layer share it, whatever their events and settings, and it
    /// outlasts a new build. No part of it is the component's to choose, and an entry in another
    /// layer has another, so a project cannot read or reset what the user's own policy remembers.
    /// A layer's rules count as one policy.
    pub(crate) fn state_name(&self) -> Option<String> {
        if let Some(rule) = self.rule_handler() {
            let name = || format!("{}\0\0{RULES_POLICY}", self.layer_name().display());
            return rule.uses_state.then(name);
        }
        let wasm = self.wasm().filter(|wasm| wasm.effective_grants().state)?;
        let layer = match &self.owner {
            Owner::Hookbox(layer) => layer.id.as_str(),
            _ => self.source.name(),
        };
        let component = match &wasm.source {
            ComponentSource::Pack(_) => Cow::Borrowed(""),
            ComponentSource::File(path) => path.to_string_lossy(),
            ComponentSource::Oci(reference) => repository(reference).into(),
        };
        Some([layer, &component, wasm.policy().unwrap_or_default()].join("\0"))
    }
}
