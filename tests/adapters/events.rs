//! A guard judges what the tool would really do, which a payload does not always say plainly.

use serde_json::{Value, json};

use super::{
    AGENTS, COPILOT, GEMINI, OPENCODE, answer, call, recording, refusal, seen, shell, shell_result,
};
use crate::support::layers::{MANAGED, PROJECT};
use crate::support::{Scratch, assert_has, feed};

fn guarded_by(pack: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&["add", pack, "--managed"]).ok();
    scratch
}

#[track_caller]
fn assert_refused(scratch: &Scratch, agent: &str, payload: &Value, reason: &str) {
    let answer = answer(scratch, agent, payload);
    let refusal = refusal(agent, &answer);
    assert_has(
        refusal.unwrap_or_else(|| panic!("{payload}: {answer}")),
        reason,
    );
}

#[test]
fn a_pack_sees_a_file_through_every_tool_and_spelling() {
    let scratch = guarded_by("protect-env-files");
    scratch.write("project/.env", "A=1");
    let patch = "*** Begin Patch\n*** Add File: .env\n+A=2\n*** End Patch\n";
    let grep = json!({"pattern": "A", "path": "src", "glob": "*.rs", "output_mode": "count",
        "include_pattern": ".env"});
    for (agent, tool, args) in [
        (
            COPILOT,
            "view",
            json!({"path": ".env", "file_path": "ignored"}),
        ),
        (COPILOT, "bash", json!(r#"{"command": "cat .env"}"#)),
        (
            COPILOT,
            "powershell",
            json!({"command": "Get-Content .env"}),
        ),
        (COPILOT, "apply_patch", json!(patch)),
        (
            COPILOT,
            "apply_patch",
            json!({"input": patch, "command": "ignored"}),
        ),
        (
            COPILOT,
            "str_replace_editor",
            json!({"command": "view", "path": ".env"}),
        ),
        (
            COPILOT,
            "grep",
            json!({"pattern": "A", "paths": ["src", ".env"]}),
        ),
        (COPILOT, "rg", json!({"pattern": "A", "paths": "src .env"})),
        (COPILOT, "grep", json!({"pattern": "A", "path": ".env"})),
        (GEMINI, "read_file", json!({"file_path": "@.env"})),
        (GEMINI, "read_file", json!({"file_path": "@/.env"})),
        (
            GEMINI,
            "write_file",
            json!({"file_path": "%2eenv", "content": ""}),
        ),
        (GEMINI, "read_file", json!({"file_path": ".e\0nv"})),
        (GEMINI, "read_file", json!({"file_path": "100%/../%2Eenv"})),
        (GEMINI, "grep_search", grep),
        (
            OPENCODE,
            "read",
            json!({"filePath": ".env", "path": "ignored"}),
        ),
        (
            OPENCODE,
            "edit",
            json!({"path": ".env", "oldString": "1", "newString": "2"}),
        ),
        (OPENCODE, "patch", json!({"patchText": patch})),
        (
            OPENCODE,
            "grep",
            json!({"pattern": "A", "include": ".env", "output_mode": "count"}),
        ),
    ] {
        assert_refused(&scratch, agent, &call(agent, tool, args), ".env");
    }
}

#[test]
fn geminis_replace_is_judged_for_each_file_that_it_might_pick() {
    let scratch = Scratch::new();
    scratch.write(
        MANAGED,
        "[[rule]]\nname = 'a'\nwrite = 'locked/'\nreason = 'It is locked.'",
    );
    scratch.write("project/ignored/key.txt", "");
    scratch.write("project/locked/deep/key.txt", "");
    let replace = |path: &str, old: &str| {
        let args = json!({"file_path": path, "old_string": old, "new_string": "b"});
        call(GEMINI, "replace", args)
    };
    for path in ["key.txt", "@deep/key.txt", "%2Flocked/a"] {
        assert_refused(&scratch, GEMINI, &replace(path, "a"), "It is locked.");
    }
    assert_refused(
        &scratch,
        GEMINI,
        &replace("%256cocked/a", ""),
        "encoded twice",
    );
    // Gemini does not search if it is to create the file, or finds it where the path says.
    assert_eq!(answer(&scratch, GEMINI, &replace("key.txt", "")), json!({}));
    scratch.write("project/key.txt", "");
    assert_eq!(
        answer(&scratch, GEMINI, &replace("key.txt", "a")),
        json!({})
    );
}

#[test]
fn gemini_keeps_a_path_that_only_looks_as_if_it_needed_correcting() {
    let scratch = recording();
    scratch.write("project/@types/a.ts", "");
    for path in ["@types/new.ts", "100%/a%2Eb", "@"] {
        let read = call(GEMINI, "read_file", json!({"file_path": path}));
        assert_eq!(
            seen(&scratch, GEMINI, &read)[0]["tool_input"]["file_path"],
            path
        );
    }
}

#[test]
fn a_command_is_judged_in_the_directory_in_which_it_runs() {
    let scratch = recording();
    for (agent, tool, args, dir) in [
        (
            GEMINI,
            "run_shell_command",
            json!({"dir_path": "a/../b"}),
            "project/b",
        ),
        (OPENCODE, "bash", json!({"workdir": ".."}), ""),
        (OPENCODE, "bash", json!({"workdir": "~"}), "project/~"),
        (OPENCODE, "shell", json!({"workdir": "~/.ssh"}), "home/.ssh"),
    ] {
        let event = seen(&scratch, agent, &call(agent, tool, args)).remove(0);
        assert_eq!(
            scratch.path(dir),
            std::path::Path::new(event["cwd"].as_str().unwrap())
        );
    }
}

#[test]
fn a_workdir_counts_once_and_only_where_the_tool_takes_it() {
    let scratch = Scratch::new();
    scratch.write(
        MANAGED,
        "[[rule]]\nname = 'a'\nread = 'secrets/'\nreason = 'It is secret.'",
    );
    let run = |command: &str, workdir: &str| json!({"command": command, "workdir": workdir});
    let from_src = run("cat ../secrets/key", "src");
    let ignored = run("cat secrets/key", "/tmp");
    for (agent, tool, args) in [
        (OPENCODE, "bash", &from_src),
        (OPENCODE, "shell", &from_src),
        (OPENCODE, "bash", &run("cat ../secrets/key", "~")),
        (COPILOT, "bash", &ignored),
        (COPILOT, "Bash", &ignored),
        (COPILOT, "powershell", &ignored),
        (GEMINI, "run_shell_command", &ignored),
    ] {
        let payload = call(agent, tool, args.clone());
        assert_refused(&scratch, agent, &payload, "It is secret.");
    }
    let in_src = call(OPENCODE, "bash", run("cat secrets/key", "src"));
    assert_eq!(answer(&scratch, OPENCODE, &in_src), json!({}));
}

#[test]
fn copilots_search_of_no_paths_is_one_of_the_directory() {
    let scratch = guarded_by("protect-env-files");
    let grep = |glob: &str| {
        let args = json!({"pattern": "A", "paths": [], "glob": glob});
        call(COPILOT, "grep", args)
    };
    assert_eq!(answer(&scratch, COPILOT, &grep("*.rs")), Value::Null);
    assert_refused(&scratch, COPILOT, &grep(".env"), ".env`");
}

#[test]
fn the_layers_are_those_of_the_sessions_directory_and_not_of_the_hooks() {
    let scratch = Scratch::new();
    let rule = "[[rule]]\nname = 'a'\ncommand = 'make'\nreason = 'Not in api.'";
    scratch.write("project/api/.hookbox/config.toml", rule);
    let mut trust = scratch.command(&["trust", "--all"]);
    feed(trust.current_dir(scratch.path("project/api")), "").ok();
    for agent in AGENTS {
        let mut payload = shell(agent, "make");
        payload["cwd"] = json!(scratch.path("project/api"));
        assert_refused(&scratch, agent, &payload, "Not in api.");
    }
    let mut moved = shell(OPENCODE, "make");
    moved["cwd"] = json!(scratch.path("home"));
    moved["startDirectory"] = json!(scratch.path("project/api"));
    assert_refused(&scratch, OPENCODE, &moved, "Not in api.");
}

#[test]
fn each_url_in_a_fetch_is_judged_up_to_a_limit() {
    let scratch = recording();
    let fetch = |prompt: &str| call(GEMINI, "web_fetch", json!({"prompt": prompt}));
    let events = seen(
        &scratch,
        GEMINI,
        &fetch("Compare http://a.test/1 and\nhttps://b.test"),
    );
    let urls: Vec<_> = events.iter().map(|it| &it["tool_input"]["url"]).collect();
    assert_eq!(urls, ["http://a.test/1", "https://b.test"]);
    assert_refused(
        &scratch,
        GEMINI,
        &fetch(&"http://a.test ".repeat(65)),
        "more than 64",
    );
}

#[test]
fn an_mcp_name_is_split_where_a_configured_servers_ends() {
    let scratch = recording();
    let name = |agent, payload: Value| seen(&scratch, agent, &payload)[0]["tool_name"].clone();
    let copilot = |tool| name(COPILOT, call(COPILOT, tool, json!({})));
    scratch.write(
        "home/.copilot/mcp-config.json",
        r#"{"mcpServers": {"db": {}}}"#,
    );
    scratch.write(
        "project/.mcp.json",
        r#"{"mcpServers": {"db-drop": {}, "ci": {}}}"#,
    );
    assert_eq!(copilot("db-drop-table"), "mcp__db__drop-table");
    assert_eq!(copilot("ci-start-job"), "mcp__ci__start-job");
    assert_eq!(copilot("not-listed-add_note"), "mcp__not-listed__add_note");

    let mut payload = call(OPENCODE, "my_notes_add_note", json!({}));
    assert_eq!(name(OPENCODE, payload.clone()), "my_notes_add_note");
    payload["mcpServers"] = json!(["my", "my.notes"]);
    assert_eq!(name(OPENCODE, payload), "mcp__my_notes__add_note");
}

#[test]
fn a_key_in_a_result_is_masked() {
    let scratch = guarded_by("redact-secrets");
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    for agent in AGENTS {
        let answer = answer(
            &scratch,
            agent,
            &shell_result(agent, &format!("token is {key}")),
        );
        let text = answer
            .get("block")
            .unwrap_or(&answer["reason"])
            .as_str()
            .unwrap();
        assert!(
            text.starts_with("token is ") && !answer.to_string().contains(&key),
            "{answer}"
        );
    }
}

#[test]
fn an_exit_code_reaches_the_log() {
    let scratch = guarded_by("redact-secrets");
    let result = shell_result(COPILOT, "no\n<shellId: 4 completed with exit code 7>");
    answer(&scratch, COPILOT, &result);
    let log = scratch.run(&["log", "--json"]).ok();
    let record: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&record["agent"], &record["exit_code"]),
        (&json!(COPILOT), &json!(7))
    );
}

#[test]
fn claude_codes_line_guards_files_when_copilot_runs_it() {
    let scratch = guarded_by("protect-env-files");
    let view = |path: &str| {
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2026-12-26T08:40:10Z",
            "tool_name": "Read", "tool_input": {"path": path},
        });
        answer(&scratch, "claude-code", &payload)
    };
    assert_eq!(view("notes.txt"), Value::Null);
    assert_has(
        &view(".env")["hookSpecificOutput"]["permissionDecisionReason"],
        ".env",
    );
}

#[test]
fn an_exception_and_the_log_cover_every_path_of_a_search() {
    let scratch = Scratch::new();
    let rule = "[[rule]]\nname = 'keys'\nread = '*.pem'\nreason = 'No keys.'\n";
    scratch.write(PROJECT, rule);
    scratch.run(&["trust", "--all"]).ok();
    let search = |key| {
        let args = json!({"pattern": "A", "paths": ["README.md", key]});
        call(COPILOT, "grep", args)
    };
    assert_refused(&scratch, COPILOT, &search("a.pem"), "No keys.");
    let replayed = scratch.run(&["replay"]).ok();
    assert!(!replayed.contains("block -> none"), "{replayed}");

    let shown = scratch.run(&["allow", "--yes", "--for", "1h"]).ok();
    assert_has(shown, "a.pem");
    assert_refused(&scratch, COPILOT, &search("b.pem"), "No keys.");
    let allowed = answer(&scratch, COPILOT, &search("a.pem"));
    assert_eq!(refusal(COPILOT, &allowed), None);
}
