//! Where the project is: in its own directory, and in each worktree of its repository.

use std::cell::OnceCell;

use hookbox_sdk::Event;
use hookbox_sdk::facts::Checkout;
use hookbox_sdk::files::Path;
use hookbox_sdk::shell::UNKNOWN;

use crate::glob;

pub(super) struct Project<'a> {
    event: &'a Event,
    pub root: Path,
    /// Whether names that differ only in case are the same file.
    ignores_case: bool,
    /// The [names](Self::names) of the root and of the home.
    pub root_names: Vec<String>,
    pub home_names: Option<Vec<String>>,
    checkout: OnceCell<Option<Checkout>>,
}

impl<'a> Project<'a> {
    pub fn of(event: &'a Event) -> Self {
        let is_macos = event.home().is_some_and(|it| it.starts_with("/Users/"));
        let mut project = Self {
            event,
            root: Path::new(event.project()),
            ignores_case: is_windows(event) || is_macos,
            root_names: Vec::new(),
            home_names: None,
            checkout: OnceCell::new(),
        };
        project.root_names = project.names(&project.root);
        project.home_names = event.home().map(|home| project.names(&Path::new(home)));
        project
    }

    /// The components of a path, in the form in which they are compared.
    pub fn names(&self, path: &Path) -> Vec<String> {
        path.components().map(|name| self.fold_case(name)).collect()
    }

    pub fn fold_case(&self, text: &str) -> String {
        if self.ignores_case {
            text.to_lowercase()
        } else {
            text.to_owned()
        }
    }

    /// Whether `path` is in the project, or in a worktree.
    pub fn contains(&self, path: &Path) -> bool {
        path.is_known()
            && (path.is_within(&self.root)
                || self
                    .root_in_worktree(path)
                    .is_some_and(|root| path.is_within(&root)))
    }

    /// The project's directory in the working tree that holds `path`, if that tree is of the
    /// project's repository. This asks hookbox.
    pub fn root_in_worktree(&self, path: &Path) -> Option<Path> {
        let checkout_at = |path: &Path| self.event.git_checkout(path).ok().flatten();
        let own = self
            .checkout
            .get_or_init(|| checkout_at(&self.root))
            .as_ref()?;
        let other = checkout_at(path)?;
        let subdirectory = self.root.below(&own.root).unwrap_or_default();
        (other.repository == own.repository).then(|| other.root.join(subdirectory))
    }
}

pub(super) fn is_windows(event: &Event) -> bool {
    let is_powershell = event
        .tool_call()
        .is_some_and(|it| it.name() == "PowerShell");
    is_powershell || !event.project().starts_with('/')
}

/// The start of a path, up to the first name that is unknown or, in a glob, has a wildcard.
pub(super) fn known_start(path: &Path, is_glob: bool) -> Path {
    let is_known = |name: &&str| !(name.contains(UNKNOWN) || is_glob && glob::has_wildcard(name));
    let others = path.components().skip_while(is_known).count();
    path.join(&"../".repeat(others))
}
