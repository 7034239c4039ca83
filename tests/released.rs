//! What release 0.1.0 left on users' machines keeps working.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::layers::{PROJECT, STORE, USER};
use crate::support::{HOOKBOX, Scratch, assert_has, bash, checkout, feed};

const STATE: &str = "home/.local/state/hookbox";

/// Each agent, and the file that `install` wrote to.
const SETTINGS: [(&str, &str); 3] = [
    ("codex", "home/.codex/hooks.json"),
    ("claude-code", "home/.claude/settings.json"),
    ("ax-code", "project/.ax-code/hooks.json"),
];

fn fixture(name: &str) -> Vec<u8> {
    fs::read(checkout("tests/fixtures/release-0.1.0").join(name)).unwrap()
}

/// A fixture with this test's paths filled in.
fn text_fixture(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(fixture(name))
        .unwrap()
        .replace("{{ROOT}}", scratch.root().to_str().unwrap())
        .replace("{{HOOKBOX}}", HOOKBOX)
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A home and a project as the release left them.
fn released_machine() -> Scratch {
    let scratch = Scratch::new();
    let restore = |name: &str, path: &str| scratch.write(path, text_fixture(&scratch, name));
    let hash_of_path = |path: &str| sha256(scratch.path(path).to_str().unwrap());

    fs::create_dir(scratch.path("project/.git")).unwrap();
    restore("user-config.toml", USER);
    restore("project-config.toml", PROJECT);
    restore("user-trust.json", &format!("{STORE}/user.json"));
    let layer = hash_of_path("project/.git");
    restore(
        "project-trust.json",
        &format!("{STORE}/layers/{layer}.json"),
    );
    restore("audit.jsonl", &format!("{STATE}/audit.jsonl"));

    let component = fixture("no-prod-db.wasm");
    let approved_copy = format!("{STORE}/components/{}.wasm", sha256(&component));
    scratch.write(&approved_copy, &component);
    scratch.write("project/.hookbox/no-prod-db.wasm", &component);

    for (agent, settings) in SETTINGS {
        restore(&format!("{agent}-settings.json"), settings);
        let record = format!("{STATE}/installs/{:.32}.json", hash_of_path(settings));
        restore(&format!("{agent}-install-record.json"), &record);
    }
    scratch
}

#[test]
fn the_released_contract_is_never_edited() {
    let released = String::from_utf8(fixture("hook.wit.sha256")).unwrap();
    for copy in ["wit", "guest-sdk/wit", "host/assets"] {
        let contract = fs::read(checkout(copy).join("hook.wit")).unwrap();
        assert_eq!(sha256(contract), released.trim(), "{copy}/hook.wit");
    }
}

#[test]
fn every_hook_keeps_its_key_its_hash_and_its_trust() {
    let scratch = released_machine();
    let released: Value = serde_json::from_str(&text_fixture(&scratch, "list.json")).unwrap();
    let released = released["hooks"].as_array().unwrap();
    let listing = scratch.run(&["list", "--json"]).json();
    let today = listing["hooks"].as_array().unwrap();

    assert_eq!(today.len(), released.len());
    for (old, new) in released.iter().zip(today) {
        let is_pack = old["type"] == "wasm" && old["component"].is_null();
        for (field, value) in old.as_object().unwrap() {
            // A pack learns of new tools with each release.
            if is_pack && field == "matcher" {
                continue;
            }
            // The last part of a project's key is a hash that includes the project's path.
            if field == "key" && old["source"] == "project" {
                let (stem, _) = value.as_str().unwrap().rsplit_once(':').unwrap();
                assert_has(&new["key"], stem);
                continue;
            }
            assert_eq!(&new[field], value, "`{field}` of {}", old["key"]);
        }
    }
}

#[test]
fn the_installed_lines_still_reach_each_kind_of_hook() {
    let scratch = released_machine();
    let settings =
        |index: usize| -> Value { serde_json::from_str(&scratch.read(SETTINGS[index].1)).unwrap() };
    let codex = &settings(0)["hooks"]["PreToolUse"][0]["hooks"][0];
    let claude_code = &settings(1)["hooks"]["PreToolUse"][0]["hooks"][0];
    let ax_code = &settings(2)["hooks"][0];
    let shell = |entry: &Value| {
        let mut shell = scratch.program("sh");
        shell.args(["-c", entry["command"].as_str().unwrap()]);
        shell
    };

    for (command, reason) in [
        ("psql -h db.prod", "db.prod is production"),
        ("git push --force", "policy block-force-push"),
        ("shutdown now", "Leave the machine on."),
    ] {
        let event = bash(command).to_string();
        assert_has(feed(&mut shell(codex), &event).ok(), reason);

        let mut program = scratch.program(claude_code["command"].as_str().unwrap());
        let args = claude_code["args"].as_array().unwrap();
        program.args(args.iter().map(|arg| arg.as_str().unwrap()));
        assert_has(feed(&mut program, &event).ok(), reason);

        let programs = Path::new(HOOKBOX).parent().unwrap().display();
        let mut line = shell(ax_code);
        line.env("PATH", format!("{programs}:/usr/bin:/bin"))
            .env("HOOK_EVENT", "PreToolUse")
            .env("HOOK_TOOL", "bash");
        let refusal = feed(&mut line, json!({"command": command}).to_string());
        assert_eq!(refusal.code, Some(2));
        assert_has(refusal.stderr, reason);
    }
    assert_eq!(feed(&mut shell(codex), bash("ls").to_string()).ok(), "");
}

#[test]
fn the_log_opens_whole_and_replays_to_the_same_decisions() {
    let scratch = released_machine();
    let records = |lines: String| -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap();
        lines.lines().map(parse).collect()
    };
    let shown = records(scratch.run(&["log", "--json"]).ok());
    assert_eq!(shown, records(text_fixture(&scratch, "audit.jsonl")));

    let replay = records(scratch.run(&["replay", "--check", "--json"]).ok());
    let summary = &replay.last().unwrap()["summary"];
    assert_eq!(summary["judged"], 4);
    assert_eq!(summary["verdicts_changed"], 0);
}

#[test]
fn uninstall_restores_the_files_that_the_release_installed_into() {
    let scratch = released_machine();
    for (agent, _) in SETTINGS {
        scratch.run(&["uninstall", agent]).ok();
    }
    assert_eq!(
        scratch.read("home/.codex/hooks.json"),
        "{\"hooks\":{},\n   \"description\": \"mine\"}"
    );
    assert_eq!(
        scratch.read("home/.claude/settings.json"),
        "{\n    \"model\": \"opus\",\n    \"hooks\": {}\n}\n"
    );
    assert!(!scratch.path("project/.ax-code").exists());
}

#[test]
fn uninstall_restores_a_file_that_the_release_reformatted() {
    let scratch = released_machine();
    let (agent, settings) = SETTINGS[1];
    // The release spread a one-line file over several lines, so no digest of today's can match.
    let original = r#"{"model":"opus"}"#;
    let name = sha256(scratch.path(settings).to_str().unwrap());
    let record = json!({"version": 1, "created": false, "directories": [], "pinned": false,
        "original": {"bare": sha256("another editor's text"), "bytes": hex::encode(original)}});
    scratch.write(
        &format!("{STATE}/installs/{name:.32}.json"),
        record.to_string(),
    );
    scratch.run(&["uninstall", agent]).ok();
    assert_eq!(scratch.read(settings), original);
}
