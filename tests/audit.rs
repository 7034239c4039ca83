//! The audit log: what is written, and how safely.

mod actions;
mod collecting;
mod log;
mod replay;

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use hookbox::{Event, Host, Layer};
use serde_json::{Value, json};

use crate::support::{Finished, Scratch, assert_has, bash, event, feed, hooks};

const LOG: &str = "home/.local/state/hookbox/audit.jsonl";
const USERS_CONFIG: &str = "home/.config/hookbox/config.toml";

/// Makes `config` the managed layer, which needs no trust.
fn configure(scratch: &Scratch, config: &Value) {
    scratch.write("etc/hookbox/config.toml", toml::to_string(config).unwrap());
}

fn hook(scratch: &Scratch, event: &impl ToString) -> Finished {
    let mut command = scratch.command(&["hook", "--agent", "codex"]);
    feed(&mut command, event.to_string())
}

/// Sends `events` through one `hookbox serve`, and gives what it printed.
fn serve(scratch: &Scratch, events: impl Iterator<Item = Value>) -> String {
    let request =
        |method: &str, params| json!({"jsonrpc": "2.0", "method": method, "params": params});
    let mut lines = format!("{}\n", request("v1/session.open", json!({"session": "s"})));
    for (id, event) in events.enumerate() {
        let mut line = request(
            "v1/session.dispatch",
            json!({"session": "s", "event": event}),
        );
        line["id"] = id.into();
        lines += &format!("{line}\n");
    }
    feed(&mut scratch.command(&["serve"]), lines).ok()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn records(scratch: &Scratch) -> Vec<Value> {
    json_lines(&scratch.read(LOG))
}

fn command(script: &str) -> Value {
    json!({"type": "command", "command": script})
}

fn pack(name: &str) -> Value {
    json!({"type": "wasm", "pack": name})
}

fn rewriter(to: &str) -> Value {
    let reply = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "updatedInput": {"command": to},
    }});
    command(&format!("echo '{reply}'"))
}

/// Split, so that no scanner takes this file for a leak.
fn key() -> String {
    ["ghp", "0123456789abcdefghijABCDEFGHIJ012345"].join("_")
}

#[test]
fn a_line_tells_the_whole_decision() {
    let scratch = Scratch::new();
    let mut observer = pack("log-bash-commands");
    observer["mode"] = "observe".into();
    observer["grants"] = json!({"clock": true});
    configure(
        &scratch,
        &hooks("PreToolUse", json!([observer, rewriter("ls -l")])),
    );
    hook(&scratch, &bash("ls")).ok();

    let [record] = &records(&scratch)[..] else {
        panic!("one event is one line");
    };
    let fields = [
        "version",
        "agent",
        "role",
        "session",
        "event",
        "decision",
        "incomplete",
    ];
    assert_eq!(
        json!(fields.map(|field| &record[field])),
        json!([
            1,
            "codex",
            "hook",
            "session-1",
            "PreToolUse",
            "rewrite",
            false
        ])
    );
    assert_eq!(record["project"], json!(scratch.path("project")));
    assert_eq!(record["payload"], bash("ls"));
    assert_eq!(record["updated_input"], json!({"command": "ls -l"}));

    let [first, native, again] = &record["runs"].as_array().unwrap()[..] else {
        panic!("{record}");
    };
    assert_has(&first["key"], "log-bash-commands");
    assert_has(&first["digest"], "sha256:");
    assert!(first["fuel"].as_u64() > Some(0) && first["duration_us"].as_u64() > Some(0));
    assert!(first["observed"] == true && first["unrepeatable"] == true);
    assert!(native["verdict"] == "rewrite" && native["fuel"].is_null());
    assert!(first["note"] == "ls" && again["note"] == "ls -l" && again["rejudged"] == true);
}

#[test]
fn a_hundred_hooks_that_miss_take_little_room() {
    let scratch = Scratch::new();
    let group = |n| json!({"matcher": format!("Tool{n}"), "hooks": [command("true")]});
    let groups: Vec<_> = (0..100).map(group).collect();
    configure(&scratch, &json!({"hooks": {"PreToolUse": groups}}));
    hook(&scratch, &bash("ls")).ok();
    assert!(scratch.read(LOG).len() < 1_000);
    assert_has(
        scratch.run(&["log"]).ok(),
        "its matcher does not match: true (Tool0), true (Tool1), true (Tool2), true (Tool3), \
         true (Tool4), and 95 more",
    );
}

#[test]
fn content_stays_out_unless_asked_for_and_keys_always() {
    let tool = |name, input| json!({"tool_name": name, "tool_input": input});
    let patch = "*** Begin Patch\n*** Add File: src/a\n+PRIVATE\n*** End Patch";
    let mut after = tool("Bash", json!({"command": "cat src/a"}));
    after["tool_response"] = json!({"PRIVATE": 1});
    let events = [
        event("UserPromptSubmit", json!({"prompt": "PRIVATE"})),
        event("Stop", json!({"last_assistant_message": "PRIVATE"})),
        event("PostCompact", json!({"a_later_field": ["PRIVATE"]})),
        event("PreToolUse", tool("apply_patch", json!({"command": patch}))),
        event(
            "PreToolUse",
            tool("Write", json!({"file_path": "src/a", "content": "PRIVATE"})),
        ),
        event(
            "PreToolUse",
            tool("mcp__a__b", json!({"path": "src/a", "text": "PRIVATE"})),
        ),
        event("PostToolUse", after),
    ];
    for full in [false, true] {
        let scratch = Scratch::new();
        let tell = command("cat >&2; exit 2");
        let group = json!({"matcher": "Bash", "hooks": [pack("log-bash-commands"), tell]});
        configure(
            &scratch,
            &json!({"log": {"full": full}, "hooks": {"PreToolUse": [group]}}),
        );
        for event in &events {
            hook(&scratch, event).ok();
        }
        hook(&scratch, &bash(&format!("login {}", key()))).ok();

        let log = scratch.read(LOG);
        assert_eq!(log.matches("PRIVATE").count(), if full { 7 } else { 0 });
        assert_eq!(log.matches("src/a").count(), 4);
        assert!(!log.contains(&key()));
        let mut records = records(&scratch);
        let masked = records.pop().unwrap();
        assert_eq!(masked["runs"][0]["note"], "login [masked]");
        assert_has(&masked["reason"], "login [masked]");
        assert_eq!(masked["incomplete"], true);
        assert!(records.iter().all(|record| record["incomplete"] != full));
    }
}

#[test]
fn only_the_user_can_read_it() {
    let scratch = Scratch::new();
    let log = scratch.path(LOG);
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    hook(&scratch, &bash("ls")).ok();
    assert_eq!((mode(&*log), mode(log.parent().unwrap())), (0o600, 0o700));

    fs::set_permissions(&log, fs::Permissions::from_mode(0o644)).unwrap();
    hook(&scratch, &bash("ls")).ok();
    assert_eq!(mode(&*log), 0o600);
}

#[test]
fn the_user_can_turn_it_off_or_move_it_and_a_project_cannot() {
    let scratch = Scratch::new();
    scratch.dispatch(&bash("dispatch is for trying things"));
    scratch.write(USERS_CONFIG, "[log]\nenabled = false\n");
    hook(&scratch, &bash("off")).ok();
    assert!(!scratch.path(LOG).exists());
    assert_has(scratch.run(&["log"]).stderr, "turned off");
    scratch.write(USERS_CONFIG, "[log]\nenabled = false\nkepp = 2\n");
    hook(&scratch, &bash("still off")).ok();
    assert!(!scratch.path(LOG).exists());

    scratch.write(USERS_CONFIG, "[log]\npath = '~/logs/mine'\n");
    scratch.write("project/.hookbox/config.toml", "[log]\nenabled = false\n");
    hook(&scratch, &bash("moved")).ok();
    assert_has(scratch.read("home/logs/mine"), "moved");
    assert_has(scratch.run(&["log"]).ok(), "Bash: moved");
}

#[tokio::test]
async fn the_library_logs_only_on_request() {
    let scratch = Scratch::new();
    let builder = (Host::builder()
        .discover(false)
        .system_dir(scratch.path("etc")))
    .layer(Layer::file(scratch.write("hooks.json", "{}")))
    .state_dir(scratch.path(LOG).parent().unwrap());
    for builder in [builder.clone(), builder.audit_log(true)] {
        assert!(!scratch.path(LOG).exists());
        let session = builder
            .build()
            .load(scratch.root())
            .unwrap()
            .open_session()
            .unwrap();
        session
            .dispatch(&Event::parse(bash("ls").to_string()).unwrap())
            .await;
    }
    assert_eq!(records(&scratch)[0]["role"], "host");
}

#[test]
fn a_failure_to_log_is_reported_and_changes_no_decision() {
    for fault in ["mkdir \"$LOG\"", "mkfifo \"$LOG\"", "ulimit -f 0"] {
        let scratch = Scratch::new();
        configure(
            &scratch,
            &hooks(
                "PreToolUse",
                json!([command("grep -q rm && echo no >&2 && exit 2; true")]),
            ),
        );
        let mut shell = scratch.program("sh");
        shell.env("LOG", scratch.path(LOG)).arg("-c");
        shell.arg(format!(r#"mkdir -p "${{LOG%/*}}"; {fault} 2>/dev/null; exec "$0" hook --agent codex --system-dir ../etc"#));
        shell.arg(crate::support::HOOKBOX);
        for (text, decision) in [("rm -r", json!("deny")), ("ls", json!(null))] {
            let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": text}});
            let answer = feed(&mut shell, event.to_string()).json();
            assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], decision);
            assert_has(&answer["systemMessage"], "not in the audit log");
        }
    }
}

#[test]
fn a_torn_line_does_not_take_the_next_with_it() {
    let scratch = Scratch::new();
    hook(&scratch, &bash("first")).ok();
    scratch.write(LOG, &scratch.read(LOG)[..100]);
    hook(&scratch, &bash("second")).ok();
    let shown = scratch.run(&["log"]);
    assert_has(
        &shown.stderr,
        "incomplete or were not written by hookbox: 1",
    );
    assert_has(shown.ok(), "Bash: second");
}

/// About 10 KiB, so that a line spans pages and a hundred fill a file.
fn padded(label: String) -> Value {
    bash(&format!("{label} #{}", "-".repeat(10_000)))
}

fn labels(scratch: &Scratch) -> Vec<String> {
    let shown = scratch.run(&["log", "--json"]);
    assert_eq!(shown.stderr, "");
    let label = |record: &Value| {
        let command = record["payload"]["tool_input"]["command"].as_str().unwrap();
        command.split(' ').next().unwrap().to_owned()
    };
    json_lines(&shown.ok()).iter().map(label).collect()
}

#[test]
fn concurrent_writers_lose_nothing_across_rotations() {
    let scratch = Scratch::new();
    configure(&scratch, &json!({"log": {"max_size": 1, "keep": 20}}));
    let labels_of = |writer| (0..100).map(move |n| format!("{writer}-{n:03}"));
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let scratch = &scratch;
            scope.spawn(move || serve(scratch, labels_of(writer).map(padded)));
        }
    });
    let mut logged = labels(&scratch);
    logged.sort();
    assert_eq!(logged, (0..8).flat_map(labels_of).collect::<Vec<_>>());
    assert!(scratch.path(&format!("{LOG}.3")).exists());
}

#[test]
fn rotation_drops_the_oldest_and_keeps_the_order() {
    let scratch = Scratch::new();
    configure(&scratch, &json!({"log": {"max_size": 1, "keep": 2}}));
    let stranger = scratch.write(&format!("{LOG}.backup"), "not ours");
    for n in 0..9 {
        hook(&scratch, &bash(&format!("{n} #{}", "-".repeat(400_000)))).ok();
    }
    assert_eq!(labels(&scratch), ["4", "5", "6", "7", "8"]);
    assert!(stranger.exists());
}
