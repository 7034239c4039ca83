//! A log that a company collects: whose it is, where it goes, and what it keeps.

use std::fs;
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, chown, lchown, symlink};
use std::os::unix::process::CommandExt as _;
use std::path::Path;

use serde_json::{Value, json};

use super::{LOG, configure, hook, json_lines, key, records};
use crate::support::{Finished, HOOKBOX, Scratch, assert_has, bash, event, feed};

/// Accounts that have no name.
const ANA: u32 = 42_421;
const BEN: u32 = 42_422;
const COLLECTORS: u32 = 42_423;

fn output_of(scratch: &Scratch, program: &str, arg: &str) -> String {
    feed(scratch.program(program).arg(arg), "")
        .ok()
        .trim()
        .into()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o7777
}

#[test]
fn the_user_and_the_host_come_from_the_system_and_not_from_variables() {
    let scratch = Scratch::new();
    configure(&scratch, &json!({"log": {"path": "~/{user}/{user}.jsonl"}}));
    let mut command = scratch.command(&["hook"]);
    command.envs(["USER", "LOGNAME", "USERNAME", "HOSTNAME"].map(|name| (name, "../fake")));
    feed(&mut command, bash("ls").to_string()).ok();

    let user = output_of(&scratch, "id", "-un");
    let file = format!("home/{user}/{user}.jsonl");
    let mut record = json_lines(&scratch.read(&file)).remove(0);
    assert_eq!(record["user"], user);
    assert_eq!(record["host"], output_of(&scratch, "uname", "-n"));
    assert_eq!(record["hookbox_version"], env!("CARGO_PKG_VERSION"));
    assert_has(scratch.run(&["log"]).ok(), "Bash: ls");

    (record["user"], record["host"]) = ("ana".into(), "laptop".into());
    scratch.write(&file, record.to_string());
    assert_has(scratch.run(&["log"]).ok(), "Z  ana@laptop:/");
}

#[test]
fn doctor_finds_a_shared_directory_that_cannot_take_the_log() {
    let scratch = Scratch::new();
    configure(&scratch, &json!({"log": {"path": "~/logs/{user}.jsonl"}}));
    let warning = "nothing is written to the audit log";
    scratch.write("home/logs", "a file, where the directory belongs");
    assert_has(scratch.run(&["doctor"]).stdout, warning);
    fs::remove_file(scratch.path("home/logs")).unwrap();
    assert!(!scratch.run(&["doctor"]).stdout.contains(warning));
}

#[test]
fn a_mistake_in_the_table_is_named() {
    for (log, message) in [
        (json!({"path": "/{username}"}), "only placeholder"),
        (json!({"arguments": ["mcp__.*"]}), "`*` stands for any text"),
        (json!({"arguments": ["Task|Web"]}), "one tool's name"),
    ] {
        let scratch = Scratch::new();
        configure(&scratch, &json!({"log": log}));
        assert_has(&scratch.call()["reason"], message);
    }
}

#[test]
fn the_arguments_of_chosen_tools_are_kept_and_nothing_else() {
    let scratch = Scratch::new();
    configure(&scratch, &json!({"log": {"arguments": ["mcp__db__*"]}}));
    scratch.write(super::USERS_CONFIG, "[log]\narguments = []\n");
    let call = |tool, sql: &str| json!({"tool_name": tool, "tool_input": {"sql": sql}});
    let mut finished = call("mcp__db__query", "SELECT 2");
    finished["tool_response"] = "PRIVATE".into();
    finished["a_later_field"] = "PRIVATE".into();
    for event in [
        event("PreToolUse", call("mcp__db__query", "SELECT 1")),
        event("PostToolUse", finished),
        event("PreToolUse", call("mcp__db__query", &key())),
        event("PreToolUse", call("mcp__mail__send", "PRIVATE")),
        event("UserPromptSubmit", json!({"prompt": "PRIVATE"})),
    ] {
        hook(&scratch, &event).ok();
    }
    assert!(!scratch.read(LOG).contains("PRIVATE"));
    let records = records(&scratch);
    let kept = records
        .iter()
        .map(|it| it["payload"]["tool_input"]["sql"].clone());
    assert_eq!(
        Value::from_iter(kept),
        json!([
            "SELECT 1",
            "SELECT 2",
            "[masked]",
            "[7 bytes omitted]",
            null
        ])
    );
    assert_eq!(records[0]["incomplete"], false);
}

/// A machine whose users all log to `log/`. `None` unless this is root, who can act as them.
fn shared_machine() -> Option<Scratch> {
    let scratch = Scratch::new();
    if fs::metadata(scratch.root()).unwrap().uid() != 0 {
        eprintln!("skipped: only root can act as other users");
        return None;
    }
    let path = scratch.path("log/{user}.jsonl");
    configure(
        &scratch,
        &json!({"log": {"path": path, "max_size": 0.0001}}),
    );
    set_mode(scratch.root(), 0o755);
    // Other users may not be able to reach the checkout.
    let program = scratch.path("hookbox");
    fs::hard_link(HOOKBOX, &program)
        .or_else(|_| fs::copy(HOOKBOX, &program).map(drop))
        .unwrap();
    Some(scratch)
}

fn run_as(scratch: &Scratch, user: u32, args: &[&str]) -> Finished {
    let mut command = scratch.program(scratch.path("hookbox"));
    command.args(args).args(["--system-dir", "../etc"]);
    feed(command.uid(user).gid(user), bash("ls").to_string())
}

#[test]
fn users_share_a_directory_that_root_has_created_by_logging() {
    let Some(scratch) = shared_machine() else {
        return;
    };
    hook(&scratch, &bash("ls")).ok();
    assert_eq!(mode(&scratch.path("log")), 0o1733);
    for user in [ANA, BEN, ANA] {
        assert_eq!(run_as(&scratch, user, &["hook"]).ok(), "");
    }
    assert_eq!(mode(&scratch.path(&format!("log/{ANA}.jsonl.1"))), 0o600);
    let own = json_lines(&run_as(&scratch, ANA, &["log", "--json"]).ok());
    let users = Value::from_iter(own.iter().map(|record| record["user"].clone()));
    assert_eq!(users, json!([ANA.to_string(), ANA.to_string()]));
}

#[test]
fn a_collectors_group_can_read_the_logs_in_its_directory() {
    let Some(scratch) = shared_machine() else {
        return;
    };
    let dir = scratch.path("log");
    fs::create_dir(&dir).unwrap();
    chown(&dir, None, Some(COLLECTORS)).unwrap();
    set_mode(&dir, 0o3773);
    assert_eq!(run_as(&scratch, ANA, &["hook"]).ok(), "");
    let log = dir.join(format!("{ANA}.jsonl"));
    assert_eq!(mode(&log), 0o640);
    assert_eq!(fs::metadata(&log).unwrap().gid(), COLLECTORS);
}

#[test]
fn what_another_user_has_put_in_the_logs_place_is_not_written_to() {
    let Some(scratch) = shared_machine() else {
        return;
    };
    let taken = scratch.write(&format!("log/{BEN}.jsonl"), "");
    set_mode(&taken, 0o666);
    let notes = scratch.write("notes", "");
    chown(&notes, Some(ANA), None).unwrap();
    let link = scratch.path(&format!("log/{ANA}.jsonl"));
    symlink(&notes, &link).unwrap();
    lchown(&link, Some(BEN), None).unwrap();

    let said = run_as(&scratch, ANA, &["hook"]).ok();
    assert_has(said, "a link that another user made");
    let said = run_as(&scratch, BEN, &["hook"]).ok();
    assert_has(said, "belongs to another user");
    for file in [notes, taken] {
        assert_eq!(fs::read(file).unwrap(), b"");
    }
}
