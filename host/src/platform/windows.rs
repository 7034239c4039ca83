//! Files are kept private by the access lists of the user's profile, which new files inherit.

mod owner;
mod process;

use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::os::windows::fs::MetadataExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{env, io};

pub(crate) use self::process::{ProcessTree, isolate};

#[cfg(feature = "mcp-client")]
pub(crate) const BASIC_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];

pub(crate) fn system_dir() -> PathBuf {
    env::var_os("ProgramData").map_or_else(|| r"C:\ProgramData".into(), PathBuf::from)
}

/// PowerShell, as in Codex, and the newer one if there are both.
pub(crate) fn users_shell() -> (PathBuf, &'static [&'static str]) {
    // Wine has only a program of that name, which runs nothing and reports success.
    let is_complete = |shell: &PathBuf| shell.with_file_name("types.ps1xml").exists();
    let built_in = || which::which_global("powershell").ok().filter(is_complete);
    match which::which_global("pwsh").ok().or_else(built_in) {
        Some(shell) => (shell, &["-NoProfile", "-Command"]),
        None => system_shell(),
    }
}

/// Windows by itself adds only `.exe` to a name, and so would not find `npx`, which is `npx.cmd`.
pub(crate) fn find_program(program: &Path, path: Option<&str>) -> PathBuf {
    let path = path.map(OsString::from).or_else(|| env::var_os("PATH"));
    let found = which::which_in_global(program, path).ok();
    found
        .and_then(|mut programs| programs.next())
        .unwrap_or_else(|| program.to_owned())
}

/// Every user may add files to `ProgramData`, and a managed hook runs for all users with no approval.
pub(crate) fn check_made_by_administrator(file: &Path) -> io::Result<()> {
    let is_shared = file.starts_with(system_dir());
    if !is_shared || owner::is_administrator(&File::open(file)?)? {
        return Ok(());
    }
    Err(io::Error::new(
        io::ErrorKind::PermissionDenied,
        "its owner is neither Administrators nor SYSTEM, so any user may have put it there: an \
         administrator can delete it, or accept it with `takeown /A /F FILE`",
    ))
}

pub(super) fn account_name() -> String {
    whoami::username().unwrap_or_else(|_| "unknown".into())
}

/// Where the home is not known in the usual way, Windows has no other record of it.
pub(crate) fn account_home() -> Option<PathBuf> {
    None
}

pub(crate) fn system_shell() -> (PathBuf, &'static [&'static str]) {
    let shell = env::var_os("COMSPEC").unwrap_or_else(|| "cmd.exe".into());
    (shell.into(), &["/D", "/S", "/C"])
}

/// `cmd` takes the rest of the line as it stands; other shells split it by the usual rules.
pub(crate) fn add_script(command: &mut Command, script: &str) {
    let shell = Path::new(command.get_program()).file_stem();
    if shell.is_some_and(|name| name.eq_ignore_ascii_case("cmd")) {
        command.raw_arg(format!("\"{script}\""));
    } else {
        command.arg(script);
    }
}

pub(crate) fn exit_signal(_: ExitStatus) -> Option<i32> {
    None
}

#[cfg(feature = "cli")]
pub(crate) fn termination() -> io::Result<impl Future<Output = i32>> {
    const SIGINT: i32 = 2;
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        SIGINT
    })
}

pub(crate) fn address_space_limit() -> Option<u64> {
    None
}

pub(crate) fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub(crate) fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub(crate) fn create_private_dir(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)
}

/// What an administrator creates in a user's profile inherits that user's access.
#[cfg(feature = "cli")]
pub(crate) fn check_not_another_users(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn only_user_writes(_: &Metadata) -> bool {
    true
}

#[cfg(feature = "cli")]
pub(crate) fn only_root_writes(_: &Metadata) -> bool {
    true
}

#[cfg(feature = "cli")]
pub(crate) fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

#[cfg(feature = "cli")]
pub(crate) fn as_umask_allows<'a, 'b, 'c>(
    builder: &'a mut tempfile::Builder<'b, 'c>,
) -> &'a mut tempfile::Builder<'b, 'c> {
    builder
}

pub(crate) fn change_stamp(metadata: &Metadata) -> Option<String> {
    let settled = metadata.modified().ok()?.elapsed().ok()? > Duration::from_secs(2);
    let (created, written) = (metadata.creation_time(), metadata.last_write_time());
    settled.then(|| format!("{created}:{written}:{}", metadata.file_size()))
}

/// The directory inherits its access list, so there is nothing to arrange.
pub(crate) fn create_shared_dir(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn open_private_log(path: &Path) -> io::Result<(File, u64)> {
    let file = private_file()
        .read(true)
        .append(true)
        .create(true)
        .open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

#[cfg(feature = "cli")]
pub(crate) fn survive_file_size_limit() {}

pub(crate) fn file_size_limit() -> u64 {
    u64::MAX
}

#[cfg(feature = "cli")]
pub(crate) fn application_dir(name: &str, _unix_name: &str) -> PathBuf {
    Path::new(r"C:\Program Files").join(name)
}

#[cfg(feature = "cli")]
pub(crate) fn open_to_all(_: &Path) -> io::Result<()> {
    Ok(())
}

#[cfg(feature = "cli")]
pub(crate) fn is_for_everyone(program: &Path) -> bool {
    env::home_dir().is_none_or(|home| !program.starts_with(home))
}

#[cfg(feature = "cli")]
pub(crate) fn is_executable(_: &Path) -> bool {
    true
}

/// The time of creation, which a file keeps when it is renamed.
pub(crate) fn file_number(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}

/// Text that a copy of the file does not have, because the copy is created later.
pub(crate) fn file_version(metadata: &Metadata) -> String {
    let (created, written) = (metadata.creation_time(), metadata.last_write_time());
    format!("{created}:{written}")
}
