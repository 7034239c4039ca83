//! When a file was created.

use std::path::Path;
use std::time::SystemTime;

/// `None` if the file system does not record it. With musl, the standard library never knows it.
#[cfg(target_os = "linux")]
pub(crate) fn created(path: &Path) -> Option<SystemTime> {
    use std::time::Duration;

    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

    let status = statx(CWD, path, AtFlags::empty(), StatxFlags::BTIME).ok()?;
    if status.stx_mask & StatxFlags::BTIME.bits() == 0 {
        return None;
    }
    let time = status.stx_btime;
    let since_epoch = Duration::new(time.tv_sec.try_into().ok()?, time.tv_nsec);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

/// `None` if the file system does not record it.
#[cfg(not(target_os = "linux"))]
pub(crate) fn created(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.created().ok()
}
