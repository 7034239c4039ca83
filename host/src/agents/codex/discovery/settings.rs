//! The settings in Codex's TOML files that decide which hooks load. A later layer wins.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::approvals::HookState;
use crate::config::{ServerEntries, Strictness};
use crate::diagnostic::{ConfigError, Origin};
use crate::document::decode::{lenient, mismatch};
use crate::document::{Document, Field, Node, Shape};

/// A boolean, and where it was set.
#[derive(Clone)]
pub(super) struct Switch {
    pub on: bool,
    pub origin: Origin,
}

#[derive(Clone, Default)]
pub(super) struct Features {
    hooks: Option<Switch>,
    old_name: Option<Switch>,
    pub plugins: Option<Switch>,
}

#[derive(Default)]
pub(super) struct Settings {
    pub features: Features,
    /// Whether each is trusted, by its path as written.
    pub projects: BTreeMap<String, bool>,
    pub root_markers: Option<Vec<String>>,
    /// Whether each is enabled, by `<name>@<marketplace>`.
    pub plugins: BTreeMap<String, bool>,
    pub servers: ServerEntries,
}

#[derive(Deserialize)]
struct FeaturesEntry {
    hooks: Option<bool>,
    codex_hooks: Option<bool>,
    plugins: Option<bool>,
}

#[derive(Deserialize)]
struct ProjectEntry {
    trust_level: Option<TrustLevel>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TrustLevel {
    Trusted,
    Untrusted,
}

#[derive(Deserialize)]
struct PluginEntry {
    enabled: Option<bool>,
}

/// The value of `key` in `table`, where there is one.
pub(super) fn value<T: DeserializeOwned>(
    document: &Document,
    table: &Node<'_>,
    key: &str,
) -> Result<Option<T>, ConfigError> {
    let value = table.get(key).map(|node| lenient(key, node)).transpose();
    value.map_err(|error| document.error(error))
}

/// The `[hooks.state]` of one file.
pub(super) fn states(
    document: &Document,
    root: &Node<'_>,
) -> Result<BTreeMap<String, HookState>, ConfigError> {
    let states: Option<BTreeMap<String, _>> = match root.get("hooks") {
        Some(hooks) => value(document, hooks, "state")?,
        None => None,
    };
    let states = states.into_iter().flatten();
    Ok(states
        .map(|(key, state)| (key.trim().to_owned(), state))
        .collect())
}

impl Features {
    pub fn read(&mut self, document: &Document, root: &Node<'_>) -> Result<(), ConfigError> {
        let Some(entry) = value::<FeaturesEntry>(document, root, "features")? else {
            return Ok(());
        };
        // A few of Codex's features take a table of options.
        for Field { name, node, .. } in root.get("features").map_or(&[][..], Node::fields) {
            if !matches!(node.value, Shape::Bool(_) | Shape::Table(_)) {
                return Err(document.error(mismatch(name, node, "true or false")));
            }
        }
        let switches = [
            (&mut self.hooks, "hooks", entry.hooks),
            (&mut self.old_name, "codex_hooks", entry.codex_hooks),
            (&mut self.plugins, "plugins", entry.plugins),
        ];
        for (switch, key, on) in switches {
            if let Some((on, node)) = on.zip(root.get("features").and_then(|table| table.get(key)))
            {
                let origin = document.origin.at(node.at);
                *switch = Some(Switch { on, origin });
            }
        }
        Ok(())
    }

    /// The old name counts only where no layer uses the new one.
    pub fn hooks(&self) -> Option<&Switch> {
        self.hooks.as_ref().or(self.old_name.as_ref())
    }
}

impl Settings {
    pub fn read(&mut self, document: &Document, root: &Node<'_>) -> Result<(), ConfigError> {
        self.features.read(document, root)?;
        let projects: Option<BTreeMap<String, ProjectEntry>> = value(document, root, "projects")?;
        for (path, entry) in projects.into_iter().flatten() {
            let trusted = entry.trust_level.map(|level| level == TrustLevel::Trusted);
            self.projects.extend(trusted.map(|trusted| (path, trusted)));
        }
        let markers = value(document, root, "project_root_markers")?;
        self.root_markers = markers.or(self.root_markers.take());
        let plugins: Option<BTreeMap<String, PluginEntry>> = value(document, root, "plugins")?;
        for (id, entry) in plugins.into_iter().flatten() {
            let enabled = self.plugins.entry(id).or_insert(true);
            *enabled = entry.enabled.unwrap_or(*enabled);
        }
        self.servers.read(document, root, Strictness::Lenient)
    }
}
