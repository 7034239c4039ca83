//! Going back to a signed policy that the person had changed or stopped, once its entry is back.
//!
//! `trust --all` on an old branch makes such decisions. If they outlasted the return to the signed
//! layer, an agent's next edit would fall back on them, and so switch the policy off.

use std::collections::BTreeSet;

use super::history::{SignedPolicy, Signing};
use super::open::Loaded;
use crate::trust::format::TrustFile;
use crate::trust::matching::Candidate;

impl Loaded<'_> {
    /// The overruled policies of `signing` that the layer has again, exactly as they were signed.
    /// `own` holds the person's approvals.
    pub(super) fn returned_policies(&self, signing: &Signing, own: &TrustFile) -> BTreeSet<String> {
        let has_returned = |id: &&String| {
            let mut policies = signing.policies.iter().filter(|it| it.id == **id);
            policies.clone().any(|it| !is_own_latest(it, own))
                && policies.all(|it| self.machine.is_in_force(it) && self.has_entry(it))
        };
        let overruled = signing.overruled.iter();
        overruled.filter(has_returned).cloned().collect()
    }

    fn has_entry(&self, policy: &SignedPolicy) -> bool {
        let cache = self.machine.dirs.cache.as_deref();
        let mut hooks = self.hooks.iter();
        hooks.any(|hook| Candidate::new(hook, cache).is_exactly(&policy.approved))
    }
}

/// Whether the person's own decision comes to the same as the signer's.
fn is_own_latest(policy: &SignedPolicy, own: &TrustFile) -> bool {
    let signed = &policy.approved;
    let mut latest = own.records.iter().filter_map(|record| record.latest());
    latest.any(|it| it.definition == signed.definition && it.content == signed.content)
}

impl Signing {
    pub(super) fn reinstate(&mut self, ids: &BTreeSet<String>) {
        for id in ids {
            self.reinstated.extend(self.overruled.take(id));
        }
    }
}
