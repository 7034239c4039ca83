//! The made-up disk and repository that answer a policy's questions in a test.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use crate::facts::FactSource;
use crate::protocol::fact::{Answer, Checkout, PathKind, Question};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A `facts` table, as it is written. Its paths are relative to the project.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FactsTable {
    /// Makes the project a repository on this branch.
    branch: Option<String>,
    /// The branch of each further worktree, by its directory.
    worktrees: BTreeMap<PathBuf, String>,
    paths: BTreeMap<PathBuf, PathKind>,
    /// Where each symbolic link leads.
    links: BTreeMap<PathBuf, PathBuf>,
}

/// The facts of one case. Nothing exists but what it lists.
#[derive(Debug)]
pub(super) struct CaseFacts {
    repository: PathBuf,
    branches: BTreeMap<PathBuf, String>,
    paths: BTreeMap<PathBuf, PathKind>,
    links: BTreeMap<PathBuf, PathBuf>,
    pub exit_code: Option<i32>,
    pub exit_code_needs_grant: bool,
}

impl CaseFacts {
    /// Where two of `tables` differ, the later one counts.
    pub fn new(project: &Path, tables: [&FactsTable; 2]) -> Self {
        let mut facts = Self {
            repository: project.join(".git"),
            branches: BTreeMap::new(),
            paths: BTreeMap::from([(project.to_owned(), PathKind::Directory)]),
            links: BTreeMap::new(),
            exit_code: None,
            exit_code_needs_grant: false,
        };
        for table in tables {
            if let Some(branch) = &table.branch {
                facts.branches.insert(project.to_owned(), branch.clone());
            }
            for (root, branch) in &table.worktrees {
                facts.branches.insert(join(project, root), branch.clone());
            }
            for (path, kind) in &table.paths {
                facts.links.remove(&join(project, path));
                facts.paths.insert(join(project, path), *kind);
            }
            for (link, target) in &table.links {
                let link = join(project, link);
                let target = join(link.parent().unwrap_or(&link), target);
                facts.paths.insert(link.clone(), PathKind::Symlink);
                facts.links.insert(link, target);
            }
        }
        facts
    }

    fn checkout(&self, path: &Path) -> Option<Checkout> {
        let mut ancestors = path.ancestors();
        let (root, branch) = ancestors.find_map(|dir| self.branches.get_key_value(dir))?;
        Some(Checkout {
            root: root.to_string_lossy().into_owned(),
            repository: self.repository.to_string_lossy().into_owned(),
            branch: (!branch.is_empty()).then(|| branch.clone()),
        })
    }

    /// A link in the last part of the path is not followed.
    fn kind_of(&self, path: &Path) -> Option<PathKind> {
        let path = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.real_path(parent)?.join(name),
            _ => path.to_owned(),
        };
        let holds = |(known, kind): (&PathBuf, &PathKind)| {
            *kind != PathKind::Missing && known.starts_with(&path)
        };
        Some(match self.paths.get(&path) {
            Some(kind) => *kind,
            None if self.paths.iter().any(holds) => PathKind::Directory,
            None => PathKind::Missing,
        })
    }

    /// `None` if the links form a loop.
    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let mut links = self.links.iter();
            match links.find_map(|(link, to)| Some(join(to, path.strip_prefix(link).ok()?))) {
                Some(followed) => path = followed,
                None => return Some(path),
            }
        }
        None
    }
}

impl FactSource for CaseFacts {
    fn answer(&self, question: &Question) -> Option<Answer> {
        let path = join(
            Path::new(""),
            Path::new(question.path().unwrap_or_default()),
        );
        let answer = match question {
            Question::GitCheckout(_) => Some(Answer::Checkout(self.checkout(&path))),
            Question::KindOf(_) => self.kind_of(&path).map(Answer::Kind),
            Question::RealPath(_) => self
                .real_path(&path)
                .map(|real| Answer::Text(real.to_string_lossy().into_owned())),
            Question::ExitCode => self.exit_code.map(Answer::ExitCode),
            Question::Logged(_) => None,
        };
        Some(answer.unwrap_or(Answer::Undetermined))
    }

    fn exit_code_needs_grant(&self) -> bool {
        self.exit_code_needs_grant
    }

    fn has_content(&self) -> bool {
        true
    }
}

/// Where `path` leads from `dir`, with `.` and `..` resolved as text.
fn join(dir: &Path, path: &Path) -> PathBuf {
    let mut joined = dir.to_owned();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            _ => joined.push(part),
        }
    }
    joined
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn facts(of_file: &str, of_case: &str) -> CaseFacts {
        let [file, case] = [of_file, of_case].map(|text| toml::from_str(text).unwrap());
        CaseFacts::new(Path::new("/repo"), [&file, &case])
    }

    #[test]
    fn the_innermost_worktree_gives_the_branch_and_a_case_overrides_its_file() {
        let facts = facts(
            "branch = 'main'\nworktrees = { 'wt/fix' = 'fix', '../old' = '' }",
            "branch = 'topic'",
        );
        let branch = |path| facts.checkout(Path::new(path)).map(|it| it.branch);
        assert_eq!(branch("/repo/src"), Some(Some("topic".into())));
        assert_eq!(branch("/repo/wt/fix/src"), Some(Some("fix".into())));
        assert_eq!(branch("/old"), Some(None));
        assert_eq!(branch("/etc"), None);
    }

    #[test]
    fn links_are_followed_except_in_the_last_part_of_a_kind() {
        let facts = facts(
            "paths = { '/data/a.txt' = 'file' }",
            "links = { data = '../data', loop = 'loop' }",
        );
        let kind = |path| facts.kind_of(Path::new(path));
        assert_eq!(kind("/repo/data"), Some(PathKind::Symlink));
        assert_eq!(kind("/repo/data/a.txt"), Some(PathKind::File));
        assert_eq!(kind("/repo/data/b.txt"), Some(PathKind::Missing));
        assert_eq!(kind("/data"), Some(PathKind::Directory));
        assert_eq!(kind("/repo/loop/a"), None);
    }
}
