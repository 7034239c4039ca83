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
//! }
//! ```

mod calls;
mod git;
mod guess;
mod patch;
mod programs;
mod text_tools;
mod tools;
mod transfers;

pub use crate::access::Access;
pub use crate::path::Path;

use crate::Event;
use crate::shell::{Script, Word};

/// A file or a directory, and one thing that a call would do to it.
#[derive(Clone, Debug)]
pub struct File {
    path: Path,
    access: Access,
    recursive: bool,
    glob: bool,
}

impl File {
    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the call would do.
    pub fn access(&self) -> Access {
        self.access
    }

    /// Whether the call does the same to everything below it, as `rm -r` and `find -delete` do.
    pub fn is_recursive(&self) -> bool {
        self.recursive
    }

    /// Whether the path is a pattern: see [`Path::matches`]. What `find` selects is one too, such
    /// as `/repo/**/*.log`.
    pub fn is_glob(&self) -> bool {
        self.glob
    }

    /// Whether it is `path`, or a pattern that stands for it.
    pub fn may_be(&self, path: &Path) -> bool {
        self.path == *path || self.glob && path.matches(&self.path)
    }
}

impl Event {
    /// The files that the call names. Looking at a name or listing a directory does not count.
    ///
    /// For a shell command this is [`Script::files`], and as incomplete as the script is unreadable.
    pub fn files(&self) -> Vec<File> {
        match (self.shell(), self.tool_call()) {
            (Some(script), _) => script.files(),
            (None, Some(call)) => tools::files(self, call),
            (None, None) => Vec::new(),
        }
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
        let mut files = Vec::new();
        for command in self.commands() {
            let mut list = List {
                cwd: command.cwd().clone(),
                home: self.home.as_ref(),
                files: &mut files,
            };
            for (access, target) in &command.redirections {
                list.add(*access, target);
            }
            programs::list(command, &mut list);
        }
        files
    }
}

/// The files found so far, and the directory in which more names are read.
struct List<'a> {
    cwd: Path,
    home: Option<&'a Path>,
    files: &'a mut Vec<File>,
}

impl List<'_> {
    fn add(&mut self, access: Access, word: &Word) {
        self.add_tree(access, word, false);
    }

    fn add_all<'w>(&mut self, access: Access, words: impl IntoIterator<Item = &'w Word>) {
        words.into_iter().for_each(|word| self.add(access, word));
    }

    fn add_tree(&mut self, access: Access, word: &Word, recursive: bool) {
        if !matches!(word.as_str(), "" | "-") {
            let path = self.cwd.join(word.as_str());
            let is_any_depth = word.is_glob() && path.components().any(|it| it == "**");
            self.files.push(File {
                path,
                access,
                recursive: recursive || is_any_depth,
                glob: word.is_glob(),
            });
        }
    }

    /// Adds a path that no shell has expanded.
    fn add_text(&mut self, access: Access, text: &str, recursive: bool) {
        self.files.push(File {
            path: join_with_home(&self.cwd, text, self.home),
            access,
            recursive,
            glob: false,
        });
    }

    /// Adds a pattern that a program applies to the names below `directory`.
    fn add_pattern(&mut self, access: Access, directory: &str, pattern: &str) {
        let mut word = Word::new(&format!("{directory}/**/{pattern}"));
        word.glob = true;
        self.add(access, &word);
    }
}

fn join_with_home(cwd: &Path, text: &str, home: Option<&Path>) -> Path {
    match (text.strip_prefix('~'), home) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
            home.join(&format!(".{rest}"))
        }
        _ => cwd.join(text),
    }
}
