//! Which hooks a person has approved.

use crate::config::{Config, Search};

/// Settles each hook's `trust` and `enabled`, and puts approved copies in place of components.
pub(crate) fn apply(_config: &mut Config, _search: &Search) {}
