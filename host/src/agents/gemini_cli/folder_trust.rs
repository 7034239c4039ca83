//! Whether Gemini trusts a folder. In one that it does not, it skips every hook and still runs tools.

use std::env;
use std::path::{Path, PathBuf};

use super::env_file::EnvFile;
use super::install::{PROJECT_FILE, user_dir};
use crate::agents::inspection::{problem, switched_off, switched_off_by_variable};
use crate::agents::settings::{Scope, Settings};
use crate::agents::wire::dir_in_variable;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::document::EditableFile;

const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const TRUST_SWITCH: &str = "/security/folderTrust/enabled";

/// Why no hook would run in `dir`, or else a warning if the user has yet to decide. Each of `files`
/// overrides those after it.
#[allow(clippy::result_large_err, reason = "`Ok` is just as large")]
pub(super) fn check(
    settings: &Settings<'_>,
    files: &[EditableFile],
    env_file: Option<&EnvFile>,
    dir: &Path,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let is_set = |name, value: &str| env::var_os(name).is_some_and(|it| it == value);
    for (name, value) in [
        ("GEMINI_RESTRICTED_MODE", "true"),
        (TRUST_VARIABLE, "false"),
    ] {
        if is_set(name, value) {
            return Err(switched_off_by_variable(name));
        }
        if let Some(file) = env_file
            && env::var_os(name).is_none()
            && file.get(name) == Some(value)
        {
            let setting = format!("`{name}={value}`");
            return Err(switched_off(setting, "remove that line").in_file(&file.path));
        }
    }
    // A project has no say in whether it is trusted.
    let users_files = settings.files(Scope::User);
    let switch = files
        .iter()
        .filter(|file| !file.path.ends_with(PROJECT_FILE) || users_files.contains(&file.path))
        .find_map(|file| file.get(TRUST_SWITCH));
    if is_set(TRUST_VARIABLE, "true") || switch.is_some_and(|on| *on == false) {
        return Ok(None);
    }

    let path = dir_in_variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .or_else(|| Some(user_dir(settings.dirs)?.join("trustedFolders.json")));
    let list = path.and_then(|path| settings.read_file(&path).ok());
    let fix = "start Gemini CLI here and trust the folder, with /permissions if it does not ask";
    let not_trusted = |message| problem(DiagnosticCode::ProjectNotTrusted, message, fix);
    match list
        .as_ref()
        .and_then(|list| Some((list, is_trusted(list, dir)?)))
    {
        Some((_, true)) => Ok(None),
        Some((list, false)) => {
            let message =
                "this folder is not trusted, so Gemini CLI runs its tools without hookbox";
            Err(not_trusted(message).in_file(&list.path))
        }
        None => Ok(Some(not_trusted(
            "Gemini CLI has not been told to trust this folder, and runs hooks only where it has",
        ))),
    }
}

/// What the longest rule that covers `dir` says, if there is one.
fn is_trusted(list: &EditableFile, dir: &Path) -> Option<bool> {
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| PathBuf::from(path));
    let dir = real(dir);
    let rules = list.get("")?.as_object()?.iter();
    let covering = rules.filter(|(path, level)| {
        let path = Path::new(path);
        let parent = path.parent().filter(|_| *level == "TRUST_PARENT");
        dir.starts_with(real(parent.unwrap_or(path)))
    });
    let (_, level) = covering.max_by_key(|(path, _)| path.len())?;
    Some(level != "DO_NOT_TRUST")
}
