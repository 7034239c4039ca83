//! What a signer puts their name to. This is format 1: see docs/signing.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Time;
use crate::diagnostic::Origin;
use crate::digest::Digest;
use crate::text::excerpt;

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Statement {
    version: u64,
    /// Random, and the same in every signing of one layer.
    pub id: String,
    pub time: Time,
    /// The digest of each configuration file's text, by the file's name.
    files: BTreeMap<String, Digest>,
    /// The digest of each component's file, by its path as the entry writes it.
    pub components: BTreeMap<String, Digest>,
}

impl Statement {
    /// `files` hold their texts as the loader read them: decoded, and with plain line ends.
    #[cfg(feature = "cli")]
    pub fn new(
        id: String,
        time: Time,
        files: &[&Origin],
        components: BTreeMap<String, Digest>,
    ) -> Self {
        Self {
            version: FORMAT_VERSION,
            id,
            time,
            files: digests(files),
            components,
        }
    }

    /// An error completes the sentence "The signature approves nothing, because ...".
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let damaged = |error: serde_json::Error| {
            format!("it is damaged ({})", excerpt(&error.to_string(), 200))
        };
        match serde_json::from_str(text).map_err(damaged)? {
            Header {
                version: FORMAT_VERSION,
            } => serde_json::from_str(text).map_err(damaged),
            Header { version } => Err(format!(
                "it has format version {version}, which needs a newer hookbox"
            )),
        }
    }

    /// How `files` differ from those that were signed, if they do.
    pub fn changed_file(&self, files: &[&Origin]) -> Option<String> {
        let present = digests(files);
        let names: BTreeSet<_> = present.keys().chain(self.files.keys()).collect();
        names.into_iter().find_map(|name| {
            let what = match (self.files.get(name), present.get(name)) {
                (signed, present) if signed == present => return None,
                (None, _) => "was added",
                (_, None) => "was deleted or emptied",
                _ => "was changed",
            };
            Some(format!("`{}` {what} after the signing", excerpt(name, 64)))
        })
    }

    /// How the components of the layer in `dir` differ from those that were signed, if they do.
    pub fn changed_component(&self, dir: &Path, cache: Option<&Path>) -> Option<String> {
        self.components.iter().find_map(|(path, signed)| {
            let what = match Digest::of_component(&dir.join(path), cache) {
                Ok(present) if present == *signed => return None,
                Ok(_) => "is not the one that was signed".into(),
                Err(error) => format!("cannot be read ({error})"),
            };
            Some(format!("the component `{}` {what}", excerpt(path, 200)))
        })
    }
}

fn digests(files: &[&Origin]) -> BTreeMap<String, Digest> {
    let entry = |file: &&Origin| {
        let name = file.file().file_name().unwrap_or_default();
        (name.to_string_lossy().into(), Digest::of(file.text()))
    };
    files.iter().map(entry).collect()
}
