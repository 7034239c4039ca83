//! `install` and `uninstall`, and what the installed lines do without a working hookbox.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use serde_json::{Value, json};

use super::{AGENTS, COPILOT, GEMINI, OPENCODE, installed_files, refusal, running, shell};
use crate::support::{Finished, HOOKBOX, Scratch, assert_has, feed};

fn read_json(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_str(&scratch.read(name)).unwrap()
}

/// Runs the user's line for `event`, which is the agent's own name for it.
fn run_line(scratch: &Scratch, agent: &str, event: &str, stdin: &Value) -> Finished {
    let entry = &read_json(scratch, installed_files(agent)[0])["hooks"][event][0];
    let line = entry.get("bash").unwrap_or(&entry["hooks"][0]["command"]);
    feed(
        scratch.program("bash").args(["-c", line.as_str().unwrap()]),
        stdin.to_string(),
    )
}

#[test]
fn install_can_be_repeated_and_uninstall_leaves_nothing() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        for (flags, file) in [&[][..], &["--managed"]]
            .into_iter()
            .zip(installed_files(agent))
        {
            let run = |command| scratch.run(&[&[command, agent], flags].concat()).ok();
            assert_has(run("install"), file);
            assert_has(scratch.read(file), "PreToolUse");
            assert!(!run("install").contains("Updated"));
            run("uninstall");
            assert!(!scratch.path(file).parent().unwrap().exists(), "{file}");
        }
        assert_eq!(scratch.files("etc"), []);
    }
}

#[test]
fn a_managed_install_says_how_it_can_be_switched_off() {
    let scratch = Scratch::new();
    let said = scratch.run(&["install", GEMINI, "--managed"]).ok();
    for switch in [
        "hooksConfig.disabled",
        "not trusted",
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    ] {
        assert_has(&said, switch);
    }
    let settings = read_json(&scratch, installed_files(GEMINI)[1]);
    assert_eq!(settings["hooksConfig"], json!({"enabled": true}));
    assert_has(
        scratch.run(&["install", OPENCODE, "--managed"]).ok(),
        "--pure",
    );
}

#[test]
fn a_package_holds_every_managed_file_and_does_not_name_its_root() {
    for (agent, count) in [(COPILOT, 1), (GEMINI, 1), (OPENCODE, 2)] {
        let scratch = Scratch::new();
        let mut install = scratch.program(HOOKBOX);
        install.args(["install", agent, "--managed", "--destdir"]);
        feed(install.arg(scratch.path("package")), "").ok();
        let files = scratch.files("package");
        assert_eq!(files.len(), count, "{agent}");
        for (_, bytes) in files {
            let text = String::from_utf8(bytes).unwrap();
            assert!(text.contains("hookbox") && !text.contains(scratch.root().to_str().unwrap()));
        }
    }
}

#[test]
fn comments_and_other_settings_are_kept() {
    let scratch = Scratch::new();
    let gemini = "// Mine\r\n{\r\n  \"hooks\": { /* none, yet */ },\r\n  \"url\": \"http://a\" // é\r\n}\r\n";
    let opencode = "{\n  \"plugin\": [\n    \"theirs\", // Ours\n  ],\n}\n";
    for (args, name, text, added) in [
        (
            &[GEMINI][..],
            installed_files(GEMINI)[0],
            gemini,
            "BeforeTool",
        ),
        (
            &[OPENCODE, "--managed"],
            "etc/opencode/opencode.json",
            opencode,
            "/etc/opencode/plugins/hookbox.js",
        ),
    ] {
        scratch.write(name, text);
        scratch.run(&[&["install"], args].concat()).ok();
        assert_has(scratch.read(name), added);
        scratch.run(&[&["uninstall"], args].concat()).ok();
        assert_eq!(scratch.read(name), text);

        // After an edit the old bytes cannot be put back.
        scratch.run(&[&["install"], args].concat()).ok();
        scratch.write(name, scratch.read(name) + "// Later");
        scratch.run(&[&["uninstall"], args].concat()).ok();
        let left = scratch.read(name);
        assert!(!left.contains("hookbox"), "{left}");
        for comment in ["// Mine", "/* none, yet */", "// é", "// Ours"] {
            assert_eq!(left.contains(comment), text.contains(comment), "{left}");
        }
    }
}

#[test]
fn someone_elses_file_is_neither_replaced_nor_in_the_way() {
    let scratch = Scratch::new();
    let plugin = installed_files(OPENCODE)[0];
    scratch.write(plugin, "export default {}");
    assert_has(scratch.run(&["install", OPENCODE]).error(), "rename it");
    assert_eq!(scratch.read(plugin), "export default {}");
    scratch.write("home/.copilot/hooks/broken.json", "{");
    scratch.run(&["install", COPILOT]).ok();
}

#[test]
fn a_line_blocks_when_hookbox_is_missing_or_broken() {
    for (agent, call, prompt, end) in [
        (COPILOT, "preToolUse", "userPromptSubmitted", "agentStop"),
        (GEMINI, "BeforeTool", "BeforeAgent", "AfterAgent"),
    ] {
        let scratch = running(&["PreToolUse"], "printf no >&2; exit 2");
        let program = scratch.path("it's $HOME/hookbox");
        fs::create_dir(program.parent().unwrap()).unwrap();
        symlink(HOOKBOX, &program).unwrap();
        let mut install = scratch.program(&program);
        install
            .env("PATH", "")
            .args(["install", agent, "--system-dir"]);
        feed(install.arg(scratch.path("etc")), "").ok();
        // Gemini would expand the variable, whatever quotes are around it.
        assert_eq!(
            scratch.read(installed_files(agent)[0]).contains("$HOME"),
            agent != GEMINI
        );
        let payload = shell(agent, "ls");
        assert_eq!(
            refusal(agent, &run_line(&scratch, agent, call, &payload).json()),
            Some("no")
        );

        fs::remove_file(&program).unwrap();
        for script in [None, Some("exit 1"), Some("echo {}; kill -9 $$")] {
            if let Some(script) = script {
                fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
                fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
            }
            for event in [call, prompt] {
                let ran = run_line(&scratch, agent, event, &payload);
                assert_eq!(ran.code, Some(2));
                assert_has(&ran.stdout, "hookbox failed or is missing");
                // Gemini ignores the exit code beside JSON, and Copilot takes its reason from that.
                let is_json = serde_json::from_str::<Value>(&ran.stdout).is_ok();
                assert_eq!(is_json, agent == COPILOT && !ran.stdout.starts_with("{}"));
            }
            assert_eq!(run_line(&scratch, agent, end, &payload).code, Some(1));
        }
    }
}

#[test]
fn copilots_user_line_gives_way_only_in_a_session_that_has_read_the_managed_one() {
    let scratch = running(&["PreToolUse"], "printf no >&2; exit 2");
    let [user, _] = installed_files(COPILOT);
    scratch.run(&["install", COPILOT]).ok();
    let entries = scratch.read(user);
    scratch.write("home/.copilot/session-state/old/events.jsonl", "");
    scratch.run(&["install", COPILOT, "--managed"]).ok();
    scratch.write(user, entries);
    scratch.write("home/.copilot/session-state/new/events.jsonl", "");
    let is_judged = |session: &str| {
        let mut payload = shell(COPILOT, "ls");
        payload["sessionId"] = session.into();
        !run_line(&scratch, COPILOT, "preToolUse", &payload)
            .ok()
            .is_empty()
    };
    assert!(is_judged("old") && is_judged("unknown"));
    let knows_age = fs::metadata(scratch.root()).unwrap().created().is_ok();
    assert_eq!(is_judged("new"), !knows_age);
}

#[test]
fn hooks_cannot_be_imported_from_them() {
    for agent in AGENTS {
        let refused = Scratch::new().run(&["import", agent]);
        assert_has(refused.error(), "import from claude-code or codex");
    }
}
