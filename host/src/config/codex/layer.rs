//! One of Codex's layers: a TOML file, and the `hooks.json` beside it.

use std::path::{Path, PathBuf};

use super::json;
use crate::config::document::{Document, MAX_CONFIG_BYTES};
use crate::config::found::Found;
use crate::config::reader::{Reader, Rules};
use crate::config::tree::{Format, Node};
use crate::config::{Config, ConfigError, Owner, Source, top_level};

/// A layer whose TOML has been read.
pub(super) struct CodexLayer {
    pub source: Source,
    pub json: Option<PathBuf>,
    pub toml: PathBuf,
    pub inline: Found,
}

/// The hooks in a TOML file, with keys that start with `origin`.
pub(super) fn inline_hooks(
    document: &Document,
    root: &Node<'_>,
    source: Source,
    origin: &Path,
) -> Found {
    let reader = Reader {
        document,
        rules: Rules::Codex,
        source,
        owner: Owner::Codex,
        key_origin: origin.display().to_string(),
    };
    let mut found = reader.read(root);
    let others = root.fields().iter().filter(|field| field.name != "hooks");
    let misplaced = others.filter_map(top_level::misplaced_hooks);
    (found.notes).extend(misplaced.map(|fault| document.error(fault)));
    found
}

impl CodexLayer {
    pub fn files_with_hooks(self) -> impl Iterator<Item = PathBuf> {
        let toml = self.inline.has_group.then_some(self.toml);
        self.json
            .filter(|path| path.exists())
            .into_iter()
            .chain(toml)
    }

    pub fn load(self, config: &mut Config) -> Result<(), ConfigError> {
        if let Some(path) = &self.json {
            match self.read_json(path) {
                Ok(Some(found)) => {
                    if found.has_group && self.inline.has_group {
                        config.warnings.push(format!(
                            "{} and {} both hold hooks, and all of them load: keep them in one",
                            path.display(),
                            self.toml.display()
                        ));
                    }
                    config.take(found);
                }
                Ok(None) => {}
                // Codex would run these hooks, so going on without them would be a wrong answer.
                Err(error) if is_too_large(path) => return Err(error),
                Err(error) => config.warnings.push(json::dropped(&error)),
            }
        }
        config.take(self.inline);
        Ok(())
    }

    fn read_json(&self, path: &Path) -> Result<Option<Found>, ConfigError> {
        let read = |document: Document| {
            let (layer, origin) = ((self.source, Owner::Codex), path.display().to_string());
            json::read(&document, &document.parse()?, layer, origin)
        };
        Document::read(path, Format::Json)?.map(read).transpose()
    }
}

fn is_too_large(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|it| it.is_file() && it.len() > MAX_CONFIG_BYTES as u64)
}
