//! Codex's layers, read by Codex's rules.
//!
//! Any TOML file can switch off the hooks of the others, so all of them are read first. Only then
//! is it known which `hooks.json` files and plugins count.

mod json;
mod plugin;
mod project;
mod records;
mod settings;

use std::path::{Path, PathBuf};

pub(crate) use plugin::Plugin;
pub(crate) use records::{CodexRecords, RecordedState};

use self::project::ProjectLayer;
use self::settings::{Features, Settings, Switch};
use super::document::{Document, MAX_CONFIG_BYTES};
use super::reader::{Found, Reader, Rules};
use super::tree::{Format, Node};
use super::{Config, ConfigError, Owner, Search, Source, top_level};

const JSON_FILE: &str = "hooks.json";
const TOML_FILE: &str = "config.toml";

/// A layer whose TOML has been read.
struct CodexLayer {
    source: Source,
    json: Option<PathBuf>,
    toml: PathBuf,
    inline: Found,
}

/// What `requirements.toml` lays down.
#[derive(Default)]
struct Requirements {
    features: Features,
    managed_only: Option<Switch>,
    found: Found,
}

#[derive(Default)]
struct Discovery {
    settings: Settings,
    records: CodexRecords,
    layers: Vec<CodexLayer>,
    warnings: Vec<String>,
}

/// An error is one for which Codex would not start.
pub(super) fn load(config: &mut Config, search: &Search, start: &Path) -> Result<(), ConfigError> {
    let system = search.dirs.system.join("codex");
    let home = (search.dirs.codex_home.as_ref())
        .map(|dir| dunce::canonicalize(dir).unwrap_or_else(|_| dir.clone()));
    let requirements = requirements(&system.join("requirements.toml"))?;

    let mut discovery = Discovery::default();
    discovery.folder(Source::System, &system)?;
    if let Some(home) = &home {
        discovery.folder(Source::User, home)?;
    }
    // Settled before any project's file is read, so that a project cannot trust itself.
    let start = search.project.as_ref().map_or(start, |_| &config.project);
    for layer in project::layers(start, home.as_deref(), &discovery.settings) {
        discovery.project(&layer, home.as_deref())?;
    }
    discovery.toml(Source::Managed, system.join("managed_config.toml"), None)?;
    discovery.settle_errors()?;
    discovery.finish(config, requirements, home.as_deref())
}

fn inline_hooks(document: &Document, root: &Node<'_>, source: Source, origin: &Path) -> Found {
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

fn requirements(path: &Path) -> Result<Requirements, ConfigError> {
    const MANAGED_ONLY: &str = "allow_managed_hooks_only";
    const MANAGED_DIR: &str = if cfg!(windows) {
        "windows_managed_dir"
    } else {
        "managed_dir"
    };
    let Some(document) = Document::read(path, Format::Toml)? else {
        return Ok(Requirements::default());
    };
    let root = document.parse()?;
    let dir: Option<PathBuf> =
        (root.get("hooks")).map_or(Ok(None), |it| settings::value(&document, it, MANAGED_DIR))?;
    let origin = dir.as_deref().filter(|dir| dir.is_absolute());
    let found = inline_hooks(&document, &root, Source::System, origin.unwrap_or(path));
    if let Some((_, error)) = found.errors.first() {
        return Err(error.clone());
    }
    let mut features = Features::default();
    features.read(&document, &root)?;
    let managed_only = settings::value(&document, &root, MANAGED_ONLY)?.zip(root.get(MANAGED_ONLY));
    Ok(Requirements {
        features,
        managed_only: managed_only.map(|(on, node)| Switch {
            on,
            origin: document.origin.at(node.at),
        }),
        found,
    })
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
        let mut inline = Found::default();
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
                self.warnings.push(format!(
                    "the hooks in {} will not run, as Codex does not trust the project: trust it \
                     in Codex, or set trust_level = \"trusted\" under [projects.{}] in {}",
                    hooks_dir.display(),
                    toml::Value::from(&*folder.to_string_lossy()),
                    home.unwrap_or(Path::new("~/.codex"))
                        .join(TOML_FILE)
                        .display(),
                ));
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
            self.warnings.push(format!(
                "the hooks in {} will not run, as Codex takes a worktree's hooks from the main \
                 checkout: put them in {}",
                dir.display(),
                hooks_dir.display()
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
                self.warnings.push(json::dropped(error));
                *inline = Found::default();
            }
        }
        Ok(())
    }

    fn finish(
        self,
        config: &mut Config,
        mut required: Requirements,
        home: Option<&Path>,
    ) -> Result<(), ConfigError> {
        let Settings { features, .. } = &self.settings;
        config.mcp_servers = self.settings.servers.finish()?;
        config.codex_records = self.records;
        config.warnings.extend(self.warnings);

        let hooks = required.features.hooks().or(features.hooks());
        let off = hooks
            .filter(|switch| !switch.on)
            .map(|Switch { origin, .. }| {
                format!("{origin} switches Codex's hooks off: set it to true to run them")
            });
        let managed_only = (required.managed_only.filter(|switch| switch.on)).map(|switch| {
            let origin = switch.origin;
            format!("{origin} allows only managed hooks: ask an administrator to add them")
        });
        let unmanaged_off = off.as_ref().or(managed_only.as_ref());
        let held_back = |what: &dyn std::fmt::Display, why: &str| {
            format!("the hooks of {what} will not run, as {why}")
        };

        match &off {
            Some(why) if required.found.has_group => {
                config.warnings.push(held_back(&"requirements.toml", why));
            }
            Some(_) => {}
            None => {
                config.refusal = (!required.found.skipped.is_empty()).then(|| {
                    let skipped = required.found.skipped.remove(0);
                    skipped.and("It is required, so no session starts until that is mended")
                });
                config.take(required.found);
            }
        }
        for layer in self.layers {
            let is_managed = matches!(layer.source, Source::System | Source::Managed);
            let Some(why) = (if is_managed {
                off.as_ref()
            } else {
                unmanaged_off
            }) else {
                layer.load(config)?;
                continue;
            };
            let toml = layer.inline.has_group.then_some(layer.toml);
            let files = layer.json.filter(|path| path.exists()).into_iter();
            let files = files.chain(toml);
            (config.warnings).extend(files.map(|file| held_back(&file.display(), why)));
        }

        let plugins = required.features.plugins.or(features.plugins.clone());
        let plugins_off = (plugins.filter(|switch| !switch.on))
            .map(|it| format!("{} switches plugins off: set it to true", it.origin));
        let enabled = self.settings.plugins.iter().filter(|(_, on)| **on);
        for ((id, _), home) in enabled.filter_map(|plugin| Some((plugin, home?))) {
            let Some(why) = unmanaged_off.or(plugins_off.as_ref()) else {
                plugin::load(config, id, home);
                continue;
            };
            let mut unused = Config::default();
            plugin::load(&mut unused, id, home);
            if !unused.hooks.is_empty() {
                (config.warnings).push(held_back(&format_args!("the plugin {id}"), why));
            }
        }
        Ok(())
    }
}

impl CodexLayer {
    fn load(self, config: &mut Config) -> Result<(), ConfigError> {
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

/// Whether a folder that is not loaded has hooks that someone may be counting on.
fn has_hooks(dir: &Path) -> bool {
    let inline = |document: Document| document.parse().is_ok_and(|it| it.get("hooks").is_some());
    dir.join(JSON_FILE).is_file()
        || Document::read(&dir.join(TOML_FILE), Format::Toml).is_ok_and(|it| it.is_some_and(inline))
}
