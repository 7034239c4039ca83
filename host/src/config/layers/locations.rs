//! Where hookbox's own layers are, and the id that each has in the trust store.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::git::{self, Worktree};
use crate::config::parse::resolve::resolve;
use crate::config::{Definition, Hook, Matcher, Owner, Search, Source};
use crate::diagnostic::{ConfigError, Origin};

const PROJECT_DIR: &str = ".hookbox";

/// One of hookbox's own layers, whether or not it has any file.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct HookboxLayer {
    /// `Managed`, `User` or `Project`.
    pub source: Source,
    /// Holds `hooks.json` and `config.toml`.
    pub dir: PathBuf,
    /// The name that approvals are stored under: `managed`, `user`, or for a project git's common directory,
    /// which its worktrees share. It does not depend on anything in `dir`.
    pub id: String,
}

impl HookboxLayer {
    pub fn json_file(&self) -> PathBuf {
        self.dir.join("hooks.json")
    }

    pub fn toml_file(&self) -> PathBuf {
        self.dir.join("config.toml")
    }

    /// The hook that `definition` would be in this layer, not yet trusted. A component gets the key
    /// that it has when loaded; any other hook's key is its position, so here it is empty.
    pub fn hook(self: &Arc<Self>, definition: Definition) -> Result<Hook, ConfigError> {
        let origin = Origin::new(self.toml_file());
        let matcher = Matcher::new(definition.matcher.as_deref());
        let owner = Owner::Hookbox(Arc::clone(self));
        let resolved = resolve(definition, matcher, origin.clone(), self.source, owner);
        let mut hook = resolved.map_err(|cause| origin.error(cause))?.hook;
        hook.key = hook.component_key().unwrap_or_default();
        Ok(hook)
    }

    pub(crate) fn managed_and_user(search: &Search) -> impl Iterator<Item = Self> {
        let managed = (Source::Managed, search.dirs.system.join("hookbox"));
        let user = search.dirs.config.clone().map(|dir| (Source::User, dir));
        let layers = [managed].into_iter().chain(user);
        layers.map(|(source, dir)| Self {
            source,
            dir,
            id: source.name().into(),
        })
    }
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
    /// Every folder from the top of the checkout down to `start` is a layer. If only the nearest
    /// `.hookbox/` counted, creating an empty one would switch the outer guards off.
    pub fn find(named: Option<&Path>, start: &Path) -> Self {
        let given = named.unwrap_or(start);
        let start = dunce::canonicalize(given).unwrap_or_else(|_| given.to_owned());
        let root = start.ancestors().find(|dir| git::is_root(dir));
        let common_dir = root.map(|root| match Worktree::at(root) {
            Some(worktree) if worktree.registered => worktree.common_dir,
            _ => root.join(".git"),
        });
        let id = |dir: &Path| match root.zip(common_dir.as_ref()) {
            Some((root, common_dir)) => match dir.strip_prefix(root) {
                Ok(inner) if dir != root => format!("{}#{}", common_dir.display(), inner.display()),
                _ => common_dir.display().to_string(),
            },
            // The name that it would have after `git init`, so that approvals outlive that.
            None => dir.join(".git").display().to_string(),
        };
        let within = |dir: &&Path| match named {
            Some(_) => *dir == start,
            None => root.is_none_or(|root| dir.starts_with(root)),
        };
        let layer = |dir: &Path| HookboxLayer {
            source: Source::Project,
            dir: dir.join(PROJECT_DIR),
            id: id(dir),
        };
        let mut layers: Vec<_> = start.ancestors().take_while(within).map(layer).collect();
        layers.reverse();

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

/// `dir` as it is, or its canonical form if it has a `..`, which would make `ancestors` wrong.
pub(crate) fn without_dots(dir: &Path) -> PathBuf {
    let has_dots = dir.components().any(|part| part == Component::ParentDir);
    let resolved = has_dots.then(|| dunce::canonicalize(dir).ok()).flatten();
    resolved.unwrap_or_else(|| dir.to_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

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
        let project = Project::find(None, &inner);
        assert_eq!(project.dir, root);
        assert_eq!(layer_dirs(&project), [&root, &root.join("a"), &inner]);
    }

    #[test]
    fn a_named_project_is_the_only_layer_and_keeps_its_id() {
        let (_temp, root, inner) = checkout();
        let named = Project::find(Some(&inner), &root);
        assert_eq!(layer_dirs(&named), [&inner]);
        assert_eq!(
            named.layers.last(),
            Project::find(None, &inner).layers.last()
        );
    }
}
