//! `block-destructive`

mod deletes;
mod disks;
mod git;
mod places;

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::{Description, Event, Policy, Verdict};

use self::deletes::Delete;
use self::places::Places;
use crate::guard::{Finding, guard, quoted, rules};

/// The shells, and Claude Code's tool that can discard a worktree.
const MATCHER: &str = "Bash|PowerShell|ExitWorktree|mcp__.*";

#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "rm", "rimraf", "rmtree", "rmSync", "remove_tree", "find delete", "rsync delete",
    "Remove-Item", "remove-item", "rd", "rmdir", "del",
    "git reset", "git clean", "git checkout", "git restore", "git switch", "git read-tree",
    "git stash clear",
    "chmod", "chown", "chgrp",
    "dd", "mkfs", "wipefs", "shred", "diskutil", "diskpart", "lvremove", "vgremove",
    "Clear-Disk", "Format-Volume",
    "dev/sd*", "dev/hd*", "dev/vd*", "dev/xvd*", "dev/nvme*", "dev/mmcblk*", "dev/disk*",
    "dev/rdisk*", "dev/mapper", "dev/md*",
];

guard! {
    /// Blocks commands that destroy directories, uncommitted work or disks.
    pub struct BlockDestructive {}
}

const DELETE_BY_NAME: &str =
    "Delete only what you made, by name, in the project or a temporary directory.";
const STASH_FIRST: &str =
    "Set the changes aside with `git stash`, or restore the files that you mean by name.";

rules! {
    /// Recursively deleting the root or a system directory.
    DeleteSystem: Block => DELETE_BY_NAME,
    /// Recursively deleting the home, or another directory outside the project.
    DeleteOutside: Block => DELETE_BY_NAME,
    /// Deleting the whole project, all its contents, or its `.git`.
    DeleteProject: Block => DELETE_BY_NAME,
    /// A recursive delete that would take the root, a system directory, the home or the project
    /// if a variable were empty.
    EmptyVariable: Block => "Write the path out, or first check that the variable is not empty, \
        as `${NAME:?}` does in bash.",
    /// `git reset --hard`.
    GitReset: Block => "To move the branch, use `git reset --keep`, which keeps uncommitted \
        changes. To be rid of the changes, set them aside with `git stash`.",
    /// A forced `git clean`, unless it names single files.
    GitClean: Block => "List them with `git clean -n`, and delete those that you made by name.",
    /// A forced checkout, or checking out or restoring the whole working tree.
    GitCheckout: Block => STASH_FIRST,
    /// `git stash clear`.
    GitStashClear: Block => "Drop only a stash that you made, with `git stash drop`.",
    /// Claude Code's `ExitWorktree` with `discard_changes`.
    DiscardWorktree: Block => "Commit the work first, or leave the worktree with \
        `action: \"keep\"`.",
    /// Overwriting, formatting or wiping a disk device.
    WriteDisk: Block => "Work on an image file instead.",
    /// Recursively changing modes or owners on the root or a system directory.
    SystemPermissions: Block => "Change only the files that need it, by name.",
}

impl Policy for BlockDestructive {
    const DESCRIPTION: Description = Description::new(
        "block-destructive",
        "Blocks commands that destroy directories, uncommitted work or disks",
    )
    .matcher(MATCHER);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let Some(script) = &guard.script else {
            return guard.verdict(git::discards_worktree(event).into_iter(), &[]);
        };
        let places = Places::of(event);
        let commands = script.commands().iter();
        let files = script.files();
        // This reads the script a second time, so it waits until nothing else has blocked.
        let if_empty =
            std::iter::once_with(|| deletes::with_empty_variables(script, &files, &places));
        let findings = commands
            .clone()
            .filter_map(|command| git::discards(command, &places))
            .chain(commands.flat_map(disks::wipes))
            .chain(deletes::harmful(script, &files, &places).map(Delete::finding))
            .chain(files.iter().filter_map(|file| file_finding(file, &places)))
            .chain(if_empty.flatten());
        guard.verdict(findings, SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

/// Finds a write to a disk, or a change of modes on the system's files.
fn file_finding(file: &File, places: &Places<'_>) -> Option<Finding<Rule>> {
    let path = file.path();
    match file.access() {
        Access::Write if disks::is_disk(path) => Some(disks::overwrite_finding(path.clone())),
        Access::Permissions if file.is_recursive() && places.is_system(file) => Some(Finding {
            rule: Rule::SystemPermissions,
            what: format!(
                "This would change the mode or owner of everything in {}, which can break the \
                 system.",
                quoted(path)
            ),
            path: path.clone(),
        }),
        _ => None,
    }
}
