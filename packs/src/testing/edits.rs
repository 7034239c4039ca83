//! Which changes to files call for a run of the tests.

use hookbox_sdk::Event;
use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::{Command, Script, UNKNOWN};

use crate::guard::covers;
use crate::lists;
use crate::places::is_file;

const DOCUMENT_EXTENSIONS: &str =
    "md mdx markdown rst adoc asciidoc txt org pdf docx png jpg jpeg gif svg webp";
/// Documents that may have no extension.
const DOCUMENT_NAMES: &str = "readme changelog changes license licence copying notice authors contributors todo \
    codeowners .gitignore .mailmap";
/// The starts of the names of `.txt` files that are no documents.
const BUILD_FILES: [&str; 3] = ["cmakelists", "requirements", "constraints"];

/// Where version control and the agents keep their own files.
const TOOL_DIRECTORIES: &str = ".git .claude .codex .ax-code .copilot .gemini .opencode .hookbox";

/// What a shell command writes in these is a by-product.
const OUTPUT_DIRECTORIES: &str = "target build dist out tmp coverage htmlcov node_modules \
    __pycache__ .venv venv .cache .pytest_cache .next";
const OUTPUT_EXTENSIONS: &str = "log out err output tmp bak orig rej patch diff pid pyc o zip tar \
    gz tgz coverage ds_store";

/// With one of these, `patch` and `git apply` change no file.
const ONLY_CHECKS: &str = "--check --dry-run --stat --numstat --summary --cached --help --version";

/// Finds a call's edits to the project.
pub(super) struct Edits<'a> {
    event: &'a Event,
    except: &'a [String],
}

impl<'a> Edits<'a> {
    pub fn new(event: &'a Event, except: &'a [String]) -> Self {
        Self { event, except }
    }

    /// Whether a call of a file tool edits the project.
    pub fn by_tool(&self) -> bool {
        let files = self.event.files();
        files.iter().any(|file| self.edited_path(file).is_some())
    }

    /// Whether a shell command does. The reports, logs and builds that it writes do not count.
    pub fn by_command(&self, script: &Script, command: &Command) -> bool {
        let only_moves_through_history = command
            .git()
            .is_some_and(|git| !matches!(git.subcommand(), "apply" | "mv" | "rm"));
        if only_moves_through_history {
            return false;
        }
        let files = script.files_of(command);
        if edits_unnamed_files(command, &files) {
            let directory = command.git().map_or(command.cwd().clone(), |git| git.cwd());
            // The files are taken to be code in the command's directory.
            let some_file = directory.join("any-file");
            return !command.is_remote() && self.source_path(&some_file).is_some();
        }
        // git moves and removes only what it tracks.
        let touches_only_sources = command.git().is_some() || is_in_place_editor(command);
        files.iter().any(|file| {
            if touches_only_sources && !has_extension(file.path().name(), OUTPUT_EXTENSIONS) {
                return self.edited_path(file).is_some();
            }
            let is_saved_output = command.program() == "tee" && file.text().is_none();
            let is_one_file = file.text().is_some() || is_file(file.path());
            let is_source = |path: String| {
                !is_in_any(&path, OUTPUT_DIRECTORIES) && !has_extension(&path, OUTPUT_EXTENSIONS)
            };
            is_one_file && !is_saved_output && self.edited_path(file).is_some_and(is_source)
        })
    }

    /// The file's path in the project, in lower case, if the call changes it and that matters.
    fn edited_path(&self, file: &File) -> Option<String> {
        if !is_changed(file) || file.is_remote() || is_document(&file.path().name().to_lowercase())
        {
            return None;
        }
        self.source_path(file.path())
    }

    /// The path in the project, in lower case, unless an edit there needs no tests.
    fn source_path(&self, path: &Path) -> Option<String> {
        let relative = self.in_project(path)?;
        let path = Path::new(self.event.project()).join(&relative);
        let is_excepted = self.except.iter().any(|it| covers(self.event, it, &path));
        (!is_excepted && !is_in_any(&relative, TOOL_DIRECTORIES)).then(|| relative.to_lowercase())
    }

    /// The path from the project, or from the worktree of the project that holds it.
    fn in_project(&self, path: &Path) -> Option<String> {
        let project = Path::new(self.event.project());
        if let Some(relative) = path.below(&project) {
            // Claude Code makes its worktrees inside the project.
            let in_worktree = relative.strip_prefix(".claude/worktrees/");
            let in_worktree = in_worktree.and_then(|it| Some(it.split_once('/')?.1));
            return Some(in_worktree.unwrap_or(relative).to_owned());
        }
        let theirs = self.event.git_checkout(path).ok()??;
        let ours = self.event.git_checkout(&project).ok()??;
        let in_repository = path.below(&theirs.root)?;
        let counterpart = ours.root.join(in_repository);
        let relative = counterpart.below(&project)?;
        (theirs.repository == ours.repository).then(|| relative.to_owned())
    }
}

fn is_changed(file: &File) -> bool {
    matches!(file.access(), Access::Write | Access::Delete | Access::Move)
}

fn is_in_place_editor(command: &Command) -> bool {
    match command.program() {
        "sed" | "gsed" => command.options("-e -f").has("-i --in-place"),
        "perl" => command.options("-e -E -I -M").has("-i"),
        _ => false,
    }
}

/// Whether the command applies a patch that the call does not show, or edits the files that another
/// command lists, as in `grep -rl old | xargs sed -i s/old/new/`.
fn edits_unnamed_files(command: &Command, files: &[File]) -> bool {
    let mut changed = files.iter().filter(|file| is_changed(file));
    if command.program() == "patch" || command.git().is_some_and(|it| it.subcommand() == "apply") {
        return changed.next().is_none() && !command.options("").has(ONLY_CHECKS);
    }
    let is_unnamed = |file: &File| file.path().as_str().trim_matches(['/', UNKNOWN]).is_empty();
    is_in_place_editor(command) && changed.any(is_unnamed)
}

fn is_document(name: &str) -> bool {
    let is_build_file = name.ends_with(".txt") && BUILD_FILES.iter().any(|it| name.starts_with(it));
    lists::has(DOCUMENT_NAMES, name) || has_extension(name, DOCUMENT_EXTENSIONS) && !is_build_file
}

fn has_extension(path: &str, extensions: &str) -> bool {
    let parts = path.rsplit_once('.');
    parts.is_some_and(|(_, extension)| lists::has(extensions, extension))
}

fn is_in_any(path: &str, directories: &str) -> bool {
    path.split('/').any(|name| lists::has(directories, name))
}
