//! Writing what a person decided.

use std::sync::Arc;
use std::time::SystemTime;

use super::ledger::{Pause, Record, Version};
use super::pairing::{Subject, pair};
use super::review::Review;
use super::store::{Lock, NoStore};
use crate::config::{ConfigError, Hook};
use crate::digest::Digest;

#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// With a component's bytes as they were reviewed. A pack and a native hook have none.
    Approve(Option<Reviewed>),
    /// Stops an approved copy from running without its entry.
    Retire,
    /// Until then, or for good.
    Disable(Option<SystemTime>),
    Enable,
}

#[derive(Clone, Debug)]
pub(crate) struct Reviewed {
    pub bytes: Arc<[u8]>,
    pub digest: Digest,
    /// The [`stamp`](super::stamp) that their file had before and after it was read.
    pub stamp: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommitError {
    #[error(transparent)]
    NoStore(#[from] NoStore),
    #[error(transparent)]
    File(#[from] ConfigError),
}

impl Review {
    pub fn lock(&self) -> Result<Lock, CommitError> {
        Ok(self.store.clone()?.lock()?)
    }

    /// Records `changes`, each for the item at that place. The store is read again, as others may
    /// have written to it while a person was deciding.
    pub fn commit(&self, changes: &[(usize, Change)], lock: &Lock) -> Result<(), CommitError> {
        let store = self.store.clone()?;
        let mut ledgers = Vec::new();
        for (index, scope) in self.scopes.iter().enumerate() {
            let ours = |(place, _): &&(usize, Change)| self.items[*place].scope == Some(index);
            if !changes.iter().any(|change| ours(&change)) {
                continue;
            }
            scope.refusal.clone().map_or(Ok(()), Err)?;
            let before = store.read(&scope.ledger.layer)?;
            let mut ledger = before.clone();
            let (places, subjects) = self.subjects(index);
            let pairs = pair(&subjects, &before);
            let mut records: Vec<_> = pairs.iter().map(|it| Some((*it)?.record)).collect();
            for (place, change) in changes.iter().filter(ours) {
                let item = &self.items[*place];
                let subject = Subject::new(&item.hook, None);
                let record = match places.binary_search(place) {
                    Ok(written) => Some(*records[written].get_or_insert_with(|| {
                        ledger.hooks.push(Record::default());
                        ledger.hooks.len() - 1
                    })),
                    Err(_) => item.pair.map(|pair| pair.record),
                };
                if let Some(record) = record.and_then(|record| ledger.hooks.get_mut(record)) {
                    change.make(record, &item.hook, subject);
                }
                // Bytes go first, so that no record ever names a copy that is not there.
                if let Change::Approve(Some(reviewed)) = change {
                    store.keep(reviewed.digest, &reviewed.bytes)?;
                }
            }
            ledgers.extend((ledger != before).then_some(ledger));
        }
        Ok((ledgers.iter()).try_for_each(|ledger| store.write(ledger, lock))?)
    }
}

impl Change {
    fn make(&self, record: &mut Record, hook: &Hook, subject: Subject<'_>) {
        match (self, &hook.definition) {
            (Self::Approve(reviewed), Some(definition)) => record.approve(Version {
                definition: definition.clone(),
                hash: subject.hash(),
                content: (reviewed.as_ref().map(|it| it.digest)).or(subject.plugin_files()),
                stamp: reviewed.as_ref().and_then(|it| it.stamp.clone()),
            }),
            (Self::Approve(_), None) => {}
            (Self::Retire, _) => record.retired = true,
            (Self::Disable(end), _) => {
                let rounded_up = |end: SystemTime| {
                    let time = end
                        .duration_since(SystemTime::UNIX_EPOCH)
                        .unwrap_or_default();
                    time.as_secs() + u64::from(time.subsec_nanos() > 0)
                };
                record.disabled = Some(Pause {
                    until: end.map(rounded_up),
                    hash: subject.hash(),
                });
            }
            (Self::Enable, _) => record.disabled = None,
        }
        record.id = subject.id;
    }
}
