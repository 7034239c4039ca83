//! A plugin that brings hooks into an agent.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::digest::Digest;

/// An installed and enabled plugin.
#[derive(Debug)]
pub(crate) struct Plugin {
    /// `<name>@<marketplace>`.
    pub id: String,
    pub root: PathBuf,
    /// The directory in which it may keep files.
    pub data: PathBuf,
    /// The hash of all its files. It is computed only for a plugin that has hooks.
    pub content_hash: OnceLock<Digest>,
}

impl Plugin {
    /// What its commands get, as variables and as `${NAME}` placeholders.
    pub fn variables(&self) -> Vec<(&'static str, PathBuf)> {
        vec![
            ("PLUGIN_ROOT", self.root.clone()),
            ("CLAUDE_PLUGIN_ROOT", self.root.clone()),
            ("PLUGIN_DATA", self.data.clone()),
            ("CLAUDE_PLUGIN_DATA", self.data.clone()),
        ]
    }
}
