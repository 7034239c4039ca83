use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use nix::fcntl::OFlag;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};

use super::unix_account::account;

/// The environment variables that every MCP server inherits.
#[cfg(feature = "mcp-client")]
pub(crate) const BASIC_VARIABLES: &[&str] = &[
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "__CF_USER_TEXT_ENCODING",
];

pub(crate) fn system_dir() -> PathBuf {
    "/etc".into()
}

/// The account's own shell if it speaks POSIX, as in Codex, which ignores `$SHELL`.
pub(crate) fn users_shell() -> (PathBuf, &'static [&'static str]) {
    let is_posix = |shell: &PathBuf| {
        ["bash", "zsh", "sh"]
            .iter()
            .any(|name| shell.ends_with(name))
    };
    let own = account().map(|it| it.shell.clone()).filter(is_posix);
    let mut candidates = own.into_iter().chain(["/bin/bash".into()]);
    match candidates.find(|shell| shell.is_file()) {
        Some(shell) => (shell, &["-c"]),
        None => system_shell(),
    }
}

pub(super) fn account_name() -> String {
    account().map_or_else(|| geteuid().to_string(), |it| it.name.clone())
}

pub(crate) fn system_shell() -> (PathBuf, &'static [&'static str]) {
    ("/bin/sh".into(), &["-c"])
}

/// What to start for `program`, where `path` replaces `PATH`. Here the system finds it by itself.
pub(crate) fn find_program(program: &Path, _path: Option<&str>) -> PathBuf {
    program.to_owned()
}

/// Fails if someone other than an administrator has put `file` below [`system_dir`]. Here only root
/// can.
pub(crate) fn check_made_by_administrator(_file: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn add_script(command: &mut Command, script: &str) {
    command.arg(script);
}

/// Makes the child lead a process group, away from our terminal.
pub(crate) fn isolate(command: &mut Command) {
    // A new session is what detaches a child from the terminal, but it costs a `fork` where a new
    // group takes only a `posix_spawn`. Without a terminal the two behave alike.
    static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());
    if !*HAS_TERMINAL {
        command.process_group(0);
        return;
    }
    // SAFETY: between `fork` and `exec` the closure calls only `setsid`, which is
    // async-signal-safe, and allocates nothing.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?));
    }
}

/// A child that was [`isolate`]d, and everything that it starts.
pub(crate) struct ProcessTree(Pid);

impl ProcessTree {
    /// `None` if the child has ended.
    pub fn of(child: &tokio::process::Child) -> Option<Self> {
        Some(Self(Pid::from_raw(child.id()?.try_into().ok()?)))
    }

    pub fn kill(&self) {
        // The group may be gone already.
        let _ = killpg(self.0, Signal::SIGKILL);
    }
}

pub(crate) fn exit_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Listens for SIGINT, SIGTERM and SIGHUP. The future gives the signal's number.
#[cfg(feature = "cli")]
pub(crate) fn termination() -> io::Result<impl Future<Output = i32>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => Signal::SIGINT as i32,
            _ = terminate.recv() => Signal::SIGTERM as i32,
            _ = hangup.recv() => Signal::SIGHUP as i32,
        }
    })
}

/// The cap that `ulimit -v` sets, in bytes.
pub(crate) fn address_space_limit() -> Option<u64> {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
    let (soft, _) = getrlimit(Resource::RLIMIT_AS).ok()?;
    (soft != RLIM_INFINITY).then_some(soft as _)
}

/// Opening a FIFO would otherwise wait for a writer.
pub(crate) fn open_without_waiting(path: &Path) -> io::Result<File> {
    let flags = OFlag::O_NONBLOCK.bits();
    OpenOptions::new().read(true).custom_flags(flags).open(path)
}

/// Options for a new file that only the user can read.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// Fails if this process is root's, and `path` is or would be in another user's directory, as it
/// is when `sudo` keeps `HOME`. That user could not use what root made there.
pub(crate) fn check_not_another_users(path: &Path) -> io::Result<()> {
    if !geteuid().is_root() {
        return Ok(());
    }
    let mut existing = path
        .ancestors()
        .filter_map(|dir| Some((dir, fs::metadata(dir).ok()?)));
    match existing.find(|(_, metadata)| metadata.is_dir()) {
        // A directory that everyone can write to, such as /tmp, is nobody's own.
        Some((dir, metadata)) if metadata.uid() != 0 && metadata.mode() & 0o002 == 0 => {
            let message = format!(
                "{} belongs to another user: run this as that user, or with root's own HOME",
                dir.display()
            );
            Err(io::Error::new(io::ErrorKind::PermissionDenied, message))
        }
        _ => Ok(()),
    }
}

/// Makes sure that `dir` exists, belongs to the user and is closed to others.
pub(crate) fn create_private_dir(dir: &Path) -> io::Result<()> {
    check_not_another_users(dir)?;
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)?;
    let metadata = fs::metadata(dir)?;
    if metadata.uid() != geteuid().as_raw() {
        let message = format!("{} belongs to another user", dir.display());
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(dir, PermissionsExt::from_mode(metadata.mode() & 0o700))?;
    }
    Ok(())
}

/// Whether nobody but the user can have written a file.
pub(crate) fn only_user_writes(metadata: &Metadata) -> bool {
    metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// Whether nobody but root can have written a file.
#[cfg(feature = "cli")]
pub(crate) fn only_root_writes(metadata: &Metadata) -> bool {
    metadata.uid() == 0 && metadata.mode() & 0o022 == 0
}

/// Gives a new file the owner and the permissions of the one that it replaces.
#[cfg(feature = "cli")]
pub(crate) fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    // Only root may give a file away, and only root needs to.
    let _ = std::os::unix::fs::fchown(new, Some(old.uid()), Some(old.gid()));
    new.set_permissions(old.permissions())
}

#[cfg(feature = "cli")]
pub(crate) fn as_umask_allows<'a, 'b, 'c>(
    builder: &'a mut tempfile::Builder<'b, 'c>,
) -> &'a mut tempfile::Builder<'b, 'c> {
    builder.permissions(PermissionsExt::from_mode(0o666))
}

/// A number that a file keeps when it is renamed. It may be reused once the file is deleted.
pub(crate) fn file_number(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Text that no other file has, and that a file keeps when a directory above it is renamed.
pub(crate) fn file_version(metadata: &Metadata) -> String {
    let (seconds, nanos) = (metadata.ctime(), metadata.ctime_nsec());
    format!("{}:{seconds}.{nanos}", metadata.ino())
}

/// Text that changes whenever the file does. It is based on the status-change time, which no program
/// can set back. `None` while a further write could still fall in the same tick of the clock.
pub(crate) fn change_stamp(metadata: &Metadata) -> Option<String> {
    let (seconds, nanos) = (metadata.ctime(), metadata.ctime_nsec());
    let tick = Duration::from_millis(if nanos == 0 { 2_000 } else { 20 });
    let changed = Duration::new(seconds.try_into().ok()?, nanos.try_into().ok()?);
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    let (device, inode, size) = (metadata.dev(), metadata.ino(), metadata.size());
    (now.checked_sub(changed)? > tick).then(|| format!("{device}:{inode}:{size}:{seconds}.{nanos}"))
}

/// Makes a write past [`file_size_limit`] fail with an error, where it would end the process.
///
/// The signal gets a handler that does nothing. Child processes would inherit an ignored signal,
/// but they do not inherit a handler.
#[cfg(feature = "cli")]
pub(crate) fn survive_file_size_limit() {
    use nix::sys::signal::{SigHandler, signal};
    extern "C" fn do_nothing(_: std::ffi::c_int) {}
    // SAFETY: a handler that does nothing is async-signal-safe.
    #[allow(unsafe_code)]
    unsafe {
        let inherited = signal(Signal::SIGXFSZ, SigHandler::Handler(do_nothing));
        if matches!(inherited, Ok(SigHandler::SigIgn)) {
            let _ = signal(Signal::SIGXFSZ, SigHandler::SigIgn);
        }
    }
}

/// The size past which a write to a file raises a signal, as `ulimit -f` sets it.
pub(crate) fn file_size_limit() -> u64 {
    use nix::sys::resource::{Resource, getrlimit};
    #[allow(clippy::useless_conversion, reason = "the type differs by platform")]
    getrlimit(Resource::RLIMIT_FSIZE).map_or(u64::MAX, |(soft, _)| soft.into())
}

/// Where an administrator's files are for a program that follows each system's own convention.
/// It is called `name` on macOS and Windows, and `unix_name` elsewhere.
#[cfg(feature = "cli")]
pub(crate) fn application_dir(name: &str, unix_name: &str) -> PathBuf {
    if cfg!(target_os = "macos") {
        Path::new("/Library/Application Support").join(name)
    } else {
        Path::new("/etc").join(unix_name)
    }
}

/// Lets every user read a file or enter a directory, and only its owner change it.
#[cfg(feature = "cli")]
pub(crate) fn open_to_all(path: &Path) -> io::Result<()> {
    let mode = if path.is_dir() { 0o755 } else { 0o644 };
    fs::set_permissions(path, PermissionsExt::from_mode(mode))
}

/// Whether every user can run a program, and only root can replace it.
#[cfg(feature = "cli")]
pub(crate) fn is_for_everyone(program: &Path) -> bool {
    // Owned by root, and others may execute it but not write to it.
    let is_safe = |metadata: Metadata| metadata.uid() == 0 && metadata.mode() & 0o003 == 0o001;
    let Ok(real) = fs::canonicalize(program) else {
        return false;
    };
    let mut parts = program.ancestors().chain(real.ancestors());
    parts.all(|part| fs::metadata(part).is_ok_and(is_safe))
}

#[cfg(feature = "cli")]
pub(crate) fn is_executable(path: &Path) -> bool {
    nix::unistd::access(path, nix::unistd::AccessFlags::X_OK).is_ok()
}
