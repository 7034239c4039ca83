//! Everything that differs between operating systems. `docs/installing.md` says what is tested.

#[cfg(feature = "cli")]
mod created;
#[cfg(feature = "cli")]
pub(crate) use created::created;

mod identity;
pub(crate) use identity::{host_name, user_name};

#[cfg(unix)]
mod unix_account;
#[cfg(unix)]
pub(crate) use unix_account::account_home;

#[cfg(unix)]
mod unix_log;
#[cfg(unix)]
pub(crate) use unix_log::{create_shared_dir, open_private_log};

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub(crate) use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub(crate) use windows::*;
