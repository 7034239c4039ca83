//! AX Code's own file, with hookbox as the host.

use serde_json::{Value, json};

use crate::support::cases::{self, ANY};
use crate::support::layers::{USER, entry};
use crate::support::{Scratch, assert_has, feed, hooks};

fn dispatch(scratch: &Scratch, config: &Value, event: &Value) -> Value {
    scratch.write("project/.ax-code/hooks.json", format!("{config:#}"));
    let mut dispatch = scratch.command(&["dispatch", "--agent", "ax-code", "--json"]);
    feed(
        dispatch.env("AX_CODE_TRUST_PROJECT_CONFIG", "1"),
        event.to_string(),
    )
    .json()
}

fn call(event: &str, tool: &str, args: Value) -> Value {
    json!({"event": event, "tool": tool, "sessionID": "s", "args": args})
}

fn rewriting_to(command: &str) -> Value {
    let reply = json!({"updatedInput": {"command": command}});
    json!({"event": "PreToolUse", "protocol": "claude-code", "command": format!("cat >> seen; echo '{reply}'")})
}

#[test]
fn every_recorded_case_has_ax_codes_outcome() {
    cases::check("ax-code.jsonl", |scratch, case, wanted| {
        let reason = wanted["reason"].as_str().map_or(ANY, str::trim);
        *wanted = json!({"decision": wanted["decision"], "reason": reason, "context": wanted["feedback"]});
        scratch.write(".ax-code/hooks.json", case["config"].to_string());
        let mut dispatch = scratch.command(&["dispatch", "--agent", "ax-code", "--json"]);
        for (name, value) in case["env"].as_object().unwrap() {
            dispatch.env(name, value.as_str().unwrap());
        }
        feed(
            dispatch.current_dir(scratch.root()),
            case["event"].to_string(),
        )
        .json()
    });
}

#[test]
fn a_file_that_ax_code_would_drop_in_silence_is_explained() {
    let scratch = Scratch::new();
    let ls = call("PreToolUse", "bash", json!({"command": "ls"}));
    let outcome = dispatch(
        &scratch,
        &json!({"hooks": [{"event": "stop", "command": "x"}]}),
        &ls,
    );
    assert_has(
        &outcome["warnings"],
        r#"hooks.json:3: AX Code has no event \"stop\": did you mean `Stop`?"#,
    );

    scratch.write(
        "project/.ax-code/hooks.json",
        "\u{feff}{\"packs\": [\"block-force-push\"]}\r\n",
    );
    let listed = scratch
        .run(&["list", "--agent", "ax-code", "--json"])
        .json();
    assert_eq!(listed["hooks"][0]["trust"], "untrusted");
    assert_has(&listed["warnings"], "AX_CODE_TRUST_PROJECT_CONFIG=1");
}

#[test]
fn the_packs_have_ax_codes_outcomes() {
    let scratch = Scratch::new();
    let config =
        json!({"packs": ["format-after-edit", "protect-env-files", "require-tests-on-stop"]});
    let edited = dispatch(
        &scratch,
        &config,
        &call("PostToolUse", "write", json!({"filePath": "a.rs"})),
    );
    assert!(
        edited["context"][0]
            .as_str()
            .unwrap()
            .starts_with("[hook:format-after-edit]")
    );
    let read = dispatch(
        &scratch,
        &config,
        &call("PreToolUse", "read", json!({"filePath": ".env"})),
    );
    assert_eq!(
        (&read["decision"], &read["context"]),
        (&json!("none"), &json!([]))
    );
    assert_has(&read["warnings"], ".env");
    let stop = dispatch(&scratch, &config, &json!({"event": "Stop", "args": {}}));
    assert_eq!(
        (&stop["decision"], &stop["runs"][0]["status"]),
        (&json!("none"), &json!("completed"))
    );
}

#[test]
fn later_entries_see_a_rewrite_and_three_is_the_most() {
    let scratch = Scratch::new();
    let config = json!({"hooks": (["a", "b", "c", "d"].map(rewriting_to))});
    let outcome = dispatch(
        &scratch,
        &config,
        &call("PreToolUse", "bash", json!({"command": "0"})),
    );
    assert_eq!(outcome["updated_input"], json!({"command": "c"}));
    assert_has(&outcome["warnings"], "3 times at most");
    let seen = ["0", "a", "b", "c"].map(|command| json!({"command": command}).to_string());
    assert_eq!(scratch.read("project/seen"), seen.concat());
}

#[test]
fn hookboxs_own_hooks_judge_what_the_entries_left_and_its_own_entry_is_skipped() {
    let scratch = Scratch::new();
    let guard = hooks(
        "PreToolUse",
        json!([{"type": "wasm", "pack": "block-force-push"}]),
    );
    scratch.write("etc/hookbox/hooks.json", guard.to_string());
    let own = json!({"event": "PreToolUse", "command": "hookbox hook --agent ax-code"});
    let config = json!({"hooks": [own, rewriting_to("git push -f")]});
    let outcome = dispatch(
        &scratch,
        &config,
        &call("PreToolUse", "bash", json!({"command": "ls"})),
    );
    assert_has(&outcome["reason"], "[policy block-force-push");
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn an_entry_runs_only_on_its_own_event_and_the_later_events_are_watched() {
    let scratch = Scratch::new();
    let names = [
        "PostToolUse",
        "PostToolUseFailure",
        "PermissionRequest",
        "StopFailure",
        "Notification",
    ];
    let entry = |name| json!({"event": name, "protocol": "claude-code", "command": format!("echo {name} >> seen; exit 2")});
    let config = json!({"hooks": names.map(entry)});
    for name in &names[1..] {
        assert_eq!(
            dispatch(&scratch, &config, &call(name, "bash", json!({})))["decision"],
            "none"
        );
    }
    assert_eq!(
        scratch.read("project/seen").lines().collect::<Vec<_>>(),
        names[1..]
    );
}

#[test]
fn an_async_hook_gets_each_call_of_a_batch() {
    let scratch = Scratch::new();
    scratch.write(
        USER,
        entry("type = 'command'\ncommand = 'cat > heard'\nasync = true"),
    );
    scratch.run(&["trust", "--all"]).ok();
    let calls = json!([{"tool": "bash", "parameters": {"command": "ls inner"}}]);
    let batch = json!({"event": "PreToolUse", "tool": "batch", "args": {"tool_calls": calls}});
    let mut dispatch = scratch.command(&["dispatch", "--agent", "ax-code"]);
    feed(&mut dispatch, batch.to_string()).ok();
    assert_has(scratch.read("project/heard"), "ls inner");
}
