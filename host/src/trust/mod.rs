//! Which hooks a person has approved.

pub(crate) mod codex;
pub(crate) mod hash;

use crate::config::{Config, Search};

/// Settles each hook's `trust` and `enabled`, and puts approved copies in place of components.
pub(crate) fn apply(config: &mut Config, _search: &Search) {
    codex::apply(config);
}
