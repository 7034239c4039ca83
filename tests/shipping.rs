//! Completions and man pages.

use crate::support::{Scratch, assert_has, feed};

#[test]
fn bash_completes_a_command() {
    let scratch = Scratch::new();
    scratch.write("project/script", scratch.run(&["completions", "bash"]).ok());
    let ask = r#"source ./script; COMP_WORDS=(hookbox disp); COMP_CWORD=1
        _hookbox hookbox disp hookbox; echo "${COMPREPLY[@]}""#;
    assert_eq!(feed(&mut scratch.program("bash"), ask).ok(), "dispatch\n");
}

#[test]
fn every_shell_gets_a_script_and_an_unknown_one_the_list() {
    let scratch = Scratch::new();
    for shell in ["elvish", "fish", "powershell", "zsh"] {
        assert_has(scratch.run(&["completions", shell]).ok(), "inspect");
    }
    assert_has(scratch.run(&["completions", "csh"]).error(), "bash");
}

#[test]
fn each_command_has_a_man_page() {
    let scratch = Scratch::new();
    let main = scratch.run(&["man"]).ok();
    assert_has(&main, ".TH hookbox 1");
    assert_has(&main, "hookbox\\-dispatch(1)");
    scratch.run(&["man", "--dir", "man/man1"]).ok();
    assert_has(
        scratch.read("project/man/man1/hookbox-test.1"),
        "\\-\\-component",
    );
}
