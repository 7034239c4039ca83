//! Codex's layers, read by Codex's rules.
//!
//! Any TOML file can switch off the hooks of the others, so all of them are read first. Only then
//! is it known which `hooks.json` files and plugins count.

mod json;
mod layer;
mod plugin;
mod project;
mod records;
mod requirements;
mod settings;

use std::path::{Path, PathBuf};

pub(crate) use plugin::Plugin;
pub(crate) use records::{CodexRecords, RecordedState};

use self::layer::{CodexLayer, inline_hooks};
use self::project::ProjectLayer;
use self::requirements::{Requirements, held_back};
use self::settings::Settings;
use super::{Config, ParsedHooks, Search, Source, without_dots};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::{Document, Format};

const JSON_FILE: &str = "hooks.json";
const TOML_FILE: &str = "config.toml";

#[derive(Default)]
struct Discovery {
    settings: Settings,
    records: CodexRecords,
    layers: Vec<CodexLayer>,
    diagnostics: Vec<Diagnostic>,
}

/// An error is one for which Codex would not start.
pub(super) fn load(config: &mut Config, search: &Search, start: &Path) -> Result<(), ConfigError> {
    let system = search.dirs.system.join("codex");
    let home = (search.dirs.codex_home.as_ref())
        .map(|dir| dunce::canonicalize(dir).unwrap_or_else(|_| dir.clone()));
    let requirements = Requirements::read(&system.join("requirements.toml"))?;

    let mut discovery = Discovery::default();
    discovery.folder(Source::System, &system)?;
    if let Some(home) = &home {
        discovery.folder(Source::User, home)?;
    }
    // Settled before any project's file is read, so that a project cannot trust itself.
    let start = without_dots(search.project.as_deref().unwrap_or(start));
    for layer in project::layers(&start, home.as_deref(), &discovery.settings) {
        discovery.project(&layer, home.as_deref())?;
    }
    discovery.toml(Source::Managed, system.join("managed_config.toml"), None)?;
    discovery.settle_errors()?;
    discovery.finish(config, requirements, home.as_deref())
}

impl Discovery {
    fn folder(&mut self, source: Source, dir: &Path) -> Result<(), ConfigError> {
        self.toml(source, dir.join(TOML_FILE), Some(dir.join(JSON_FILE)))
    }

    fn toml(
        &mut self,
        source: Source,
        toml: PathBuf,
        json: Option<PathBuf>,
    ) -> Result<(), ConfigError> {
        let mut inline = ParsedHooks::default();
        if let Some(document) = Document::read(&toml, Format::Toml)? {
            let root = document.parse()?;
            self.settings.read(&document, &root)?;
            let states = settings::states(&document, &root)?;
            if source == Source::User {
                let file = Some(toml.clone());
                self.records = CodexRecords { file, states };
            }
            inline = inline_hooks(&document, &root, source, &toml);
        }
        self.layers.push(CodexLayer {
            source,
            json,
            toml,
            inline,
        });
        Ok(())
    }

    fn project(&mut self, layer: &ProjectLayer, home: Option<&Path>) -> Result<(), ConfigError> {
        let ProjectLayer { dir, hooks_dir, .. } = layer;
        if let Some(folder) = &layer.untrusted {
            if has_hooks(hooks_dir) {
                self.diagnostics.push(Diagnostic::new(DiagnosticCode::ProjectNotTrusted, Effect::HooksSkipped, format!(
                    "the hooks in {} will not run, as Codex does not trust the project: trust it \
                     in Codex, or set trust_level = \"trusted\" under [projects.{}] in {}",
                    hooks_dir.display(),
                    toml::Value::from(&*folder.to_string_lossy()),
                    home.unwrap_or(Path::new("~/.codex"))
                        .join(TOML_FILE)
                        .display(),
                )));
            }
            return Ok(());
        }
        if dir == hooks_dir {
            return self.folder(Source::Project, dir);
        }

        if let Some(document) = Document::read(&dir.join(TOML_FILE), Format::Toml)? {
            self.settings.read(&document, &document.parse()?)?;
        }
        if has_hooks(dir) && !has_hooks(hooks_dir) {
            self.diagnostics.push(Diagnostic::new(
                DiagnosticCode::Misplaced,
                Effect::HooksSkipped,
                format!(
                    "the hooks in {} will not run, as Codex takes a worktree's hooks from the main \
                 checkout: put them in {}",
                    dir.display(),
                    hooks_dir.display()
                ),
            ));
        }
        // The main checkout's file gives its hooks and none of its settings.
        let settings = std::mem::take(&mut self.settings);
        let read = self.folder(Source::Project, hooks_dir);
        self.settings = settings;
        read
    }

    /// Codex checks the merged TOML, where a later layer's list for an event hides an earlier
    /// one. An error that is hidden so costs only the hooks of its own file.
    fn settle_errors(&mut self) -> Result<(), ConfigError> {
        let mut hidden = Vec::new();
        for CodexLayer { inline, .. } in self.layers.iter_mut().rev() {
            let mut errors = inline.errors.iter();
            let shows = errors.find(|(event, _)| event.is_none_or(|it| !hidden.contains(&it)));
            shows.map_or(Ok(()), |(_, error)| Err(error.clone()))?;
            hidden.extend(&inline.events);
            if let Some((_, error)) = inline.errors.first() {
                self.diagnostics.push(json::dropped(error));
                *inline = ParsedHooks::default();
            }
        }
        Ok(())
    }

    fn finish(
        self,
        config: &mut Config,
        required: Requirements,
        home: Option<&Path>,
    ) -> Result<(), ConfigError> {
        config.mcp_servers = self.settings.servers.finish()?;
        config.codex_records = self.records;
        config.diagnostics.extend(self.diagnostics);

        let switches = required.switches(&self.settings.features);
        required.load(config, switches.hold_back(Source::System));
        for layer in self.layers {
            match switches.hold_back(layer.source) {
                Some(why) => config.diagnostics.extend(
                    layer
                        .files_with_hooks()
                        .map(|file| held_back(file.display(), why)),
                ),
                None => layer.load(config)?,
            }
        }
        let Some(home) = home else { return Ok(()) };
        for (id, _) in self.settings.plugins.iter().filter(|(_, on)| **on) {
            match switches.hold_back(Source::Plugin) {
                Some(why) if plugin::has_hooks(id, home) => {
                    config
                        .diagnostics
                        .push(held_back(format_args!("the plugin {id}"), why));
                }
                Some(_) => {}
                None => plugin::load(config, id, home),
            }
        }
        Ok(())
    }
}

/// Whether a folder that is not loaded has hooks that someone may be counting on.
fn has_hooks(dir: &Path) -> bool {
    let inline = |document: Document| document.parse().is_ok_and(|it| it.get("hooks").is_some());
    dir.join(JSON_FILE).is_file()
        || Document::read(&dir.join(TOML_FILE), Format::Toml).is_ok_and(|it| it.is_some_and(inline))
}
