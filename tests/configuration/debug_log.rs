//! `HOOKBOX_LOG=debug`.

use super::*;
use crate::support::{assert_has, bash, feed};

fn run_with_log(scratch: &Scratch, level: &str, args: &[&str]) -> Finished {
    let event = bash("echo private-words").to_string();
    feed(scratch.command(args).env("HOOKBOX_LOG", level), event)
}

#[test]
fn it_shows_what_was_loaded_under_hook_and_leaves_the_answer_alone() {
    let scratch = Scratch::guarded();
    let args = ["hook", "--agent", "claude-code"];
    let quiet = run_with_log(&scratch, "", &args);
    let logged = run_with_log(&scratch, "debug", &args);
    assert_eq!((logged.code, &logged.stdout), (quiet.code, &quiet.stdout));
    assert!(!quiet.stderr.contains("DEBUG"), "{}", quiet.stderr);

    let log = logged.stderr;
    assert_has(
        &log,
        &format!("chose the project project={:?}", scratch.path("project")),
    );
    assert_has(
        &log,
        &format!("read a file file={:?}", scratch.path(PROJECT)),
    );
    assert_has(
        &log,
        &format!(
            "looked in a layer layer=\"user\" dir={:?} hooks=0",
            scratch.path("home/.config/hookbox")
        ),
    );
    assert_has(&log, "checked trust");
    assert_has(&log, "considered a hook for PreToolUse");
    assert!(!log.contains("private-words"), "{log}");
}

#[test]
fn a_files_name_cannot_control_the_terminal_or_forge_a_line() {
    let scratch = Scratch::new();
    let file = scratch.write("a\x1b[2J\nb.toml", "");
    let args = ["list", "--config", file.to_str().unwrap()];
    let log = run_with_log(&scratch, "debug", &args).stderr;
    assert_has(&log, r"a\u{1b}[2J\nb.toml");
    assert!(!log.contains('\x1b'), "{log}");
    assert!(log.lines().all(|line| line.contains("DEBUG")), "{log}");
}

#[test]
fn an_unknown_level_gets_a_warning_and_the_command_still_runs() {
    let ran = run_with_log(&Scratch::new(), "yes", &["list"]);
    assert_eq!(ran.code, Some(0));
    assert_has(ran.stderr, "HOOKBOX_LOG=\"yes\" is not a log level");
}
