//! What is at a path, and where it leads. No file is opened.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::protocol::fact::PathKind;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A link in the path's last part is not followed.
pub(super) fn kind(path: &Path) -> io::Result<PathKind> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_symlink() => Ok(PathKind::Symlink),
        Ok(metadata) if metadata.is_dir() => Ok(PathKind::Directory),
        Ok(metadata) if metadata.is_file() => Ok(PathKind::File),
        Ok(_) => Ok(PathKind::Other),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(PathKind::Missing),
        Err(error) => Err(error),
    }
}

/// `path` with every link followed. Unlike `canonicalize`, this also works for a file that does
/// not exist yet, and for a link to one: writing to that link would create the file.
///
/// [`files::resolve_links`](crate::files::resolve_links) would also correct the case of each name,
/// and a policy compares the result with the paths in its event.
pub(super) fn real(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    let mut links_left = MAX_LINKS;
    follow(path, &mut resolved, &mut links_left)?;
    Ok(resolved)
}

fn follow(path: &Path, resolved: &mut PathBuf, links_left: &mut usize) -> io::Result<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(part),
            Component::Normal(name) => {
                resolved.push(name);
                if kind(resolved)? == PathKind::Symlink {
                    *links_left = links_left
                        .checked_sub(1)
                        .ok_or_else(|| io::Error::other("it is a loop of symbolic links"))?;
                    let target = fs::read_link(&resolved)?;
                    resolved.pop();
                    follow(dunce::simplified(&target), resolved, links_left)?;
                }
            }
        }
    }
    Ok(())
}
