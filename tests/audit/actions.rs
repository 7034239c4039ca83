//! What a person does is logged too, in lines that release 0.1.0 can read.

use hookbox::{Event, Host};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{LOG, USERS_CONFIG, configure, hook, json_lines, records};
use crate::support::layers::{PROJECT, component, native, passer};
use crate::support::{Scratch, assert_has, bash, event, feed, hooks};

/// Each logged action, such as `disable: guard disabled`.
fn actions(scratch: &Scratch) -> Vec<String> {
    let describe = |record: &Value| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let hooks = record["action"]["hooks"].as_array()?.iter();
        let hooks = hooks.map(|hook| format!("{} {}", text(&hook["name"]), text(&hook["change"])));
        let name = text(&record["action"]["name"]);
        Some(format!("{name}: {}", Vec::from_iter(hooks).join(", ")))
    };
    records(scratch).iter().filter_map(describe).collect()
}

/// A trusted guard that has blocked a call, was passed once, and has been disabled.
fn eventful() -> Scratch {
    let scratch = Scratch::guarded();
    hook(&scratch, &bash("ls")).ok();
    scratch.run(&["allow", "--yes", "--reason", "a drill"]).ok();
    scratch.run(&["disable", "guard", "--for", "1h"]).ok();
    scratch
}

#[test]
fn each_command_that_changes_something_is_logged_once() {
    let scratch = eventful();
    scratch.write("project/other.wasm", passer());
    scratch.run(&["install", "claude-code"]).ok();
    let mut settings: Value =
        serde_json::from_str(&scratch.read("home/.claude/settings.json")).unwrap();
    let mine = json!({"hooks": [{"type": "command", "command": "true"}]});
    settings["hooks"]["Stop"].as_array_mut().unwrap().push(mine);
    scratch.write("home/.claude/settings.json", settings.to_string());
    for line in [
        "enable guard",
        "enable guard",
        "trust --all",
        "add other.wasm --event PreToolUse",
        "add other.wasm --event PreToolUse",
        "remove other",
        "add other.wasm --event PreToolUse",
        "import claude-code --yes",
    ] {
        scratch.run(&Vec::from_iter(line.split(' '))).ok();
    }
    scratch.run(&["disable", "no-such-hook"]).error();
    scratch.write(PROJECT, component("guard", ""));
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(
        actions(&scratch),
        [
            "trust: guard approved",
            "allow: guard overridden",
            "disable: guard disabled",
            "enable: guard enabled",
            "add: other approved",
            "remove: other removed",
            "add: other approved",
            "import: true approved",
            "trust: other removed",
        ]
    );
}

#[test]
fn a_line_says_who_did_what_to_which_version() {
    let scratch = eventful();
    let [trust, call, allow, disable] = &records(&scratch)[..] else {
        panic!("{}", scratch.read(LOG));
    };
    for field in ["user", "host", "hookbox_version", "project"] {
        assert!(trust[field].is_string() && trust[field] == call[field]);
    }
    let approved = &trust["action"]["hooks"][0];
    assert_eq!(approved["digest"], call["runs"][0]["digest"]);
    assert_eq!(approved["key"], call["runs"][0]["key"]);
    assert_eq!(approved["hash"], scratch.listed("hash")[0]);
    let exception = &allow["action"]["exception"];
    assert_eq!(
        json!([exception["call"], exception["reason"], exception["once"]]),
        json!(["Bash: ls", "a drill", true])
    );
    assert!(disable["action"]["until"].as_str() > allow["action"]["until"].as_str());

    let shown = scratch.run(&["log"]).ok();
    let project = scratch.path("project").display().to_string();
    assert_has(&shown, &format!("Z  {project}  codex  PreToolUse  block"));
    assert_has(&shown, &format!("Z  {project}  hookbox disable  until "));
    assert_has(&shown, "because: a drill");
}

#[test]
fn an_exception_does_not_log_what_its_call_would_not() {
    let scratch = Scratch::new();
    let guard = json!({"type": "command", "command": "echo no >&2; exit 2", "overridable": true});
    configure(&scratch, &hooks("PreToolUse", json!([guard])));
    let call = json!({"tool_name": "mcp__db__query", "tool_input": {"sql": "PRIVATE"}});
    hook(&scratch, &event("PreToolUse", call)).ok();
    assert_has(scratch.run(&["allow", "--yes"]).ok(), "PRIVATE");
    assert!(!scratch.read(LOG).contains("PRIVATE"));
    let exception = &records(&scratch)[1]["action"]["exception"];
    assert_eq!(exception["call"], "mcp__db__query");
}

#[test]
fn actions_are_no_calls_to_filters_totals_or_replay() {
    let scratch = eventful();
    let events = |filters: &str| {
        let args = Vec::from_iter(["log", "--json"].into_iter().chain(filters.split(' ')));
        let records = json_lines(&scratch.run(&args).ok());
        Value::from_iter(records.iter().map(|record| record["event"].clone()))
    };
    assert_eq!(events("--event disable"), json!(["disable"]));
    assert_eq!(events("--agent codex"), json!(["PreToolUse"]));
    assert_eq!(events("--decision none"), json!([]));
    assert_eq!(events("--hook guard -n 2"), json!(["allow", "disable"]));
    assert_eq!(events("--hook other"), json!([]));

    let summary = scratch.run(&["log", "--summary", "--json"]).json();
    assert_eq!(summary["decisions"], json!({"block": 1}));
    assert_eq!(
        summary["actions"],
        json!({"allow": 1, "disable": 1, "trust": 1})
    );
    let replayed = scratch.run(&["replay", "--json", "-n", "1"]);
    assert_eq!(replayed.stderr.matches("skipped").count(), 0);
    let summary = &json_lines(&replayed.ok()).pop().unwrap()["summary"];
    assert!(summary["events"] == 1 && summary["incomplete"] == 0);
}

/// What release 0.1.0 requires of a line. It reports any other as damaged.
#[derive(Deserialize)]
#[expect(dead_code, reason = "parsing is the test")]
struct ReleasedRecord {
    version: u32,
    time: String,
    agent: String,
    role: String,
    project: String,
    session: Option<String>,
    event: String,
    decision: String,
    runs: Vec<Value>,
    incomplete: bool,
    payload: Value,
}

#[test]
fn the_first_release_reads_an_action_and_finds_no_call_in_it() {
    let mut actions = records(&eventful());
    actions.retain(|record| !record["action"].is_null());
    assert_eq!(actions.len(), 3);
    for action in actions {
        let read: ReleasedRecord = serde_json::from_value(action).unwrap();
        assert_eq!((read.version, &*read.agent), (1, "codex"));
        // Its `doctor` counts the lines of the role `hook`, and its `replay` each event.
        assert_eq!(read.role, "host");
        assert!(Event::parse(read.payload.to_string()).is_err());
    }
}

#[test]
fn a_later_releases_action_is_not_taken_for_damage() {
    let scratch = Scratch::guarded();
    let mut record = records(&scratch).remove(0);
    record["action"]["name"] = "something-new".into();
    record["hookbox_version"] = "99.0.0".into();
    scratch.write(LOG, record.to_string());
    assert_has(scratch.run(&["log"]).stderr, "newer format: 1");
}

#[test]
fn many_hooks_go_on_several_lines() {
    let scratch = Scratch::new();
    let entries: String = (0..150).map(|n| native(&format!("echo {n}"))).collect();
    scratch.write(PROJECT, entries);
    scratch.run(&["trust", "--all"]).ok();
    let count = |record: &Value| record["action"]["hooks"].as_array().unwrap().len();
    assert_eq!(
        Vec::from_iter(records(&scratch).iter().map(count)),
        [100, 50]
    );
}

#[test]
fn a_change_stands_when_it_cannot_be_logged_and_the_user_is_told() {
    let scratch = Scratch::guarded();
    scratch.write(USERS_CONFIG, "[log]\npath = '~/.config'\n");
    let disabled = scratch.run(&["disable", "guard"]);
    assert_has(&disabled.stderr, "applies, but is not in the audit log");
    disabled.ok();
    assert_eq!(scratch.call()["decision"], "none");

    scratch.write(USERS_CONFIG, "[log]\nenabled = false\n");
    assert_eq!(scratch.run(&["enable", "guard"]).stderr, "");
    assert_eq!(actions(&scratch), ["trust: guard approved"]);
}

#[tokio::test]
async fn serve_logs_its_changes_and_the_library_does_on_request() {
    let scratch = Scratch::guarded();
    let params = json!({"key": "guard"});
    let request =
        json!({"jsonrpc": "2.0", "id": 1, "method": "v1/hooks.disable", "params": params});
    feed(&mut scratch.command(&["serve"]), format!("{request}\n")).ok();

    let project = scratch.path("project");
    let builder = Host::builder()
        .system_dir(scratch.path("etc"))
        .state_dir(scratch.path(LOG).parent().unwrap());
    builder.clone().build().enable(&project, "guard").unwrap();
    let host = builder.audit_log(true).build();
    host.disable(&project, "guard", None).unwrap();
    scratch.write(PROJECT, component("guard", "") + &native("true"));
    let pending = host.pending(&project).unwrap();
    let shown = pending.iter().find(|it| it.name() == "true").unwrap();
    let trusted = host.trust(&project, shown.key(), shown.fingerprint());
    trusted.await.unwrap();
    assert_eq!(
        actions(&scratch)[1..],
        [
            "disable: guard disabled",
            "disable: guard disabled",
            "trust: true approved"
        ]
    );
}
