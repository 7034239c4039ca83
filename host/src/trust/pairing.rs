//! Which of a layer's records each of its hooks is.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use super::hash;
use super::ledger::{Ledger, Record, Version};
use crate::config::{ComponentSource, Hook, Owner};
use crate::digest::Digest;
use crate::platform;

/// A hook, with what it takes to recognise it.
pub(super) struct Subject<'a> {
    hook: &'a Hook,
    pub id: String,
    cache: Option<&'a Path>,
    // These cost more than all the rest, and a hook that has not changed needs neither.
    hash: OnceCell<Option<Digest>>,
    digest: OnceCell<io::Result<Digest>>,
}

impl<'a> Subject<'a> {
    pub fn new(hook: &'a Hook, cache: Option<&'a Path>) -> Self {
        let id = match hook.definition.as_ref().and_then(|it| it.identity()) {
            Some(identity) => identity.hex(),
            // Without the folder, which differs between worktrees.
            None => (hook.key.rsplit(std::path::is_separator).next())
                .unwrap_or_default()
                .to_owned(),
        };
        Self {
            hook,
            id,
            cache,
            hash: OnceCell::new(),
            digest: OnceCell::new(),
        }
    }

    /// Codex's hash of a native hook.
    pub fn hash(&self) -> Option<Digest> {
        let native = Some(self.hook).filter(|hook| hook.wasm().is_none());
        *self.hash.get_or_init(|| hash::declaration(native?))
    }

    pub fn plugin_files(&self) -> Option<Digest> {
        match &self.hook.owner {
            Owner::Plugin(plugin) => plugin.content_hash.get().copied(),
            _ => None,
        }
    }

    /// What is wrong with a component's file, if that is why it matched no version.
    pub fn unreadable(&self) -> Option<String> {
        let file = self.file()?;
        let error = self.digest(file).as_ref().err()?;
        Some(format!("{} cannot be read: {error}", file.display()))
    }

    fn file(&self) -> Option<&Path> {
        match &self.hook.wasm()?.source {
            ComponentSource::File(path) => Some(path),
            ComponentSource::Pack(_) | ComponentSource::Oci(_) => None,
        }
    }

    fn digest(&self, file: &Path) -> &io::Result<Digest> {
        (self.digest).get_or_init(|| Digest::of_component(file, self.cache))
    }

    /// The approved version that the hook is now.
    fn version_in(&self, record: &Record) -> Option<usize> {
        record.approved.iter().rposition(|version| {
            let same_entry = self.hook.definition.as_ref() == Some(&version.definition)
                || version.hash.is_some_and(|hash| self.hash() == Some(hash));
            same_entry && self.has_content_of(version)
        })
    }

    fn has_content_of(&self, version: &Version) -> bool {
        let Some(file) = self.file() else {
            // A pack changes with hookbox, and an entry for a registry pins its bytes.
            return self.hook.wasm().is_some() || version.content == self.plugin_files();
        };
        (version.stamp.is_some() && version.stamp == stamp(file))
            || (self.digest(file).as_ref()).is_ok_and(|digest| version.content == Some(*digest))
    }

    fn was_disabled_as(&self, record: &Record) -> bool {
        let hash = record.disabled.and_then(|pause| pause.hash);
        hash.is_some() && hash == self.hash()
    }
}

/// Text that changes whenever the file does.
pub(crate) fn stamp(file: &Path) -> Option<String> {
    platform::change_stamp(&fs::metadata(file).ok()?)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub record: usize,
    /// `None` where the hook is no version that was approved.
    pub version: Option<usize>,
}

/// A record goes to one hook at most, so a copy of one guard cannot stand in for another.
pub(super) fn pair(subjects: &[Subject<'_>], ledger: &Ledger) -> Vec<Option<Pair>> {
    let mut pairing = Pairing {
        subjects,
        records: &ledger.hooks,
        pairs: vec![None; subjects.len()],
        taken: vec![false; ledger.hooks.len()],
    };
    if ledger.hooks.is_empty() {
        return pairing.pairs;
    }
    let by_id = pairing.index(|record| [record.id.as_str()]);
    let in_place = |subject: &Subject<'_>| by_id.get(subject.id.as_str());
    pairing.claim(in_place, Accept::Recognised);
    if pairing.pairs.iter().any(Option::is_none) {
        let by_hash = pairing.index(|record| {
            let approved = record.approved.iter().filter_map(|version| version.hash);
            approved.chain(record.disabled.and_then(|pause| pause.hash))
        });
        pairing.claim(|subject| by_hash.get(&subject.hash()?), Accept::Recognised);
        pairing.claim(in_place, Accept::Any);
    }
    pairing.pairs
}

#[derive(Clone, Copy, PartialEq)]
enum Accept {
    Recognised,
    Any,
}

struct Pairing<'a> {
    subjects: &'a [Subject<'a>],
    records: &'a [Record],
    pairs: Vec<Option<Pair>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// Retired records come last.
    fn index<K: Eq + std::hash::Hash, Keys: IntoIterator<Item = K>>(
        &self,
        keys: impl Fn(&'a Record) -> Keys,
    ) -> HashMap<K, Vec<usize>> {
        let mut index = HashMap::<K, Vec<usize>>::with_capacity(self.records.len());
        for retired in [false, true] {
            let records = self.records.iter().enumerate();
            for (place, record) in records.filter(|(_, record)| record.retired == retired) {
                for key in keys(record) {
                    index.entry(key).or_default().push(place);
                }
            }
        }
        index
    }

    fn claim<'i>(
        &mut self,
        candidates: impl Fn(&Subject<'_>) -> Option<&'i Vec<usize>>,
        accept: Accept,
    ) {
        let unpaired = self.subjects.iter().zip(&mut self.pairs);
        for (subject, pair) in unpaired.filter(|(_, pair)| pair.is_none()) {
            let candidates = candidates(subject).into_iter().flatten().copied();
            *pair = (candidates.filter(|record| !self.taken[*record])).find_map(|record| {
                let version = subject.version_in(&self.records[record]);
                let fits = version.is_some()
                    || accept == Accept::Any
                    || subject.was_disabled_as(&self.records[record]);
                fits.then_some(Pair { record, version })
            });
            if let Some(pair) = pair {
                self.taken[pair.record] = true;
            }
        }
    }
}
