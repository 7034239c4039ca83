//! Which `.codex/` folders are a project's layers, and which of them Codex trusts.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::config::git::{self, Worktree};

const LAYER_DIR: &str = ".codex";

pub(super) struct ProjectLayer {
    /// The `.codex/` that gives settings.
    pub dir: PathBuf,
    /// The one that gives hooks, which for a linked worktree is in the main checkout.
    pub hooks_dir: PathBuf,
    /// For an untrusted layer, the folder whose entry under `[projects]` would make Codex trust it.
    pub untrusted: Option<PathBuf>,
}

/// The layers from the project's root down to `start`.
pub(super) fn layers(start: &Path, home: Option<&Path>, settings: &Settings) -> Vec<ProjectLayer> {
    let has = |dir: &Path, marker: &str| match marker {
        ".git" => git::is_root(dir),
        _ => dir.join(marker).exists(),
    };
    let is_root = |dir: &&Path| match &settings.root_markers {
        Some(markers) => markers.iter().any(|marker| has(dir, marker)),
        None => git::is_root(dir),
    };
    let root = start.ancestors().find(is_root).unwrap_or(start);
    let checkout = start.ancestors().find(|dir| git::is_root(dir));
    let worktree = checkout.and_then(Worktree::at);
    let main = worktree.as_ref().and_then(Worktree::main_checkout);
    let repository = match &worktree {
        Some(worktree) if worktree.registered => main,
        _ => checkout,
    };
    let is_trusted = |dir: &Path| {
        let recorded = |dir: &Path| settings.projects.get(dir.to_str()?).copied();
        let resolved = dunce::canonicalize(dir).ok();
        resolved
            .as_deref()
            .and_then(recorded)
            .or_else(|| recorded(dir))
    };

    let mut layers = Vec::new();
    for folder in start.ancestors().take_while(|dir| dir.starts_with(root)) {
        let dir = folder.join(LAYER_DIR);
        if !dir.is_dir() || dunce::canonicalize(&dir).ok().as_deref() == home {
            continue;
        }
        let in_main = main
            .zip(checkout)
            .and_then(|(main, checkout)| Some(main.join(folder.strip_prefix(checkout).ok()?)));
        let mut candidates = [folder, root].into_iter().chain(repository);
        let untrusted = match candidates.find_map(|dir| Some((dir, is_trusted(dir)?))) {
            Some((_, true)) => None,
            Some((dir, false)) => Some(dir),
            None => repository.or(Some(root)),
        };
        layers.push(ProjectLayer {
            hooks_dir: in_main.map_or_else(|| dir.clone(), |folder| folder.join(LAYER_DIR)),
            dir,
            untrusted: untrusted.map(Path::to_owned),
        });
    }
    layers.reverse();
    layers
}
