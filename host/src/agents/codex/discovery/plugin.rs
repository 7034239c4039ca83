//! The hooks of Codex's plugins.

use std::cmp::Ordering;
use std::fs;
use std::path::{Component, Path};
use std::sync::{Arc, OnceLock};

use super::json;
use crate::config::{Config, Owner, ParsedHooks, Plugin, Source};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect};
use crate::document::{Document, Format, Node, Shape};

const MANIFEST_DIRS: [&str; 3] = [".codex-plugin", ".claude-plugin", ".cursor-plugin"];
const DEFAULT_FILE: &str = "hooks/hooks.json";

/// `None` unless `id` is well formed and installed.
fn find(id: &str, codex_home: &Path) -> Option<Plugin> {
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
    let mut versions: Vec<_> = folders
        .flat_map(|folder| folder.file_name().into_string())
        .collect();
    // The order of versions is not total, so the order of trying them has to be fixed.
    versions.sort();
    Some(Plugin {
        id: id.to_owned(),
        root: installed.join(versions.iter().max_by(|a, b| compare_versions(a, b))?),
        data: plugins.join("data").join(format!("{name}-{marketplace}")),
        content_hash: OnceLock::new(),
    })
}

/// A version called `local` is newer than any other.
fn compare_versions(a: &str, b: &str) -> Ordering {
    let by_number = || match (semver::Version::parse(a), semver::Version::parse(b)) {
        (Ok(a), Ok(b)) => a.cmp(&b),
        _ => a.cmp(b),
    };
    match (a, b) {
        ("local", "local") => Ordering::Equal,
        ("local", _) => Ordering::Greater,
        (_, "local") => Ordering::Less,
        _ => by_number(),
    }
}

/// Adds the hooks of the enabled plugin `id`.
pub(super) fn load(config: &mut Config, id: &str, codex_home: &Path) {
    let Some(plugin) = find(id, codex_home).map(Arc::new) else {
        let message =
            format!("the plugin {id} is enabled but not installed, so no hook of it will run");
        let fix = format!("run `codex plugin add {}`", crate::text::shell_word(id));
        config.diagnostics.push(unusable(message).with_fix(fix));
        return;
    };
    tracing::debug!(?id, root = ?plugin.root, "found a plugin of Codex");
    let mut loader = Loader { config, plugin };
    if let Err(error) = loader.manifest() {
        let message = format!("{error}, so no hook of the plugin {id} will run");
        config.diagnostics.push(unusable(message));
    }
}

fn unusable(message: String) -> Diagnostic {
    Diagnostic::new(
        DiagnosticCode::PluginUnusable,
        Effect::HooksSkipped,
        message,
    )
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
        let mut documents = paths.iter().map(|path| Document::read(path, Format::Json));
        let manifest = documents.find_map(Result::transpose);
        let manifest =
            manifest.unwrap_or_else(|| Err(ConfigError::unreadable(&paths[0], "it is missing")))?;
        let root = manifest.parse()?;
        let declared = root
            .get("hooks")
            .filter(|node| !matches!(node.value, Shape::Null));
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
            let mut any_usable = false;
            for item in items {
                any_usable |= self.path(manifest, item);
            }
            return any_usable;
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
                for found in objects {
                    self.config.add(found);
                }
                true
            }
            Err(error) => {
                self.config.diagnostics.push(json::dropped(&error));
                false
            }
        }
    }

    /// Loads the file that `node` names. False if the path is not allowed.
    fn path(&mut self, manifest: &Document, node: &Node<'_>) -> bool {
        let text = node.text().unwrap_or_default();
        let parts = text.strip_prefix("./").and_then(|rest| {
            let parts = Path::new(rest).components();
            let parts = parts.filter(|part| *part != Component::CurDir);
            let names = parts.map(|part| match part {
                Component::Normal(name) => name.to_str(),
                _ => None,
            });
            names
                .collect::<Option<Vec<_>>>()
                .filter(|names| !names.is_empty())
        });
        let Some(parts) = parts else {
            let message = format!("the hooks in {text:?} will not run");
            self.config.diagnostics.push(
                Diagnostic::new(DiagnosticCode::Invalid, Effect::HooksSkipped, message)
                    .at(&manifest.origin.at(node.at))
                    .with_fix("a path must start with `./` and stay inside the plugin"),
            );
            return false;
        };
        self.file(&parts.join("/"));
        true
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
        let owner = Owner::Plugin(Arc::clone(&self.plugin));
        let key_origin = format!("{}:{name}", self.plugin.id);
        json::read(document, root, Source::Plugin, owner, key_origin)
    }
}
