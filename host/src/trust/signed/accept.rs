//! What a verified signature changes in a layer's history.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::history::{History, SignedPolicy, Signing, WaitsFor};
use super::{Signers, needs_person};
use crate::config::{ComponentSource, Hook};
use crate::digest::Digest;
use crate::dirs::Dirs;
use crate::signature::{Signature, Signer};
use crate::trust::apply::{downloaded, pinned_digest};
use crate::trust::format::{ApprovedVersion, TrustFile};
use crate::trust::matching::Candidate;
use crate::trust::store::Store;

/// What decides whether a signed policy is in force on this machine.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a> {
    pub signers: &'a Signers,
    pub store: Option<&'a Store>,
    pub dirs: &'a Dirs,
}

/// A signature that is known to be genuine, with the policies of the layer that it fits.
#[derive(Debug)]
pub(super) struct Verified {
    pub signature: Signature,
    pub policies: Vec<SignedPolicy>,
    /// The files of those policies' components.
    pub components: HashMap<Digest, PathBuf>,
    waiting: Vec<Waiting>,
}

/// A signed entry that cannot run yet.
#[derive(Debug)]
struct Waiting {
    id: String,
    name: String,
    waits_for: WaitsFor,
}

/// A signature that has just taken effect in this clone.
#[derive(Debug)]
pub(crate) struct Accepted {
    pub signer: Signer,
    pub changes: Vec<ChangedPolicy>,
}

#[derive(Debug)]
pub(crate) struct ChangedPolicy {
    pub key: String,
    pub name: String,
    /// Of its component's file.
    pub digest: Option<Digest>,
    pub change: PolicyChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PolicyChange {
    Added,
    Changed,
    Removed,
}

impl Machine<'_> {
    pub fn has_download(self, name: Digest) -> bool {
        downloaded(name, self.store, self.dirs).is_some()
    }

    pub fn is_in_force(self, policy: &SignedPolicy) -> bool {
        let is_replaced =
            matches!(policy.kept_until, Some(WaitsFor::Download(name)) if self.has_download(name));
        self.signers.has(&policy.signer)
            && policy.download.is_none_or(|name| self.has_download(name))
            && !is_replaced
    }
}

impl Verified {
    /// `hooks` must come from the very files that `signature` covers.
    pub fn new(signature: &Signature, hooks: &[&Hook], machine: Machine<'_>) -> Self {
        let mut verified = Self {
            signature: signature.clone(),
            policies: Vec::new(),
            components: HashMap::new(),
            waiting: Vec::new(),
        };
        for hook in hooks.iter().filter(|hook| hook.wasm().is_some()) {
            let waits_for = match verified.add_policy(hook) {
                None => Some(WaitsFor::Person),
                Some(policy) => policy
                    .download
                    .filter(|name| !machine.has_download(*name))
                    .map(WaitsFor::Download),
            };
            verified.waiting.extend(waits_for.map(|waits_for| Waiting {
                id: Candidate::new(hook, None).id,
                name: hook.name(),
                waits_for,
            }));
        }
        verified
    }

    /// `None` if the signature cannot approve the hook.
    fn add_policy(&mut self, hook: &Hook) -> Option<&SignedPolicy> {
        let wasm = hook.wasm().filter(|_| needs_person(hook).is_none())?;
        let Candidate { id, definition, .. } = Candidate::new(hook, None);
        let definition = definition?;
        let mut content = None;
        if let ComponentSource::File(file) = &wasm.source {
            let as_written = definition.handler.get("component")?.as_str()?;
            let digest = *self.signature.statement.components.get(as_written)?;
            self.components.insert(digest, file.clone());
            content = Some(digest);
        }
        self.policies.push(SignedPolicy {
            id,
            key: hook.key.clone(),
            name: hook.name(),
            signer: self.signature.signer.fingerprint().into(),
            approved: ApprovedVersion {
                definition,
                hash: None,
                content,
                stamp: None,
                signer: None,
            },
            download: pinned_digest(hook),
            kept_until: None,
        });
        self.policies.last()
    }

    /// The policies of `previous` whose successors cannot run yet. Without them, a signed change
    /// that asks for a grant would switch a guard off.
    fn stand_ins(&self, previous: &Signing, machine: Machine<'_>) -> Vec<SignedPolicy> {
        let running = |policies: &[SignedPolicy], id: &str| {
            let with_id = policies.iter().filter(|it| it.id == id);
            with_id.filter(|it| machine.is_in_force(it)).count()
        };
        let stand_in = |old: &SignedPolicy| {
            let successor = self.waiting_successor(old)?;
            let is_lost = running(&self.policies, &old.id) < running(&previous.policies, &old.id)
                && self.policies.iter().all(|new| new.approved != old.approved);
            let applies = machine.is_in_force(old) && !previous.overruled.contains(&old.id);
            (is_lost && applies).then(|| SignedPolicy {
                kept_until: Some(successor.waits_for),
                ..old.clone()
            })
        };
        previous.policies.iter().filter_map(stand_in).collect()
    }

    /// Which of the person's own approvals `next` stops. Only what a signing has had can be stopped,
    /// so a layer copied from elsewhere cannot sweep away the guards of a project that nobody signs.
    fn removed(&self, previous: &Signing, next: &Signing, own: &TrustFile) -> BTreeSet<String> {
        let approved = own.records.iter().filter(|it| !it.approved.is_empty());
        let approved: HashSet<_> = approved.map(|record| &record.id).collect();
        let present = next.policies.iter().map(|policy| &policy.id);
        let present: HashSet<_> = present.chain(&next.needs_person).collect();
        let signed = previous.policies.iter();
        let without_successor = signed.filter(|old| self.waiting_successor(old).is_none());
        without_successor
            .map(|old| &old.id)
            .chain(previous.removed.difference(&previous.overruled))
            .filter(|id| approved.contains(id) && !present.contains(id))
            .cloned()
            .collect()
    }

    /// A change of its matcher gives a policy another id, so its name counts too.
    fn waiting_successor(&self, old: &SignedPolicy) -> Option<&Waiting> {
        let mut waiting = self.waiting.iter();
        waiting.find(|it| it.id == old.id || it.name == old.name)
    }
}

impl History {
    /// Notes that the signature is genuine, and accepts it if it is newer than the current one.
    /// `own` holds the person's approvals.
    pub(super) fn record(
        &mut self,
        verified: &Verified,
        own: &TrustFile,
        machine: Machine<'_>,
    ) -> Option<Accepted> {
        self.note_verified(verified.signature.digest);
        match self.standing_of(&verified.signature, machine.signers) {
            Some(_) => None,
            None => Some(self.accept(verified, own, machine)),
        }
    }

    /// Makes the signature the current one, whatever its id and its time.
    pub(super) fn accept(
        &mut self,
        verified: &Verified,
        own: &TrustFile,
        machine: Machine<'_>,
    ) -> Accepted {
        let Signature {
            statement, signer, ..
        } = &verified.signature;
        let waiting = verified.waiting.iter();
        let for_person = waiting.filter(|it| it.waits_for == WaitsFor::Person);
        let mut signing = Signing {
            signer: signer.fingerprint().into(),
            time: statement.time,
            signature: verified.signature.digest,
            policies: verified.policies.clone(),
            needs_person: for_person.map(|it| it.id.clone()).collect(),
            removed: BTreeSet::new(),
            overruled: BTreeSet::new(),
            reinstated: BTreeSet::new(),
        };
        let previous = self.current(machine.signers);
        if let Some(previous) = previous {
            let stand_ins = verified.stand_ins(previous, machine);
            signing.policies.extend(stand_ins);
            signing.removed = verified.removed(previous, &signing, own);
        }
        let before = previous.map_or(&[][..], |it| &it.policies);
        let changes = changes(before, &signing.policies);

        // Another signer's earlier signing stays, to fall back on if this signer is removed.
        let is_same_layer = self.id.as_ref() == Some(&statement.id);
        self.signings.retain(|old| {
            let is_earlier = is_same_layer && old.time < signing.time;
            is_earlier && old.signer != signing.signer && machine.signers.has(&old.signer)
        });
        self.signings.push(signing);
        self.id = Some(statement.id.clone());
        let with_comment = machine.signers.find(signer.fingerprint());
        Accepted {
            signer: with_comment.unwrap_or(signer).clone(),
            changes,
        }
    }
}

fn changes(before: &[SignedPolicy], after: &[SignedPolicy]) -> Vec<ChangedPolicy> {
    let mut old_versions = HashMap::<&str, Vec<&ApprovedVersion>>::new();
    for old in before {
        old_versions.entry(&old.id).or_default().push(&old.approved);
    }
    let new_ids: HashSet<_> = after.iter().map(|new| &new.id).collect();
    let added_or_changed = after
        .iter()
        .filter_map(|new| match old_versions.get(new.id.as_str()) {
            None => Some((new, PolicyChange::Added)),
            Some(versions) if versions.contains(&&new.approved) => None,
            Some(_) => Some((new, PolicyChange::Changed)),
        });
    let gone = before.iter().filter(|old| !new_ids.contains(&old.id));
    added_or_changed
        .chain(gone.map(|old| (old, PolicyChange::Removed)))
        .map(|(policy, change)| ChangedPolicy {
            key: policy.key.clone(),
            name: policy.name.clone(),
            digest: policy.approved.content,
            change,
        })
        .collect()
}
