//! Where hookbox's own layers are, and what the trust store knows each by.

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
    /// What approvals are filed under: `managed`, `user`, or for a project git's common directory,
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
    /// that it has when loaded; a native hook's key is its position, so here it is empty.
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
        let user = (search.dirs.config.clone()).map(|dir| (Source::User, dir));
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
    /// Every folder from the top of the checkout down to `start` is a layer. Were it only the
    /// nearest with a `.hookbox/`, making or deleting that folder would switch guards off.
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

        let marked = || start.ancestors().find(|dir| dir.join(PROJECT_DIR).is_dir());
        let dir = match named {
            // Paths in events are spelt as the agent spells the project, links and all.
            Some(dir) => without_dots(dir),
            None => root.or_else(marked).unwrap_or(&start).to_owned(),
        };
        Self { dir, layers }
    }

    /// Where the layer of the project in `dir` is.
    pub fn layer_dir(dir: &Path) -> PathBuf {
        (dunce::canonicalize(dir).as_deref().unwrap_or(dir)).join(PROJECT_DIR)
    }
}

/// `dir` as it is spelt, unless it has a `..`, with which its ancestors would be wrong.
pub(crate) fn without_dots(dir: &Path) -> PathBuf {
    let climbs = dir.components().any(|part| part == Component::ParentDir);
    let resolved = climbs.then(|| dunce::canonicalize(dir).ok()).flatten();
    resolved.unwrap_or_else(|| dir.to_owned())
}
