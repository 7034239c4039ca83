//! Opening the log, which may be in a directory that all users share.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt as _, OpenOptionsExt as _, PermissionsExt};
use std::path::Path;

use nix::fcntl::OFlag;
use nix::unistd::geteuid;

use super::check_not_another_users;

const SETGID_AND_STICKY: u32 = 0o3000;

/// Opens or creates a regular file that only the user can write, to append to. Gives its size too.
pub(crate) fn open_private_log(path: &Path) -> io::Result<(File, u64)> {
    check_not_another_users(path)?;
    let mode = if is_for_a_collector(path) {
        0o640
    } else {
        0o600
    };
    let mut flags = OFlag::O_NONBLOCK;
    // In a shared directory, someone else's link could point at any of this user's files.
    match fs::symlink_metadata(path) {
        Ok(link) if link.is_symlink() && link.uid() != 0 && link.uid() != geteuid().as_raw() => {
            return Err(io::Error::other("it is a link that another user made"));
        }
        Ok(link) if link.is_symlink() => {}
        _ => flags |= OFlag::O_NOFOLLOW,
    }
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true).mode(mode);
    let file = options.custom_flags(flags.bits()).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.uid() != geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & 0o077 != mode & 0o077 {
        file.set_permissions(PermissionsExt::from_mode(mode))?;
    }
    Ok((file, metadata.len()))
}

/// Whether root has made the file's directory for all users to write to and one group to read from.
fn is_for_a_collector(file: &Path) -> bool {
    let dir = file.parent().and_then(|dir| fs::metadata(dir).ok());
    dir.is_some_and(|dir| dir.uid() == 0 && dir.mode() & SETGID_AND_STICKY == SETGID_AND_STICKY)
}

/// Lets every user add a log to `dir`, if it is missing and this is root. If root made it private,
/// as anyone else does, no other user could log.
pub(crate) fn create_shared_dir(dir: &Path) -> io::Result<()> {
    if !geteuid().is_root() {
        return Ok(());
    }
    check_not_another_users(dir)?;
    let missing: Vec<_> = dir.ancestors().take_while(|it| !it.exists()).collect();
    fs::create_dir_all(dir)?;
    for created in missing {
        // Others can add files, but not list, rename or delete what is there.
        let mode = if created == dir { 0o1733 } else { 0o755 };
        fs::set_permissions(created, PermissionsExt::from_mode(mode))?;
    }
    Ok(())
}
