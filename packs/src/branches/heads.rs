//! Which branch a command would find, after the commands before it in the same call.

use hookbox_sdk::Event;
use hookbox_sdk::facts::{Checkout, FactError, PathKind};
use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Git, Options, Word};

/// The options of `switch`, `checkout` and `worktree add` that name a new branch.
const NEW_BRANCH: &str = "-b -B -c -C --create --force-create --orphan";
const REBASE_OPTIONS: &str = "-s -X -x --onto --strategy --strategy-option --exec";
const CLONE_OPTIONS: &str =
    "-b -c -j -o -u --branch --config --depth --filter --jobs --origin --reference --template";

/// The branches of the working trees, as a call changes them.
pub(crate) struct Heads<'a> {
    event: &'a Event,
    /// The commands so far that may have changed a branch. They are only read, and hookbox is only
    /// asked, once a branch is needed.
    pending: Vec<&'a Command>,
    /// Each working tree that the call has made or switched, in order, with its branch if that is
    /// known.
    changes: Vec<(Path, Option<String>)>,
    failure: Option<(Path, FactError)>,
}

impl<'a> Heads<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self {
            event,
            pending: Vec::new(),
            changes: Vec::new(),
            failure: None,
        }
    }

    /// Takes note of the call's next command.
    pub fn follow(&mut self, command: &'a Command) {
        if !is_elsewhere(command) {
            self.pending.push(command);
        }
    }

    /// The branch that a git command would work on, if it has one and that is known.
    pub fn branch_of(&mut self, command: &Command) -> Option<String> {
        let git = command.git().filter(|_| !is_elsewhere(command))?;
        self.branch_at(&git.cwd())
    }

    pub fn branch_at(&mut self, directory: &Path) -> Option<String> {
        for command in std::mem::take(&mut self.pending) {
            self.apply(command);
        }
        self.head_at(directory)?.1
    }

    /// A directory whose branch hookbox could not tell.
    pub fn failure(self) -> Option<(Path, FactError)> {
        self.failure
    }

    /// The root and the branch of the working tree that holds `directory`.
    fn head_at(&mut self, directory: &Path) -> Option<(Path, Option<String>)> {
        let on_disk = self.checkout(directory).map(|it| (it.root, it.branch));
        let changed = self.changes.iter().filter(|it| directory.is_within(&it.0));
        // Of several with the same root, this gives the last.
        let heads = on_disk.iter().chain(changed);
        heads.max_by_key(|(root, _)| root.as_str().len()).cloned()
    }

    fn checkout(&mut self, directory: &Path) -> Option<Checkout> {
        if !directory.is_known() {
            return None;
        }
        self.event.git_checkout(directory).unwrap_or_else(|error| {
            self.failure = Some((directory.clone(), error));
            None
        })
    }

    fn apply(&mut self, command: &Command) {
        let Some(git) = command.git() else {
            if command.program() == "gh" && starts_with(&command.options("-R"), ["pr", "checkout"])
            {
                self.switch(command.cwd(), None);
            }
            return;
        };
        let (directory, options) = (git.cwd(), git.options(NEW_BRANCH));
        match (git.subcommand(), options.operands()) {
            ("checkout", _) if self.restores_files(&git, &options) => {}
            ("checkout" | "switch", _) => {
                let branch = self.switched_branch(&directory, &options);
                self.switch(&directory, branch);
            }
            ("branch", [name]) if options.has("-m -M --move") => {
                self.switch(&directory, known(name));
            }
            ("rebase", _) => {
                // `git rebase UPSTREAM BRANCH` switches to that branch first.
                if let [_, name] = git.options(REBASE_OPTIONS).operands()
                    && *name != "HEAD"
                {
                    self.switch(&directory, known(name));
                }
            }
            ("stash", [action, name, ..]) if *action == "branch" => {
                self.switch(&directory, known(name));
            }
            ("worktree", [action, path, start @ ..]) if *action == "add" => {
                let root = directory.join(path.as_str());
                let branch = match options.value(NEW_BRANCH).or(start.first().copied()) {
                    _ if options.has("-d --detach") => None,
                    Some(name) => known(name),
                    None => Some(root.name().to_owned()),
                };
                self.changes.push((root, branch));
            }
            ("init" | "clone", _) => {
                if let Some(root) = new_root(&git) {
                    self.add_repository(root);
                }
            }
            _ => {}
        }
    }

    /// A repository that the call makes has nothing to protect yet. One that is there already
    /// keeps its branch.
    fn add_repository(&mut self, root: Path) {
        if self.head_at(&root).is_none_or(|(known, _)| known != root) {
            self.changes.push((root, None));
        }
    }

    fn switch(&mut self, directory: &Path, branch: Option<String>) {
        if let Some((root, _)) = self.head_at(directory) {
            self.changes.push((root, branch));
        }
    }

    fn switched_branch(&mut self, directory: &Path, options: &Options<'_>) -> Option<String> {
        if let Some(name) = options.value(NEW_BRANCH) {
            return known(name);
        }
        let name = known(options.operands().first()?)?;
        match name.split_once('/') {
            _ if options.has("-d --detach") => None,
            Some((_remote, branch)) if options.has("-t --track") => Some(branch.to_owned()),
            _ if name == "-" || name == "@{-1}" => self.previous_branch(directory),
            _ => Some(name),
        }
    }

    /// The branch before the call's last switch. What came before the call is not known.
    fn previous_branch(&mut self, directory: &Path) -> Option<String> {
        let (root, _) = self.head_at(directory)?;
        let index = self.changes.iter().rposition(|it| it.0 == root)?;
        let last = self.changes.remove(index);
        let previous = self.head_at(directory);
        self.changes.push(last);
        previous?.1
    }

    /// Whether a `git checkout` leaves the branch as it is.
    fn restores_files(&mut self, git: &Git<'_>, options: &Options<'_>) -> bool {
        if options.has(NEW_BRANCH) || options.has("--detach") {
            return false;
        }
        let mut after_dashes = git.args().iter().skip_while(|it| *it != "--").skip(1);
        let names_files =
            after_dashes.next().is_some() || options.has("-p --patch --ours --theirs");
        match options.operands() {
            [name] if !names_files => *name == "HEAD" || self.is_path(&git.cwd(), name),
            _ => true,
        }
    }

    /// Whether the only operand of `git checkout` is a path. A branch of the same name wins.
    fn is_path(&mut self, directory: &Path, name: &Word) -> bool {
        let event = self.event;
        let exists = |path: Path| {
            event
                .path_kind(&path)
                .is_ok_and(|it| it != PathKind::Missing)
        };
        if name.is_glob() || name.as_str().starts_with(['.', ':']) {
            return true;
        }
        exists(directory.join(name.as_str()))
            && !self.checkout(directory).is_some_and(|checkout| {
                let reference = checkout.repository.join(&format!("refs/heads/{name}"));
                event.path_kind(&reference) == Ok(PathKind::File)
            })
    }
}

/// Whether the command's repository is not the one at its directory on this machine.
pub(crate) fn is_elsewhere(command: &Command) -> bool {
    let is_git_dir = |word: &Word| word.as_str().split('=').next() == Some("--git-dir");
    command.is_remote() || command.var("GIT_DIR").is_some() || command.args().iter().any(is_git_dir)
}

fn starts_with(options: &Options<'_>, operands: [&str; 2]) -> bool {
    options
        .operands()
        .iter()
        .map(|it| it.as_str())
        .take(2)
        .eq(operands)
}

fn known(name: &Word) -> Option<String> {
    name.is_known().then(|| name.to_string())
}

/// Where `git init` or `git clone` makes its working tree.
fn new_root(git: &Git<'_>) -> Option<Path> {
    let options = git.options(&format!("{CLONE_OPTIONS} --initial-branch"));
    let directory = match (git.subcommand(), options.operands()) {
        ("init", []) => ".",
        ("init", [directory]) | ("clone", [_, directory]) => directory.as_str(),
        ("clone", [url]) => {
            let url = url.as_str().trim_end_matches('/');
            url.rsplit(['/', ':']).next()?.trim_end_matches(".git")
        }
        _ => return None,
    };
    Some(git.cwd().join(directory))
}
