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

/// A clone, or one of its linked worktrees.
pub(crate) struct Checkout<'a> {
    pub root: &'a Path,
    /// The git directory that all worktrees of the repository share.
    pub common_dir: PathBuf,
}

impl<'a> Checkout<'a> {
    /// The innermost checkout that holds `dir`.
    pub fn around(dir: &'a Path) -> Option<Self> {
        let root = dir.ancestors().find(|dir| is_root(dir))?;
        let common_dir = match Worktree::at(root) {
            Some(worktree) if worktree.registered => worktree.common_dir,
            _ => root.join(".git"),
        };
        Some(Self { root, common_dir })
    }

    /// The same folder in the main checkout, if this is a linked worktree.
    pub fn in_main_checkout(&self, folder: &Path) -> Option<PathBuf> {
        let main = self.common_dir.parent()?;
        let inner = folder.strip_prefix(self.root).ok()?;
        let is_linked = main != self.root && self.common_dir.ends_with(".git");
        is_linked.then(|| main.join(inner).components().collect())
    }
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
