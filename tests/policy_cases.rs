//! `hookbox test` and `hookbox inspect`.

use std::fs;

use serde_json::json;
use sha2::{Digest as _, Sha256};

use crate::support::{Ran, Scratch, assert_has, guests};

fn test(component: &str, cases: impl AsRef<[u8]>) -> Ran {
    let scratch = Scratch::new();
    scratch.write("project/cases.toml", cases);
    scratch.run(&["test", "--component", component])
}

fn example(name: &str) -> String {
    guests::path(name).to_str().unwrap().to_owned()
}

#[track_caller]
fn failures(ran: Ran) -> String {
    assert_eq!((ran.code, &*ran.stderr), (Some(1), ""), "{}", ran.stdout);
    ran.stdout
}

#[test]
fn each_failure_has_its_line_and_says_what_happened_instead() {
    let cases = r#"
        [[case]]
        command = "npm test"
        expect = "pass"

        [[case]]
        command = "npm test"
        expect = "rewrite"
        updated_input = { command = "yarn test" }
        context = "yarn"
        warning = "yarn"
        max_fuel = 10

        [[case]]
        tool = "Shell"
        input = { command = "npm test" }
        expect = "rewrite"

        [[case]]
        command = "npm test"
        event = { hook_event_name = "PostToolUse" }
        expect = "rewrite"

        [[case]]
        command = "ls"
        settings = { typo = 1 }
        expect = "block"

        [[case]]
        command = "ls"
        expect = "pass"
    "#;
    let printed = failures(test(&example("use-pnpm"), cases));
    for part in [
        "FAIL  cases.toml:2: npm test\n        expected pass, got rewrite: {\"command\":\"pnpm test\"}",
        "FAIL  cases.toml:6: npm test\n        expected a context with \"yarn\", got \"This",
        "expected a warning with \"yarn\", got none",
        r#"expected the input {"command":"yarn test"}, got {"command":"pnpm test"}"#,
        "expected at most 10 fuel, but it used",
        r#"its matcher "Bash" does not match "Shell""#,
        "it asks for PreToolUse, and this is PostToolUse",
        "expected block, got error",
        "unknown setting `typo`",
        "1 passed, 5 failed",
    ] {
        assert_has(&printed, part);
    }
}

#[test]
fn a_pack_is_tested_by_name_from_a_file_however_it_was_saved() {
    let cases = "[[case]]\ncommand = 'git push -f # 強制'\nexpect = 'block'\n\n\
                 [[case]]\ncommand = 'git push'\nexpect = 'block'\n";
    let clean = failures(test("block-force-push", cases));
    assert_has(&clean, "FAIL  cases.toml:5: git push\n");
    assert_has(&clean, "1 passed, 1 failed");

    let windows = format!("\u{feff}{}", cases.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), utf16] {
        assert_eq!(failures(test("block-force-push", saved)), clean);
    }
}

#[test]
fn asking_for_a_directory_does_not_open_it() {
    let scratch = Scratch::new();
    scratch.write("project/docs/agent-notes.md", "private");
    let cases = "project = '.'\n[[case]]\nexpect = 'pass'\ncontext = 'private'\n\
                 event = { hook_event_name = 'SessionStart' }";
    let run = |cases: &str| {
        scratch.write("project/cases.toml", cases);
        scratch.run(&["test", "--component", &example("project-notes")])
    };
    assert_has(failures(run(cases)), "only `grants` in this file can give");
    run(&format!("grants.read = ['docs']\n{cases}")).ok();
}

#[test]
fn a_broken_file_of_cases_is_refused_with_its_line() {
    for (case, expected) in [
        (
            "command = 'ls'\nexpcet = 'pass'",
            "cases.toml:4: unknown field `expcet`",
        ),
        (
            "command = 'ls'\nexpect = 'deny'",
            "cases.toml:4: unknown variant `deny`",
        ),
        ("command = 'ls'", "cases.toml:2: missing field `expect`"),
        ("command = 'ls", "cases.toml:3: "),
        ("expect = 'pass'", "cases.toml:2: a case needs a `command`"),
        (
            "command = 'ls'\nprompt = 'hi'\nexpect = 'pass'",
            "just one of",
        ),
        (
            "event = 'gone.json'\nexpect = 'pass'",
            "cases.toml:2: cannot read gone.json",
        ),
        (
            "event = 1\nexpect = 'pass'",
            "cases.toml:3: `event` is the path",
        ),
        (
            "event.hook_event_name = 'stop'\nexpect = 'pass'",
            "did you mean `Stop`?",
        ),
    ] {
        assert_has(
            test("block-force-push", format!("\n[[case]]\n{case}\n")).error(),
            expected,
        );
    }
    assert_has(test("block-force-push", "").error(), "no [[case]]");
    let other = "policy = 'other'\n[[case]]\ncommand = 'ls'\nexpect = 'pass'";
    assert_has(
        test("block-force-push", other).error(),
        "one of: block-force-push",
    );
}

#[test]
fn inspect_shows_policies_digest_and_grants() {
    let (scratch, file) = (Scratch::new(), example("project-notes"));
    let digest = format!(
        "sha256:{}",
        hex::encode(Sha256::digest(fs::read(&file).unwrap()))
    );
    let printed = scratch.run(&["inspect", &file]).ok();
    for part in [&digest, "SessionStart, SubagentStart", "read docs"] {
        assert_has(&printed, part);
    }

    let json = scratch.run(&["inspect", "--json", &file]).json();
    assert_eq!(
        (&json["digest"], &json["kind"]),
        (&json!(digest), &json!("policies"))
    );
    assert_eq!(json["policies"][0]["name"], "project-notes");
    assert_eq!(json["policies"][0]["needs"]["read"], json!(["docs"]));
}

#[test]
fn inspect_knows_the_packs_and_refuses_what_is_no_component() {
    let scratch = Scratch::new();
    let count = |source| {
        let json = scratch.run(&["inspect", "--json", source]).json();
        json["policies"].as_array().unwrap().len()
    };
    assert_eq!(count("block-force-push"), 1);
    assert!(count("--packs") > 1);

    scratch.write("project/text.wasm", "not wasm");
    assert_has(
        scratch.run(&["inspect", "text.wasm"]).error(),
        "cannot load text.wasm",
    );
    assert_has(
        scratch.run(&["inspect", "gone.wasm"]).error(),
        "cannot read gone.wasm",
    );
    assert_has(
        scratch.run(&["inspect", "force-push"]).error(),
        "block-force-push",
    );
    assert_has(scratch.run(&["inspect"]).error(), "--packs");
}
