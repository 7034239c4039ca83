//! What a policy may ask about the machine, and the answers. The audit log holds both.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A question that a run asked, with the answer that it got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub question: Question,
    pub answer: Answer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    /// Which working tree holds this path.
    GitCheckout(String),
    /// What is at this path.
    KindOf(String),
    /// Where this path leads.
    RealPath(String),
    /// How the event's shell command ended.
    ExitCode,
    /// The value that the policy derives from the event's content, and logs under this name.
    Logged(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Answer {
    /// hookbox could not find out.
    Undetermined,
    /// `None` outside a repository.
    Checkout(Option<Checkout>),
    Kind(PathKind),
    /// A real path, or a logged value.
    Text(String),
    ExitCode(i32),
}

/// A git working tree: a clone, a linked worktree or a submodule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checkout {
    /// Its top directory.
    pub root: String,
    /// The git directory that all worktrees of the repository share.
    pub repository: String,
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PathKind {
    Missing,
    File,
    Directory,
    Symlink,
    /// A device, a socket or the like.
    Other,
}

impl Question {
    /// The path that it is about, if any.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::GitCheckout(path) | Self::KindOf(path) | Self::RealPath(path) => Some(path),
            Self::ExitCode | Self::Logged(_) => None,
        }
    }
}

/// Completes the words "it asked for".
impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GitCheckout(path) => write!(f, "the git checkout at {path:?}"),
            Self::KindOf(path) => write!(f, "what is at {path:?}"),
            Self::RealPath(path) => write!(f, "the real path of {path:?}"),
            Self::ExitCode => f.write_str("the command's exit code"),
            Self::Logged(name) => write!(f, "its logged value {name:?}"),
        }
    }
}
