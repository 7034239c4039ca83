//! `view = true`

use serde_json::{Value, json};

use super::{command, moved, prints, send, send_ax, specific, with, with_config, with_hook};
use crate::support::{Scratch, assert_has, bash, event, feed, hooks};

const SAVE: &str = "cat > seen.json";

fn viewing(handler: Value) -> Value {
    with(handler, "view", true)
}

#[track_caller]
fn seen(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&scratch.read(&format!("project/{file}"))).unwrap()
}

#[test]
fn every_agent_gives_the_same_commands_and_files() {
    let script = "cd /repo/web; AWS_PROFILE=prod sudo aws s3 ls > out.txt";
    let scratch = with_hook("PreToolUse", viewing(command(SAVE)));
    let view = || seen(&scratch, "seen.json")["hookbox"].take();

    send(&scratch, "codex", &bash(script)).ok();
    let first = view();
    let aws = &first["commands"][2];
    assert_eq!(
        [&aws["program"], &aws["args"], &aws["dir"]],
        [&json!("aws"), &json!(["s3", "ls"]), &json!("/repo/web")]
    );
    assert_eq!(aws["env"], json!({"AWS_PROFILE": "prod"}));
    assert_has(
        &first["files"],
        r#""path":"/repo/web/out.txt","access":"write""#,
    );
    assert_eq!(first["unreadable"], Value::Null);

    send(&scratch, "claude-code", &bash(script)).ok();
    assert_eq!(view(), first);
    let args = json!({"command": script, "workdir": "/repo"}).to_string();
    send_ax(&scratch, "PreToolUse", "bash", &args).ok();
    assert_eq!(view(), first);
}

#[test]
fn only_the_hooks_that_ask_get_it_and_the_payload_cannot_forge_it() {
    let handlers = json!([
        viewing(command(SAVE)),
        with(viewing(command("cat > async.json")), "async", true),
        command("cat > plain.json"),
    ]);
    let scratch = with_config(&hooks("PostToolUse", handlers));
    let patch = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch";
    let call = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    let sent = event("PostToolUse", with(call, "hookbox", "forged"));
    scratch.dispatch(&sent);

    let viewed = seen(&scratch, "seen.json");
    assert_eq!(viewed["hookbox"]["files"][0]["path"], "/repo/a.py");
    assert_eq!(seen(&scratch, "async.json"), viewed);
    assert_eq!(with(viewed, "hookbox", "forged"), sent);
    assert_eq!(seen(&scratch, "plain.json"), sent);
}

#[test]
fn it_is_made_once_and_only_for_a_hook_that_runs() {
    let config = json!({"hooks": {"PreToolUse": [
        {"hooks": [command("true")]},
        {"matcher": "Bash", "hooks": [
            viewing(command("true")),
            viewing(command("exit 0")),
            with(viewing(command(":")), "async", true),
        ]},
    ]}});
    let scratch = with_config(&config);
    let times_made = |event: Value| {
        let mut dispatch = scratch.command(&["dispatch"]);
        let log = feed(dispatch.env("HOOKBOX_LOG", "debug"), event.to_string()).stderr;
        log.matches("making the view").count()
    };
    assert_eq!(times_made(bash("ls")), 1);
    assert_eq!(times_made(with(bash("ls"), "tool_name", "Other")), 0);
}

#[test]
fn text_that_cannot_be_parsed_is_marked_and_never_approved() {
    let allow = specific("PreToolUse", json!({"permissionDecision": "allow"}));
    let script = format!("{SAVE}; {}", prints(&allow));
    let scratch = with_hook("PreToolUse", viewing(moved(&script)));
    assert_eq!(scratch.dispatch(&bash("ls"))["decision"], "allow");
    assert_eq!(scratch.dispatch(&bash("echo 'open"))["decision"], "none");
    assert!(seen(&scratch, "seen.json")["hookbox"]["unreadable"].is_string());
}

#[test]
fn a_view_that_cannot_be_made_is_reported_and_blocks_under_a_guard() {
    let malformed = with(bash(""), "tool_input", json!({"command": 7}));
    let scratch = with_hook("PreToolUse", viewing(command(SAVE)));
    assert_has(&scratch.dispatch(&malformed)["warnings"], "an empty view");
    assert!(seen(&scratch, "seen.json")["hookbox"]["unreadable"].is_string());

    let guard = with(viewing(command("true")), "onFailure", "block");
    let outcome = with_hook("PreToolUse", guard).dispatch(&malformed);
    assert_eq!(outcome["decision"], "block");
    assert_has(&outcome["reason"], "view of the call could not be made");
}

#[test]
fn an_event_without_a_call_has_an_empty_view_and_a_warning() {
    let scratch = with_hook("Stop", viewing(command(SAVE)));
    let outcome = scratch.dispatch(&event("Stop", json!({})));
    assert_has(&outcome["warnings"], "remove `view`");
    assert_eq!(
        seen(&scratch, "seen.json")["hookbox"],
        json!({"commands": [], "files": [], "unreadable": null})
    );
}

#[test]
fn turning_it_on_needs_approval() {
    let scratch = Scratch::new();
    let write = |handler: Value| {
        let config = hooks("PreToolUse", json!([handler]));
        scratch.write("project/.hookbox/hooks.json", config.to_string());
    };
    write(command("true"));
    scratch.run(&["trust", "--all"]).ok();
    write(with(command("true"), "view", false));
    assert_eq!(scratch.listed("trust"), ["trusted"]);
    write(viewing(command("true")));
    assert_eq!(scratch.listed("trust"), ["modified"]);
    assert_has(scratch.run(&["trust"]).stdout, "view: (not set) -> true");
}
