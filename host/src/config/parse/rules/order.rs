//! Finding the rules that wait for each other.

use std::collections::{HashMap, HashSet};

use crate::config::RuleEntry;

pub(super) const NEVER_FIRST: &str = "`after` can never hold, because it leads back to this rule \
    or to another that waits for itself: name a rule that can match first";

/// The names of the rules that can match only after one that never does.
pub(super) fn unreachable(rules: &[&RuleEntry]) -> HashSet<String> {
    let mut waiting = HashSet::new();
    let mut followers = HashMap::<&str, Vec<&str>>::new();
    for rule in rules {
        if !rule.when.is_empty() && rule.when.iter().all(|table| !table.after.is_empty()) {
            waiting.insert(rule.name.as_str());
            for name in rule.when.iter().flat_map(|table| &table.after) {
                followers.entry(name).or_default().push(&rule.name);
            }
        }
    }
    // A name that is missing from `rules` has an error of its own, so here it counts as reachable.
    let awaited = followers.keys().copied();
    let mut reachable: Vec<_> = awaited.filter(|name| !waiting.contains(name)).collect();
    while let Some(name) = reachable.pop() {
        for follower in followers.remove(name).unwrap_or_default() {
            if waiting.remove(follower) {
                reachable.push(follower);
            }
        }
    }
    waiting.into_iter().map(str::to_owned).collect()
}
