//! `block-destructive`

mod disks;
mod git;
mod places;

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::{Description, Event, Policy, Verdict};

use self::places::Places;
use crate::guard::{Finding, guard, quoted, rules};

const SUBJECTS: &[&str] = &[
    "rm",
    "rimraf",
    "rmtree",
    "rmSync",
    "remove_tree",
    "find delete",
    "git reset",
    "git clean",
    "git checkout",
    "git restore",
    "git switch",
    "git read-tree",
    "git stash clear",
    "chmod",
    "chown",
    "chgrp",
    "dd",
    "mkfs",
    "wipefs",
    "shred",
    "diskutil",
    "dev/sd*",
    "dev/hd*",
    "dev/vd*",
    "dev/xvd*",
    "dev/nvme*",
    "dev/mmcblk*",
    "dev/disk*",
    "dev/rdisk*",
    "dev/mapper",
    "dev/md*",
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
    /// `git reset --hard`.
    GitReset: Block => STASH_FIRST,
    /// A forced `git clean`.
    GitClean: Block => "List them with `git clean -n`, and delete those that you made by name.",
    /// A forced checkout, or checking out or restoring the whole working tree.
    GitCheckout: Block => STASH_FIRST,
    /// `git stash clear`.
    GitStashClear: Block => "Drop only a stash that you made, with `git stash drop`.",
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
    .matcher("Bash");

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let Some(script) = &guard.script else {
            return Verdict::pass();
        };
        let places = Places::of(event);
        let of_commands = script.commands().iter().flat_map(|command| {
            let discarded = command.git().and_then(|git| git::discards(&git, &places));
            discarded
                .into_iter()
                .chain(disks::wiped_by(command).into_iter().map(disk_finding))
        });
        let files = script.files();
        let of_files = files.iter().filter_map(|file| file_finding(file, &places));
        guard.verdict(of_commands.chain(of_files), SUBJECTS)
    }
}

fn file_finding(file: &File, places: &Places) -> Option<Finding<Rule>> {
    let path = file.path().clone();
    let (rule, what) = match file.access() {
        Access::Write if disks::is_disk(&path) => return Some(disk_finding(path)),
        Access::Delete if file.is_recursive() => {
            let (rule, place) = places.harmed_by_deleting(file)?;
            (
                rule,
                format!("This would recursively delete {}: {place}.", quoted(&path)),
            )
        }
        Access::Permissions if file.is_recursive() && places.is_system(file) => (
            Rule::SystemPermissions,
            format!(
                "This would change the mode or owner of system files, at {}.",
                quoted(&path)
            ),
        ),
        _ => return None,
    };
    Some(Finding { rule, path, what })
}

fn disk_finding(path: hookbox_sdk::files::Path) -> Finding<Rule> {
    Finding {
        rule: Rule::WriteDisk,
        what: format!("This would overwrite the disk {}.", quoted(&path)),
        path,
    }
}
