//! What a policy can ask about the repository and the disk.
//!
//! These questions need the `facts` grant: see
//! [`Description::needs_facts`](crate::Description::needs_facts). Nothing is looked up until a
//! policy asks. The answers go into the audit log, so that `hookbox replay` can repeat the run.
//!
//! ```
//! use hookbox_sdk::Event;
//! use hookbox_sdk::facts::{FactError, PathKind};
//!
//! let event = Event::bash("git commit").with_branch("main").with_path("a.rs", PathKind::File);
//! assert_eq!(event.git_branch(&event.path("src")), Ok(Some("main".into())));
//! assert_eq!(event.git_branch(&event.path("/etc")), Ok(None));
//! assert_eq!(event.path_kind(&event.path("a.rs")), Ok(PathKind::File));
//!
//! let script = Event::bash("cd $DIR && git commit").shell().unwrap();
//! assert_eq!(event.git_branch(script.commands()[1].cwd()), Err(FactError::Undetermined));
//! ```

use std::{error, fmt};

use crate::__private::bindings::hookbox::hook::facts as host;
use crate::Event;
use crate::path::Path;

/// Why a question has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FactError {
    /// The policy's entry lacks the `facts` grant.
    NotGranted,
    /// hookbox could not find out, or a part of the path is not [known](Path::is_known).
    Undetermined,
}

/// A git working tree: a clone, a linked worktree or a submodule.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checkout {
    /// Its top directory.
    pub root: Path,
    /// The repository's git directory. All worktrees of one repository have the same.
    pub repository: Path,
    /// Its branch, such as `main`, even before the first commit. A detached HEAD has none.
    pub branch: Option<String>,
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathKind {
    /// Nothing.
    Missing,
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A symbolic link, whether or not it leads anywhere.
    Symlink,
    /// A device, a socket or the like.
    Other,
}

impl Event {
    /// The git branch at a path, which need not exist. It is `None` outside a repository, and for
    /// a detached HEAD.
    ///
    /// # Errors
    ///
    /// See [`FactError`].
    pub fn git_branch(&self, path: &Path) -> Result<Option<String>, FactError> {
        Ok(self.git_checkout(path)?.and_then(|it| it.branch))
    }

    /// The innermost git working tree that holds a path, if any does. The path need not exist.
    ///
    /// # Errors
    ///
    /// See [`FactError`].
    pub fn git_checkout(&self, path: &Path) -> Result<Option<Checkout>, FactError> {
        let native = self.native_path(path)?;
        if let Some(sample) = &self.sample_facts {
            return sample.git_checkout(path);
        }
        let checkout = host::git_checkout(&native).map_err(FactError::from_wit)?;
        Ok(checkout.map(|it| Checkout {
            root: Path::new(&it.root),
            repository: Path::new(&it.repository),
            branch: it.branch,
        }))
    }

    /// What is at a path. A link in its last part is not followed.
    ///
    /// # Errors
    ///
    /// See [`FactError`].
    pub fn path_kind(&self, path: &Path) -> Result<PathKind, FactError> {
        let native = self.native_path(path)?;
        if let Some(sample) = &self.sample_facts {
            return sample.path_kind(path);
        }
        let kind = host::kind_of(&native).map_err(FactError::from_wit)?;
        Ok(match kind {
            host::PathKind::Missing => PathKind::Missing,
            host::PathKind::File => PathKind::File,
            host::PathKind::Directory => PathKind::Directory,
            host::PathKind::Symlink => PathKind::Symlink,
            host::PathKind::Other => PathKind::Other,
        })
    }

    /// The path with every symbolic link followed. Parts that do not exist are kept as they are.
    ///
    /// # Errors
    ///
    /// See [`FactError`].
    pub fn real_path(&self, path: &Path) -> Result<Path, FactError> {
        let native = self.native_path(path)?;
        if let Some(sample) = &self.sample_facts {
            return sample.real_path(path);
        }
        let real = host::real_path(&native).map_err(FactError::from_wit)?;
        Ok(Path::new(&real))
    }

    /// The exit code of the shell command whose end this event reports, in every agent that has
    /// one. It needs the `facts` grant in Codex, which only writes the code to its transcript.
    ///
    /// # Errors
    ///
    /// [`FactError::Undetermined`] on any other event, for a command that is still running, and
    /// in AX Code.
    pub fn exit_code(&self) -> Result<i32, FactError> {
        match &self.sample_facts {
            Some(sample) => sample.exit_code(),
            None => host::exit_code().map_err(FactError::from_wit),
        }
    }

    /// Puts a value in the audit log, and returns it. This needs no grant.
    ///
    /// It is for a small conclusion that the policy has drawn from content which the log leaves
    /// out, such as a tool's output. A replay without that content gets the logged value back: see
    /// [`Policy::reads_content`](crate::Policy::reads_content). A name or a value of more than 64
    /// bytes fails the run.
    ///
    /// ```
    /// # let event = hookbox_sdk::Event::bash("make").with_output("warning: unused");
    /// let has_warned = event.output_text().is_some_and(|text| text.contains("warning:"));
    /// let has_warned = event.logged("has-warned", &has_warned.to_string()) == "true";
    /// # assert!(has_warned);
    /// ```
    pub fn logged(&self, name: &str, value: &str) -> String {
        match &self.sample_facts {
            Some(_) => value.to_owned(),
            None => host::logged(name, value),
        }
    }

    /// The path as the operating system writes it. A [`Path`] has `/c/x` for `C:/x`.
    fn native_path(&self, path: &Path) -> Result<String, FactError> {
        if !path.is_known() {
            return Err(FactError::Undetermined);
        }
        let is_on_windows = !self.project().starts_with('/');
        let text = path.as_str();
        Ok(match text.as_bytes() {
            [b'/', drive] | [b'/', drive, b'/', ..] if is_on_windows => {
                let drive = char::from(drive.to_ascii_uppercase());
                format!("{drive}:/{}", text.get(3..).unwrap_or_default())
            }
            _ => text.to_owned(),
        })
    }
}

impl FactError {
    fn from_wit(error: host::FactError) -> Self {
        match error {
            host::FactError::NotGranted => Self::NotGranted,
            host::FactError::Undetermined => Self::Undetermined,
        }
    }
}

impl fmt::Display for FactError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotGranted => "the policy needs `facts = true` in its entry's `grants`",
            Self::Undetermined => "hookbox could not find out what the policy asked",
        })
    }
}

impl error::Error for FactError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_asked_with_a_drive_only_on_windows() {
        let windows = Event::bash("ls").with_project(r"C:\repo");
        let native = |event: &Event, path| event.native_path(&Path::new(path)).unwrap();
        assert_eq!(native(&windows, r"d:\a\b"), "D:/a/b");
        assert_eq!(native(&windows, "C:"), "C:/");
        assert_eq!(native(&Event::bash("ls"), "/c/a"), "/c/a");
    }
}
