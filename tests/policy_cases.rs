//! `hookbox test` and `hookbox inspect`.

use std::fs;

use serde_json::json;
use sha2::{Digest as _, Sha256};

use crate::support::{Finished, Scratch, assert_has, bash, feed, guests, hooks};

fn test(component: &str, cases: impl AsRef<[u8]>) -> Finished {
    let scratch = Scratch::new();
    scratch.write("project/cases.toml", cases);
    scratch.run(&["test", "--component", component])
}

fn example(name: &str) -> String {
    guests::path(name).to_str().unwrap().to_owned()
}

#[track_caller]
fn failures(ran: Finished) -> String {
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
fn a_failing_case_shows_how_the_call_was_parsed() {
    let cases = r#"
        [[case]]
        command = "cd web && A=1 retry git push $REMOTE 'a b' > out.txt"
        settings = { wrappers = ["retry"] }
        expect = "ask"

        [[case]]
        command = "((( ls"
        expect = "block"
    "#;
    let printed = failures(test("block-force-push", cases));
    for part in [
        "run    A=1 git push '<unknown>' 'a b'  (in /repo/web)",
        "write  /repo/web/out.txt",
        "unreadable: the command has a syntax error",
    ] {
        assert_has(&printed, part);
    }
}

#[test]
fn the_view_is_no_pack() {
    let scratch = Scratch::new();
    assert_has(scratch.run(&["inspect", "view"]).error(), "neither a file");
    scratch.run(&["add", "view"]).error();
}

#[test]
fn a_case_sets_facts_over_those_of_its_file() {
    let cases = r#"
        facts = { branch = "main", worktrees = { "../fix" = "fix" } }
        case = [
            { command = "git commit", expect = "block" },
            { command = "git -C ../fix commit", expect = "pass" },
            { command = "git commit", facts.branch = "topic", expect = "pass" },
        ]
    "#;
    assert_has(test("protect-branches", cases).ok(), "3 passed");
}

#[test]
fn only_the_cases_of_one_session_share_their_state() {
    let cases = r#"
        settings = { max_failures = 2 }
        case = [
            { session = "a", command = "make", exit_code = 2, expect = "pass" },
            { session = "b", command = "make", exit_code = 0, expect = "pass" },
            { session = "a", command = "make", exit_code = 2, output = "no", expect = "pass" },
            { session = "a", command = "make", expect = "block" },
            { session = "b", command = "make", expect = "pass" },
            { command = "make", expect = "pass" },
        ]
    "#;
    assert_has(test("stop-loops", cases).ok(), "6 passed");
}

#[test]
fn a_case_sets_the_state_and_checks_the_new_one() {
    let cases = "case = [{ command = 'ls', state = 41, expect = 'pass', expect_state = 43 }]";
    let printed = failures(test(&example("curious"), cases));
    assert_has(&printed, "expected the state 43, got 42");
    assert_has(&printed, "its state before the event was 41");
    let printed = failures(test("block-force-push", cases));
    assert_has(printed, "the policy does not ask for that grant");
}

#[test]
fn what_a_policy_prints_is_shown_escaped_under_its_case() {
    let cases = r#"case = [{ command = "ls", settings.print = "\u001b[2J", expect = "pass" }]"#;
    assert_has(
        test(&example("curious"), cases).ok(),
        "  ls\n        printed: out \\u{1b}[2J\n        printed: err \\u{1b}[2J\n",
    );
}

#[test]
fn what_a_policy_prints_is_shown_by_dispatch_and_reaches_no_agent_and_no_log() {
    let scratch = Scratch::new();
    let entry = json!({"type": "wasm", "component": example("curious"), "timeout": 120,
        "grants": {"state": true}, "settings": {"print": "xyzzy\u{1b}", "with": "block"}});
    let config = hooks("PreToolUse", json!([entry]));
    scratch.write("etc/hookbox/hooks.json", config.to_string());
    let run = |args: &[&str]| feed(&mut scratch.command(args), bash("ls").to_string());

    assert_has(run(&["dispatch"]).ok(), "      printed: out xyzzy\\u{1b}\n");
    let as_json = run(&["dispatch", "--json"]);
    assert_has(&as_json.stderr, "curious printed: err xyzzy\\u{1b}\n");
    assert!(!as_json.json().to_string().contains("xyzzy"));
    for agent in ["codex", "claude-code"] {
        let answer = run(&["hook", "--agent", agent]);
        let answer = answer.stdout + &answer.stderr;
        assert_has(&answer, "no [policy curious]");
        assert!(!answer.contains("xyzzy"), "{answer}");
    }
    assert!(!scratch.run(&["log", "--json"]).ok().contains("xyzzy"));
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
            "command = 'ls'\nexpect = 'pass'\n[case.facts]\nbrnach = 'main'",
            "cases.toml:6: unknown field `brnach`",
        ),
        (
            "command = 'ls'\nfacts.paths.a = 'folder'\nexpect = 'pass'",
            "cases.toml:4: unknown variant `folder`",
        ),
        (
            "prompt = 'hi'\nexit_code = 1\nexpect = 'pass'",
            "cases.toml:2: `output` and `exit_code` are the result of a call",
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
