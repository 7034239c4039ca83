//! One of Codex's layers: a TOML file, and the `hooks.json` beside it.

use std::path::{Path, PathBuf};

use super::json;
use crate::config::{Config, HooksReader, Owner, ParsedHooks, Source, Strictness, top_level};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::{Document, Format, MAX_CONFIG_BYTES, Node};
use crate::protocol::Agent;

/// A layer whose TOML has been read.
pub(super) struct CodexLayer {
    pub source: Source,
    pub json: Option<PathBuf>,
    pub toml: PathBuf,
    pub inline: ParsedHooks,
}

/// The hooks in a TOML file, with keys that start with `origin`.
pub(super) fn inline_hooks(
    document: &Document,
    root: &Node<'_>,
    source: Source,
    origin: &Path,
) -> ParsedHooks {
    let reader = HooksReader {
        document,
        strictness: Strictness::Lenient,
        source,
        owner: Owner::Agent(Agent::Codex),
        key_origin: origin.display().to_string(),
    };
    let mut found = reader.read(root);
    let others = root.fields().iter().filter(|field| field.name != "hooks");
    let misplaced = others.filter_map(|field| top_level::misplaced_hooks(document, field));
    found.notes.extend(misplaced);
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
                        config.diagnostics.push(hooks_in_both(path, &self.toml));
                    }
                    config.add(found);
                }
                Ok(None) => {}
                // Codex would run these hooks, so going on without them would be a wrong answer.
                Err(error) if is_too_large(path) => return Err(error),
                Err(error) => config.diagnostics.push(json::dropped(&error)),
            }
        }
        config.add(self.inline);
        Ok(())
    }

    fn read_json(&self, path: &Path) -> Result<Option<ParsedHooks>, ConfigError> {
        let read = |document: Document| {
            tracing::debug!(file = ?path, source = ?self.source, "read a hooks file of Codex");
            let (owner, origin) = (Owner::Agent(Agent::Codex), path.display().to_string());
            json::read(&document, &document.parse()?, self.source, owner, origin)
        };
        Document::read(path, Format::Json)?.map(read).transpose()
    }
}

fn hooks_in_both(json: &Path, toml: &Path) -> Diagnostic {
    let (json, toml) = (json.display(), toml.display());
    let message = format!("{json} and {toml} both hold hooks, and all of them load");
    Diagnostic::new(DiagnosticCode::Misplaced, Effect::Advisory, message)
        .with_fix("keep them in one")
}

fn is_too_large(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() > MAX_CONFIG_BYTES as u64)
}
