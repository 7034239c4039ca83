//! Whatever has happened to the compile cache, the verdict is right.

use std::collections::HashSet;
use std::fs::{self, File, FileTimes, Permissions};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::{Rig, SUCCEED, entry, guard};
use crate::support::{HOOKBOX, assert_has, bash, feed, guests};

/// A rig with an empty cache of its own.
struct Cached(Rig);

impl Cached {
    fn new() -> Self {
        Self(Rig::with_cache(|scratch| scratch.path("cache")))
    }

    fn dir(&self) -> PathBuf {
        self.0.scratch.path("cache/hookbox/components")
    }

    fn entries(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.dir()).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    fn only_entry(&self) -> PathBuf {
        let [entry] = self.entries().try_into().unwrap();
        entry
    }

    fn dispatcher(&self, entry: Value) -> Command {
        let mut command = self.0.scratch.dispatcher(&guard(entry));
        command.env("XDG_CACHE_HOME", self.0.scratch.path("cache"));
        command
    }

    fn passing(&self) -> Command {
        self.dispatcher(self.0.command("passing", SUCCEED))
    }
}

/// Asserts that the guest ran and passed, and gives the outcome.
#[track_caller]
fn passes(command: &mut Command) -> Value {
    let outcome = feed(command, bash("ls").to_string()).json();
    assert_eq!(outcome["runs"][0]["status"], "completed", "{outcome}");
    outcome
}

/// Changes whenever the file is written or replaced.
fn version(path: &Path) -> Option<(u64, i64, i64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn one_private_entry_serves_later_processes_and_resident_hosts() {
    let cache = Cached::new();
    let fuel = passes(&mut cache.passing())["runs"][0]["fuel"].clone();
    let (entry, dir) = (cache.only_entry(), cache.dir());
    for (path, mode) in [
        (&*entry, 0o600),
        (&dir, 0o700),
        (dir.parent().unwrap(), 0o700),
    ] {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, mode);
    }

    let written = version(&entry);
    assert_eq!(passes(&mut cache.passing())["runs"][0]["fuel"], fuel);
    let config = guard(cache.0.command("passing", SUCCEED));
    let resident = cache.0.resident(&config, &bash("ls"));
    assert_eq!(resident["runs"][0]["fuel"], fuel);
    assert_eq!(version(&cache.only_entry()), written);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let cache = Cached::new();
    passes(&mut cache.passing());
    let entry = cache.only_entry();
    let sound = fs::read(&entry).unwrap();
    let sealed = fs::metadata(&entry).unwrap().modified().unwrap();

    // The headers are whole, so wasmtime would load it. The code starts on the second page.
    let mut in_its_code = sound.clone();
    in_its_code[4096..4200].fill(0xcc);
    let (truncated, garbage) = (&sound[..sound.len() / 2], &b"garbage"[..]);
    for damaged in [&[], truncated, garbage, &in_its_code] {
        fs::write(&entry, damaged).unwrap();
        passes(&mut cache.passing());
        assert!(fs::read(&entry).unwrap() == sound);
    }
    // As a failing disk would leave it.
    for damaged in [&[], truncated, garbage] {
        fs::write(&entry, damaged).unwrap();
        File::open(&entry).unwrap().set_modified(sealed).unwrap();
        passes(&mut cache.passing());
        assert!(fs::read(&entry).unwrap() == sound);
    }
}

#[test]
fn another_components_code_under_a_guards_name_is_not_run() {
    let cache = Cached::new();
    let traps = r#"(func (export "run") (result i32) unreachable)"#;
    let blocks = || {
        let mut command = cache.dispatcher(cache.0.command("guard", traps));
        feed(&mut command, bash("ls").to_string()).json()["decision"] == "block"
    };
    assert!(blocks());
    let guards = cache.only_entry();
    passes(&mut cache.passing());
    let lenient = cache.entries().into_iter().find(|entry| *entry != guards);
    fs::rename(lenient.unwrap(), guards).unwrap();
    assert!(blocks());
}

#[test]
fn a_resident_host_outlives_the_truncation_of_its_entry() {
    let cache = Cached::new();
    passes(&mut cache.passing());
    let config = guard(cache.0.command("passing", SUCCEED));
    for _ in 0..2 {
        assert_eq!(cache.0.resident(&config, &bash("ls"))["decision"], "none");
        fs::write(cache.only_entry(), "").unwrap();
    }
}

#[test]
fn a_directory_that_others_can_write_is_neither_read_nor_written() {
    let cache = Cached::new();
    passes(&mut cache.passing());
    let (written, dir) = (version(&cache.only_entry()), cache.dir());
    for open in [&dir, dir.parent().unwrap()] {
        chmod(open, 0o777);
        let warnings = &passes(&mut cache.passing())["warnings"];
        assert_has(warnings, "is compiled anew");
        assert_has(warnings, &format!("{}:", open.display()));
        assert_eq!(version(&cache.only_entry()), written);
        chmod(open, 0o700);
    }
}

#[test]
fn a_read_only_blocked_or_absent_cache_costs_only_time() {
    let cache = Cached::new();
    fs::create_dir_all(cache.dir()).unwrap();
    chmod(&cache.dir(), 0o500);
    passes(&mut cache.passing());
    chmod(&cache.dir(), 0o700);

    let file = cache.0.scratch.write("a-file", "");
    passes(cache.passing().env("XDG_CACHE_HOME", file));
    // A relative home counts as none, where an unset one would be looked up.
    passes(
        cache
            .passing()
            .env_remove("XDG_CACHE_HOME")
            .env("HOME", "none"),
    );
}

#[test]
fn a_full_disk_leaves_nothing_behind() {
    let cache = Cached::new();
    let mut limited = cache.0.scratch.program("sh");
    let script = r#"ulimit -f 1 && exec "$0" "$@""#;
    (limited
        .args(["-c", script, HOOKBOX])
        .args(cache.passing().get_args()))
    .env("XDG_CACHE_HOME", cache.0.scratch.path("cache"));
    passes(&mut limited);
    assert_eq!(cache.entries(), [] as [PathBuf; 0]);
}

#[test]
fn fifty_first_calls_compile_once() {
    let cache = Cached::new();
    let component = guests::path("hostile-command");
    let commands: Vec<_> = (0..50)
        .map(|_| cache.dispatcher(entry(&component)))
        .collect();
    let mut versions = HashSet::new();
    thread::scope(|scope| {
        let start = |mut command| scope.spawn(move || passes(&mut command));
        let calls: Vec<_> = commands.into_iter().map(start).collect();
        while !calls.iter().all(|call| call.is_finished()) {
            let compiled = |path: &&PathBuf| path.extension().is_some_and(|it| it == "cwasm");
            let entries = cache.entries();
            let inodes = entries.iter().filter(compiled).filter_map(|it| version(it));
            versions.extend(inodes.map(|(inode, ..)| inode));
            thread::sleep(Duration::from_millis(2));
        }
    });
    versions.extend(version(&cache.only_entry()).map(|(inode, ..)| inode));
    assert_eq!(versions.len(), 1);
}

#[test]
fn compiling_prunes_what_has_long_been_unused() {
    let cache = Cached::new();
    let [stale, recent] = [("stale", 40), ("recent", 20)].map(|(name, days)| {
        let path = cache
            .0
            .scratch
            .write(&format!("cache/hookbox/components/{name}.cwasm"), "");
        let used = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        let times = FileTimes::new().set_accessed(used);
        File::open(&path).unwrap().set_times(times).unwrap();
        path
    });
    chmod(&cache.dir(), 0o700);
    chmod(cache.dir().parent().unwrap(), 0o700);
    passes(&mut cache.passing());
    assert_eq!((stale.exists(), recent.exists()), (false, true));
}
