//! `block-destructive`

mod disks;
mod git;
mod places;

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::{Description, Event, Policy, Verdict};

use self::places::Places;
use crate::guard::{self, Finding, guard, quoted};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    DeleteSystem,
    DeleteOutside,
    DeleteProject,
    GitReset,
    GitClean,
    GitCheckout,
    GitStashClear,
    WriteDisk,
    SystemPermissions,
    Unreadable,
}

impl guard::Rule for Rule {
    const UNREADABLE: Self = Self::Unreadable;

    fn advice(self) -> &'static str {
        match self {
            Self::DeleteSystem | Self::DeleteOutside | Self::DeleteProject => {
                "Delete only what you made, by name, in the project or a temporary directory."
            }
            Self::GitReset | Self::GitCheckout => {
                "Set the changes aside with `git stash`, or restore the files that you mean by name."
            }
            Self::GitClean => {
                "List them with `git clean -n`, and delete those that you made by name."
            }
            Self::GitStashClear => "Drop only a stash that you made, with `git stash drop`.",
            Self::WriteDisk => "Work on an image file instead.",
            Self::SystemPermissions => "Change only the files that need it, by name.",
            Self::Unreadable => guard::SIMPLIFY,
        }
    }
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
