//! `hookbox replay`

use serde_json::{Value, json};

use super::{LOG, command, configure, hook, json_lines, key, pack, rewriter, serve};
use crate::support::{Scratch, assert_has, bash, event, feed, guests, hooks};

const FORCE: &str = "git push --force";

fn guards(scratch: &Scratch, handlers: Value) {
    configure(scratch, &hooks("PreToolUse", handlers));
}

/// The findings, and the summary.
fn replay(scratch: &Scratch, args: &[&str]) -> (Vec<Value>, Value) {
    let mut lines = json_lines(&scratch.run(&[&["replay", "--json"], args].concat()).ok());
    let summary = lines.pop().unwrap()["summary"].take();
    (lines, summary)
}

/// Each finding's decision, then and now.
fn decisions(findings: &[Value]) -> Value {
    let pair = |finding: &Value| json!([finding["logged"]["decision"], finding["decision"]]);
    findings.iter().map(pair).collect()
}

#[test]
fn replayed_events_get_the_same_verdicts_and_the_same_fuel() {
    replay_unchanged(200);
}

#[test]
#[ignore = "takes a minute in a debug build, so `.ci/run long-tests` runs it"]
fn so_do_ten_thousand_events_with_progress_shown() {
    assert_has(replay_unchanged(10_000), "replaying: 5000 events");
}

/// Logs `count` events, and checks that a replay changes nothing. Gives the replay's stderr.
fn replay_unchanged(count: usize) -> String {
    let scratch = Scratch::new();
    guards(&scratch, json!([pack("block-force-push")]));
    let commands = [
        FORCE,
        "ls",
        "git commit -m 'é \"x\"'",
        "a | b\nc",
        "git push",
    ];
    serve(
        &scratch,
        (0..count).map(|n| bash(&format!("{} x{n}", commands[n % 5]))),
    );
    let logged = scratch.run(&["log", "--summary", "--json"]).json();
    let decisions = json!({"block": count / 5, "none": count / 5 * 4});
    assert_eq!(logged["decisions"], decisions);
    assert!(logged["hooks"][0]["max_fuel"].as_u64() > Some(0));

    let log = scratch.read(LOG);
    let replayed = scratch.run(&["replay", "--json", "--verbose", "--check"]);
    let progress = replayed.stderr.clone();
    let summary = &replayed.json()["summary"];
    let counts = [
        "judged",
        "decisions_changed",
        "verdicts_changed",
        "fuel_changed",
    ];
    assert_eq!(counts.map(|name| &summary[name]), [count, 0, 0, 0]);
    assert!(scratch.read(LOG) == log, "a replay is not logged");
    progress
}

#[test]
fn fuel_is_the_same_however_the_payload_was_spelled() {
    let scratch = Scratch::new();
    guards(&scratch, json!([pack("block-force-push")]));
    let pretty = format!("{:#}\n", bash("git push X")).replace('\n', "\r\n");
    hook(&scratch, &pretty.replace('X', r"\u0061 \ud800")).ok();
    let (findings, summary) = replay(&scratch, &["--verbose"]);
    assert_eq!((findings, &summary["judged"]), (vec![], &json!(1)));
}

#[test]
fn it_shows_what_todays_components_would_change() {
    let scratch = Scratch::new();
    for command in ["ls", FORCE] {
        hook(&scratch, &bash(command)).ok();
    }
    guards(&scratch, json!([pack("block-force-push")]));
    let shown = scratch.run(&["replay"]).ok();
    assert_has(&shown, "none -> block  Bash: git push --force");
    assert_has(&shown, "block-force-push  not run -> block");
    assert_has(&shown, "1  would get a different decision");
    assert!(!shown.contains("Bash: ls"));
    assert_eq!(scratch.run(&["replay", "--check"]).code, Some(1));
}

#[test]
fn a_check_of_no_events_does_not_pass() {
    let scratch = Scratch::new();
    guards(&scratch, json!([pack("block-force-push")]));
    hook(&scratch, &bash("ls")).ok();
    let checked = scratch.run(&["replay", "--check", "--decision", "block"]);
    assert_eq!(checked.code, Some(1));
    assert_has(&checked.stderr, "has checked nothing");
}

#[test]
fn a_configuration_is_tried_in_place_of_todays() {
    let scratch = Scratch::new();
    guards(&scratch, json!([pack("block-force-push")]));
    hook(&scratch, &bash(FORCE)).ok();
    let try_with = |handlers| {
        scratch.write(
            "project/new.json",
            hooks("PreToolUse", handlers).to_string(),
        );
        decisions(&replay(&scratch, &["new.json", "--verbose"]).0)
    };
    assert_eq!(try_with(json!([pack("block-force-push")])), json!([]));
    assert_eq!(
        try_with(json!([pack("log-bash-commands")])),
        json!([["block", "none"]])
    );

    scratch.write("project/new.json", "{");
    assert_has(scratch.run(&["replay", "new.json"]).error(), "new.json");
    scratch.write("project/new.wasm", "not a component");
    assert_has(scratch.run(&["replay", "new.wasm"]).error(), "new.wasm");
}

#[test]
fn a_component_is_tried_beside_todays_or_in_place_of_its_old_version() {
    let scratch = Scratch::new();
    guards(&scratch, json!([pack("block-force-push")]));
    for command in ["npm install", FORCE] {
        hook(&scratch, &bash(command)).ok();
    }
    let candidate = guests::path("use-pnpm");
    let candidate = candidate.to_str().unwrap();
    let (findings, _) = replay(&scratch, &[candidate]);
    assert_eq!(decisions(&findings), json!([["none", "rewrite"]]));
    assert_eq!(findings[0]["updated_input"]["command"], "pnpm install");

    // The entry that it replaces has no grant to rewrite, and the candidate inherits that.
    guards(&scratch, json!([{"type": "wasm", "component": candidate}]));
    let (findings, _) = replay(&scratch, &[candidate, "--decision", "none"]);
    assert_eq!(decisions(&findings), json!([["none", "block"]]));
    assert_eq!(findings[0]["hooks"].as_array().unwrap().len(), 1);
}

#[test]
fn an_observers_verdict_is_shown_though_it_changes_no_decision() {
    let scratch = Scratch::new();
    let mut observer = pack("block-force-push");
    observer["mode"] = "observe".into();
    guards(&scratch, json!([observer]));
    assert_eq!(hook(&scratch, &bash(FORCE)).ok(), "");
    let (findings, summary) = replay(&scratch, &["--check"]);
    assert_eq!(decisions(&findings), json!([["none", "none"]]));
    assert_eq!(findings[0]["hooks"][0]["after"]["verdict"], "block");
    assert_eq!(
        [
            &summary["observers_would_act"],
            &summary["verdicts_changed"]
        ],
        [1, 0]
    );
}

#[test]
fn native_hooks_are_never_run_and_their_logged_answers_stand() {
    let scratch = Scratch::new();
    let refuser = command("touch ran; grep -q deploy && echo no >&2 && exit 2; true");
    let background = json!({"type": "command", "command": "touch ran", "async": true});
    guards(&scratch, json!([refuser, rewriter(FORCE)]));
    for command in ["deploy", "git push"] {
        hook(&scratch, &bash(command)).ok();
    }
    std::fs::remove_file(scratch.path("project/ran")).unwrap();
    assert_eq!(replay(&scratch, &[]).0, [] as [Value; 0]);

    // A new guard judges the input as the native hook rewrote it.
    guards(
        &scratch,
        json!([refuser, background, pack("block-force-push")]),
    );
    assert_eq!(
        decisions(&replay(&scratch, &[]).0),
        json!([["rewrite", "block"]])
    );
    assert!(!scratch.path("project/ran").exists());
}

#[test]
fn incomplete_events_are_counted_and_judged_only_on_request() {
    let scratch = Scratch::new();
    hook(&scratch, &bash(&format!("{FORCE} {}", key()))).ok();
    hook(
        &scratch,
        &event("UserPromptSubmit", json!({"prompt": "no guard reads this"})),
    )
    .ok();
    guards(&scratch, json!([pack("block-force-push")]));
    let (findings, summary) = replay(&scratch, &[]);
    assert_eq!((findings.len(), &summary["incomplete"]), (0, &json!(1)));
    assert_eq!(
        decisions(&replay(&scratch, &["--incomplete"]).0),
        json!([["none", "block"]])
    );
}

#[test]
fn changed_fuel_is_summed_up_and_listed_on_request() {
    let scratch = Scratch::new();
    guards(&scratch, json!([pack("log-bash-commands")]));
    hook(&scratch, &bash("ls")).ok();
    let mut record = super::records(&scratch).remove(0);
    let fuel = std::mem::replace(&mut record["runs"][0]["fuel"], 7.into());
    scratch.write(LOG, record.to_string());
    let (findings, summary) = replay(&scratch, &[]);
    assert_eq!((findings.len(), &summary["fuel_after"]), (0, &fuel));
    assert_has(
        scratch.run(&["replay", "-v"]).ok(),
        &format!("pass  7 -> {fuel} fuel"),
    );
}

#[test]
fn ax_codes_events_are_judged_as_they_were_batches_included() {
    let scratch = Scratch::new();
    let mut config = hooks("PreToolUse", json!([pack("block-force-push")]));
    config["log"] = json!({"full": true});
    configure(&scratch, &config);
    let call = json!({"command": FORCE});
    let batch = json!({"tool_calls": [{"tool": "bash", "parameters": call}]});
    for (tool, args) in [("bash", call), ("batch", batch)] {
        let mut command = scratch.command(&["hook", "--agent", "ax-code"]);
        command.envs([("HOOK_EVENT", "PreToolUse"), ("HOOK_TOOL", tool)]);
        feed(&mut command, args.to_string());
    }
    let (findings, summary) = replay(&scratch, &["--verbose", "--decision", "block"]);
    assert_eq!((findings, &summary["judged"]), (vec![], &json!(2)));
}
