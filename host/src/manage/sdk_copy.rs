//! The copy of the SDK in a policy's crate: writing it, and bringing it up to date.
//!
//! A record in the copy has the digest of each file as hookbox wrote it. That is how an update tells
//! a file that is merely old from one that the author has edited.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::files::{self, MIB};

/// The SDK and a lock file for it, as a txtar archive: each file follows a line `-- PATH --`.
const ARCHIVE: &str = include_str!("../../assets/sdk.txtar");

/// hookbox 0.1.0 wrote no record. This is the one that it would have written.
const FIRST_RECORD: &str = include_str!("../../assets/sdk-0.1.0.json");

/// Where `hookbox new` puts the copy.
pub(super) const DIR: &str = "sdk";
const RECORD_FILE: &str = "hookbox-sdk.json";
const RECORD_VERSION: u32 = 1;
const MAX_FILE_BYTES: usize = 16 * MIB;

#[derive(Debug, Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The version of hookbox that wrote the copy.
    hookbox: String,
    /// The digest of each file, by its path in the copy.
    files: BTreeMap<String, String>,
}

/// A copy that exists.
#[derive(Debug)]
pub(crate) struct SdkCopy {
    pub dir: PathBuf,
    record: Record,
}

/// What an update did.
#[derive(Debug, Default)]
pub(crate) struct Update {
    /// How many files were written or removed.
    pub changed_files: usize,
    /// Edited files that the new SDK does not change, and that therefore stay as they are.
    pub kept: Vec<PathBuf>,
    /// Edited files that had to make way, each with the name that it has been given.
    pub set_aside: Vec<(PathBuf, PathBuf)>,
}

/// The files that a new crate gets beside its template, by their paths in the crate.
pub(super) fn files_for_new_crate() -> serde_json::Result<Vec<(String, String)>> {
    let mut files = Vec::from_iter(unpack().map(|(path, text)| (path.to_owned(), text)));
    files.push((format!("{DIR}/{RECORD_FILE}"), Record::current().to_text()?));
    Ok(files)
}

impl SdkCopy {
    /// The copy at `dependency`, the path by which the crate in `crate_dir` names the SDK. `None`
    /// if hookbox did not write what is there, as for a checkout of hookbox itself.
    pub fn open(crate_dir: &Path, dependency: &str) -> anyhow::Result<Option<Self>> {
        let dir = crate_dir.join(dependency);
        let file = dir.join(RECORD_FILE);
        let text = match read(&file)? {
            Some(text) => text,
            None if Path::new(dependency.trim_start_matches("./")) == Path::new(DIR) => {
                FIRST_RECORD.into()
            }
            None => return Ok(None),
        };
        let record = Record::parse(&text).with_context(|| {
            let file = file.display();
            format!("cannot use {file}: restore it, or delete it and run `hookbox update-sdk`")
        })?;
        Ok(Some(Self { dir, record }))
    }

    /// Whether this hookbox has a later SDK. The author's edits make no difference to that.
    pub fn is_stale(&self) -> bool {
        !self.is_from_newer_hookbox() && self.record.files != Record::current().files
    }

    fn is_from_newer_hookbox(&self) -> bool {
        let versions = [&self.record.hookbox, env!("CARGO_PKG_VERSION")].map(Version::parse);
        matches!(versions, [Ok(theirs), Ok(ours)] if theirs > ours)
    }

    /// Replaces the copy with this hookbox's SDK. The record is written last, so an update that is
    /// cut short can be run again.
    pub fn update(&self) -> anyhow::Result<Update> {
        ensure!(
            !self.is_from_newer_hookbox(),
            "{} comes from hookbox {}, which is newer than this one: upgrade hookbox",
            self.dir.display(),
            self.record.hookbox
        );
        let new_files = sdk_files();
        let mut update = Update::default();
        let old_names = self.record.files.keys();
        for name in old_names.filter(|name| !new_files.contains_key(name.as_str())) {
            self.update_file(name, None, &mut update)?;
        }
        for (name, text) in &new_files {
            self.update_file(name, Some(text), &mut update)?;
        }
        write(&self.dir.join(RECORD_FILE), &Record::current().to_text()?)?;
        Ok(update)
    }

    /// `new` is `None` for a file that the SDK has dropped.
    fn update_file(
        &self,
        name: &str,
        new: Option<&str>,
        update: &mut Update,
    ) -> anyhow::Result<()> {
        let path = self.dir.join(name);
        let on_disk = read(&path)?.map(|text| digest(&text));
        let (original, wanted) = (self.record.files.get(name), new.map(digest));
        if on_disk == wanted {
            return Ok(());
        }
        if on_disk.is_some() && on_disk.as_ref() != original {
            if wanted.as_ref() == original {
                update.kept.push(path);
                return Ok(());
            }
            update.set_aside.push((path.clone(), set_aside(&path)?));
        }
        update.changed_files += 1;
        match new {
            Some(text) => write(&path, text),
            None if path.exists() => {
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
            }
            None => Ok(()),
        }
    }
}

impl Record {
    fn current() -> Self {
        let files = sdk_files().into_iter();
        let files = files.map(|(name, text)| (name.to_owned(), digest(&text)));
        Self {
            version: RECORD_VERSION,
            hookbox: env!("CARGO_PKG_VERSION").into(),
            files: files.collect(),
        }
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        let record: Self = serde_json::from_str(text)?;
        ensure!(
            record.version == RECORD_VERSION,
            "it is in a format that only a newer hookbox knows"
        );
        for name in record.files.keys() {
            let mut parts = Path::new(name).components();
            let is_inside = parts.all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside, "it lists {name:?}, which is outside the copy");
        }
        Ok(record)
    }

    fn to_text(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

/// The text of each of the SDK's files, by its path in the copy.
fn sdk_files() -> BTreeMap<&'static str, String> {
    let in_copy = |path: &'static str| path.strip_prefix(DIR)?.strip_prefix('/');
    unpack()
        .filter_map(|(path, text)| Some((in_copy(path)?, text)))
        .collect()
}

/// The path and text of each file in the archive.
fn unpack() -> impl Iterator<Item = (&'static str, String)> {
    let mut files: Vec<(&str, String)> = Vec::new();
    for line in ARCHIVE.split_inclusive('\n') {
        let header = line.strip_prefix("-- ");
        if let Some(path) = header.and_then(|rest| rest.strip_suffix(" --\n")) {
            files.push((path, String::new()));
        } else if let Some((_, text)) = files.last_mut() {
            text.push_str(line);
        }
    }
    files.into_iter()
}

/// Git may have changed the line endings, and that is no edit.
fn digest(text: &str) -> String {
    Digest::of(text.replace("\r\n", "\n")).to_string()
}

fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match files::read(path, MAX_FILE_BYTES) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| files::write_users_file(path, text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Adds `.orig` to a file's name, as often as it takes to overwrite nothing.
fn set_aside(path: &Path) -> anyhow::Result<PathBuf> {
    let mut backup = path.to_owned();
    while backup.symlink_metadata().is_ok() {
        backup.as_mut_os_string().push(".orig");
    }
    fs::rename(path, &backup).with_context(|| format!("cannot rename {}", path.display()))?;
    Ok(backup)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A copy in which hookbox wrote the first text of each file, and which now holds the second.
    fn old_copy(root: &Path, files: &[(&str, &str, &str)]) -> SdkCopy {
        let mut record = Record::current();
        for (name, original, on_disk) in files {
            record.files.insert((*name).into(), digest(original));
            write(&root.join(DIR).join(name), on_disk).unwrap();
        }
        let file = root.join(DIR).join(RECORD_FILE);
        write(&file, &record.to_text().unwrap()).unwrap();
        SdkCopy::open(root, DIR).unwrap().unwrap()
    }

    #[test]
    fn an_update_replaces_what_is_old_and_loses_no_edit() {
        let (root, sdk) = (tempfile::tempdir().unwrap(), sdk_files());
        let copy = old_copy(
            root.path(),
            &[
                ("src/lib.rs", "old\n", "old\r\n"),
                ("src/event.rs", "old", "edited"),
                ("src/policy.rs", &sdk["src/policy.rs"], "edited too"),
                ("src/gone.rs", "old", "old"),
                ("src/gone_edited.rs", "old", "mine"),
            ],
        );
        let src = copy.dir.join("src");
        fs::write(src.join("event.rs.orig"), "earlier").unwrap();
        assert!(copy.is_stale());

        let update = copy.update().unwrap();
        assert_eq!(update.kept, [src.join("policy.rs")]);
        assert_eq!(update.set_aside.len(), 2);
        for (name, text) in [
            ("lib.rs", Some(&*sdk["src/lib.rs"])),
            ("lib.rs.orig", None),
            ("event.rs", Some(&*sdk["src/event.rs"])),
            ("event.rs.orig", Some("earlier")),
            ("event.rs.orig.orig", Some("edited")),
            ("policy.rs", Some("edited too")),
            ("gone.rs", None),
            ("gone_edited.rs", None),
            ("gone_edited.rs.orig", Some("mine")),
        ] {
            assert_eq!(read(&src.join(name)).unwrap().as_deref(), text, "{name}");
        }

        let updated = SdkCopy::open(root.path(), DIR).unwrap().unwrap();
        assert!(!updated.is_stale());
        assert_eq!(updated.update().unwrap().changed_files, 0);
    }

    #[test]
    fn a_copy_from_a_newer_hookbox_is_left_alone() {
        let root = tempfile::tempdir().unwrap();
        let mut copy = old_copy(root.path(), &[("src/lib.rs", "newer", "newer")]);
        copy.record.hookbox = "999.0.0".into();
        assert!(!copy.is_stale());
        assert!(copy.update().is_err());
    }

    #[test]
    fn without_a_record_only_the_usual_directory_is_a_copy() {
        let root = tempfile::tempdir().unwrap();
        let open = |dependency| SdkCopy::open(root.path(), dependency).unwrap();
        assert!(open("./sdk/").unwrap().is_stale());
        assert!(open("../hookbox/guest-sdk").is_none());
    }

    #[test]
    fn a_record_cannot_name_a_file_outside_the_copy() {
        let text = r#"{"version": 1, "hookbox": "0.1.0", "files": {"../src/lib.rs": ""}}"#;
        let error = Record::parse(text).unwrap_err().to_string();
        assert!(error.contains("outside the copy"), "{error}");
    }
}
