//! The hooks of Codex's plugins.

use std::cmp::Ordering;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::json;
use crate::config::{Config, Owner, ParsedHooks, Source};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::document::{Document, Format, Node, Shape};

const MANIFEST_DIRS: [&str; 3] = [".codex-plugin", ".claude-plugin", ".cursor-plugin"];
const DEFAULT_FILE: &str = "hooks/hooks.json";

/// An installed and enabled plugin.
#[derive(Debug)]
pub(crate) struct Plugin {
    /// `<name>@<marketplace>`.
    pub id: String,
    pub root: PathBuf,
    pub data: PathBuf,
    /// The hash of all its files, once trust has been settled.
    pub content_hash: OnceLock<Digest>,
}

impl Plugin {
    /// What its commands get, as variables and as `${NAME}` placeholders.
    pub(in crate::config) fn variables(&self) -> Vec<(&'static str, PathBuf)> {
        vec![
            ("PLUGIN_ROOT", self.root.clone()),
            ("CLAUDE_PLUGIN_ROOT", self.root.clone()),
            ("PLUGIN_DATA", self.data.clone()),
            ("CLAUDE_PLUGIN_DATA", self.data.clone()),
        ]
    }

    /// `None` unless `id` is well formed and installed.
    fn find(id: &str, codex_home: &Path) -> Option<Self> {
        let (name, marketplace) = id.rsplit_once('@')?;
        // A trusted project can enable a plugin, and must not lead out of the cache with it.
        let is_name = |part: &str| Path::new(part).file_name() == Some(part.as_ref());
        if !is_name(name) || !is_name(marketplace) {
            return None;
        }
        let plugins = codex_home.join("plugins");
        let installed = plugins.join("cache").join(marketplace).join(name);
        let folders = fs::read_dir(&installed).ok()?.flatten();
        let folders = folders.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut versions: Vec<_> = (folders.flat_map(|it| it.file_name().into_string())).collect();
        // The order of versions is not total, so the order of trying them has to be fixed.
        versions.sort();
        Some(Self {
            id: id.to_owned(),
            root: installed.join(versions.iter().max_by(|a, b| compare_versions(a, b))?),
            data: plugins.join("data").join(format!("{name}-{marketplace}")),
            content_hash: OnceLock::new(),
        })
    }
}

fn compare_versions(a: &str, b: &str) -> Ordering {
    let by_number = || match (semver::Version::parse(a), semver::Version::parse(b)) {
        (Ok(a), Ok(b)) => a.cmp(&b),
        _ => a.cmp(b),
    };
    (a == "local").cmp(&(b == "local")).then_with(by_number)
}

/// Adds the hooks of the enabled plugin `id`.
pub(super) fn load(config: &mut Config, id: &str, codex_home: &Path) {
    let Some(plugin) = Plugin::find(id, codex_home).map(Arc::new) else {
        return config.diagnostics.push(Diagnostic::new(DiagnosticCode::PluginUnusable, Effect::HooksSkipped, format!(
            "the plugin {id} is enabled but not installed, so no hook of it will run: run `codex \
             plugin add {}`",
            crate::text::shell_word(id)
        )));
    };
    let mut loader = Loader { config, plugin };
    if let Err(error) = loader.manifest() {
        let warning = Diagnostic::new(
            DiagnosticCode::PluginUnusable,
            Effect::HooksSkipped,
            format!("{error}, so no hook of the plugin {id} will run"),
        );
        config.diagnostics.push(warning);
    }
}

pub(super) fn has_hooks(id: &str, codex_home: &Path) -> bool {
    let mut scratch = Config::default();
    load(&mut scratch, id, codex_home);
    !scratch.hooks.is_empty()
}

struct Loader<'a> {
    config: &'a mut Config,
    plugin: Arc<Plugin>,
}

impl Loader<'_> {
    fn manifest(&mut self) -> Result<(), ConfigError> {
        let paths = MANIFEST_DIRS.map(|dir| self.plugin.root.join(dir).join("plugin.json"));
        let mut documents = (paths.iter()).map(|path| Document::read(path, Format::Json));
        let manifest = documents.find_map(Result::transpose);
        let manifest =
            manifest.unwrap_or_else(|| Err(ConfigError::unreadable(&paths[0], "it is missing")))?;
        let root = manifest.parse()?;
        let declared = (root.get("hooks")).filter(|node| !matches!(node.value, Shape::Null));
        if !declared.is_some_and(|node| self.declared(&manifest, node))
            && self.plugin.root.join(DEFAULT_FILE).is_file()
        {
            self.file(DEFAULT_FILE);
        }
        Ok(())
    }

    /// Loads the manifest's `hooks`. False where nothing in it is usable.
    fn declared(&mut self, manifest: &Document, node: &Node<'_>) -> bool {
        let items = match &node.value {
            Shape::List(items) => items,
            _ => std::slice::from_ref(node),
        };
        if items.iter().all(|item| item.text().is_some()) {
            return (items.iter()).fold(false, |any, item| self.path(manifest, item) | any);
        }
        let inline = items.iter().enumerate().map(|(index, item)| {
            if !matches!(item.value, Shape::Table(_)) {
                let message = "`hooks` must be paths or objects, and not a mixture";
                return Err(manifest.origin.at(item.at).error(message));
            }
            self.read(manifest, item, &format!("plugin.json#hooks[{index}]"))
        });
        match inline.collect::<Result<Vec<_>, _>>() {
            Ok(objects) => {
                (objects.into_iter()).for_each(|found| self.config.add(found));
                true
            }
            Err(error) => {
                self.config.diagnostics.push(json::dropped(&error));
                false
            }
        }
    }

    fn path(&mut self, manifest: &Document, node: &Node<'_>) -> bool {
        let text = node.text().unwrap_or_default();
        let parts = text.strip_prefix("./").and_then(|rest| {
            let parts = Path::new(rest).components();
            let parts = parts.filter(|part| *part != Component::CurDir);
            let names = parts.map(|part| match part {
                Component::Normal(name) => name.to_str(),
                _ => None,
            });
            (names.collect::<Option<Vec<_>>>()).filter(|names| !names.is_empty())
        });
        match &parts {
            Some(parts) => self.file(&parts.join("/")),
            None => self.config.diagnostics.push(Diagnostic::new(
                DiagnosticCode::Invalid,
                Effect::HooksSkipped,
                format!(
                    "{}: the hooks in {text:?} will not run: a path must start with `./` and stay \
                 inside the plugin",
                    manifest.origin.at(node.at)
                ),
            )),
        }
        parts.is_some()
    }

    fn file(&mut self, relative: &str) {
        let path = self.plugin.root.join(relative);
        let found = Document::read(&path, Format::Json).and_then(|document| {
            let document =
                document.ok_or_else(|| ConfigError::unreadable(&path, "it is missing"))?;
            self.read(&document, &document.parse()?, relative)
        });
        match found {
            Ok(found) => self.config.add(found),
            Err(error) => self.config.diagnostics.push(json::dropped(&error)),
        }
    }

    fn read(
        &self,
        document: &Document,
        root: &Node<'_>,
        name: &str,
    ) -> Result<ParsedHooks, ConfigError> {
        let layer = (Source::Plugin, Owner::Plugin(Arc::clone(&self.plugin)));
        json::read(document, root, layer, format!("{}:{name}", self.plugin.id))
    }
}
