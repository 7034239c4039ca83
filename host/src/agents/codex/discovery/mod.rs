//! Codex's layers, read by Codex's rules.
//!
//! Any TOML file can switch off the hooks of the others, so all of them are read first. Only then
//! is it known which `hooks.json` files and plugins count.

mod approvals;
mod json;
mod layer;
mod plugin;
mod plugin_hash;
mod project;
mod requirements;
mod settings;

use std::path::{Path, PathBuf};

use self::approvals::Approvals;
use self::layer::{CodexLayer, inline_hooks};
use self::project::ProjectLayer;
use self::requirements::Requirements;
use self::settings::Settings;
use super::Codex;
use crate::config::{
    AgentDiscovery, Config, ParsedHooks, Search, Source, is_too_large_unapproved, without_dots,
};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::{Document, Format};

const JSON_FILE: &str = "hooks.json";
const TOML_FILE: &str = "config.toml";

#[derive(Default)]
struct Discovery {
    settings: Settings,
    approvals: Approvals,
    layers: Vec<CodexLayer>,
    diagnostics: Vec<Diagnostic>,
}

impl AgentDiscovery for Codex {
    fn load(&self, config: &mut Config, search: &Search, start: &Path) -> Result<(), ConfigError> {
        let system = super::system_home(&search.dirs);
        let home =
            super::codex_home(&search.dirs).map(|dir| dunce::canonicalize(&dir).unwrap_or(dir));
        let requirements = Requirements::read(&system.join("requirements.toml"))?;

        let mut discovery = Discovery::default();
        discovery.read_folder(Source::System, &system)?;
        if let Some(home) = &home {
            discovery.read_folder(Source::User, home)?;
        }
        // Trust is decided before any project's file is read, so that a project cannot trust itself.
        let start = without_dots(search.project.as_deref().unwrap_or(start));
        for layer in project::layers(&start, home.as_deref(), &discovery.settings) {
            discovery.read_project(&layer, home.as_deref())?;
        }
        discovery.read_toml(Source::Managed, system.join("managed_config.toml"), None)?;
        discovery.check_merged_toml()?;
        discovery.finish(config, requirements, home.as_deref())
    }

    fn disable_setting(&self) -> Option<&'static str> {
        Some("`[hooks.state]` in Codex's config.toml")
    }
}

impl Discovery {
    fn read_folder(&mut self, source: Source, dir: &Path) -> Result<(), ConfigError> {
        self.read_toml(source, dir.join(TOML_FILE), Some(dir.join(JSON_FILE)))
    }

    fn read_toml(
        &mut self,
        source: Source,
        toml: PathBuf,
        json: Option<PathBuf>,
    ) -> Result<(), ConfigError> {
        let mut inline = ParsedHooks::default();
        if let Some(document) = Document::read(&toml, Format::Toml)? {
            tracing::debug!(file = ?toml, ?source, "read a configuration file of Codex");
            let root = document.parse()?;
            self.settings.read(&document, &root)?;
            let states = settings::states(&document, &root)?;
            if source == Source::User {
                let file = Some(toml.clone());
                self.approvals = Approvals { file, states };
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

    fn read_project(
        &mut self,
        layer: &ProjectLayer,
        home: Option<&Path>,
    ) -> Result<(), ConfigError> {
        let ProjectLayer { dir, hooks_dir, .. } = layer;
        if let Some(folder) = &layer.untrusted {
            tracing::debug!(?dir, "skipped a project that Codex does not trust");
            if has_hooks(hooks_dir) {
                self.diagnostics
                    .push(untrusted_project(hooks_dir, folder, home));
            }
            return Ok(());
        }
        if dir == hooks_dir {
            return self.read_folder(Source::Project, dir);
        }

        if let Some(document) = Document::read(&dir.join(TOML_FILE), Format::Toml)? {
            self.settings.read(&document, &document.parse()?)?;
        }
        if has_hooks(dir) && !has_hooks(hooks_dir) {
            let message = "these hooks will not run, as Codex takes a worktree's hooks from the \
                           main checkout";
            self.diagnostics.push(
                Diagnostic::new(DiagnosticCode::Misplaced, Effect::HooksSkipped, message)
                    .in_file(dir)
                    .with_fix(format_args!("put them in {}", hooks_dir.display())),
            );
        }
        // The main checkout's file gives its hooks and none of its settings.
        let settings = std::mem::take(&mut self.settings);
        let read = self.read_folder(Source::Project, hooks_dir);
        self.settings = settings;
        read
    }

    /// Codex checks the merged TOML, where a later layer's list for an event hides an earlier
    /// one. An error in a hidden list does not stop Codex, but its file's hooks are not loaded.
    fn check_merged_toml(&mut self) -> Result<(), ConfigError> {
        let mut hidden = Vec::new();
        for CodexLayer { inline, .. } in self.layers.iter_mut().rev() {
            let mut errors = inline.errors.iter();
            let visible =
                errors.find(|(event, _)| event.is_none_or(|event| !hidden.contains(&event)));
            if let Some((_, error)) = visible {
                return Err(error.clone());
            }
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
        config.diagnostics.extend(self.diagnostics);

        let switches = required.switches(&self.settings.features);
        required.load(config, switches.blocking(Source::System));
        for layer in self.layers {
            match switches.blocking(layer.source) {
                Some(switch) => {
                    let files = layer.files_with_hooks();
                    config
                        .diagnostics
                        .extend(files.map(|file| switch.skips_file(&file)));
                }
                None => layer.load(config)?,
            }
        }
        if let Some(home) = home {
            for (id, _) in self
                .settings
                .plugins
                .iter()
                .filter(|(_, enabled)| **enabled)
            {
                match switches.blocking(Source::Plugin) {
                    Some(switch) if plugin::has_hooks(id, home) => {
                        config.diagnostics.push(switch.skips_plugin(id));
                    }
                    Some(_) => {}
                    None => plugin::load(config, id, home),
                }
            }
        }
        plugin_hash::hash_all(config);
        self.approvals.apply(&mut config.hooks);
        Ok(())
    }
}

/// `folder` is the one whose entry under `[projects]` would make Codex trust the hooks.
fn untrusted_project(hooks_dir: &Path, folder: &Path, home: Option<&Path>) -> Diagnostic {
    let message = "these hooks will not run, as Codex does not trust the project";
    let user_file = home.unwrap_or(Path::new("~/.codex")).join(TOML_FILE);
    Diagnostic::new(
        DiagnosticCode::ProjectNotTrusted,
        Effect::HooksSkipped,
        message,
    )
    .in_file(hooks_dir)
    .with_fix(format_args!(
        "trust it in Codex, or set trust_level = \"trusted\" under [projects.{}] in {}",
        toml::Value::from(folder.to_string_lossy().as_ref()),
        user_file.display(),
    ))
}

/// Whether a folder that is not loaded has hooks that someone may be counting on.
fn has_hooks(dir: &Path) -> bool {
    let inline = |document: Document| {
        let text = document.origin.text();
        text.contains("hooks")
            && (is_too_large_unapproved(text)
                || document
                    .parse()
                    .is_ok_and(|root| root.get("hooks").is_some()))
    };
    dir.join(JSON_FILE).is_file()
        || Document::read(&dir.join(TOML_FILE), Format::Toml)
            .is_ok_and(|file| file.is_some_and(inline))
}
