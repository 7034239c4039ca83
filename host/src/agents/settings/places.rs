//! Where agents keep their settings files.

use std::fs;
use std::path::{self, Path, PathBuf};

use crate::dirs::Dirs;
use crate::platform;

/// Where an agent's administrator keeps its settings, on each system.
#[derive(Debug)]
pub(in crate::agents) struct ManagedDir {
    /// From `/etc`, or from the directory that takes its place.
    pub in_etc: &'static str,
    pub macos: &'static str,
    /// From `ProgramData`, or from the directory that takes its place.
    pub windows: &'static str,
}

impl ManagedDir {
    pub fn path(&self, dirs: &Dirs) -> PathBuf {
        if cfg!(windows) {
            dirs.system.join(self.windows)
        } else if cfg!(target_os = "macos") && dirs.system == platform::system_dir() {
            self.macos.into()
        } else {
            dirs.system.join(self.in_etc)
        }
    }
}

/// The absolute paths of `names` in `dir`, if there is such a directory.
pub(in crate::agents) fn files_in(dir: Option<&Path>, names: &[&str]) -> Vec<PathBuf> {
    names
        .iter()
        .filter_map(|name| path::absolute(dir?.join(name)).ok())
        .collect()
}

/// The JSON files in `dir` that are not hidden, in the order of their names.
pub(in crate::agents) fn json_files_in(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == "json"))
        .collect();
    files.sort();
    files
}
