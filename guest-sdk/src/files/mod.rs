//! The files that a call would read, write or delete.
//!
//! [`Event::files`] gives the same view whether the call is a shell command, a patch, or an
//! agent's own file tool.
//!
//! ```
//! use hookbox_sdk::files::Access;
//! use hookbox_sdk::{Event, json};
//!
//! let patch = "*** Begin Patch\n*** Add File: web/a.txt\n+hi\n*** End Patch";
//! for event in [
//!     Event::bash("cd web && echo hi > a.txt"),
//!     Event::tool("Write", json!({"file_path": "/repo/web/a.txt", "content": "hi"})),
//!     Event::tool("apply_patch", json!({"command": patch})),
//! ] {
//!     let files = event.files();
//!     assert_eq!(files[0].path().as_str(), "/repo/web/a.txt");
//!     assert_eq!(files[0].access(), Access::Write);
//!     assert_eq!(files[0].text().unwrap().trim(), "hi");
//! }
//! ```

mod calls;
mod git;
mod guess;
mod list;
mod patch;
mod programs;
mod searches;
#[cfg(test)]
mod tests;
mod text_tools;
mod tools;
mod transfers;
mod windows;

pub use crate::access::Access;
pub use crate::path::Path;

use std::sync::Arc;

use self::list::{List, join_with_home};
use crate::shell::{Command, Script, UNKNOWN};
use crate::{Event, ToolCall};

/// A file or a directory, and one thing that a call would do to it.
#[derive(Clone, Debug)]
pub struct File {
    path: Path,
    access: Access,
    recursive: bool,
    glob: bool,
    known_directory: bool,
    remote: bool,
    shows_contents: bool,
    text: Option<Arc<str>>,
}

impl File {
    fn new(path: Path, access: Access, recursive: bool) -> Self {
        Self {
            path,
            access,
            recursive,
            glob: false,
            known_directory: false,
            remote: false,
            shows_contents: true,
            text: None,
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the call would do.
    pub fn access(&self) -> Access {
        self.access
    }

    /// Whether the call does the same to everything below it, as `rm -r`, `cp -r` and
    /// `find -delete` do.
    pub fn is_recursive(&self) -> bool {
        self.recursive
    }

    /// Whether the path is a pattern: see [`Path::matches`]. What `find` selects is one too, such
    /// as `/repo/**/*.log`.
    pub fn is_glob(&self) -> bool {
        self.glob
    }

    /// Whether the call shows that it is a directory, as by a final slash or by running inside it.
    /// Any other path may be one too.
    pub fn is_known_directory(&self) -> bool {
        self.known_directory
    }

    /// Whether the command that names it [runs elsewhere](crate::shell::Command::is_remote).
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    /// Whether the call would print, copy or use its contents. This holds for every
    /// [`Access::Read`] except by a search that prints no line, such as `grep -c`.
    pub fn shows_contents(&self) -> bool {
        self.access == Access::Read && self.shows_contents
    }

    /// The text that the call would write, if the call itself holds it. For an edit or a patch this
    /// is only the new text, and for several edits their texts with a line break between them.
    /// What the shell would fill in is [`UNKNOWN`].
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Whether it is `path`, or a pattern that stands for it.
    pub fn may_be(&self, path: &Path) -> bool {
        self.path == *path || self.glob && path.matches(&self.path)
    }

    /// Whether it [may be](Self::may_be) `path`, or a directory above `path` that the call takes as
    /// a whole: by moving it, or [recursively](Self::is_recursive).
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let event = Event::bash("cp -r ~/.aws /tmp/backup");
    /// assert!(event.files()[0].may_reach(&event.path("~/.aws/credentials")));
    /// ```
    pub fn may_reach(&self, path: &Path) -> bool {
        if !self.recursive && self.access != Access::Move {
            return self.may_be(path);
        }
        path.is_within(&self.path) || self.glob && path.matches(&self.path.join("**"))
    }
}

impl Event {
    /// The files that the call names. Looking at a name or listing a directory does not count.
    ///
    /// For a shell command this is [`Script::files`], which lacks the files of any text that is
    /// [unreadable](Script::unreadable). If a tool's arguments have the wrong shape, the list has
    /// those that could be read, and the run fails unless the policy objects to the call.
    pub fn files(&self) -> Vec<File> {
        if let Some(script) = self.shell() {
            return script.files();
        }
        if let Some(parsed) = &self.parsed {
            return parsed.files.clone();
        }
        let mut files = Vec::new();
        if let Some(call) = self.tool_call() {
            // `check_tool_call` reports the error once the policy has answered.
            let _ = tools::list(self, call, &mut files);
        }
        files
    }

    /// Where `text` leads from the event's working directory. A leading `~` is the home.
    pub fn path(&self, text: &str) -> Path {
        let cwd = Path::new(self.project()).join(self.cwd());
        join_with_home(&cwd, text, self.home().map(Path::new).as_ref())
    }
}

impl Script {
    /// The files that its commands name: in arguments, redirections, patches and one-liners.
    pub fn files(&self) -> Vec<File> {
        let commands = self.commands().iter();
        commands
            .flat_map(|command| self.files_of(command))
            .collect()
    }

    /// The files that one of its commands names.
    pub fn files_of(&self, command: &Command) -> Vec<File> {
        let mut files = Vec::new();
        let mut list = List::new(command.cwd().clone(), self.home.as_ref(), &mut files);
        for (index, (access, target)) in command.redirections.iter().enumerate() {
            let first = list.files.len();
            list.add(*access, target);
            if let Some((redirection, text)) = &command.redirected_output
                && *redirection == index
                && !text.as_str().chars().all(|it| it == UNKNOWN)
            {
                list.set_text_from(first, text.as_str());
            }
        }
        programs::list(command, &mut list);
        for file in &mut files {
            file.remote = command.is_remote();
        }
        files
    }
}

/// Gives the reason, if the arguments of a file tool have the wrong shape.
pub(crate) fn check_tool_call(event: &Event, call: ToolCall<'_>) -> Result<(), String> {
    tools::list(event, call, &mut Vec::new())
}
