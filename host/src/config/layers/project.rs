//! Finding the project, its layers, and the id that each layer has in the trust store.
//!
//! An id is made from where git's directory is, so that worktrees share approvals. But an agent can
//! run `git init` or delete `.git`, and a person can move the project. So a folder that already has
//! approvals keeps the id that they are stored under.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};

use super::git::Checkout;
use super::locations::{PROJECT_DIR, without_dots};
use crate::config::{HookboxLayer, Search, Source};
use crate::dirs::Dirs;
use crate::signature::Signer;

/// What the trust store can say about a layer without reading its approvals.
pub(crate) trait KnownLayers: fmt::Debug + Sync + RefUnwindSafe {
    /// Whether anything was ever approved or disabled under `id`.
    fn has(&self, dirs: &Dirs, id: &str) -> bool;

    /// Whether that is so for any project's layer.
    fn has_any_project(&self, dirs: &Dirs) -> bool;

    /// Whether the layer in `dir` has a genuine signature, by one of the user's signers or of `managed`.
    fn is_signed(&self, dirs: &Dirs, dir: &Path, managed: &[Signer]) -> bool;

    /// The id under which the hooks of this very folder were approved, wherever it was then.
    fn id_of_folder(&self, dirs: &Dirs, folder: &Path) -> Option<String>;
}

/// The project, and the places where it can keep hooks.
pub(crate) struct Project {
    pub dir: PathBuf,
    /// Outermost first.
    pub layers: Vec<HookboxLayer>,
}

impl Project {
    /// The project is the one named, else the checkout around `start`, else the nearest folder
    /// with a `.hookbox/`, else `start`.
    ///
    /// Every folder from the top of the checkout down to `start` is a layer, and so is every folder
    /// further up that has approvals. Otherwise an empty `.hookbox/` or a new repository would
    /// switch the outer guards off.
    pub fn find(search: &Search, start: &Path) -> Self {
        let named = search.project.as_deref();
        let given = named.unwrap_or(start);
        let start = dunce::canonicalize(given).unwrap_or_else(|_| given.to_owned());
        let checkout = Checkout::around(&start);
        let root = checkout.as_ref().map(|checkout| checkout.root);

        let mut layers = Vec::new();
        if search.discover {
            layers = match named {
                Some(_) => vec![inner_layer(search, &start, checkout.as_ref())],
                None => layers_down_to(search, &start, checkout.as_ref()),
            };
        }
        let nearest_with_layer = || start.ancestors().find(|dir| dir.join(PROJECT_DIR).is_dir());
        let dir = match named {
            // Paths in events use the agent's name for the project, so its links are not resolved.
            Some(dir) => without_dots(dir),
            None => root
                .or_else(nearest_with_layer)
                .unwrap_or(&start)
                .to_owned(),
        };
        tracing::debug!(project = ?dir, named = named.is_some(), git_root = ?root, "chose the project");
        Self { dir, layers }
    }

    /// Where the layer of the project in `dir` is.
    #[cfg(feature = "cli")]
    pub fn layer_dir(dir: &Path) -> PathBuf {
        dunce::canonicalize(dir)
            .as_deref()
            .unwrap_or(dir)
            .join(PROJECT_DIR)
    }
}

fn layers_down_to(
    search: &Search,
    start: &Path,
    checkout: Option<&Checkout<'_>>,
) -> Vec<HookboxLayer> {
    let is_inside = |folder: &&Path| checkout.is_none_or(|it| folder.starts_with(it.root));
    let mut layers: Vec<_> = start
        .ancestors()
        .take_while(is_inside)
        .map(|folder| inner_layer(search, folder, checkout))
        .collect();

    let mut outer_checkout = checkout.and_then(|it| Checkout::around(it.root.parent()?));
    for folder in start.ancestors().skip_while(is_inside) {
        if outer_checkout
            .as_ref()
            .is_some_and(|it| !folder.starts_with(it.root))
        {
            outer_checkout = Checkout::around(folder);
        }
        let checkout = outer_checkout.as_ref();
        // A worktree inside its main checkout already has that checkout's approvals.
        if let Some(id) = known_id(search, folder, checkout)
            && layers.iter().all(|layer| layer.id != id)
        {
            layers.push(HookboxLayer {
                outer_project: Some(approved_project(folder, &id).to_owned()),
                ..layer(folder, id)
            });
        }
    }
    layers.reverse();
    layers
}

fn inner_layer(search: &Search, folder: &Path, checkout: Option<&Checkout<'_>>) -> HookboxLayer {
    let usual_id = new_id(folder, checkout);
    let Some(id) = known_id(search, folder, checkout).filter(|id| *id != usual_id) else {
        return layer(folder, usual_id);
    };
    // Paths in settings and grants are relative to the project, so they must not shift with git.
    let project = approved_project(folder, &id);
    let has_shifted = search.project.is_none() && project != checkout.map_or(folder, |it| it.root);
    HookboxLayer {
        outer_project: has_shifted.then(|| project.to_owned()),
        ..layer(folder, id)
    }
}

/// The top of the checkout that `folder` was in when it got `id`.
fn approved_project<'a>(folder: &'a Path, id: &str) -> &'a Path {
    id.match_indices('#')
        .map(|(at, _)| Path::new(&id[at + 1..]))
        .find(|inner| folder.ends_with(inner))
        .and_then(|inner| folder.ancestors().nth(inner.components().count()))
        .unwrap_or(folder)
}

fn layer(folder: &Path, id: String) -> HookboxLayer {
    HookboxLayer {
        source: Source::Project,
        dir: folder.join(PROJECT_DIR),
        id,
        outer_project: None,
    }
}

/// The id under which the store has approvals for `folder`, if it has any.
fn known_id(search: &Search, folder: &Path, checkout: Option<&Checkout<'_>>) -> Option<String> {
    let (known, dirs) = (search.known_layers, &search.dirs);
    let in_main_checkout = || known.id_of_folder(dirs, &checkout?.in_main_checkout(folder)?);
    let by_git = || Some(new_id(folder, checkout)).filter(|id| known.has(dirs, id));
    let by_path = || {
        let has_layer = folder.join(PROJECT_DIR).is_dir();
        has_layer.then(|| possible_ids(folder).find(|id| known.has(dirs, id)))?
    };
    known
        .id_of_folder(dirs, folder)
        .or_else(in_main_checkout)
        .or_else(by_git)
        .or_else(by_path)
}

/// The id that `folder` gets with its first approval.
fn new_id(folder: &Path, checkout: Option<&Checkout<'_>>) -> String {
    match checkout {
        Some(checkout) => id(&checkout.common_dir, checkout.root, folder),
        // The name that it would have after `git init`.
        None => id(&folder.join(".git"), folder, folder),
    }
}

/// The ids that a folder at this path can get, depending on where the top of its checkout is.
pub(crate) fn possible_ids(folder: &Path) -> impl Iterator<Item = String> {
    folder
        .ancestors()
        .map(|root| id(&root.join(".git"), root, folder))
}

fn id(common_dir: &Path, root: &Path, folder: &Path) -> String {
    match folder.strip_prefix(root) {
        Ok(inner) if folder != root => format!("{}#{}", common_dir.display(), inner.display()),
        _ => common_dir.display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::host::Host;

    /// A checkout, and a folder two levels inside it.
    fn checkout() -> (tempfile::TempDir, PathBuf, PathBuf) {
        let temp = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(temp.path()).unwrap();
        let inner = root.join("a").join("b");
        fs::create_dir_all(&inner).unwrap();
        fs::create_dir(root.join(".git")).unwrap();
        fs::write(root.join(".git").join("HEAD"), "").unwrap();
        (temp, root, inner)
    }

    fn find(named: Option<&Path>, start: &Path) -> Project {
        let host = Host::builder().in_scratch_dir(start).build();
        let mut search = host.search().clone();
        search.project = named.map(Path::to_owned);
        Project::find(&search, start)
    }

    fn layer_dirs(project: &Project) -> Vec<&Path> {
        project
            .layers
            .iter()
            .filter_map(|layer| layer.dir.parent())
            .collect()
    }

    #[test]
    fn every_folder_from_the_top_of_the_checkout_is_a_layer() {
        let (_temp, root, inner) = checkout();
        let project = find(None, &inner);
        assert_eq!(project.dir, root);
        assert_eq!(layer_dirs(&project), [&root, &root.join("a"), &inner]);
    }

    #[test]
    fn an_id_says_which_project_it_was_approved_in() {
        let folder = Path::new("/c#/repo/a/b");
        for (id, project) in [
            ("/c#/repo/.git#a/b", "/c#/repo"),
            ("/before/the/move/.git#b", "/c#/repo/a"),
            ("/c#/repo/a/b/.git", "/c#/repo/a/b"),
        ] {
            assert_eq!(approved_project(folder, id), Path::new(project), "{id}");
        }
    }

    #[test]
    fn a_named_project_is_the_only_layer_and_keeps_its_id() {
        let (_temp, root, inner) = checkout();
        let named = find(Some(&inner), &root);
        assert_eq!(layer_dirs(&named), [&inner]);
        assert_eq!(named.layers.last(), find(None, &inner).layers.last());
    }
}
