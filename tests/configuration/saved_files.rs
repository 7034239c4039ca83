//! Files as people save them, and what is no file or too much of one.

use std::fs;

use serde_json::json;

use super::*;
use crate::support::{assert_has, hooks};

const PROJECT_JSON: &str = "project/.hookbox/hooks.json";

#[test]
fn marks_line_ends_and_encodings_change_nothing() {
    let pretty = format!(
        "{:#}\n",
        hooks(
            "Stop",
            json!([{"type": "command", "command": "echo 日本語"}])
        )
    );
    let toml = command("echo 日本語");
    for (file, text) in [
        (PROJECT_JSON, &pretty),
        (CODEX_JSON, &pretty),
        (PROJECT, &toml),
        (CODEX_TOML, &toml),
    ] {
        let scratch = Scratch::new();
        scratch.write(file, text);
        let clean = list(&scratch)["hooks"].clone();
        assert_eq!(clean[0]["command"], "echo 日本語");
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let airy = format!("\n\n{}", text.replace('\n', " \t\n\n"));
        for saved in [utf16, windows.into_bytes(), airy.into_bytes()] {
            scratch.write(file, saved);
            assert_eq!(list(&scratch)["hooks"], clean, "{file}");
        }
    }
}

#[test]
fn crlf_stays_out_of_a_script_except_where_codex_hashes_it() {
    let scratch = Scratch::new();
    let text = command("''true\nexit 2''").replace('\n', "\r\n");
    scratch.write(CODEX_TOML, &text);
    scratch.write(PROJECT, &text);
    let listing = list(&scratch);
    assert_eq!(
        each(&listing, "command"),
        json!(["true\r\nexit 2", "true\nexit 2"])
    );
    assert_has(
        &listing["warnings"],
        ".codex/config.toml:2: `command` has CRLF",
    );
}

#[test]
fn a_file_that_cannot_be_read_as_meant_names_the_cause() {
    let cases: [(_, &[u8], _); 8] = [
        (
            PROJECT_JSON,
            b"{\n// mine\n}",
            ":2: not valid JSON: key must be a string (JSON has no comments)",
        ),
        (
            PROJECT_JSON,
            b"{\"hooks\": {},\n}",
            ":2: not valid JSON: trailing comma",
        ),
        (
            PROJECT_JSON,
            br#"{"description": "C:\Users"}"#,
            "write a backslash as",
        ),
        (PROJECT_JSON, b"{\"hooks\": {", "cut short"),
        (PROJECT_JSON, b"[]", "must hold an object"),
        (PROJECT_JSON, "{“hooks”: {}}".as_bytes(), "curly quotes"),
        (
            PROJECT,
            "\ndescription\u{a0}= 'a'".as_bytes(),
            "no-break space",
        ),
        (PROJECT, b"\n# caf\xe9", "not valid UTF-8 (line 2)"),
    ];
    for (file, bytes, cause) in cases {
        let scratch = Scratch::new();
        scratch.write(file, bytes);
        assert_has(scratch.run(&["list"]).error(), cause);
    }
}

#[test]
fn an_empty_file_of_hookboxs_holds_no_hooks() {
    let scratch = Scratch::new();
    scratch.write(PROJECT_JSON, "\n");
    scratch.write(PROJECT, "");
    assert_eq!(
        list(&scratch),
        json!({"hooks": [], "warnings": [], "diagnostics": []})
    );
}

#[test]
fn four_mebibytes_load_and_one_byte_more_does_not() {
    for (file, text) in [
        (PROJECT, command("true")),
        (CODEX_JSON, json_command("true")),
    ] {
        let scratch = Scratch::new();
        let full = text.clone() + &" ".repeat((4 << 20) - text.len());
        scratch.write(file, &full);
        assert_eq!(each(&list(&scratch), "command"), json!(["true"]));
        scratch.write(file, full + " ");
        assert_has(scratch.run(&["list"]).error(), "over the limit of 4 MiB");
    }
}

#[test]
fn a_small_file_cannot_take_the_stack_or_the_memory() {
    let dotted = format!("{}a = {{", "a.".repeat(70));
    let handlers = vec![json!({"type": "command", "command": "true"}); 50];
    let matching = |matcher: String| {
        json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": handlers}]}}).to_string()
    };
    for (file, text, limit) in [
        (
            PROJECT_JSON,
            format!(r#"{{"a": {}{}}}"#, "[".repeat(9999), "]".repeat(9999)),
            "100 levels",
        ),
        (PROJECT, dotted.repeat(70) + &"}".repeat(70), "100 levels"),
        (PROJECT_JSON, matching("a".repeat(100_000)), "4 MiB"),
        (PROJECT_JSON, matching(r"\w".repeat(10_000)), "16 KiB"),
    ] {
        let scratch = Scratch::new();
        scratch.write(file, text);
        assert_has(
            scratch.run(&["list"]).error(),
            &format!("over the limit of {limit}"),
        );
    }
}

#[test]
fn a_fifo_or_a_directory_in_a_files_place_is_never_waited_for() {
    for (file, is_fatal) in [(PROJECT, true), (CODEX_TOML, true), (CODEX_JSON, false)] {
        for (make, cause) in [
            ("mkfifo", "not a regular file"),
            ("mkdir", "is a directory"),
        ] {
            let scratch = Scratch::new();
            let path = scratch.write(file, "");
            fs::remove_file(&path).unwrap();
            assert!(scratch.program(make).arg(&path).status().unwrap().success());
            let ran = scratch.run(&["list"]);
            assert_eq!(ran.code, Some(is_fatal.into()), "{file}");
            assert_has(ran.stderr, cause);
        }
    }
}
