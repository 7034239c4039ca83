//! Finding the layers further down a project, which apply only to an agent that starts there.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::LoadedHooks;
use crate::config::{PROJECT_DIR, Source};
use crate::host::Host;

/// The search ends here, so that it stays quick in a home directory or a huge checkout.
const MAX_FOLDERS: usize = 20_000;

/// These hold nobody's own hooks, and most of a project's folders.
const SKIPPED_FOLDERS: [&str; 4] = [".git", ".venv", "node_modules", "target"];

/// The `.hookbox/` directories of the project that were not loaded, and need a decision or a fix.
pub(super) fn waiting_layers(host: &Host, loaded: &LoadedHooks) -> Vec<PathBuf> {
    let project = &loaded.config.project;
    let project = dunce::canonicalize(project).unwrap_or_else(|_| project.clone());
    let is_loaded = |dir: &Path| loaded.config.layers.iter().any(|layer| layer.dir == dir);
    let mut found = layers_below(project);
    found.retain(|dir| !is_loaded(dir) && is_waiting(host, dir));
    found.sort();
    found
}

fn layers_below(project: PathBuf) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut queue = VecDeque::from([project]);
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = queue.pop_front() else {
            break;
        };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name == PROJECT_DIR {
                found.push(entry.path());
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
            {
                queue.push_back(entry.path());
            }
        }
    }
    found
}

fn is_waiting(host: &Host, dir: &Path) -> bool {
    let Some(folder) = dir.parent() else {
        return false;
    };
    let mut search = host.search().clone();
    search.agents_layers = false;
    search.project = Some(folder.to_owned());
    let Ok(nested) = LoadedHooks::read(host, search, folder) else {
        return true;
    };
    let mut hooks = nested.review.hooks.iter();
    hooks.any(|reviewed| reviewed.is_pending() && reviewed.hook.source == Source::Project)
        || nested.config.errors().any(|it| it.file().starts_with(dir))
}
