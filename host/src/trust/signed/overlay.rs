//! Laying what is signed over the person's own approvals. The result is never stored.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::accept::Machine;
use super::history::{SignedPolicy, Signing};
use super::scope::needed_person;
use crate::trust::format::{ApprovedVersion, Record, TrustFile};
use crate::trust::stored::StoredDefinition;

#[derive(Debug, Default)]
pub(in crate::trust) struct Overlay {
    /// The signed policies that are in force.
    policies: Vec<SignedPolicy>,
    /// The records in which what the person approved no longer counts.
    replaced: HashSet<String>,
    /// The records in which it still counts, but the signed version is the one to fall back on.
    reinstated: BTreeSet<String>,
    /// The records that are the person's alone, if their entries have a grant that needs a person.
    reserved: BTreeSet<String>,
    /// The signed entries for a registry whose bytes are absent.
    to_download: Vec<StoredDefinition>,
}

impl Overlay {
    pub(super) fn new(signing: &Signing, machine: Machine<'_>) -> Self {
        let mut overlay = Self {
            reserved: signing.removed.clone(),
            reinstated: signing.reinstated.clone(),
            ..Self::default()
        };
        for policy in &signing.policies {
            overlay.add(policy, machine);
            // Two entries can share an id, while only one of them has such a grant.
            if policy.kept_until.is_none() && signing.needs_person.contains(&policy.id) {
                overlay.reserved.insert(policy.id.clone());
            }
        }
        let in_force = overlay.policies.iter().map(|policy| &policy.id);
        let decided = in_force.chain(&signing.removed);
        let replaced = decided
            .filter(|id| !signing.overruled.contains(*id) && !signing.reinstated.contains(*id));
        overlay.replaced = replaced.cloned().collect();
        overlay
    }

    /// Approves `policy` beside whatever the person has approved.
    pub(super) fn add(&mut self, policy: &SignedPolicy, machine: Machine<'_>) {
        if machine.is_in_force(policy) {
            self.policies.push(policy.clone());
        } else if policy.download.is_some() && policy.kept_until.is_none() {
            self.to_download.push(policy.approved.definition.clone());
        }
    }

    pub fn awaits_download(&self, definition: &StoredDefinition) -> bool {
        self.to_download.contains(definition)
    }

    /// Gives each signed policy a record in `file`, empty if it is new, and returns their indexes.
    /// That is where the person's own decisions about them go, such as a pause.
    pub fn make_room(&self, file: &mut TrustFile) -> Vec<usize> {
        let mut free = HashMap::<String, Vec<usize>>::new();
        for (index, record) in file.records.iter().enumerate() {
            if !self.is_reserved(record) {
                free.entry(record.id.clone()).or_default().push(index);
            }
        }
        let place = |policy: &SignedPolicy| {
            let Some(free) = free.get_mut(&policy.id).filter(|free| !free.is_empty()) else {
                file.records.push(Record {
                    id: policy.id.clone(),
                    ..Record::default()
                });
                return file.records.len() - 1;
            };
            let has_same_entry = |&index: &usize| {
                let mut versions = file.records[index].approved.iter();
                versions.any(|version| version.definition == policy.approved.definition)
            };
            let position = free.iter().position(has_same_entry);
            free.remove(position.unwrap_or(0))
        };
        self.policies.iter().map(place).collect()
    }

    pub fn lay_over(&self, file: &mut TrustFile) {
        let places = self.make_room(file);
        for record in &mut file.records {
            if self.replaced.contains(&record.id) && !self.is_reserved(record) {
                record.approved.clear();
                record.retired = false;
            }
        }
        for (policy, index) in self.policies.iter().zip(places) {
            let version = ApprovedVersion {
                signer: Some(policy.signer.clone()),
                ..policy.approved.clone()
            };
            let record = &mut file.records[index];
            if self.reinstated.contains(&policy.id) {
                record.approve(version);
            } else {
                // What the person approved afterwards stays the latest.
                record.approved.insert(0, version);
            }
        }
    }

    fn is_reserved(&self, record: &Record) -> bool {
        self.reserved.contains(&record.id) && record.latest().is_some_and(needed_person)
    }
}
