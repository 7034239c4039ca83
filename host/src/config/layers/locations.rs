//! Where hookbox's own layers are, and the id that each has in the trust store.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::config::parse::resolve::resolve;
use crate::config::{Definition, Hook, Matcher, Owner, Search, Source};
use crate::diagnostic::{ConfigError, Origin};

pub(crate) const PROJECT_DIR: &str = ".hookbox";

/// One of hookbox's own layers, whether or not it has any file.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct HookboxLayer {
    /// `Managed`, `User` or `Project`.
    pub source: Source,
    /// Holds `hooks.json` and `config.toml`.
    pub dir: PathBuf,
    /// The name that approvals are stored under: `managed`, `user`, or for a project a path that is
    /// made from git's common directory.
    pub id: String,
    /// The project that the layer was approved in, if the agent started in another checkout: one
    /// inside that project, or one that has been made around it.
    pub outer_project: Option<PathBuf>,
}

impl HookboxLayer {
    pub fn json_file(&self) -> PathBuf {
        self.dir.join("hooks.json")
    }

    pub fn toml_file(&self) -> PathBuf {
        self.dir.join("config.toml")
    }

    /// Fails if a link leads one of a project's files out of that project.
    #[cfg(feature = "cli")]
    pub fn check_links(&self) -> Result<(), ConfigError> {
        let (Source::Project, Some(project)) = (self.source, self.dir.parent()) else {
            return Ok(());
        };
        check_inside_project(&self.json_file(), project)?;
        check_inside_project(&self.toml_file(), project)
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
            outer_project: None,
        })
    }
}

/// Fails if `file`, or a directory above it, is a link that leaves the files of `project`. Whoever
/// made the repository chose its links, and must not get to choose what hookbox overwrites.
#[cfg(feature = "cli")]
pub(crate) fn check_inside_project(file: &Path, project: &Path) -> Result<(), ConfigError> {
    let unwritable = |message: String| {
        ConfigError::new(file, None, message)
            .with_kind(crate::diagnostic::ConfigErrorKind::Unwritable)
    };
    let resolve = |path| {
        crate::files::resolve_links(path)
            .map_err(|error| unwritable(format!("cannot be written: {error}")))
    };
    let (target, project) = (resolve(file)?, resolve(project)?);
    if target.starts_with(&project) && !target.starts_with(project.join(".git")) {
        return Ok(());
    }
    Err(unwritable(format!(
        "a symbolic link leads from here to {}, outside the project's files, so hookbox will not \
         write to it: replace the link, or edit that file by hand",
        target.display()
    )))
}

/// `dir` as it is, or its canonical form if it has a `..`, which would make `ancestors` wrong.
pub(crate) fn without_dots(dir: &Path) -> PathBuf {
    let has_dots = dir.components().any(|part| part == Component::ParentDir);
    let resolved = has_dots.then(|| dunce::canonicalize(dir).ok()).flatten();
    resolved.unwrap_or_else(|| dir.to_owned())
}
