//! `doctor` finds each way in which these agents would not run hookbox.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use serde_json::json;

use super::{AGENTS, COPILOT, GEMINI, OPENCODE, installed_files};
use crate::support::{Finished, HOOKBOX, Scratch, assert_has, feed};

fn installed(agent: &str, managed: bool) -> Scratch {
    let scratch = Scratch::new();
    let flags: &[&str] = if managed { &["--managed"] } else { &[] };
    scratch.run(&[&["install", agent], flags].concat()).ok();
    scratch
}

fn doctor(scratch: &Scratch, agent: &str) -> Finished {
    scratch.run(&["doctor", "--agent", agent])
}

#[track_caller]
fn assert_problem(ran: Finished, text: &str) {
    assert_eq!(ran.code, Some(1), "{}", ran.stdout);
    assert_has(ran.stdout, text);
}

#[test]
fn a_probe_passes_through_each_line_until_the_program_has_gone() {
    for agent in AGENTS {
        for (managed, file) in [false, true].into_iter().zip(installed_files(agent)) {
            let scratch = installed(agent, managed);
            assert_has(doctor(&scratch, agent).ok(), file);
            scratch.write(file, scratch.read(file).replace(HOOKBOX, "/gone/hookbox"));
            assert_problem(doctor(&scratch, agent), "does not reach hookbox");
        }
    }
}

#[test]
fn a_setting_switches_off_the_users_entries_and_sometimes_the_administrators() {
    let all_off = r#"{"disableAllHooks": true}"#;
    let copied = json!({"hooks": {"PreToolUse": [{"hooks": [
        {"type": "command", "command": "hookbox", "args": ["hook", "--agent", "claude-code"]},
    ]}]}});
    let copied = copied.to_string();
    let gemini = "project/.gemini/settings.json";
    let distrust = r#"{"/": "TRUST_FOLDER", "ROOT": "DO_NOT_TRUST"}"#;
    let cases = [
        (
            COPILOT,
            "project/.claude/settings.local.json",
            all_off,
            "disableAllHooks",
            false,
        ),
        (
            COPILOT,
            "project/.github/copilot/settings.json",
            all_off,
            "disableAllHooks",
            false,
        ),
        (
            COPILOT,
            "project/.claude/settings.json",
            &copied,
            "without its `args`",
            true,
        ),
        (
            GEMINI,
            gemini,
            r#"{"hooksConfig": {"enabled": false}} // Off"#,
            "hooksConfig.enabled",
            false,
        ),
        (
            GEMINI,
            gemini,
            r#"{"hooksConfig": {"disabled": ["hookbox"]}}"#,
            "hooksConfig.disabled",
            true,
        ),
        (
            GEMINI,
            "home/.gemini/trustedFolders.json",
            distrust,
            "not trusted",
            true,
        ),
        (
            OPENCODE,
            "project/opencode.jsonc",
            r#"{"plugins": ["-hook*",]}"#,
            "-hook*",
            false,
        ),
    ];
    for agent in AGENTS {
        for managed in [false, true] {
            let scratch = installed(agent, managed);
            for (_, file, text, found, also_managed) in cases.iter().filter(|case| case.0 == agent)
            {
                let path =
                    scratch.write(file, text.replace("ROOT", scratch.root().to_str().unwrap()));
                if managed && !also_managed {
                    doctor(&scratch, agent).ok();
                } else {
                    assert_problem(doctor(&scratch, agent), found);
                }
                fs::remove_file(path).unwrap();
            }
        }
    }
}

#[test]
fn a_variable_switches_off_the_administrators_entries() {
    for (agent, name, value) in [
        (GEMINI, "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/none.json"),
        (GEMINI, "GEMINI_CLI_TRUST_WORKSPACE", "false"),
        (OPENCODE, "OPENCODE_PURE", "1"),
    ] {
        let scratch = installed(agent, true);
        let ran = feed(scratch.command(&["doctor"]).env(name, value), "");
        assert_problem(ran, &format!("unset {name}"));
    }
}

#[test]
fn an_env_file_can_make_gemini_distrust_a_folder() {
    let scratch = installed(GEMINI, true);
    for (file, line) in [
        ("home/.env", "GEMINI_RESTRICTED_MODE=true"),
        ("project/.env", "export GEMINI_RESTRICTED_MODE = 'true' # x"),
        ("project/.gemini/.env", "GEMINI_CLI_TRUST_WORKSPACE=false"),
    ] {
        scratch.write(file, format!("A=1\r\n{line}\r\n"));
        assert_problem(doctor(&scratch, GEMINI), file);
    }
    scratch.write("project/.gemini/.env", "# GEMINI_RESTRICTED_MODE=true");
    doctor(&scratch, GEMINI).ok();
}

#[test]
fn a_variable_does_not_hide_hookbox_in_geminis_list_of_disabled_hooks() {
    let scratch = installed(GEMINI, true);
    scratch.write("project/.env", "ENDING=box");
    let disabling = |name: &str| {
        let settings = json!({"hooksConfig": {"disabled": [name]}});
        scratch.write("project/.gemini/settings.json", settings.to_string());
        doctor(&scratch, GEMINI)
    };
    for name in ["${NOT_SET:-hookbox}", "hook$ENDING", "hook${ENDING:-s}"] {
        assert_problem(disabling(name), "hooksConfig.disabled");
    }
    for name in ["hookbox$NOT_SET", "${ENDING:-hookbox}"] {
        disabling(name).ok();
    }
}

#[test]
fn gemini_is_warned_of_until_the_folder_is_trusted() {
    let scratch = installed(GEMINI, false);
    assert_has(doctor(&scratch, GEMINI).ok(), "not been told to trust");
    let trust = json!({scratch.path("home").to_str().unwrap(): "TRUST_PARENT"});
    scratch.write("home/.gemini/trustedFolders.json", trust.to_string());
    assert!(!doctor(&scratch, GEMINI).ok().contains("trust"));
}

#[test]
fn an_edit_that_would_let_calls_through_is_found_and_install_repairs_it() {
    for (agent, old, new, found) in [
        (
            COPILOT,
            r#""timeoutSec": 600"#,
            r#""timeoutSec": 30"#,
            "times out after 30 s",
        ),
        (
            COPILOT,
            r#""timeoutSec": 600"#,
            r#""timeoutSec": "600""#,
            "skips it",
        ),
        (COPILOT, r#""version": 1"#, r#""version": 2"#, "`version`"),
        (
            GEMINI,
            r#""timeout": 600000"#,
            r#""timeout": 600"#,
            "times out after 0.6 s",
        ),
        (
            OPENCODE,
            "export default {",
            "export default {{",
            "has been edited",
        ),
    ] {
        let scratch = installed(agent, false);
        let file = installed_files(agent)[0];
        scratch.write(file, scratch.read(file).replace(old, new));
        assert_problem(doctor(&scratch, agent), found);
        scratch.run(&["install", agent]).ok();
        doctor(&scratch, agent).ok();
    }
}

#[test]
fn a_managed_file_that_the_agent_would_not_load_is_found() {
    let scratch = installed(COPILOT, true);
    let writable = fs::Permissions::from_mode(0o666);
    fs::set_permissions(scratch.path(installed_files(COPILOT)[1]), writable).unwrap();
    assert_problem(doctor(&scratch, COPILOT), "other than root");

    let scratch = installed(OPENCODE, true);
    scratch.write("etc/opencode/opencode.json", "{}");
    assert_problem(doctor(&scratch, OPENCODE), "version 1 skips it");
}
