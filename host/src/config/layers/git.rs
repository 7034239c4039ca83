//! What a checkout's `.git` says, read without running git.

use std::path::{Path, PathBuf};

use crate::files;

const MAX_POINTER_BYTES: usize = 64 * 1024;

/// Whether `dir` is the top of a checkout. A `.git` folder counts only if it holds `HEAD`.
pub(crate) fn is_root(dir: &Path) -> bool {
    let git = dir.join(".git");
    git.metadata()
        .is_ok_and(|metadata| !metadata.is_dir() || git.join("HEAD").exists())
}

/// A checkout whose `.git` is a file that names `<common>/worktrees/<name>`.
pub(crate) struct Worktree {
    /// The directory that all worktrees of the repository share.
    pub common_dir: PathBuf,
    /// The repository points back to this checkout. Without that, any folder could claim to be a
    /// worktree of a trusted repository.
    pub registered: bool,
}

impl Worktree {
    pub fn at(root: &Path) -> Option<Self> {
        let pointer = root.join(".git");
        let own_dir = read_pointer(&pointer, "gitdir:")?;
        let worktrees = own_dir.parent().filter(|dir| dir.ends_with("worktrees"))?;
        let common_dir = worktrees.parent()?.to_owned();
        let points_back = read_pointer(&own_dir.join("gitdir"), "").is_some_and(|back| {
            dunce::canonicalize(root).is_ok_and(|root| root.join(".git") == back)
        });
        let shares = read_pointer(&own_dir.join("commondir"), "").as_ref() == Some(&common_dir);
        Some(Self {
            common_dir,
            registered: points_back && shares,
        })
    }

    pub fn main_checkout(&self) -> Option<&Path> {
        self.common_dir.parent()
    }
}

/// The existing path that `file` holds after `prefix`, which may be relative to the file.
pub(crate) fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(files::read(file, MAX_POINTER_BYTES).ok()?).ok()?;
    let target = text.trim().strip_prefix(prefix)?.trim();
    dunce::canonicalize(file.parent()?.join(target)).ok()
}
