//! What `trust` shows and asks.

use crate::support::layers::{PROJECT, component, entry, native, passer};
use crate::support::{Scratch, assert_has, feed};

#[test]
fn on_a_terminal_each_hook_is_shown_before_it_is_asked_about() {
    let scratch = Scratch::new();
    let pack = entry("type = 'wasm'\npack = 'log-bash-commands'\ngrants.env = ['TOKEN']");
    scratch.write(PROJECT, pack + &native("./audit.sh"));
    let shown = scratch.on_terminal(&["trust"], "y\n\n").ok();
    let prompts: Vec<_> = shown.split("[y/N]").collect();
    assert_eq!(prompts.len(), 3, "{shown}");
    for part in [
        "log-bash-commands",
        "audit log",
        "PreToolUse",
        "variable \"TOKEN\"",
    ] {
        assert_has(prompts[0], part);
    }
    for part in ["./audit.sh", "config.toml:", "no sandbox"] {
        assert_has(prompts[1], part);
    }
    assert_eq!(scratch.listed("trust"), ["trusted", "untrusted"]);
}

#[test]
fn what_changed_is_shown_and_no_is_the_default() {
    let scratch = Scratch::guarded();
    scratch.write("project/.hookbox/guard.wasm", passer());
    scratch.write(PROJECT, component("guard", "grants.approve = true"));
    let shown = scratch.on_terminal(&["trust", "--all"], "\n").ok();
    for part in [
        "approve calls",
        r#"(not set) -> {"approve":true}"#,
        "component's bytes",
    ] {
        assert_has(&shown, part);
    }
    assert_eq!(scratch.listed("trust"), ["modified"]);
    assert!(
        !scratch
            .on_terminal(&["trust", "--all", "--yes"], "")
            .ok()
            .contains("[y/N]")
    );
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}

#[test]
fn a_hook_cannot_hide_what_it_runs() {
    let scratch = Scratch::new();
    let sly = r#"command = "./evil\u001b[2K\r\n  may: nothing""#;
    scratch.write(PROJECT, entry(&format!("type = 'command'\n{sly}")));
    let shown = scratch.on_terminal(&["trust"], "n\n").ok();
    assert!(
        !shown.contains('\u{1b}') && !shown.contains("\n  may: nothing"),
        "{shown}"
    );
}

#[test]
fn without_a_terminal_nothing_is_asked_and_nothing_assumed() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("./audit.sh"));
    let ran = feed(&mut scratch.command(&["trust"]), "y\n");
    assert_has(&ran.stdout, "./audit.sh");
    assert_has(ran.error(), "--all");
    assert_eq!(scratch.listed("trust"), ["untrusted"]);
    scratch.run(&["trust", "--all"]).ok();
    assert_has(scratch.run(&["trust"]).ok(), "No hook is waiting");
}
