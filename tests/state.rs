//! What a policy remembers of a session. `facts` has what it may ask, and `results` what it may do
//! with a tool's result. `replay` repeats all of that from the log.

mod facts;
mod packs;
mod replay;
mod results;

use std::fs::{self, File};
use std::io::Write as _;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Finished, Scratch, assert_has, bash, event, eventually, feed, guests, hooks};

const STATE_DIR: &str = "home/.local/state/hookbox";

/// A policy of `tests/guests/curious`. The timeout is one that a busy machine does not reach.
fn curious(policy: &str, argument: &str, grants: &[&str]) -> Value {
    let grants: serde_json::Map<_, _> = grants
        .iter()
        .map(|grant| (grant.to_string(), true.into()))
        .collect();
    json!({
        "type": "wasm", "component": guests::path("curious"), "policy": policy,
        "settings": {"with": argument}, "grants": grants, "timeout": 120,
    })
}

fn counter(then: &str) -> Value {
    curious("count", then, &["state"])
}

fn guard(entry: Value) -> Value {
    hooks("PreToolUse", json!([entry]))
}

/// Puts `config` in the administrator's layer, which needs no trust.
fn manage(scratch: &Scratch, config: &Value) {
    scratch.write("etc/hookbox/hooks.json", config.to_string());
}

fn hook(scratch: &Scratch, agent: &str, event: &Value) -> Finished {
    let mut command = scratch.command(&["hook", "--agent", agent]);
    feed(&mut command, event.to_string())
}

fn run(scratch: &Scratch, entry: Value) -> Value {
    scratch.dispatch_with(&guard(entry), &bash("ls"))
}

/// Counts one more call.
#[track_caller]
fn count(scratch: &Scratch) -> u64 {
    seen(&run(scratch, counter(""))).parse().unwrap()
}

/// What the first policy says that it saw.
#[track_caller]
fn seen(outcome: &Value) -> String {
    let entry = &outcome["runs"][0]["entries"][0];
    assert_eq!(entry["kind"], "warning", "{outcome}");
    entry["text"].as_str().unwrap().into()
}

#[track_caller]
fn assert_blocked(outcome: &Value, message: &str) {
    assert_eq!(outcome["decision"], "block", "{outcome}");
    assert_has(outcome["reason"].as_str().unwrap(), message);
}

fn log(scratch: &Scratch) -> Vec<Value> {
    let text = scratch.read(&format!("{STATE_DIR}/audit.jsonl"));
    let records = text
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    records
        .filter(|record| record["action"].is_null())
        .collect()
}

fn state_files(scratch: &Scratch) -> Vec<PathBuf> {
    let entries = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten();
    entries(scratch.path(STATE_DIR).join("sessions"))
        .flat_map(|session| entries(session.unwrap().path()))
        .map(|file| file.unwrap().path())
        .filter(|file| {
            file.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with("policy-")
        })
        .collect()
}

fn in_session(id: &str) -> Value {
    let mut event = bash("ls");
    event["session_id"] = id.into();
    event
}

#[test]
fn fifty_parallel_processes_count_to_fifty() {
    let scratch = Scratch::new();
    // `hook` does not wait long for a compile, so another session fills the cache.
    scratch.dispatch_with(&guard(counter("")), &in_session("earlier"));
    manage(&scratch, &guard(counter("")));
    let mut counts: Vec<u64> = std::thread::scope(|scope| {
        let call = || hook(&scratch, "codex", &bash("ls")).json();
        let calls: Vec<_> = (0..50).map(|_| scope.spawn(call)).collect();
        let replies = calls.into_iter().map(|call| call.join().unwrap());
        replies
            .map(|reply| reply["systemMessage"].as_str().unwrap().parse().unwrap())
            .collect()
    });
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=50));

    let records = log(&scratch);
    assert_eq!(records.len(), 50);
    for run in records.iter().map(|record| &record["runs"][0]) {
        assert_eq!(
            run["sequence"].to_string(),
            run["warning"].as_str().unwrap()
        );
    }
}

#[test]
fn all_of_a_policys_events_share_its_state_in_dispatch_hook_and_serve() {
    let scratch = Scratch::new();
    let group = |then| json!([{"hooks": [counter(then)]}]);
    manage(
        &scratch,
        &json!({"hooks": {"PreToolUse": group("block"), "Stop": group("")}}),
    );
    let stop = event("Stop", json!({}));
    assert_eq!(seen(&scratch.dispatch(&bash("ls"))), "1");
    assert_eq!(hook(&scratch, "codex", &stop).json()["systemMessage"], "2");
    let mut server = Server::start(&mut scratch.command(&["serve"]));
    server.open("one");
    assert_eq!(seen(&server.dispatch("one", &stop)), "3");
    server.finish();
    assert_eq!(seen(&scratch.dispatch(&stop)), "4");
}

#[test]
fn a_failure_counts_once_for_a_policy_that_has_both_events() {
    let group = json!([{"hooks": [counter("")]}]);
    let config = json!({"hooks": {"PostToolUse": group, "PostToolUseFailure": group}});
    let failure = facts::after_shell("PostToolUseFailure", "ls", json!({"error": ""}));
    let outcome = Scratch::new().dispatch_with(&config, &failure);
    assert_eq!(outcome["warnings"], json!(["1"]));
}

#[test]
fn test_and_replay_leave_the_state_alone() {
    let scratch = Scratch::new();
    manage(&scratch, &guard(counter("")));
    scratch.dispatch(&in_session("earlier"));
    hook(&scratch, "codex", &bash("ls")).ok();
    let before = scratch.files(STATE_DIR);
    scratch.run(&["replay"]).ok();
    let cases = "grants = { state = true }\n[[case]]\ncommand = 'ls'\nexpect = 'pass'";
    let cases = scratch.write("cases.toml", cases);
    let mut test = scratch.command(&["test"]);
    test.arg("--component").arg(guests::path("curious"));
    feed(test.arg(cases), "").ok();
    assert_eq!(scratch.files(STATE_DIR), before);
}

#[test]
fn a_failed_run_changes_nothing() {
    let scratch = Scratch::new();
    assert_eq!(count(&scratch), 1);
    let mut sleeper = counter("sleep");
    sleeper["timeout"] = 0.2.into();
    for (entry, message) in [
        (counter("fail"), "on purpose"),
        (counter("allow"), "approve = true"),
        (sleeper, "timed out"),
    ] {
        assert_blocked(&run(&scratch, entry), message);
    }
    assert_eq!(count(&scratch), 2);
}

#[test]
fn a_killed_run_changes_nothing_and_releases_the_lock() {
    let scratch = Scratch::new();
    assert_eq!(count(&scratch), 1);
    let mut command = scratch.dispatcher(&guard(counter("sleep")));
    let mut process = command.stdin(Stdio::piped()).spawn().unwrap();
    write!(process.stdin.take().unwrap(), "{}", bash("ls")).unwrap();
    eventually("the run holds the lock", || {
        let file = File::open(&state_files(&scratch)[0]).unwrap();
        file.try_lock().is_err()
    });
    process.kill().unwrap();
    process.wait().unwrap();
    assert_eq!(count(&scratch), 2);
}

#[test]
fn a_state_must_be_granted_json_and_within_the_limit() {
    let scratch = Scratch::new();
    let store = |state: &str, grants| run(&scratch, curious("store", state, grants));
    let of_length = |bytes: usize| format!("{:?}", "x".repeat(bytes - 2));
    assert_blocked(&store("1", &[]), "state = true");
    assert_blocked(&store("{", &["state"]), "not JSON");
    assert_blocked(&store(&of_length(16 * 1024 + 1), &["state"]), "16 KiB");
    assert_eq!(fs::read(&state_files(&scratch)[0]).unwrap(), b"");
    for state in [&of_length(16 * 1024), " [\n1,\r\n2]\n", "null"] {
        assert_eq!(store(state, &["state"])["decision"], "none");
    }
}

#[test]
fn a_damaged_file_fails_the_run_until_it_is_deleted() {
    let scratch = Scratch::new();
    count(&scratch);
    let file = &state_files(&scratch)[0];
    fs::write(file, "garbage\n").unwrap();
    let outcome = run(&scratch, counter(""));
    assert_blocked(&outcome, file.to_str().unwrap());
    assert_blocked(&outcome, "delete that file");
    fs::remove_file(file).unwrap();
    assert_eq!(count(&scratch), 1);
}

#[test]
fn a_lock_that_never_comes_fails_the_run() {
    let scratch = Scratch::new();
    count(&scratch);
    let held = File::open(&state_files(&scratch)[0]).unwrap();
    held.lock().unwrap();
    let mut impatient = counter("");
    impatient["timeout"] = 0.2.into();
    assert_blocked(&run(&scratch, impatient), "end the hookbox process");
    held.unlock().unwrap();
    assert_eq!(count(&scratch), 2);
}

#[test]
fn each_policy_component_layer_agent_and_project_has_its_own_state() {
    let scratch = Scratch::new();
    assert_eq!(count(&scratch), 1);
    let mut in_a_copy = counter("");
    let bytes = fs::read(guests::path("curious")).unwrap();
    in_a_copy["component"] = json!(scratch.write("copy/curious.wasm", bytes));
    for entry in [curious("count-too", "", &["state"]), in_a_copy] {
        assert_eq!(seen(&run(&scratch, entry)), "1");
    }

    let call = bash("ls").to_string();
    let mut elsewhere = scratch.dispatcher(&guard(counter("")));
    elsewhere.current_dir(scratch.path("copy"));
    assert_eq!(seen(&feed(&mut elsewhere, &call).json()), "1");
    assert_eq!(count(&scratch), 2);

    manage(&scratch, &guard(counter("")));
    for agent in ["codex", "claude-code"] {
        assert_eq!(
            hook(&scratch, agent, &bash("ls")).json()["systemMessage"],
            "1"
        );
    }
}

#[test]
fn no_session_id_leaves_the_directory_or_meets_another() {
    let scratch = Scratch::new();
    let absolute = scratch.path("escaped").display().to_string();
    let long = "x".repeat(10_000);
    let ids = [
        "../../../../../escaped",
        &absolute,
        "..",
        ".",
        "a/b",
        "a_b",
        "a\0b",
        "A",
        "a",
        "",
        &long,
    ];
    for id in ids {
        let outcome = scratch.dispatch_with(&guard(counter("")), &in_session(id));
        assert_eq!(seen(&outcome), "1", "{id}");
    }
    assert_eq!(state_files(&scratch).len(), ids.len());
    assert!(!scratch.path("escaped").exists());
}

#[test]
fn a_new_session_removes_those_of_long_ago() {
    let scratch = Scratch::new();
    count(&scratch);
    let old = state_files(&scratch).remove(0);
    let last_cleanup = scratch.path(STATE_DIR).join("sessions/last-cleanup");
    let long_ago = SystemTime::now() - Duration::from_secs(40 * 24 * 60 * 60);
    for path in [&old, old.parent().unwrap(), &last_cleanup] {
        File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    scratch.dispatch_with(&guard(counter("")), &in_session("new"));
    assert!(!old.exists());
    assert_eq!(state_files(&scratch).len(), 1);
}

#[test]
fn the_second_pass_gets_the_same_state_and_saves_nothing() {
    let scratch = Scratch::new();
    let rewriter = json!({
        "type": "wasm", "component": guests::path("hostile"), "policy": "rewrite",
        "settings": {"with": r#"{"command": "pwd"}"#}, "grants": {"rewrite": true},
    });
    let config = hooks("PreToolUse", json!([counter(""), rewriter]));
    let outcome = scratch.dispatch_with(&config, &bash("ls"));
    let second_pass = &outcome["runs"][2];
    assert_eq!(second_pass["rejudged"], true, "{outcome}");
    assert_eq!(second_pass["entries"][0]["text"], "1");
    assert_eq!(count(&scratch), 2);
}

#[test]
fn an_observed_policy_keeps_its_state() {
    let scratch = Scratch::new();
    let mut observed = counter("block");
    observed["mode"] = "observe".into();
    assert_eq!(run(&scratch, observed.clone())["decision"], "none");
    assert_eq!(seen(&run(&scratch, observed)), "2");
}

#[test]
fn the_log_never_holds_a_state() {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/config.toml", "[log]\nfull = true");
    for state in [r#""remembered""#, r#""remembered" and more"#] {
        manage(&scratch, &guard(curious("store", state, &["state"])));
        scratch.dispatch(&in_session("earlier"));
        hook(&scratch, "codex", &bash("ls")).ok();
    }
    let records = log(&scratch);
    assert_eq!(records[0]["runs"][0]["sequence"], 1);
    assert_eq!(records[1]["runs"][0]["sequence"], Value::Null);
    assert!(!json!(records).to_string().contains("remembered"));
}

#[test]
fn without_the_grant_there_is_no_state_and_no_file() {
    let scratch = Scratch::new();
    assert_blocked(&run(&scratch, curious("count", "", &[])), "given no state");
    assert!(!scratch.path(STATE_DIR).join("sessions").exists());
}
