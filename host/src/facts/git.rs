//! The working tree and the branch at a path, read from git's own files.
//!
//! Starting `git` would take longer than the whole call, and would obey the configuration of a
//! repository that may be a stranger's.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{paths, reftable};
use crate::config::git::read_pointer;
use crate::files;
use crate::protocol::fact::{Checkout, PathKind};

const MAX_HEAD_BYTES: usize = 8 * 1024;

/// What the file `HEAD` names in a repository that keeps its references in reftables.
const REFTABLE_PLACEHOLDER: &str = "refs/heads/.invalid";

pub(super) enum Head {
    /// The full name of a reference, such as `refs/heads/main`. It need not exist yet.
    Symbolic(String),
    Detached,
}

/// The innermost working tree that holds `path`. Like git, this goes by where the path really is.
pub(super) fn checkout(path: &Path) -> io::Result<Option<Checkout>> {
    for root in paths::real(path)?.ancestors() {
        let Some(git_dir) = git_dir_of(root)? else {
            continue;
        };
        let branch = match head(&git_dir)? {
            Head::Symbolic(name) => name.strip_prefix("refs/heads/").map(str::to_owned),
            Head::Detached => None,
        };
        return Ok(Some(Checkout {
            root: as_written_in(path, root).to_string_lossy().into_owned(),
            repository: common_dir(git_dir)?.to_string_lossy().into_owned(),
            branch,
        }));
    }
    Ok(None)
}

/// The directory with the `HEAD` of the working tree whose top is `dir`, if there is such a tree.
fn git_dir_of(dir: &Path) -> io::Result<Option<PathBuf>> {
    let dot_git = dir.join(".git");
    if paths::kind(&dot_git)? == PathKind::Missing {
        return Ok(None);
    }
    if !dot_git.is_dir() {
        // A linked worktree or a submodule.
        return read_pointer(&dot_git, "gitdir:")
            .map(Some)
            .ok_or_else(damaged);
    }
    // Agents' sandboxes leave empty `.git` directories behind, which git looks past.
    if paths::kind(&dot_git.join("HEAD"))? == PathKind::Missing {
        return Ok(None);
    }
    dunce::canonicalize(dot_git).map(Some)
}

fn common_dir(git_dir: PathBuf) -> io::Result<PathBuf> {
    let pointer = git_dir.join("commondir");
    match paths::kind(&pointer)? {
        PathKind::Missing => Ok(git_dir),
        _ => read_pointer(&pointer, "").ok_or_else(damaged),
    }
}

fn head(git_dir: &Path) -> io::Result<Head> {
    let file = git_dir.join("HEAD");
    // With `core.preferSymlinkRefs`, HEAD is a link to the branch's file.
    if let Ok(target) = fs::read_link(&file)
        && target.starts_with("refs")
    {
        return Ok(Head::Symbolic(target.to_string_lossy().into_owned()));
    }
    let bytes = files::read(&file, MAX_HEAD_BYTES)?;
    let text = String::from_utf8_lossy(&bytes);
    match text.strip_prefix("ref:").map(str::trim) {
        Some(REFTABLE_PLACEHOLDER) => reftable::head(&git_dir.join("reftable")),
        Some(name) if name.starts_with("refs/") => Ok(Head::Symbolic(name.to_owned())),
        None if is_object_id(text.trim()) => Ok(Head::Detached),
        _ => Err(damaged()),
    }
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The directory above `path` that leads to `real_root`, so that a policy can compare the two.
/// There is none if a link leads from outside the working tree into the middle of it.
fn as_written_in<'a>(path: &'a Path, real_root: &'a Path) -> &'a Path {
    if path.starts_with(real_root) {
        return real_root;
    }
    path.ancestors()
        .find(|dir| dunce::canonicalize(dir).is_ok_and(|real| real == real_root))
        .unwrap_or(real_root)
}

pub(super) fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}
