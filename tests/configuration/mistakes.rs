//! A mistake in a file that holds guards is an error that says where it is and how to fix it.

use serde_json::json;

use super::*;
use crate::support::{assert_has, bash, hooks};

const DIGEST: &str = "sha256:e858b0fa107866bd5702cb2dffd866040cad81f83f76ff7697d1c7fad904b5e5";

#[test]
fn each_mistake_around_a_component_names_its_line_and_the_fix() {
    let with = |line: &str| group(&format!("{PACK}\n{line}"));
    let source = |line: &str| group(&format!("type = 'wasm'\n{line}"));
    let replaced = |from, to| group(PACK).replace(from, to);
    let in_group = |line: &str| group(PACK).replacen('\n', &format!("\n{line}\n"), 1);
    let mistakes = [
        (with("onFalure = 'block'"), 5, "did you mean `onFailure`?"),
        (
            with("grants = { aprove = true }"),
            5,
            "did you mean `approve`?",
        ),
        (
            with("grants = { read = 'src' }"),
            5,
            "`read` must be a list",
        ),
        (with("mode = 'Observe'"), 5, r#""enforce" or "observe""#),
        (with("fuel = '1000'"), 5, "`fuel` must be a whole number"),
        (with("sha256 = 'abc'"), 5, "64 hexadecimal digits"),
        (with("settings = ['a']"), 5, "`settings` must be a table"),
        (with("timeout = inf"), 5, "`timeout` must be a number"),
        (with("timeout = 0"), 2, "above 0"),
        (with("memory = 0"), 2, "above 0"),
        (with("component = 'a.wasm'"), 2, "not both"),
        (source(""), 2, "needs `component` or `pack`"),
        (
            source("pack = 'log-bash-command'"),
            2,
            "`log-bash-commands`?",
        ),
        (
            source("component = 'oci://a.example/b:1'"),
            2,
            "is not pinned",
        ),
        (source("component = 'https://a.example/b'"), 2, "is neither"),
        (replaced("'wasm'", "'wsam'"), 3, "did you mean `wasm`?"),
        (
            replaced("PreToolUse", "preToolUse"),
            1,
            "did you mean `PreToolUse`?",
        ),
        (replaced("[[hooks", "[[hook"), 1, "did you mean `hooks`?"),
        (replaced("[[hooks.", "[["), 1, "`PreToolUse` in `hooks`"),
        (
            replaced("[[hooks.PreToolUse]]", ""),
            2,
            "write [[hooks.PreToolUse]]",
        ),
        (
            replaced("[[hooks.PreToolUse.hooks]]", ""),
            1,
            "where a matcher group belongs",
        ),
        (in_group("matchr = 'Bash'"), 2, "did you mean `matcher`?"),
        (
            in_group("matcher = '*sh'"),
            2,
            "not a valid regular expression",
        ),
    ];
    let scratch = Scratch::new();
    for (text, line, fix) in mistakes {
        let file = scratch.write(PROJECT, &text);
        for args in [&["list"][..], &["list", "--config", file.to_str().unwrap()]] {
            let error = scratch.run(args).error();
            assert_has(&error, &format!("{}:{line}: ", file.display()));
            assert_has(&error, fix);
        }
    }
}

#[test]
fn a_command_is_checked_strictly_only_in_hookboxs_own_files() {
    let scratch = Scratch::new();
    let text = "{\"hooks\": {\"Stop\": [{\"hooks\": [\n{\"type\": \"command\", \"command\": \"true\",\n\"timeoutSec\": 3}]}]}}";
    let file = scratch.write("project/.hookbox/hooks.json", text);
    let error = scratch.run(&["list"]).error();
    assert_has(
        error,
        "hooks.json:3: unknown key `timeoutSec`: did you mean `timeout`?",
    );
    let supplied = scratch
        .run(&["list", "--json", "--config", file.to_str().unwrap()])
        .json();
    assert_eq!(each(&supplied, "timeout"), json!([600]));
    assert_has(&supplied["warnings"], "`timeoutSec` is ignored");
}

#[test]
fn one_mistake_leaves_the_files_other_hooks_in_place() {
    let scratch = Scratch::new();
    scratch.write(
        USER,
        group("type = 'command'") + &command("true") + "[log]\nkep = 1",
    );
    let ran = scratch.run(&["list", "--json"]);
    assert_eq!(each(&printed(&ran), "command"), json!(["true"]));
    let errors = ran.error();
    assert_has(&errors, "config.toml:2: `command` is missing");
    assert_has(
        &errors,
        "config.toml:9: unknown key `kep`: did you mean `keep`?",
    );
}

#[test]
fn a_group_whose_handler_is_under_another_events_header_gets_a_warning() {
    let scratch = Scratch::new();
    let text = "[[hooks.Stop]]\nhooks = []\n\n[[hooks.PostToolUse]]\n\n\
                [[hooks.PreToolUse]]\nmatcher = 'Bash'\n\n\
                [[hooks.PostToolUse.hooks]]\ntype = 'command'\ncommand = 'true'\n";
    scratch.write(USER, text);
    let warnings = scratch.run(&["list"]).stderr;
    assert_has(&warnings, "config.toml:6: this group has no handlers");
    assert_has(&warnings, "[[hooks.PreToolUse.hooks]]");
    assert_eq!(warnings.matches("no handlers").count(), 1, "{warnings}");
}

#[test]
fn a_key_given_twice_is_never_a_guess() {
    let scratch = Scratch::new();
    let handler = json!([{"type": "wasm", "component": "a.wasm", "settings": {"a": 1, "b": 2}}]);
    let text = hooks("Stop", handler)
        .to_string()
        .replace(r#""b""#, r#""a""#);
    scratch.write("project/.hookbox/hooks.json", text);
    assert_has(scratch.run(&["list"]).error(), "`a` is given twice");
}

#[test]
fn every_key_of_a_component_is_taken_and_its_defaults_follow_the_event() {
    let scratch = Scratch::new();
    let full = json!({
        "type": "wasm", "component": "./guards/a.wasm", "policy": "strict", "sha256": DIGEST,
        "settings": {"hosts": ["db"]}, "fuel": 1000, "memory": 16, "timeout": 0.25,
        "grants": {"approve": true, "rewrite": true, "clock": true, "read": ["src"], "env": ["CI"]},
        "onFailure": "continue", "mode": "observe", "statusMessage": "…", "additionalContextLimit": 0,
    });
    let pulled = json!({"type": "wasm", "component": format!("oci://a.example:5000/b:1@{DIGEST}")});
    let config = json!({"$schema": "config.schema.json", "hooks": {
        "PreToolUse": [{"hooks": [full, pulled]}],
        "SessionEnd": [{"hooks": [pulled]}],
        "Stop": [{"hooks": [pulled, pulled]}],
    }});
    scratch.write("project/.hookbox/hooks.json", config.to_string());
    let listing = list(&scratch);
    assert_eq!(
        each(&listing, "name"),
        json!(["strict", "b", "b", "b", "b"])
    );
    assert_eq!(each(&listing, "timeout"), json!([0.25, 5, 3, 5, 5]));
    assert_eq!(
        each(&listing, "on_failure"),
        json!(["continue", "block", "continue", "continue", "continue"])
    );
    let hooks = &listing["hooks"];
    assert_eq!(
        hooks[0]["component"],
        json!(scratch.path("project/.hookbox/guards/a.wasm"))
    );
    assert_eq!(hooks[0]["grants"], full["grants"]);
    assert_ne!(hooks[3]["key"], hooks[4]["key"]);
}

#[test]
fn the_largest_numbers_are_harmless() {
    let handler = json!({"type": "command", "command": "echo no >&2; exit 2", "timeout": u64::MAX, "additionalContextLimit": u64::MAX});
    let outcome = Scratch::new().dispatch_with(&hooks("PreToolUse", json!([handler])), &bash("ls"));
    assert_eq!(outcome["reason"], "no");
}

#[test]
fn a_name_that_is_not_close_to_any_gets_the_list_and_no_guess() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, command("true").replace("PreToolUse", "Lunchtime"));
    let error = scratch.run(&["list"]).error();
    assert_has(
        &error,
        "unknown event `Lunchtime`: expected one of `PreModelRequest`, ",
    );
    assert!(!error.contains("did you mean"), "{error}");
}
