//! The paths of a call, as path patterns see them.

use hookbox_sdk::Event;
use hookbox_sdk::facts::PathKind;
use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::{Command, Script};

use super::project::{Project, known_start};
use crate::lists;
use crate::places::is_file;

/// The programs that go through a directory in search of text.
const SEARCHES: &str = "grep egrep fgrep zgrep ggrep rg ag ack select-string findstr";

/// Writing to these changes no file.
const STREAMS: [&str; 4] = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"];

/// A path that patterns are compared with: a file's, or a command's directory.
pub(super) struct Place {
    pub path: Path,
    /// See [`Project::names`].
    pub names: Vec<String>,
    pub is_glob: bool,
    pub is_remote: bool,
    pub extent: Extent,
}

/// What the call does with the things below a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// Nothing.
    Itself,
    /// It copies, moves, deletes or changes them.
    Tree,
    /// It searches them.
    Search,
}

/// One thing that a call would do to a file.
pub(super) struct FileUse {
    /// `None` for a directory that `mkdir` makes.
    file: Option<File>,
    pub place: Place,
    /// The index of the command that names it. A file tool has none.
    pub command: Option<usize>,
    doubt: Option<Doubt>,
}

/// Why a write that is listed without a look at the disk might not happen.
enum Doubt {
    /// It is `b` in `cp a b` or `mkdir -p b`, which is not itself written if it is a directory.
    Target,
    /// It is `b/a` in `cp a b`, which is written only if `b` is a directory.
    InCopyTarget,
    /// It is `a` in `git checkout a`, which may be a branch.
    Revision,
}

impl Place {
    pub fn directory(path: Path, is_remote: bool, project: &Project<'_>) -> Self {
        Self {
            names: project.names(&path),
            path,
            is_glob: false,
            is_remote,
            extent: Extent::Itself,
        }
    }

    pub fn known_start(&self) -> Path {
        known_start(&self.path, self.is_glob)
    }
}

impl FileUse {
    pub fn is_read(&self) -> bool {
        self.file
            .as_ref()
            .is_some_and(|it| it.access() == Access::Read)
    }

    /// The text that it would write, if the call holds it.
    pub fn text(&self) -> Option<&str> {
        self.file.as_ref()?.text()
    }

    /// Whether it would really happen. This may ask hookbox.
    pub fn is_real(&self, event: &Event) -> bool {
        let path = &self.place.path;
        let kind = |path| event.path_kind(path).ok();
        match self.doubt {
            None => true,
            Some(Doubt::Target) => kind(path) != Some(PathKind::Directory),
            Some(Doubt::Revision) => kind(path) != Some(PathKind::Missing),
            Some(Doubt::InCopyTarget) => {
                let target = path.join("..");
                match event.path_kind(&target) {
                    Ok(PathKind::File) => false,
                    Ok(PathKind::Directory) => true,
                    // The call may make the directory first.
                    _ => !is_file(&target),
                }
            }
        }
    }
}

/// The files of a call. `script` is its shell text, if it has any.
pub(super) fn list(event: &Event, script: Option<&Script>, project: &Project<'_>) -> Vec<FileUse> {
    let mut uses = Vec::new();
    let mut add = |files: Vec<File>, command: Option<(usize, &Command)>| {
        let doubts = doubts(&files, command.map(|(_, it)| it));
        // The only file tool that reads a whole directory is a search.
        let searches = command.is_none_or(|(_, it)| is_search(it));
        for (file, doubt) in files.into_iter().zip(doubts) {
            if !STREAMS.contains(&file.path().as_str()) {
                uses.push(FileUse {
                    place: place_of(&file, searches, project),
                    command: command.map(|(index, _)| index),
                    file: Some(file),
                    doubt,
                });
            }
        }
    };
    match script {
        Some(script) => {
            for (index, command) in script.commands().iter().enumerate() {
                add(script.files_of(command), Some((index, command)));
            }
        }
        None => add(event.files(), None),
    }
    let commands = script.map_or(&[][..], Script::commands).iter().enumerate();
    for (index, command) in commands.filter(|(_, it)| it.program() == "mkdir") {
        uses.extend(new_directories(command).into_iter().map(|path| FileUse {
            file: None,
            place: Place::directory(path, command.is_remote(), project),
            command: Some(index),
            doubt: (!command.is_remote()).then_some(Doubt::Target),
        }));
    }
    uses
}

/// The SDK leaves these out, since they have no contents.
fn new_directories(mkdir: &Command) -> Vec<Path> {
    let options = mkdir.options("-m --mode");
    let names = options
        .operands()
        .iter()
        .copied()
        .chain(options.values("-Path"));
    names.map(|name| mkdir.cwd().join(name.as_str())).collect()
}

pub(super) fn is_search(command: &Command) -> bool {
    lists::has(SEARCHES, command.program())
}

fn place_of(file: &File, searches: bool, project: &Project<'_>) -> Place {
    Place {
        path: file.path().clone(),
        names: project.names(file.path()),
        is_glob: file.is_glob(),
        is_remote: file.is_remote(),
        extent: match file.access() {
            Access::Move => Extent::Tree,
            _ if !file.is_recursive() => Extent::Itself,
            Access::Read if searches => Extent::Search,
            _ => Extent::Tree,
        },
    }
}

/// A doubt or none for each of one command's files.
fn doubts(files: &[File], command: Option<&Command>) -> Vec<Option<Doubt>> {
    let mut doubts: Vec<_> = files.iter().map(|_| None).collect();
    let Some(command) = command.filter(|it| !it.is_remote()) else {
        return doubts;
    };
    let writes = files.iter().enumerate();
    let mut target: Option<usize> = None;
    for (index, file) in writes.filter(|(_, it)| it.access() == Access::Write) {
        let is_child = |parent: &usize| {
            let rest = file.path().below(files[*parent].path());
            rest.is_some_and(|it| !it.is_empty() && !it.contains('/'))
        };
        if let Some(parent) = target.filter(is_child) {
            doubts[parent] = Some(Doubt::Target);
            doubts[index] = Some(Doubt::InCopyTarget);
        } else {
            target = (!file.is_recursive() && file.text().is_none()).then_some(index);
        }
    }
    if may_name_revisions(command) {
        for (file, doubt) in files.iter().zip(&mut doubts) {
            if file.is_recursive() && !file.is_glob() && !is_file(file.path()) {
                *doubt = Some(Doubt::Revision);
            }
        }
    }
    doubts
}

fn may_name_revisions(command: &Command) -> bool {
    command.git().is_some_and(|git| {
        matches!(git.subcommand(), "checkout" | "stash") && !git.args().iter().any(|it| it == "--")
    })
}
