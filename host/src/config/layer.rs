//! A layer of configuration that the caller supplies.

use std::path::PathBuf;

/// A layer of configuration that the caller supplies. It is trusted by being supplied.
#[derive(Clone, Debug)]
pub struct Layer {
    pub(super) path: PathBuf,
}

impl Layer {
    /// A JSON or TOML file. It follows Codex's rules, and may also hold `wasm` handlers.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }
}
