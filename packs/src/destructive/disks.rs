//! Disk devices, and the programs that format or wipe them.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Word};

const DISKS: [&str; 15] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "loop", "nbd",
    "mapper/", "root", "vg",
];

pub(super) fn is_disk(path: &Path) -> bool {
    let device = path.as_str().strip_prefix("/dev/");
    device.is_some_and(|device| DISKS.iter().any(|disk| device.starts_with(disk)))
}

/// The disks that the command would format, wipe or partition anew. Plain writes, as by `dd`, are
/// among the script's files.
pub(super) fn wiped_by(command: &Command) -> Vec<Path> {
    let has = |names| command.options("").has(names);
    let says = |words: &[&str]| {
        command
            .args()
            .iter()
            .any(|arg| words.contains(&arg.as_str()))
    };
    let wipes = match command.program() {
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => !has("-n"),
        "mkfs.xfs" => !has("-N"),
        "mkswap" | "mkdosfs" | "mkntfs" | "blkdiscard" | "pvcreate" | "nwipe" | "wipe"
        | "scrub" | "cfdisk" => true,
        "wipefs" => has("-a --all -o --offset") && !command.options("-t -o").has("-n --no-act"),
        "fdisk" | "gdisk" => !has("-l --list -x -s"),
        "sfdisk" => !has("-l --list -d --dump -J --json -s -F -V --verify -n --no-act"),
        "sgdisk" => {
            has("-Z -z -o -n -d --zap --zap-all --clear --new --delete") && !has("-P --pretend")
        }
        "parted" => says(&["mklabel", "mktable", "mkpart", "rm"]),
        "badblocks" => has("-w"),
        "hdparm" => has("--security-erase --security-erase-enhanced"),
        "cryptsetup" => says(&["luksFormat", "luksErase", "erase"]),
        "nvme" => says(&["format", "sanitize"]),
        "mdadm" => has("-C --create --zero-superblock"),
        "diskutil" => return erased_by_diskutil(command.args()),
        program => program.starts_with("mkfs") || program.starts_with("newfs"),
    };
    let paths = command.args().iter().filter(|_| wipes);
    paths
        .map(|arg| command.cwd().join(arg.as_str()))
        .filter(is_disk)
        .collect()
}

/// `diskutil` also takes a disk's bare name.
fn erased_by_diskutil(args: &[Word]) -> Vec<Path> {
    let verbs = [
        "erase",
        "secureErase",
        "zeroDisk",
        "randomDisk",
        "partitionDisk",
        "reformat",
    ];
    let erases = |verb: &Word| verbs.iter().any(|it| verb.as_str().starts_with(it));
    let names = args.iter().filter(|_| args.first().is_some_and(erases));
    names
        .map(|name| Path::new("/dev").join(name.as_str()))
        .filter(is_disk)
        .collect()
}
