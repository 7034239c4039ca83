//! `hookbox install --managed --destdir`.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};

use hookbox::Agent;

use crate::support::{Finished, HOOKBOX, Scratch, assert_has, feed};

/// Runs `program` under a strict umask, with a cache of its own and no `--system-dir`.
fn package(scratch: &Scratch, program: &Path, args: &[&str]) -> Finished {
    let mut shell = scratch.program("sh");
    shell.args(["-c", "umask 077; exec \"$@\"", "sh"]);
    shell.arg(program).args(["install", "--managed"]).args(args);
    shell.env_remove("XDG_CACHE_HOME");
    feed(shell.args(["--destdir", "../staged"]), "")
}

fn stage_program(scratch: &Scratch, dir: &str) -> PathBuf {
    let program = scratch.path(&format!("staged/{dir}/hookbox"));
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    fs::hard_link(HOOKBOX, &program)
        .or_else(|_| fs::copy(HOOKBOX, &program).map(drop))
        .unwrap();
    program
}

fn settings(scratch: &Scratch) -> String {
    let files = scratch.files("staged/etc").into_iter();
    files
        .map(|(_, it)| String::from_utf8(it).unwrap())
        .collect()
}

#[test]
fn every_agents_settings_go_below_the_directory_and_do_not_name_it() {
    for agent in <Agent as clap::ValueEnum>::value_variants() {
        let scratch = Scratch::new();
        let program = stage_program(&scratch, "opt/acme");
        // A managed install on this machine would take these entries out.
        scratch.run(&["install", agent.name()]).ok();
        let before = (scratch.files("home"), scratch.files("project"));

        let ran = package(&scratch, &program, &[agent.name()]);
        if *agent == Agent::AxCode {
            assert_has(ran.error(), "leave out --managed");
            continue;
        }
        assert_eq!(ran.stderr, "");
        assert_has(ran.ok(), "calls /opt/acme/hookbox.");
        let text = settings(&scratch);
        assert_has(&text, "/opt/acme/hookbox");
        assert!(
            !text.contains("staged") && !text.contains("--system-dir"),
            "{text}"
        );
        assert_eq!((scratch.files("home"), scratch.files("project")), before);
        for (file, _) in scratch.files("staged/etc") {
            let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
            assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o644, 0o755));
        }
        let again = package(&scratch, &program, &[agent.name()]).ok();
        assert_has(again, "needs no change");
    }
}

#[test]
fn the_entries_call_the_packages_copy_or_else_this_program_with_a_warning() {
    let scratch = Scratch::new();
    let alone = package(&scratch, HOOKBOX.as_ref(), &["codex"]);
    assert_has(&alone.stderr, "is not in the package");
    alone.ok();
    assert_has(settings(&scratch), HOOKBOX);

    stage_program(&scratch, "usr/bin");
    package(&scratch, HOOKBOX.as_ref(), &["codex"]).ok();
    assert_has(settings(&scratch), "exec /usr/bin/hookbox hook");
    assert!(!settings(&scratch).contains(HOOKBOX));
}

#[test]
fn a_system_directory_is_the_target_machines() {
    let scratch = Scratch::new();
    for (dir, file, named) in [
        ("../staged/etc", "staged/etc/codex/requirements.toml", false),
        ("/opt/etc", "staged/opt/etc/codex/requirements.toml", true),
    ] {
        package(&scratch, HOOKBOX.as_ref(), &["--system-dir", dir]).ok();
        let text = scratch.read(file);
        assert_eq!(text.contains("--system-dir /opt/etc"), named);
        assert!(!text.contains("staged"));
    }
}

#[test]
fn nothing_is_written_on_a_dry_run_without_managed_or_through_a_link() {
    let scratch = Scratch::new();
    package(&scratch, HOOKBOX.as_ref(), &["--dry-run"]).ok();
    let unmanaged = scratch.run(&["install", "--destdir", "../staged"]);
    assert_has(unmanaged.error(), "--managed");
    assert!(!scratch.path("staged").exists());

    fs::create_dir(scratch.path("staged")).unwrap();
    symlink(scratch.path("tmp"), scratch.path("staged/etc")).unwrap();
    let linked = package(&scratch, HOOKBOX.as_ref(), &[]);
    assert_has(linked.error(), "leads out of the package");
    assert_eq!(scratch.files("tmp"), []);
}
