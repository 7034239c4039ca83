//! Creating the crate for a new policy.

use std::path::{self, Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, bail, ensure};
use serde_json::Value;

use super::sdk_copy;
use crate::document::EditableFile;

/// What stands for the crate's name in the template.
const PLACEHOLDER: &str = "POLICY_NAME";

/// The new crate's files. Two are stored under other names, because `cargo package` would leave out
/// a directory that has a `Cargo.toml`, and would obey a `.gitignore`.
const TEMPLATE: [(&str, &str); 4] = [
    (
        ".gitignore",
        include_str!("../../assets/template/gitignore"),
    ),
    (
        "Cargo.toml",
        include_str!("../../assets/template/manifest.toml"),
    ),
    (
        "cases.toml",
        include_str!("../../assets/template/cases.toml"),
    ),
    ("src/lib.rs", include_str!("../../assets/template/lib.rs")),
];

const MEMBERS: &str = "/workspace/members";
const EXCLUDE: &str = "/workspace/exclude";

#[derive(Debug)]
pub(crate) struct NewCrate {
    pub name: String,
    /// The manifest of an enclosing workspace, if the crate had to be added to its `exclude`.
    pub edited_workspace: Option<PathBuf>,
}

/// Creates the directory `dir`, and in it a crate with the same name.
pub(crate) fn create(dir: &Path) -> anyhow::Result<NewCrate> {
    let name = crate_name(dir)?;
    let cannot_create = || format!("cannot create {}", dir.display());
    if let Some(parent) = path::absolute(dir).with_context(cannot_create)?.parent() {
        fs::create_dir_all(parent).with_context(cannot_create)?;
    }
    match fs::create_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} already exists: choose another name", dir.display())
        }
        result => result.with_context(cannot_create)?,
    }
    let result = write_crate(dir, name)
        .with_context(cannot_create)
        .and_then(|()| exclude_from_workspace(&dunce::canonicalize(dir)?));
    if result.is_err() {
        // Everything in the directory is ours, and it would be in the way of a second attempt.
        let _ = fs::remove_dir_all(dir);
    }
    Ok(NewCrate {
        name: name.to_owned(),
        edited_workspace: result?,
    })
}

fn crate_name(dir: &Path) -> anyhow::Result<&str> {
    let name = dir.file_name().and_then(|name| name.to_str());
    let Some(name) = name.filter(|name| is_valid_crate_name(name)) else {
        bail!(
            "{dir:?} cannot name a crate: start with an ASCII letter, and use only letters, \
             digits, `-` and `_`, as in no-prod-db"
        );
    };
    let is_the_sdk = name.replace('_', "-") == "hookbox-sdk";
    ensure!(!is_the_sdk, "{name} is the SDK's name: choose another");
    Ok(name)
}

fn is_valid_crate_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_allowed)
}

fn write_crate(dir: &Path, name: &str) -> io::Result<()> {
    let template = TEMPLATE.map(|(path, text)| (path.to_owned(), text.replace(PLACEHOLDER, name)));
    for (path, text) in template.into_iter().chain(sdk_copy::files_for_new_crate()?) {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap_or(dir))?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// The new crate is a workspace of its own, and Cargo rejects an enclosing workspace if a glob in
/// its `members` matches such a crate. Returns the manifest that had to be edited, if any.
fn exclude_from_workspace(dir: &Path) -> anyhow::Result<Option<PathBuf>> {
    for root in dir.ancestors().skip(1) {
        let file = root.join("Cargo.toml");
        // The new crate does not need this manifest, and if it is broken, Cargo will say so.
        let Ok(mut manifest) = EditableFile::read(&file) else {
            continue;
        };
        let relative = dir.strip_prefix(root)?;
        if needs_exclusion(&manifest, relative) {
            let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
            let end = manifest.list(EXCLUDE).len();
            manifest
                .set(&format!("{EXCLUDE}/{end}"), &parts.join("/").into())
                .and_then(|()| manifest.save())
                .context("cannot add the crate to the workspace's `exclude`")?;
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn needs_exclusion(manifest: &EditableFile, dir: &Path) -> bool {
    let paths = |pointer| {
        let paths = manifest.list(pointer).iter().filter_map(Value::as_str);
        paths.map(|path| Path::new(path.trim_start_matches("./")))
    };
    paths(MEMBERS).any(|member| glob_may_match(member, dir))
        && !paths(EXCLUDE).any(|path| dir.starts_with(path))
}

/// A needless exclusion does no harm, so a glob counts as matching everything below its fixed start.
fn glob_may_match(glob: &Path, dir: &Path) -> bool {
    let is_fixed =
        |part: &Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
    let fixed_start: PathBuf = glob.components().take_while(is_fixed).collect();
    fixed_start != glob && dir.starts_with(fixed_start)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workspace's manifest after `dir` is created, if it was edited.
    fn after_new(workspace: &str, dir: &str) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        let manifest = format!("[workspace]\n{workspace}\n");
        fs::write(root.path().join("Cargo.toml"), manifest).unwrap();
        let edited = create(&root.path().join(dir)).unwrap().edited_workspace?;
        Some(fs::read_to_string(edited).unwrap())
    }

    #[test]
    fn the_rest_of_the_workspaces_manifest_is_kept_byte_for_byte() {
        assert_eq!(
            after_new("# ours\r\nmembers = ['*']\r\nexclude = []", "guard").unwrap(),
            "[workspace]\n# ours\r\nmembers = ['*']\r\nexclude = [\"guard\"]\n"
        );
    }

    #[test]
    fn a_new_crate_is_named_after_its_directory_and_can_be_found_by_build() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("policies/no-prod");
        assert_eq!(create(&dir).unwrap().name, "no-prod");
        let package = crate::manage::build::Package::read(dir.clone()).unwrap();
        assert_eq!(package.component(), dir.join("no-prod.wasm"));
        assert!(!package.sdk_copy().unwrap().unwrap().is_stale());
        let error = create(&dir).unwrap_err().to_string();
        assert!(error.contains("already exists"), "{error}");
    }

    #[test]
    fn only_a_glob_that_could_match_the_crate_gets_an_exclusion() {
        assert_eq!(
            after_new("members = ['./crates/*'] # all", "crates/guard").unwrap(),
            "[workspace]\nmembers = ['./crates/*'] # all\nexclude = [\"crates/guard\"]\n"
        );
        assert_eq!(
            after_new("members = ['*']\nexclude = ['docs']", "guard").unwrap(),
            "[workspace]\nmembers = ['*']\nexclude = ['docs', \"guard\"]\n"
        );
        assert_eq!(
            after_new("members = ['crates/*', 'app']", "app/guard"),
            None
        );
        assert_eq!(
            after_new("members = ['*']\nexclude = ['guard']", "guard"),
            None
        );
    }
}
