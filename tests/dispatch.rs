//! `hookbox dispatch`: what it prints, and how it takes bad input and bad surroundings.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{HOOKBOX, Scratch, assert_has, bash, feed, hooks};

fn pack_and_command() -> Value {
    hooks(
        "PreToolUse",
        json!([{"type": "wasm", "pack": "block-force-push"}, {"type": "command", "command": "true"}]),
    )
}

#[test]
fn a_person_sees_each_hook_and_why_one_did_not_run() {
    let scratch = Scratch::new();
    let mut config = pack_and_command();
    let other = json!({"matcher": "Write", "hooks": [{"type": "command", "command": "lint"}]});
    config["hooks"]["PreToolUse"]
        .as_array_mut()
        .unwrap()
        .push(other);
    scratch.write("project/hooks.json", config.to_string());
    scratch.write("project/event.json", bash("git push -f").to_string());
    let printed = scratch
        .run(&["dispatch", "--config", "hooks.json", "event.json"])
        .ok();
    let line = |start: &str| {
        printed
            .lines()
            .find(|line| line.trim().starts_with(start))
            .unwrap()
    };
    assert_has(line("block-force-push"), " block ");
    assert_has(line("block-force-push"), " fuel");
    assert_has(line("true"), " pass ");
    assert_has(
        line("lint"),
        r#"not run: its matcher "Write" does not match"#,
    );
    assert_eq!(line("decision"), "decision: block");
    assert_has(line("reason"), "[policy block-force-push, rule ");
}

#[test]
fn a_hooks_words_never_reach_the_terminal_raw() {
    let scratch = Scratch::new();
    let text = r"printf '\033[2Jgone\ndecision: none' >&2; exit 2";
    let config = hooks("PreToolUse", json!([{"type": "command", "command": text}]));
    scratch.write("project/hooks.json", config.to_string());
    let mut dispatch = scratch.command(&["dispatch", "--config", "hooks.json"]);
    let printed = feed(&mut dispatch, bash("ls").to_string()).ok();
    assert!(
        !printed.contains(['\u{1b}']) && !printed.contains("\ndecision: none"),
        "{printed}"
    );
    assert_has(printed, r"\u{1b}[2Jgone");
}

#[test]
fn an_event_as_people_save_it_reads_like_a_clean_one() {
    let scratch = Scratch::new();
    let pretty = serde_json::to_string_pretty(&bash("git push -f origin 主")).unwrap();
    let utf16 = format!("\u{feff}{pretty}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let crlf = format!("\u{feff}\r\n{}\r\n\r\n", pretty.replace('\n', "\r\n"));
    for saved in [pretty.into_bytes(), crlf.into_bytes(), utf16] {
        let outcome = feed(&mut scratch.dispatcher(&pack_and_command()), saved).json();
        assert_has(&outcome["reason"], "[policy block-force-push");
    }
}

#[test]
fn a_bad_event_is_exit_1_with_its_cause() {
    let scratch = Scratch::new();
    let deep = format!(
        r#"{{"hook_event_name":"Stop","x":{}}}"#,
        "[".repeat(100_000)
    );
    for (payload, cause) in [
        (String::new(), "is empty"),
        ("{\n\"a\": ".into(), "line 2"),
        ("{}".into(), "`hook_event_name`"),
        (deep, "128 levels"),
        (" ".repeat((64 << 20) + 1), "64 MiB"),
    ] {
        assert_has(
            feed(&mut scratch.dispatcher(&pack_and_command()), payload).error(),
            cause,
        );
    }
    assert_has(scratch.run(&["dispatch", "gone.json"]).error(), "gone.json");
    assert_has(scratch.run(&["dispatch", "--jsno"]).error(), "--json");
}

#[test]
fn in_a_deleted_directory_components_run_and_a_command_says_why_it_cannot() {
    let scratch = Scratch::new();
    let config = scratch.write("hooks.json", pack_and_command().to_string());
    let mut shell = scratch.program("sh");
    shell.args([
        "-c",
        r#"rmdir "$PWD" && exec "$0" dispatch --json --config "$1""#,
        HOOKBOX,
    ]);
    let outcome = feed(shell.arg(config), bash("git push -f").to_string()).json();
    assert_has(&outcome["reason"], "[policy block-force-push");
    assert_has(&outcome["runs"][1]["entries"], "project does not exist");
}

#[test]
fn a_closed_stdout_is_an_error_and_from_a_guard_a_block() {
    let scratch = Scratch::new();
    scratch.write("project/hooks.json", pack_and_command().to_string());
    let event = scratch.write("event.json", bash("git push -f").to_string());
    let request = scratch.write(
        "request.json",
        r#"{"jsonrpc":"2.0","id":1,"method":"version"}"#,
    );
    for (subcommand, stdin, code) in [
        ("dispatch", &event, 1),
        ("serve", &request, 1),
        ("hook", &event, 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut hookbox = scratch.command(&[subcommand, "--config", "hooks.json"]);
        hookbox
            .stdin(std::fs::File::open(stdin).unwrap())
            .stdout(writer)
            .stderr(Stdio::piped());
        let output = hookbox.output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        if subcommand == "hook" {
            assert_has(stderr, "cannot write to stdout");
        } else {
            assert_eq!(stderr, "");
        }
        assert_eq!(output.status.code(), Some(code), "{subcommand}");
    }
}
