//! Finding out that an agent is on this machine, without running it.

use std::env;
use std::path::PathBuf;

use crate::platform;

/// `program` on `PATH`, or else the first of `dirs` that exists. An agent that runs inside an editor
/// has no program on `PATH`, and one that has never run has no directory.
pub(crate) fn program_or_dir(
    program: &str,
    dirs: impl IntoIterator<Item = PathBuf>,
) -> Option<PathBuf> {
    let names = [
        program.to_owned(),
        format!("{program}{}", env::consts::EXE_SUFFIX),
    ];
    let search_path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&search_path)
        .filter(|dir| dir.is_absolute())
        .flat_map(|dir| names.each_ref().map(|name| dir.join(name)))
        .find(|file| file.is_file() && platform::is_executable(file))
        .or_else(|| dirs.into_iter().find(|dir| dir.is_dir()))
}
