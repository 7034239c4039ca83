//! Guards that are installed and trusted, and still would not work.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{LAYER, assert_problem, doctor, installed, set_up};
use crate::install::{CLAUDE, edit};
use crate::support::layers::{PROJECT, component, entry, passer};
use crate::support::{Scratch, assert_has, bash, feed};

/// Sets up one guard for each of `matchers`, and gives the level of each one's finding.
fn levels(matchers: &[&str]) -> Vec<String> {
    let scratch = installed("claude-code");
    let groups: Vec<_> = matchers
        .iter()
        .enumerate()
        .map(|(index, matcher)| {
            let handler = json!({"type": "command", "command": format!("true {index}")});
            json!({"matcher": matcher, "hooks": [handler]})
        })
        .collect();
    scratch.write(LAYER, json!({"hooks": {"PreToolUse": groups}}).to_string());
    scratch.run(&["trust", "--all"]).ok();
    let report: serde_json::Value =
        serde_json::from_str(&scratch.run(&["doctor", "--json"]).stdout).unwrap();
    let section = report["sections"].as_array().unwrap().last().unwrap();
    let findings = &section["findings"].as_array().unwrap()[..matchers.len()];
    findings
        .iter()
        .map(|it| it["level"].as_str().unwrap().into())
        .collect()
}

#[test]
fn an_if_that_can_never_match_is_a_problem() {
    let scratch = installed("claude-code");
    for (event, matcher, rule, fix) in [
        ("PreToolUse", "*", "bash(git *)", Some("`Bash`")),
        (
            "PreToolUse",
            "Edit",
            "Bash(git *)",
            Some("leaves out `Bash`"),
        ),
        ("UserPromptSubmit", "*", "Bash", Some("remove the `if`")),
        ("PreToolUse", "Bash", "Bash(git *)", None),
        ("PreToolUse", "*", "mcp__db", None),
    ] {
        let handler =
            json!({"type": "command", "command": "true", "dialect": "claude-code", "if": rule});
        let groups = json!([{"matcher": matcher, "hooks": [handler]}]);
        scratch.write(LAYER, json!({"hooks": {event: groups}}).to_string());
        scratch.run(&["trust", "--all"]).ok();
        let ran = scratch.run(&["doctor"]);
        match fix {
            Some(fix) => {
                assert_eq!(ran.code, Some(1), "{ran:?}");
                assert_has(&ran.stdout, fix);
            }
            None => assert_eq!(ran.code, Some(0), "{ran:?}"),
        }
    }
}

#[test]
fn a_matcher_that_can_never_fire_is_a_problem() {
    let never = [
        "bash",
        "Bsah",
        "edit|write",
        "^bash$",
        "^(read|grep)$",
        "shell",
        "mcp__",
        "mcp__github",
        "mcp__github__",
        "^mcp__$",
        "Bash, Edit",
        "Bash | Edit",
        "Bash(git push*)",
        "Bash(rm*)",
        "rm -rf.*",
        r"\.env$",
        "Ｂash",
        "|",
    ];
    for (matcher, level) in never.iter().zip(levels(&never)) {
        assert_eq!(level, "problem", "{matcher}");
    }
    let possible = [
        "",
        "*",
        "Bash",
        "bash|Bash",
        "(?i)bash",
        "Task",
        "TodoWrite",
        "update_plan",
        "websearch",
        "view_image",
        "mcp__.*",
        "mcp__a__b",
        "^mcp__a-b__",
        "mcp__*",
        ".*delete.*",
        "BashOutput",
    ];
    for (matcher, level) in possible.iter().zip(levels(&possible)) {
        assert_eq!(level, "ok", "{matcher}");
    }
    assert_eq!(levels(&["bash.*"]), ["warning"]);
}

#[test]
fn a_pack_that_gets_none_of_its_tools_is_a_problem() {
    let scratch = installed("claude-code");
    scratch
        .run(&["add", "block-force-push", "--matcher", "Edit|Write"])
        .ok();
    assert_problem(doctor(&scratch), &["can never fire", "Bash|PowerShell"]);
}

#[test]
fn a_guarding_pack_on_another_event_is_a_problem() {
    let scratch = installed("claude-code");
    scratch
        .run(&["add", "block-force-push", "--event", "PostToolUse"])
        .ok();
    assert_problem(doctor(&scratch), &["is made for PreToolUse"]);
}

#[test]
fn the_matchers_of_the_agents_own_guards_are_read_by_its_rules() {
    let scratch = installed("claude-code");
    let with_matcher = |matcher: &str| {
        let group = json!({"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]});
        let settings = json!({"hooks": {"PreToolUse": [group]}});
        scratch.write("project/.claude/settings.json", settings.to_string());
        doctor(&scratch)
    };
    for matcher in ["Bash, Edit", "TodoWrite,Skill", "^(?!Read)"] {
        with_matcher(matcher).ok();
    }
    for matcher in ["bash", "Bash(git push:*)"] {
        assert_problem(with_matcher(matcher), &["can never fire", "write `Bash`"]);
    }
}

#[test]
fn limits_that_no_call_fits_in_are_a_problem() {
    let scratch = installed("claude-code");
    let with_limit = |limit: &str| {
        scratch.write(
            PROJECT,
            entry(&format!(
                "type = 'wasm'\npack = 'block-force-push'\n{limit}"
            )),
        );
        scratch.run(&["trust", "--all"]).ok();
        doctor(&scratch)
    };
    assert_problem(with_limit("fuel = 100"), &["limits are too low"]);
    with_limit("fuel = 100_000_000").ok();
}

#[test]
fn an_mcp_guard_needs_a_server_that_could_start() {
    let scratch = installed("claude-code");
    let with_server = |server: &str| {
        let guard = entry("type = 'mcp_tool'\nserver = 'checker'\ntool = 'judge'");
        scratch.write(PROJECT, guard + server);
        scratch.run(&["trust", "--all"]).ok();
        doctor(&scratch)
    };
    with_server("[mcp_servers.checker]\ncommand = 'cat'").ok();
    for (server, cause) in [
        ("", "none of hookbox's layers"),
        (
            "[mcp_servers.checker]\ncommand = './gone'",
            "does not exist",
        ),
        (
            "[mcp_servers.checker]\ncommand = 'cat'\ndisabled_tools = ['judge']",
            "switched off",
        ),
    ] {
        assert_problem(with_server(server), &[cause]);
    }
}

#[test]
fn a_projects_script_is_looked_for_beside_its_layer_too() {
    let scratch = installed("claude-code");
    scratch.write("project/.git/HEAD", "");
    scratch.write("project/sub/file", "");
    let from_below = || {
        feed(
            scratch
                .command(&["doctor"])
                .current_dir(scratch.path("project/sub")),
            "",
        )
    };
    for (line, script) in [
        ("sh one.sh", "one.sh"),
        ("sh $HOOKBOX_PROJECT/two.sh", "two.sh"),
    ] {
        set_up(&scratch, json!({"type": "command", "command": line}));
        assert_problem(from_below(), &[&format!("project/{script} does not exist")]);
        scratch.write(&format!("project/{script}"), "");
        from_below().ok();
    }
}

#[test]
fn a_read_grant_that_cannot_be_given_is_a_problem() {
    let scratch = installed("claude-code");
    scratch.write("project/.hookbox/reader.wasm", passer());
    scratch.write(PROJECT, component("reader", "grants.read = ['docs']"));
    scratch.run(&["trust", "--all"]).ok();
    doctor(&scratch).ok();
    symlink(scratch.path("tmp"), scratch.path("project/docs")).unwrap();
    assert_eq!(scratch.call()["decision"], "block");
    assert_problem(doctor(&scratch), &["`read` grant \"docs\" cannot be given"]);
}

#[test]
fn a_mistake_elsewhere_in_claude_codes_file_is_named() {
    let scratch = installed("claude-code");
    let intact = scratch.read(CLAUDE);
    edit(&scratch, CLAUDE, |it| {
        let groups = it["hooks"]["PreToolUse"].as_array_mut().unwrap();
        groups.push(json!({"matcher": {"tools": ["Bash"]}, "hooks": []}));
    });
    assert_problem(
        doctor(&scratch),
        &["`hooks.PreToolUse[1].matcher`", "make it a string"],
    );

    scratch.write(CLAUDE, &intact);
    edit(&scratch, CLAUDE, |it| {
        it["permissions"] = json!({"deny": "Bash"})
    });
    assert_problem(
        doctor(&scratch),
        &["ignores this whole file", "`permissions.deny`"],
    );

    // hookbox still runs when the file is another one.
    scratch.write(CLAUDE, &intact);
    scratch.write("project/.claude/settings.json", r#"{"model": 5}"#);
    assert_has(doctor(&scratch).ok(), "`model` is 5");
}

fn send_call(scratch: &Scratch) {
    let mut hook = scratch.command(&["hook", "--agent", "claude-code"]);
    feed(&mut hook, bash("ls").to_string()).ok();
}

#[test]
fn a_guard_whose_recent_runs_all_failed_is_a_problem_until_one_works() {
    for on_failure in ["continue", "block"] {
        let scratch = installed("claude-code");
        set_up(
            &scratch,
            json!({"type": "command", "command": "sh guard.sh", "onFailure": on_failure}),
        );
        let run = |script: &str| {
            scratch.write("project/guard.sh", script);
            send_call(&scratch);
            doctor(&scratch)
        };
        assert_problem(run("exit 7"), &["its last run failed", "7"]);
        run("echo no >&2; exit 2").ok();
        run("exit 7").ok();
        run("exit 7").ok();
        assert_problem(run("exit 7"), &["its last 3 runs all failed"]);

        // The runs of the entry that stood here before say nothing about this one.
        set_up(&scratch, json!({"type": "command", "command": "true"}));
        doctor(&scratch).ok();
    }
}

#[test]
fn having_no_guard_is_said_plainly() {
    let scratch = installed("claude-code");
    let assert_unguarded = || {
        let said = doctor(&scratch).ok();
        assert_has(&said, "No guard is configured");
        assert!(!said.contains("No problem found"), "{said}");
        assert_eq!(
            scratch.run(&["doctor", "--json"]).json()["has_guard"],
            false
        );
    };
    assert_unguarded();
    scratch
        .run(&["add", "log-bash-commands", "format-after-edit"])
        .ok();
    scratch
        .run(&["add", "block-force-push", "--mode", "observe"])
        .ok();
    assert_unguarded();
    scratch
        .run(&["add", "block-force-push", "--mode", "enforce"])
        .ok();
    assert_has(doctor(&scratch).ok(), "No problem found");
}

#[test]
fn a_cache_that_cannot_be_written_is_reported_and_a_session_is_told_once() {
    let scratch = installed("claude-code");
    let mut config = String::new();
    for name in ["one", "two"] {
        scratch.write(&format!("project/.hookbox/{name}.wasm"), passer());
        config += &component(name, "");
    }
    scratch.write(PROJECT, config);
    scratch.run(&["trust", "--all"]).ok();
    let not_a_directory = scratch.write("cache", "");
    let run = |args: &[&str], stdin: &str| {
        feed(
            scratch
                .command(args)
                .env("XDG_CACHE_HOME", &not_a_directory),
            stdin,
        )
        .ok()
    };
    let said = run(&["doctor"], "");
    assert_has(&said, "the cache cannot be written");
    assert!(!said.contains("No problem found"), "{said}");

    let warnings = |session: &str| {
        let mut call = bash("ls");
        call["session_id"] = session.into();
        let answer = run(&["hook", "--agent", "claude-code"], &call.to_string());
        answer.matches("the cache cannot be written").count()
    };
    assert_eq!([warnings("a"), warnings("a"), warnings("b")], [1, 0, 1]);
}
