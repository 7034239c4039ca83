//! What kind of place a path is.

use hookbox_sdk::Event;
use hookbox_sdk::files::{File, Path};
use hookbox_sdk::shell::UNKNOWN;

use super::Rule;

pub(super) struct Places {
    pub project: Path,
    home: Option<Path>,
}

impl Places {
    pub fn of(event: &Event) -> Self {
        Self {
            project: Path::new(event.project()),
            home: event.home().map(Path::new),
        }
    }

    /// The rule against deleting `file` recursively, and what the file is.
    pub fn harmed_by_deleting(&self, file: &File) -> Option<(Rule, &'static str)> {
        let path = whole_directory(file);
        // Whether the path is `place`, a pattern for it, or a directory above it.
        let takes = |place: &Path| place.is_within(&path) || file.is_glob() && place.matches(&path);
        let history = self.project.join(".git");
        if path.as_str().starts_with(UNKNOWN) {
            None
        } else if path.as_str() == "/" {
            Some((Rule::DeleteSystem, "the whole file system"))
        } else if self.home.as_ref().is_some_and(takes) {
            Some((Rule::DeleteOutside, "the home directory"))
        } else if self.project.is_within(&path) {
            Some((Rule::DeleteProject, "the whole project"))
        } else if takes(&history) || path == history.join("objects") || path == history.join("refs")
        {
            Some((Rule::DeleteProject, "the project's history"))
        } else if path.is_within(&self.project) {
            None
        } else if let Some(in_home) = self.home.as_ref().and_then(|home| path.below(home)) {
            let is_expendable =
                in_home.split('/').any(is_cache) || !file.is_glob() && is_file(&path);
            (!is_expendable).then_some((Rule::DeleteOutside, "files outside the project"))
        } else if is_temporary(&path) {
            None
        } else if self.is_system(file) {
            Some((Rule::DeleteSystem, "a system directory"))
        } else {
            Some((Rule::DeleteOutside, "files outside the project"))
        }
    }

    pub fn is_system(&self, file: &File) -> bool {
        let path = whole_directory(file);
        let is_own = |own: &Path| own.as_str() != "/" && path.is_within(own);
        if is_own(&self.project) || self.home.as_ref().is_some_and(is_own) || is_temporary(&path) {
            return false;
        }
        match components(&path).as_slice() {
            [] | ["home" | "Users" | "opt" | "srv" | "mnt" | "media" | "tmp" | "Volumes"] => true,
            ["var", "www", _, ..] => false,
            [
                "bin" | "boot" | "dev" | "etc" | "lib" | "lib32" | "lib64" | "proc" | "root"
                | "run" | "sbin" | "snap" | "nix" | "sys" | "usr" | "var" | "System" | "Library"
                | "Applications",
                ..,
            ] => true,
            [drive] if drive.len() == 1 => true,
            [drive, top, ..] if drive.len() == 1 && is_windows_system(top) => true,
            [top, ..] => file.is_glob() && top.contains(['*', '?', '[']),
        }
    }
}

/// The path without any patterns at its end that stand for all of a directory's contents.
fn whole_directory(file: &File) -> Path {
    let is_everything = |name: &&str| {
        matches!(*name, ".*" | ".[!.]*" | ".[^.]*" | ".??*" | "..?*" | "*.*")
            || name.starts_with("!(")
            || name.contains('*') && name.bytes().all(|byte| matches!(byte, b'*' | b'?'))
    };
    let patterns = file
        .path()
        .components()
        .rev()
        .take_while(|it| file.is_glob() && is_everything(it));
    file.path().join(&"../".repeat(patterns.count()))
}

/// On macOS, `/tmp`, `/var` and `/etc` are links into `/private`.
fn components(path: &Path) -> Vec<&str> {
    let mut components = path.components().peekable();
    components.next_if_eq(&"private");
    components.take(4).collect()
}

fn is_temporary(path: &Path) -> bool {
    matches!(
        components(path).as_slice(),
        ["tmp", _, ..] | ["var", "tmp" | "folders", _, ..] | ["dev", "shm", _, ..]
    )
}

fn is_cache(name: &str) -> bool {
    matches!(
        name,
        ".cache"
            | "Caches"
            | "caches"
            | "_cacache"
            | "_npx"
            | "DerivedData"
            | "node_modules"
            | "__pycache__"
            | "Temp"
    )
}

/// People pass `-r` for single files too, and these names are never directories.
fn is_file(path: &Path) -> bool {
    matches!(
        path.name().rsplit_once('.'),
        Some((stem, "log" | "txt" | "zip" | "gz" | "tgz" | "tar" | "deb" | "dmg" | "lock" | "pid"))
            if !stem.is_empty()
    )
}

fn is_windows_system(name: &str) -> bool {
    let names = [
        "Windows",
        "Program Files",
        "Program Files (x86)",
        "ProgramData",
    ];
    names.iter().any(|system| system.eq_ignore_ascii_case(name))
}
