//! `hookbox new`

use std::path::{self, Component, Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context as _, bail, ensure};
use toml_edit::{Array, DocumentMut, Item};

use super::build::read_manifest;
use super::terminal::say;
use crate::files;
use crate::text::shell_word;

/// What stands for the crate's name in the template.
const PLACEHOLDER: &str = "POLICY_NAME";

/// `cargo package` would drop a folder that holds a `Cargo.toml`, and obey a `.gitignore`.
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

/// The SDK and a lock file for it, each file after a line `-- PATH --`.
const SDK: &str = include_str!("../../assets/sdk.txtar");

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The directory to make. Its last part names the crate and the policy
    #[arg(value_name = "NAME")]
    dir: PathBuf,
}

pub(super) fn run(Args { dir }: &Args) -> anyhow::Result<ExitCode> {
    let name = crate_name(dir)?;
    let cannot = || format!("cannot create {}", dir.display());
    let absolute = path::absolute(dir).with_context(cannot)?;
    fs::create_dir_all(absolute.parent().unwrap_or(&absolute)).with_context(cannot)?;
    match fs::create_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} already exists: choose another name", dir.display())
        }
        created => created.with_context(cannot)?,
    }
    let filled = (write_crate(dir, name).with_context(cannot))
        .and_then(|()| exclude_from_workspace(&dunce::canonicalize(dir)?));
    // All that is in the directory is ours, and a second try must not find it in the way.
    let edited = filled.inspect_err(|_| drop(fs::remove_dir_all(dir)))?;

    say!("Created the policy {name}.")?;
    if let Some(manifest) = edited {
        let manifest = manifest.display();
        say!("It is a workspace of its own, so it was added to `exclude` in {manifest}.")?;
    }
    let component = Path::new(".").join(dir).join(format!("{name}.wasm"));
    say!("Edit its src/lib.rs and cases.toml, and then:\n")?;
    say!(
        "  (cd {} && hookbox test)",
        shell_word(&dir.to_string_lossy())
    )?;
    say!("  hookbox add {}", shell_word(&component.to_string_lossy()))?;
    Ok(ExitCode::SUCCESS)
}

fn crate_name(dir: &Path) -> anyhow::Result<&str> {
    let name = dir.file_name().and_then(|name| name.to_str());
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let is_valid = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_allowed)
    };
    let name = name.filter(is_valid).with_context(|| {
        format!(
            "{dir:?} cannot name a crate: start with an ASCII letter, and go on with letters, \
             digits, `-` and `_`, as in no-prod-db"
        )
    })?;
    let is_the_sdk = name.replace('_', "-") == "hookbox-sdk";
    ensure!(!is_the_sdk, "{name} is the SDK's name: choose another");
    Ok(name)
}

fn write_crate(dir: &Path, name: &str) -> io::Result<()> {
    let template = TEMPLATE.map(|(path, text)| (path, text.replace(PLACEHOLDER, name)));
    for (path, text) in template.into_iter().chain(unbundle(SDK)) {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap_or(dir))?;
        fs::write(path, text)?;
    }
    Ok(())
}

fn unbundle(bundle: &str) -> Vec<(&str, String)> {
    let mut files = Vec::<(&str, String)>::new();
    for line in bundle.split_inclusive('\n') {
        let header = (line.strip_prefix("-- ")).and_then(|rest| rest.strip_suffix(" --\n"));
        match (header, files.last_mut()) {
            (Some(path), _) => files.push((path, String::new())),
            (None, Some((_, text))) => text.push_str(line),
            (None, None) => {}
        }
    }
    files
}

/// Cargo refuses a whole workspace when a pattern in its `members` takes in another workspace.
/// Gives the manifest that had to be edited, if any.
fn exclude_from_workspace(dir: &Path) -> anyhow::Result<Option<PathBuf>> {
    for root in dir.ancestors().skip(1) {
        let file = root.join("Cargo.toml");
        // Cargo will say what is wrong with a broken manifest, and the new crate does not need it.
        let Ok(mut manifest) = read_manifest(&file) else {
            continue;
        };
        if exclude(&mut manifest, dir.strip_prefix(root)?) {
            files::write_users_file(&file, manifest.to_string().as_bytes()).with_context(|| {
                format!("cannot add the crate to `exclude` in {}", file.display())
            })?;
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// Whether `manifest` changed. Excluding a directory needlessly does no harm, so a pattern counts
/// as matching everything below its fixed part.
fn exclude(manifest: &mut DocumentMut, dir: &Path) -> bool {
    let Some(workspace) = manifest
        .get_mut("workspace")
        .and_then(Item::as_table_like_mut)
    else {
        return false;
    };
    let paths = |key| {
        let listed = workspace
            .get(key)
            .and_then(Item::as_array)
            .into_iter()
            .flatten();
        listed
            .filter_map(|path| path.as_str())
            .map(|path| Path::new(path.trim_start_matches("./")))
    };
    let is_wild =
        |part: &Component<'_>| part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
    let takes_in = |member: &Path| {
        let fixed: PathBuf = member
            .components()
            .take_while(|part| !is_wild(part))
            .collect();
        fixed != member && dir.starts_with(fixed)
    };
    if !paths("members").any(takes_in) || paths("exclude").any(|path| dir.starts_with(path)) {
        return false;
    }
    let parts: Vec<_> = dir.iter().map(|part| part.to_string_lossy()).collect();
    let excluded = workspace.entry("exclude").or_insert(Array::new().into());
    (excluded
        .as_array_mut()
        .map(|excluded| excluded.push(parts.join("/"))))
    .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_new(workspace: &str, dir: &str) -> Option<String> {
        let mut manifest = format!("[workspace]\n{workspace}\n").parse().unwrap();
        exclude(&mut manifest, Path::new(dir)).then(|| manifest.to_string())
    }

    #[test]
    fn only_a_pattern_that_could_take_the_crate_in_gets_an_exclusion() {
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
