//! Facts for a policy's own tests.

use crate::Event;
use crate::facts::{Checkout, FactError, PathKind};
use crate::path::Path;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A made-up disk, which answers in place of hookbox.
#[derive(Clone, Debug, Default)]
pub(crate) struct SampleFacts {
    checkouts: Vec<Checkout>,
    paths: Vec<(Path, PathKind)>,
    /// Each link, and where it leads.
    links: Vec<(Path, Path)>,
    exit_code: Option<i32>,
    /// The answer to every question.
    error: Option<FactError>,
}

/// Facts for tests. Without these, nothing exists, there is no repository, and the exit code is
/// undetermined. A path is relative to the event's working directory.
///
/// ```
/// use hookbox_sdk::Event;
///
/// let event = Event::bash("cat notes")
///     .with_branch("main")
///     .with_worktree("/work/fix", Some("fix"))
///     .with_symlink("notes", "/etc/passwd");
/// assert_eq!(event.git_branch(&event.path("/work/fix/src")), Ok(Some("fix".into())));
/// assert_eq!(event.real_path(&event.path("notes")), Ok(event.path("/etc/passwd")));
/// ```
impl Event {
    /// The same event, with the project as a git repository that is on this branch.
    #[must_use]
    pub fn with_branch(self, branch: &str) -> Self {
        let project = self.project().to_owned();
        self.with_worktree(&project, Some(branch))
    }

    /// The same event, with a worktree of the project's repository at `root`. Without a branch,
    /// its HEAD is detached.
    #[must_use]
    pub fn with_worktree(mut self, root: &str, branch: Option<&str>) -> Self {
        let checkout = Checkout {
            root: self.path(root),
            repository: Path::new(self.project()).join(".git"),
            branch: branch.map(str::to_owned),
        };
        self.sample_facts_mut().checkouts.push(checkout);
        self
    }

    /// The same event, with this at `path`. What is above it is a directory.
    #[must_use]
    pub fn with_path(mut self, path: &str, kind: PathKind) -> Self {
        let path = self.path(path);
        self.sample_facts_mut().paths.push((path, kind));
        self
    }

    /// The same event, with a symbolic link at `path`. As on a disk, a relative `target` starts in
    /// the link's directory.
    #[must_use]
    pub fn with_symlink(mut self, path: &str, target: &str) -> Self {
        let link = self.path(path);
        let target = link.join("..").join(target);
        self.sample_facts_mut().links.push((link, target));
        self.with_path(path, PathKind::Symlink)
    }

    /// The same event, with this as its [`Event::exit_code`].
    #[must_use]
    pub fn with_exit_code(mut self, code: i32) -> Self {
        self.sample_facts_mut().exit_code = Some(code);
        self
    }

    /// The same event, with this error as the answer to every question. An exit code that is
    /// given stays.
    #[must_use]
    pub fn with_fact_error(mut self, error: FactError) -> Self {
        self.sample_facts_mut().error = Some(error);
        self
    }

    /// What a policy without the `facts` grant would see.
    pub(crate) fn without_facts_grant(mut self) -> Self {
        let needs_transcript = self.agent() == "codex";
        let facts = self.sample_facts_mut();
        facts.error = Some(FactError::NotGranted);
        if needs_transcript {
            facts.exit_code = None;
        }
        self
    }

    fn sample_facts_mut(&mut self) -> &mut SampleFacts {
        self.sample_facts.get_or_insert_default()
    }
}

impl SampleFacts {
    pub fn git_checkout(&self, path: &Path) -> Result<Option<Checkout>, FactError> {
        self.check()?;
        let holding = self.checkouts.iter().filter(|it| path.is_within(&it.root));
        Ok(holding.max_by_key(|it| it.root.as_str().len()).cloned())
    }

    pub fn path_kind(&self, path: &Path) -> Result<PathKind, FactError> {
        let path = self.real_path(&path.join(".."))?.join(path.name());
        if let Some((_, kind)) = self.paths.iter().rfind(|(known, _)| *known == path) {
            return Ok(*kind);
        }
        let mut existing = self.paths.iter().filter(|it| it.1 != PathKind::Missing);
        if existing.any(|(known, _)| known.is_within(&path)) {
            Ok(PathKind::Directory)
        } else {
            Ok(PathKind::Missing)
        }
    }

    pub fn real_path(&self, path: &Path) -> Result<Path, FactError> {
        self.check()?;
        let mut path = path.clone();
        for _ in 0..MAX_LINKS {
            let mut links = self.links.iter();
            match links.find_map(|(link, target)| Some(target.join(path.below(link)?))) {
                Some(followed) => path = followed,
                None => return Ok(path),
            }
        }
        Err(FactError::Undetermined)
    }

    pub fn exit_code(&self) -> Result<i32, FactError> {
        self.exit_code
            .ok_or(self.error.unwrap_or(FactError::Undetermined))
    }

    fn check(&self) -> Result<(), FactError> {
        self.error.map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_followed_except_in_the_last_part_of_a_kind() {
        let event = Event::bash("ls")
            .with_path("/data/a.txt", PathKind::File)
            .with_symlink("data", "../data")
            .with_symlink("loop", "loop");
        let kind = |path| event.path_kind(&event.path(path));
        assert_eq!(kind("data"), Ok(PathKind::Symlink));
        assert_eq!(kind("data/a.txt"), Ok(PathKind::File));
        assert_eq!(kind("data/b.txt"), Ok(PathKind::Missing));
        assert_eq!(kind("/data"), Ok(PathKind::Directory));
        assert_eq!(kind("loop/a"), Err(FactError::Undetermined));
    }
}
