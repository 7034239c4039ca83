//! Disk devices, and the programs that format or wipe them.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Word};

use super::Rule;
use crate::guard::{Finding, quoted};

/// How the names of disks below `/dev` start.
const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- loop nbd mapper/ root vg pmem \
    bcache rbd drbd dasd ada nda mtd zvol/";
/// How the names below `/dev` start that are certainly not disks.
const NOT_DISKS: &str = "null zero full random urandom std tty pts/ fd/ shm/ zram ram";

pub(super) fn is_disk(path: &Path) -> bool {
    let name = path.name().rsplit('\\').next().unwrap_or_default();
    let is_windows_disk = name
        .get(..13)
        .is_some_and(|it| it.eq_ignore_ascii_case("PhysicalDrive"));
    device_starts_with(path, DISKS) || is_windows_disk && path.as_str().contains(r"\\.\")
}

fn device_starts_with(path: &Path, starts: &str) -> bool {
    let device = path.as_str().strip_prefix("/dev/");
    device.is_some_and(|device| starts.split(' ').any(|start| device.starts_with(start)))
}

pub(super) fn overwrite_finding(disk: Path) -> Finding<Rule> {
    Finding {
        rule: Rule::WriteDisk,
        what: format!("This would destroy the data on the disk {}.", quoted(&disk)),
        path: disk,
    }
}

/// Finds a command that would format, wipe or partition a disk. Plain writes, as by `dd`, are
/// among the script's files.
pub(super) fn wipes(command: &Command) -> Vec<Finding<Rule>> {
    let asks_for_help = || has_word(command, &["--help", "/?", "-?", "-WhatIf"]);
    if wipes_its_devices(command) && !asks_for_help() {
        // `diskutil` also takes a disk's bare name.
        let is_bare_name =
            |arg: &Word| command.program() == "diskutil" && arg.as_str().starts_with("disk");
        let paths = command.args().iter().map(|arg| {
            let directory = if is_bare_name(arg) {
                &Path::new("/dev")
            } else {
                command.cwd()
            };
            directory.join(arg.as_str())
        });
        // A logical volume can have any name, as in `/dev/data/home`.
        let is_device = |path: &Path| {
            path.as_str().starts_with("/dev/") && !device_starts_with(path, NOT_DISKS)
        };
        let findings: Vec<_> = paths.filter(is_device).map(overwrite_finding).collect();
        if !findings.is_empty() {
            return findings;
        }
    }
    if !wipes_a_volume(command) || asks_for_help() {
        return Vec::new();
    }
    vec![Finding {
        rule: Rule::WriteDisk,
        what: format!(
            "{} would destroy the data on a disk or a volume.",
            quoted(command)
        ),
        path: command.cwd().clone(),
    }]
}

/// Whether it wipes the devices among its arguments. The same programs also work on image files.
fn wipes_its_devices(command: &Command) -> bool {
    let has = |names| command.options("").has(names);
    match command.program() {
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => !has("-n"),
        "mkfs.xfs" => !has("-N"),
        "mkswap" | "mkdosfs" | "mkntfs" | "blkdiscard" | "nwipe" | "wipe" | "scrub" | "cfdisk" => {
            true
        }
        "pvcreate" | "pvremove" | "vgcreate" | "lvremove" => !has("-t --test"),
        "wipefs" => has("-a --all -o --offset") && !command.options("-t -o").has("-n --no-act"),
        "fdisk" | "gdisk" => !has("-l --list -x -s"),
        "sfdisk" => !has("-l --list -d --dump -J --json -s -F -V --verify -n --no-act"),
        "sgdisk" => {
            has("-Z -z -o -n -d --zap --zap-all --clear --new --delete") && !has("-P --pretend")
        }
        "parted" => has_word(command, &["mklabel", "mktable", "mkpart", "rm"]),
        "badblocks" => has("-w"),
        "hdparm" => has("--security-erase --security-erase-enhanced"),
        "cryptsetup" => has_word(command, &["luksFormat", "luksErase", "erase"]),
        "nvme" => has_word(command, &["format", "sanitize"]),
        "mdadm" => has("-C --create --zero-superblock"),
        "zpool" => has_word(command, &["create", "labelclear"]) && !has("-n"),
        "gpt" => has_word(command, &["destroy", "create", "remove"]),
        "diskutil" => diskutil_erases(command),
        program => program.starts_with("mkfs") || program.starts_with("newfs"),
    }
}

/// Whether it wipes a disk or a volume that it knows by a name, a letter or a number.
fn wipes_a_volume(command: &Command) -> bool {
    match command.program().to_ascii_lowercase().as_str() {
        "lvremove" | "vgremove" | "pvremove" => !command.options("").has("-t --test -h"),
        "lvm" => has_word(command, &["lvremove", "vgremove", "pvremove", "pvcreate"]),
        "zpool" => has_word(command, &["destroy"]),
        "diskutil" => {
            let is_volume = |arg: &Word| arg.as_str().starts_with("/Volumes/");
            diskutil_erases(command) && command.args().iter().any(is_volume)
        }
        "asr" => has_word(command, &["--erase", "-erase"]),
        "clear-disk" | "format-volume" | "remove-partition" | "initialize-disk" => true,
        "format" | "format.com" => {
            let is_drive =
                |arg: &Word| matches!(arg.as_str().as_bytes(), [_, b':'] | [_, b':', b'\\']);
            command.args().iter().any(is_drive)
        }
        "diskpart" => {
            let script = command.stdin().as_str().to_ascii_lowercase();
            let mut words = script.split_whitespace();
            words.any(|word| matches!(word, "clean" | "format" | "delete"))
        }
        _ => false,
    }
}

fn diskutil_erases(command: &Command) -> bool {
    const VERBS: &str = "erase secureerase zerodisk randomdisk partitiondisk reformat delete";
    // The verb may follow `apfs`.
    command.args().iter().take(2).any(|arg| {
        let arg = arg.as_str().to_ascii_lowercase();
        VERBS.split(' ').any(|verb| arg.starts_with(verb)) && arg != "deletesnapshot"
    })
}

fn has_word(command: &Command, words: &[&str]) -> bool {
    let mut args = command.args().iter();
    args.any(|arg| words.contains(&arg.as_str()))
}
