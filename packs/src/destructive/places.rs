//! What kind of place a path is.

use hookbox_sdk::Event;
use hookbox_sdk::files::{File, Path};
use hookbox_sdk::shell::UNKNOWN;

use super::Rule;
use crate::places::{contains_names, is_file, whole_directory};

/// Directories below the root that belong to the system, with all that is in them.
const SYSTEM_TREES: &str = "bin boot dev etc lib lib32 lib64 proc root run sbin snap nix sys usr \
    var system library applications";
/// Directories below the root that belong to the system, though what is in them does not.
const SYSTEM_PARENTS: &str = "home users opt srv mnt media tmp volumes";
const WINDOWS_SYSTEM_TREES: [&str; 4] = [
    "windows",
    "program files",
    "program files (x86)",
    "programdata",
];

/// What tools rebuild or download again, wherever it is. All are in lower case.
const CACHES: &str = "node_modules __pycache__ *.pyc .cache caches .pytest_cache .mypy_cache \
    .ruff_cache .parcel-cache deriveddata .npm _cacache _npx npm-cache .pnpm-store pnpm/store \
    pnpm-cache yarn/cache .yarn/cache .yarn/berry/cache .yarn-cache .bun/install/cache .node-gyp \
    .cargo/registry .cargo/git .rustup/downloads .rustup/tmp pkg/mod go-build .m2/repository \
    .gradle/wrapper/dists .ivy2/cache coursier/cache .nuget/packages nuget/v3-cache \
    nuget/http-cache .composer/cache .gem/cache .bundle/cache .pub-cache .hex/packages \
    .cabal/packages .cocoapods/repos pip/cache .pip/cache uv/cache pypoetry/cache .conda/pkgs \
    conda/pkgs miniconda3/pkgs anaconda3/pkgs miniforge3/pkgs micromamba/pkgs .ccache \
    .terraform.d/plugin-cache var/cache/apt var/lib/apt/lists var/cache/yum var/cache/dnf \
    var/cache/apk var/cache/pacman var/cache/zypp";

/// What a recursive delete would take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Loss {
    Root,
    SystemDirectory,
    Home,
    Project,
    History,
    /// Any other directory outside the project.
    OtherFiles,
}

impl Loss {
    pub fn rule(self) -> Rule {
        match self {
            Self::Root | Self::SystemDirectory => Rule::DeleteSystem,
            Self::Home | Self::OtherFiles => Rule::DeleteOutside,
            Self::Project | Self::History => Rule::DeleteProject,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Root => "the whole file system",
            Self::SystemDirectory => "a system directory",
            Self::Home => "the home directory",
            Self::Project => "the whole project",
            Self::History => "the project's history",
            Self::OtherFiles => "files outside the project",
        }
    }
}

pub(super) struct Places<'a> {
    pub event: &'a Event,
    pub project: Path,
    home: Option<Path>,
}

impl<'a> Places<'a> {
    pub fn of(event: &'a Event) -> Self {
        Self {
            event,
            project: Path::new(event.project()),
            home: event.home().map(Path::new),
        }
    }

    /// What would be lost if `file` were deleted recursively, unless that is harmless.
    pub fn lost_by_deleting(&self, file: &File) -> Option<Loss> {
        let path = whole_directory(file);
        if path.as_str().starts_with(UNKNOWN) {
            return None;
        }
        if path.as_str() == "/" {
            return Some(Loss::Root);
        }
        let takes = |home: &Path| home.is_within(&path) || file.is_glob() && home.matches(&path);
        if self.home.as_ref().is_some_and(takes) {
            return Some(Loss::Home);
        }
        if !file.is_remote() {
            if self.project.is_within(&path) {
                return Some(Loss::Project);
            }
            if self.takes_history(file, &path) {
                return Some(Loss::History);
            }
            if path.is_within(&self.project) {
                return None;
            }
        }
        if self.event.is_temporary(file.path()) || names_only_files(file) || is_cache(&path) {
            return None;
        }
        if self.is_system(file) {
            return Some(Loss::SystemDirectory);
        }
        // On another machine we cannot tell a project from other files, except in a home.
        let is_in_home = self.is_in_home(&path) || depth_in_any_home(&path).is_some();
        (!file.is_remote() || is_in_home).then_some(Loss::OtherFiles)
    }

    /// Whether `file` is the root or a system directory.
    pub fn is_system(&self, file: &File) -> bool {
        let path = whole_directory(file);
        let is_in_project = self.project.as_str() != "/" && path.is_within(&self.project);
        let is_own = is_in_project || self.is_in_home(&path) || self.event.is_temporary(&path);
        // Many container images keep their application here.
        let is_application = file.is_remote() && path.as_str().starts_with("/usr/src/");
        !is_own && !is_application && is_system_path(&path)
    }

    fn is_in_home(&self, path: &Path) -> bool {
        let home = self.home.as_ref();
        home.is_some_and(|home| home.as_str() != "/" && path.is_within(home))
    }

    /// `path` is the whole directory that `file` stands for.
    fn takes_history(&self, file: &File, path: &Path) -> bool {
        let in_project = path.below(&self.project).unwrap_or_default();
        let in_project = in_project.to_ascii_lowercase();
        match in_project.split('/').collect::<Vec<_>>().as_slice() {
            [".git"] => true,
            // A pattern that is left at this point selects only some of what is there.
            [".git", "objects" | "refs", ..] => !in_project.contains('*') && !is_file(path),
            _ => file.is_glob() && self.project.join(".git").matches(path),
        }
    }
}

/// What `rsync --delete` would take at `destination` on another machine. Deploying to a directory
/// in the home is ordinary, so only the home itself counts.
pub(super) fn lost_by_remote_sync(destination: &str) -> Option<Loss> {
    // The remote shell starts in the home.
    let home = Path::new("/home/user");
    let in_home = ["~", "$HOME"]
        .iter()
        .find_map(|it| destination.strip_prefix(it));
    let path = match in_home {
        Some(rest) => home.join(&format!(".{rest}")),
        None => home.join(destination),
    };
    if path.as_str() == "/" {
        return Some(Loss::Root);
    }
    match depth_in_any_home(&path) {
        Some(0) => Some(Loss::Home),
        Some(_) => None,
        None if is_cache(&path) || path.as_str().starts_with("/var/tmp/") => None,
        None => is_system_path(&path).then_some(Loss::SystemDirectory),
    }
}

/// How far `path` is below the usual place of some user's home.
fn depth_in_any_home(path: &Path) -> Option<usize> {
    let mut components = path.components().peekable();
    components.next_if(|name| is_drive(name));
    match components.next()? {
        "root" => Some(components.count()),
        // The next name is the user's.
        "home" | "Users" => components.count().checked_sub(1),
        _ => None,
    }
}

fn is_system_path(path: &Path) -> bool {
    let text = path.as_str().to_ascii_lowercase();
    let mut names = text.split('/').filter(|name| !name.is_empty()).peekable();
    // On macOS, `/tmp`, `/var` and `/etc` are links into `/private`.
    names.next_if_eq(&"private");
    let names: Vec<&str> = names.take(3).collect();
    let is_in = |list: &str, name: &str| {
        let pattern = Path::new("/").join(name);
        let matches = |listed| Path::new("/").join(listed).matches(&pattern);
        let is_pattern = name.contains(['*', '?', '[']);
        list.split(' ')
            .any(|it| it == name || is_pattern && matches(it))
    };
    match names.as_slice() {
        [] => true,
        // Web sites are deployed to these.
        ["var", "www", _] | ["usr", "share", "nginx"] => false,
        [drive] | [drive, "users"] if is_drive(drive) => true,
        [drive, top, ..] if is_drive(drive) => WINDOWS_SYSTEM_TREES.contains(top),
        [top] if is_in(SYSTEM_PARENTS, top) => true,
        [top, ..] => is_in(SYSTEM_TREES, top),
    }
}

fn is_drive(name: &str) -> bool {
    matches!(name.as_bytes(), [letter] if letter.is_ascii_alphabetic())
}

fn is_cache(path: &Path) -> bool {
    let text = path.as_str().to_ascii_lowercase();
    CACHES.split(' ').any(|cache| contains_names(&text, cache))
}

/// People pass `-r` for single files too. A `find` goes through whole directories for them.
fn names_only_files(file: &File) -> bool {
    let path = file.path();
    let is_home = depth_in_any_home(path) == Some(0);
    is_file(path)
        && !file.is_known_directory()
        && !is_home
        && !path.components().any(|name| name == "**")
}
