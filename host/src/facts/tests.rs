//! The readers against what git itself writes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{git, paths};
use crate::protocol::fact::{Checkout, PathKind};

struct Disk {
    root: PathBuf,
    _dir: TempDir,
}

impl Disk {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        Self { root, _dir: dir }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn try_git(&self, arguments: &str) -> bool {
        let options = "-c user.name=a -c user.email=a@example.com -c protocol.file.allow=always";
        let output = Command::new("git")
            .args(options.split(' ').chain(arguments.split(' ')))
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output();
        output.unwrap().status.success()
    }

    #[track_caller]
    fn git(&self, arguments: &str) {
        assert!(self.try_git(arguments), "git {arguments}");
    }

    #[track_caller]
    fn checkout(&self, path: &str) -> Checkout {
        git::checkout(&self.path(path)).unwrap().unwrap()
    }

    #[track_caller]
    fn branch(&self, path: &str) -> Option<String> {
        self.checkout(path).branch
    }
}

/// `repo` has just been made, with the branch `main`.
fn follows_head(disk: &Disk) {
    assert_eq!(disk.branch("repo").unwrap(), "main");
    disk.git("-C repo commit --allow-empty -m first");
    let long_name = format!("topic/é{}", "x".repeat(200));
    disk.git(&format!("-C repo switch -c {long_name}"));
    disk.git("-C repo update-ref AUTO_MERGE HEAD");
    assert_eq!(disk.branch("repo/not/there.txt").unwrap(), long_name);
    disk.git("-C repo pack-refs --all");
    assert_eq!(disk.branch("repo").unwrap(), long_name);

    disk.git("-C repo worktree add ../linked main");
    let linked = disk.checkout("linked/file");
    assert_eq!(linked.branch.unwrap(), "main");
    assert_eq!(Path::new(&linked.root), disk.path("linked"));
    assert_eq!(linked.repository, disk.checkout("repo").repository);

    disk.git("-C repo switch --detach");
    assert_eq!(disk.branch("repo"), None);
}

#[test]
fn the_branch_is_found_in_files() {
    let disk = Disk::new();
    disk.git("init -b main repo");
    follows_head(&disk);
    disk.git("-C repo -c core.preferSymlinkRefs=true switch -c other");
    assert_eq!(disk.branch("repo").unwrap(), "other");
}

#[test]
fn the_branch_is_found_in_reftables() {
    for hash in ["sha1", "sha256"] {
        let disk = Disk::new();
        let init = format!("init -b main --ref-format=reftable --object-format={hash} repo");
        if !disk.try_git(&init) {
            eprintln!("skipped: reftables need git 2.45");
            return;
        }
        follows_head(&disk);

        disk.git("-C repo switch -c last");
        disk.git("-C repo pack-refs --all");
        let dir = disk.path("repo/.git/reftable");
        let list = fs::read_to_string(dir.join("tables.list")).unwrap();
        let table = dir.join(list.trim());
        let whole = fs::read(&table).unwrap();
        for length in 0..200 {
            fs::write(&table, &whole[..length]).unwrap();
            if let Ok(checkout) = git::checkout(&disk.path("repo")) {
                assert_eq!(checkout.unwrap().branch.unwrap(), "last");
            }
        }
    }
}

#[test]
fn a_submodule_is_a_repository_of_its_own() {
    let disk = Disk::new();
    disk.git("init -b trunk library");
    disk.git("-C library commit --allow-empty -m first");
    disk.git("init -b main repo");
    disk.git("-C repo submodule add ../library vendor");
    let submodule = disk.checkout("repo/vendor/src");
    assert_eq!(submodule.branch.unwrap(), "trunk");
    assert_eq!(Path::new(&submodule.root), disk.path("repo/vendor"));
    assert_ne!(submodule.repository, disk.checkout("repo").repository);
}

#[test]
fn a_link_is_followed_and_the_root_keeps_the_askers_spelling() {
    let disk = Disk::new();
    disk.git("init -b main repo");
    fs::create_dir_all(disk.path("repo/src/.git")).unwrap();
    symlink("repo", disk.path("alias")).unwrap();
    symlink("repo/src", disk.path("shortcut")).unwrap();
    for (path, root) in [("alias/src/a", "alias"), ("shortcut/a", "repo")] {
        assert_eq!(Path::new(&disk.checkout(path).root), disk.path(root));
    }
    assert_eq!(git::checkout(&disk.path("elsewhere")).unwrap(), None);
}

#[test]
fn a_head_that_is_damaged_huge_or_a_fifo_is_an_error() {
    let disk = Disk::new();
    disk.git("init -b main repo");
    let head = disk.path("repo/.git/HEAD");
    let is_error = || git::checkout(&disk.path("repo")).is_err();
    for text in ["", "main", "ref: refs/heads/.invalid"] {
        fs::write(&head, text).unwrap();
        assert!(is_error(), "{text}");
    }
    fs::File::create(&head).unwrap().set_len(1 << 32).unwrap();
    assert!(is_error());
    fs::remove_file(&head).unwrap();
    nix::unistd::mkfifo(&head, nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert!(is_error());
    assert_eq!(paths::kind(&head).unwrap(), PathKind::Other);
}

#[test]
fn a_real_path_follows_dangling_links_but_not_loops() {
    let disk = Disk::new();
    fs::create_dir_all(disk.path("a/b")).unwrap();
    symlink("a/b", disk.path("dir")).unwrap();
    symlink(disk.path("dir/new"), disk.path("dangling")).unwrap();
    symlink("loop", disk.path("loop")).unwrap();
    for (path, real) in [
        ("dangling", "a/b/new"),
        ("dir/../c/d", "a/c/d"),
        ("missing/../dir", "a/b"),
    ] {
        assert_eq!(paths::real(&disk.path(path)).unwrap(), disk.path(real));
    }
    assert!(paths::real(&disk.path("loop")).is_err());
}
