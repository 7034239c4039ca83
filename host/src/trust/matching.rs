//! Which of a layer's records belongs to each of its hooks.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;
use std::{fs, io};

use super::format::{ApprovedVersion, Record};
use super::hash;
use super::stored::StoredDefinition;
use crate::config::{ComponentSource, Definition, Hook, Owner};
use crate::digest::Digest;
use crate::platform;

/// A configured hook, with what is needed to recognize it in the store.
pub(super) struct Candidate<'a> {
    hook: &'a Hook,
    /// See [`Record::id`].
    pub id: String,
    pub definition: Option<StoredDefinition>,
    cache: Option<&'a Path>,
    // These two are slow to compute, and a hook that has not changed needs neither.
    hash: OnceCell<Option<Digest>>,
    file_digest: OnceCell<io::Result<Digest>>,
}

/// The record that belongs to a hook.
#[derive(Clone, Debug)]
pub(super) struct Match {
    /// An index into the layer's records.
    pub record: usize,
    /// An index into the record's approved versions, if the hook is exactly one of them.
    pub version: Option<usize>,
    /// Why the component's file cannot be read, if that is why no version matched.
    pub read_error: Option<String>,
}

/// Gives each hook's record, in the order of `hooks`.
///
/// A record goes to one hook at most, so a copy of one guard cannot stand in for another.
pub(super) fn match_records<'a>(
    hooks: impl Iterator<Item = &'a Hook>,
    records: &[Record],
    cache: Option<&'a Path>,
) -> Vec<Option<Match>> {
    let mut matcher = RecordMatcher {
        records,
        taken: vec![false; records.len()],
        hooks: hooks
            .map(|hook| (Candidate::new(hook, cache), None))
            .collect(),
    };
    let by_id = index(records, |record| [record.id.as_str()]);

    // First, the hooks that are unchanged and have not moved.
    matcher.assign(|hook| by_id.get(hook.id.as_str()), Accept::Unchanged);

    if matcher.hooks.iter().any(|(_, found)| found.is_none()) {
        // Then the command and MCP hooks that are unchanged, but have moved in their file.
        let by_hash = index(records, |record| {
            let approved = record.approved.iter().filter_map(|version| version.hash);
            approved.chain(record.disabled.and_then(|pause| pause.hash))
        });
        matcher.assign(|hook| by_hash.get(&hook.hash()?), Accept::Unchanged);

        // What is left has changed, if it has the id of a record that is still free.
        matcher.assign(|hook| by_id.get(hook.id.as_str()), Accept::Any);
        matcher.assign_changed_guards();
    }
    matcher.hooks.into_iter().map(|(_, found)| found).collect()
}

/// The records that have each key. Retired records come last, so that live ones are preferred.
fn index<'a, Key: Eq + Hash, Keys: IntoIterator<Item = Key>>(
    records: &'a [Record],
    keys: impl Fn(&'a Record) -> Keys,
) -> HashMap<Key, Vec<usize>> {
    let live = records
        .iter()
        .enumerate()
        .filter(|(_, record)| !record.retired);
    let retired = records
        .iter()
        .enumerate()
        .filter(|(_, record)| record.retired);
    let mut by_key = HashMap::<Key, Vec<usize>>::with_capacity(records.len());
    for (index, record) in live.chain(retired) {
        for key in keys(record) {
            by_key.entry(key).or_default().push(index);
        }
    }
    by_key
}

#[derive(Clone, Copy, PartialEq)]
enum Accept {
    /// Only a record in which the hook was approved or disabled exactly as it is.
    Unchanged,
    Any,
}

struct RecordMatcher<'a> {
    records: &'a [Record],
    /// For each record, whether a hook has it.
    taken: Vec<bool>,
    hooks: Vec<(Candidate<'a>, Option<Match>)>,
}

impl RecordMatcher<'_> {
    /// Finds the entry of each command or MCP guard that has both changed and moved. Otherwise
    /// such a guard would count as deleted, and stop running.
    fn assign_changed_guards(&mut self) {
        for (index, record) in self.records.iter().enumerate() {
            let Some(guard) = record
                .latest()
                .filter(|it| it.is_guard() && !self.taken[index])
            else {
                continue;
            };
            let mut hooks = self.hooks.iter_mut();
            if let Some((_, found)) =
                hooks.find(|(hook, found)| found.is_none() && hook.resembles(guard))
            {
                self.taken[index] = true;
                *found = Some(Match {
                    record: index,
                    version: None,
                    read_error: None,
                });
            }
        }
    }

    /// Gives each hook that has no record the first free and acceptable one that `lookup` offers.
    fn assign<'i>(
        &mut self,
        lookup: impl Fn(&Candidate<'_>) -> Option<&'i Vec<usize>>,
        accept: Accept,
    ) {
        for (hook, found) in self.hooks.iter_mut().filter(|(_, found)| found.is_none()) {
            for &index in lookup(hook).into_iter().flatten() {
                if self.taken[index] {
                    continue;
                }
                let record = &self.records[index];
                let version = hook.version_in(record);
                if version.is_some() || accept == Accept::Any || hook.was_disabled_in(record) {
                    self.taken[index] = true;
                    *found = Some(Match {
                        record: index,
                        version,
                        read_error: if version.is_none() {
                            hook.read_error()
                        } else {
                            None
                        },
                    });
                    break;
                }
            }
        }
    }
}

impl<'a> Candidate<'a> {
    pub fn new(hook: &'a Hook, cache: Option<&'a Path>) -> Self {
        let id = match hook.definition.as_ref().and_then(Definition::identity) {
            Some(identity) => identity.hex(),
            // The key without its directory, which differs between worktrees.
            None => match hook.key.rsplit_once(std::path::is_separator) {
                Some((_, position)) => position.to_owned(),
                None => hook.key.clone(),
            },
        };
        Self {
            hook,
            id,
            definition: hook.definition.as_ref().map(StoredDefinition::from),
            cache,
            hash: OnceCell::new(),
            file_digest: OnceCell::new(),
        }
    }

    /// The hash of a command or MCP hook. A component has none.
    pub fn hash(&self) -> Option<Digest> {
        if self.hook.wasm().is_some() {
            return None;
        }
        *self.hash.get_or_init(|| hash::declaration(self.hook))
    }

    /// The digest of the files of the hook's plugin, if it has one.
    pub fn plugin_digest(&self) -> Option<Digest> {
        match &self.hook.owner {
            Owner::Plugin(plugin) => plugin.content_hash.get().copied(),
            _ => None,
        }
    }

    /// Whether `version` has both the hook's entry and its content.
    pub fn is_exactly(&self, version: &ApprovedVersion) -> bool {
        self.has_entry_of(version) && self.has_content_of(version)
    }

    fn version_in(&self, record: &Record) -> Option<usize> {
        record.approved.iter().rposition(|it| self.is_exactly(it))
    }

    /// Whether this may be an edit of `guard`: it runs the same, or guards the same calls.
    fn resembles(&self, guard: &ApprovedVersion) -> bool {
        let Some(new) = self
            .definition
            .as_ref()
            .filter(|_| self.hook.wasm().is_none())
        else {
            return false;
        };
        let old = &guard.definition;
        let has_same = |key: &str| {
            new.handler
                .get(key)
                .is_some_and(|it| old.handler.get(key) == Some(it))
        };
        let guards_the_same = new.event == old.event && new.matcher == old.matcher;
        has_same("command") || has_same("tool") || (guards_the_same && has_same("onFailure"))
    }

    fn has_entry_of(&self, version: &ApprovedVersion) -> bool {
        self.definition.as_ref() == Some(&version.definition)
            || (version.hash.is_some() && version.hash == self.hash())
    }

    fn has_content_of(&self, version: &ApprovedVersion) -> bool {
        match self.hook.wasm().map(|wasm| &wasm.source) {
            None => version.content == self.plugin_digest(),
            // A pack changes with hookbox, and an entry for a registry pins its bytes.
            Some(ComponentSource::Pack(_) | ComponentSource::Oci(_)) => true,
            Some(ComponentSource::File(file)) => {
                let is_untouched = version.stamp.is_some() && version.stamp == stamp(file);
                is_untouched
                    || matches!(self.file_digest(file), Ok(digest) if version.content == Some(*digest))
            }
        }
    }

    fn was_disabled_in(&self, record: &Record) -> bool {
        let hash = record.disabled.and_then(|pause| pause.hash);
        hash.is_some() && hash == self.hash()
    }

    fn read_error(&self) -> Option<String> {
        let ComponentSource::File(file) = &self.hook.wasm()?.source else {
            return None;
        };
        let error = self.file_digest(file).as_ref().err()?;
        Some(format!("{} cannot be read: {error}", file.display()))
    }

    fn file_digest(&self, file: &Path) -> &io::Result<Digest> {
        self.file_digest
            .get_or_init(|| Digest::of_component(file, self.cache))
    }
}

/// Text, made from a file's metadata, that changes whenever the file does.
pub(super) fn stamp(file: &Path) -> Option<String> {
    platform::change_stamp(&fs::metadata(file).ok()?)
}
