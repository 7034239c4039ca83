//! Rules in the host: what each action does, in every layer and agent. `mistakes` has what loading
//! refuses, `trust` a rule's life in the store, and `replay` judging the log again. What a pattern
//! matches is tested with the packs.

mod cost;
mod mistakes;
mod replay;
mod trust;

use serde_json::{Value, json};

use crate::support::layers::{MANAGED, PROJECT, USER};
use crate::support::server::Server;
use crate::support::{Scratch, assert_has, bash, event, feed};

const TEAM: &str = include_str!("team.toml");

fn rule(name: &str, keys: &str) -> String {
    format!("[[rule]]\nname = '{name}'\n{keys}\n")
}

/// A rule that blocks `command`, and is named after its program.
fn ban(command: &str) -> String {
    let name = format!("no-{}", command.split(' ').next().unwrap());
    rule(&name, &format!("command = '{command}'\nreason = 'No.'"))
}

fn trusted(config: impl AsRef<str>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(PROJECT, config.as_ref());
    scratch.run(&["trust", "--all"]).ok();
    scratch
}

fn tool(name: &str, input: Value) -> Value {
    event(
        "PreToolUse",
        json!({"tool_name": name, "tool_input": input}),
    )
}

fn prompt(text: &str) -> Value {
    event("UserPromptSubmit", json!({"prompt": text}))
}

fn in_project(scratch: &Scratch, mut event: Value) -> Value {
    event["cwd"] = json!(scratch.path("project"));
    event
}

#[track_caller]
fn decision(scratch: &Scratch, command: &str) -> Value {
    scratch.dispatch(&in_project(scratch, bash(command)))["decision"].take()
}

/// What `hookbox hook` prints, or null.
#[track_caller]
fn answer(scratch: &Scratch, agent: &str, event: Value) -> Value {
    let mut command = scratch.command(&["hook", "--agent", agent]);
    let stdout = feed(&mut command, in_project(scratch, event).to_string()).ok();
    serde_json::from_str(&stdout).unwrap_or_default()
}

fn log(scratch: &Scratch) -> Vec<Value> {
    let lines = scratch.run(&["log", "--json"]).ok();
    let parse = |line| serde_json::from_str(line).unwrap();
    lines.lines().map(parse).collect()
}

#[track_caller]
fn run_of<'a>(outcome: &'a Value, name: &str) -> &'a Value {
    let mut runs = outcome["runs"].as_array().unwrap().iter();
    runs.find(|run| run["name"] == name).unwrap()
}

#[test]
fn each_action_has_its_effect_and_its_own_run() {
    let actions = ["block", "ask", "warn", "context", "log", "allow"];
    let config = actions.map(|action| {
        let keys = format!("command = 'run-{action}'\naction = '{action}'\nreason = 'Why.'");
        rule(action, &keys)
    });
    let scratch = trusted(config.concat());
    let outcome =
        |action: &str| scratch.dispatch(&in_project(&scratch, bash(&format!("run-{action}"))));

    let decisions = actions.map(|action| outcome(action)["decision"].take());
    assert_eq!(decisions, ["block", "ask", "none", "none", "none", "allow"]);
    assert_eq!(outcome("block")["reason"], "Why. [rule block]");
    assert_eq!(outcome("warn")["warnings"], json!(["Why."]));
    assert_eq!(outcome("context")["context"], json!(["Why."]));

    answer(&scratch, "codex", bash("run-log"));
    let record = log(&scratch).pop().unwrap();
    assert_eq!(run_of(&record, "log")["note"], "matched `run-log`");
    assert_eq!(run_of(&record, "block")["note"], Value::Null);
}

#[test]
fn rules_work_in_every_layer_in_json_and_under_config() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, ban("one"));
    scratch.write(USER, ban("two"));
    let in_json = json!({"rule": [{"name": "no-three", "command": "three", "reason": "No."}]});
    scratch.write("project/.hookbox/hooks.json", in_json.to_string());
    let decisions = || ["one", "two", "three", "ls"].map(|it| decision(&scratch, it));
    assert_eq!(decisions(), ["block", "none", "none", "none"]);
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(decisions(), ["block", "block", "block", "none"]);
    assert_eq!(scratch.listed("name"), ["no-one", "no-two", "no-three"]);

    let supplied = |command| scratch.dispatch_with(&in_json, &bash(command))["decision"].take();
    assert_eq!(["three", "one"].map(supplied), ["block", "none"]);
}

#[test]
fn the_administrators_switches_treat_rules_as_components() {
    let scratch = trusted(ban("two"));
    for (switch, expected) in [
        ("allow_managed_hooks_and_components_only", "block"),
        ("allow_managed_hooks_only", "none"),
    ] {
        scratch.write(MANAGED, format!("{switch} = true\n{}", ban("one")));
        assert_eq!(decision(&scratch, "one"), "block");
        assert_eq!(decision(&scratch, "two"), expected);
    }
}

#[test]
fn every_agent_is_stopped_and_so_is_a_served_session() {
    let scratch = trusted(ban("terraform destroy"));
    let call = bash("sudo terraform destroy");
    for agent in ["codex", "claude-code"] {
        let answer = answer(&scratch, agent, call.clone());
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    let mut ax_code = scratch.command(&["hook", "--agent", "ax-code"]);
    ax_code
        .env("HOOK_EVENT", "PreToolUse")
        .env("HOOK_TOOL", "bash");
    let refusal = feed(&mut ax_code, call["tool_input"].to_string());
    assert_eq!(refusal.code, Some(2));
    assert_has(refusal.stderr, "[rule no-terraform]");

    let mut server = Server::start(&mut scratch.command(&["serve"]));
    server.open("one");
    assert_has(server.dispatch("one", &call), "[rule no-terraform]");
    server.finish();
}

#[test]
fn an_allow_rule_is_listed_once_and_answers_the_event_that_skips_each_agents_prompt() {
    let allow = rule("status", "command = 'git status'\naction = 'allow'");
    let scratch = trusted(&allow);
    let grants = scratch.listed("grants");
    assert_eq!((grants.len(), &grants[0]["approve"]), (1, &json!(true)));

    let request = |command| {
        let mut request = bash(command);
        request["hook_event_name"] = "PermissionRequest".into();
        request
    };
    let specific = |agent, event| answer(&scratch, agent, event)["hookSpecificOutput"].clone();
    let before_tool = specific("claude-code", bash("git status"));
    assert_eq!(before_tool["permissionDecision"], "allow");
    assert_eq!(specific("claude-code", request("git status")), Value::Null);
    assert_eq!(specific("codex", bash("git status")), Value::Null);
    let approval = specific("codex", request("git status"));
    assert_eq!(approval["decision"]["behavior"], "allow");
    assert_eq!(specific("codex", request("git status; rm x")), Value::Null);

    let ask = rule("ask", "command = 'git'\naction = 'ask'\nreason = 'Sure?'");
    scratch.write(PROJECT, allow + &ask);
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(specific("codex", request("git status")), Value::Null);
}

#[test]
fn an_observing_rule_stops_nothing_and_approves_nothing() {
    let config = [
        ban("one") + "mode = 'observe'\n",
        rule("ls", "command = 'ls'\naction = 'allow'"),
        rule("pwd", "command = 'pwd'\naction = 'allow'\nmode = 'observe'"),
    ];
    let scratch = trusted(config.concat());
    let outcome = scratch.dispatch(&bash("one"));
    assert_eq!(outcome["decision"], "none");
    assert_eq!(run_of(&outcome, "no-one")["verdict"], "block");
    assert_eq!(decision(&scratch, "ls"), "allow");
    assert_eq!(decision(&scratch, "ls && pwd"), "none");
}

#[test]
fn after_follows_tools_and_prompts_within_one_session_and_one_layer() {
    let freeze = rule("freeze", "prompt = '(?i)code freeze'\naction = 'log'");
    let no_merge = ban("git merge") + "when.after = 'freeze'\n";
    let scratch = trusted(format!("{TEAM}{freeze}{no_merge}"));
    let same_name = rule("read-the-web", "tool = 'Other'\naction = 'log'");
    let follower = ban("make") + "when.after = 'read-the-web'\n";
    scratch.write(MANAGED, same_name + &follower);
    let decisions = || ["git push", "git merge x", "make"].map(|it| decision(&scratch, it));

    assert_eq!(decisions(), ["none", "none", "none"]);
    scratch.dispatch(&tool("WebFetch", json!({"url": "https://example.com"})));
    assert_eq!(decisions(), ["ask", "none", "none"]);
    scratch.dispatch(&prompt("There is a Code Freeze."));
    assert_eq!(decisions(), ["ask", "block", "none"]);

    let mut elsewhere = bash("git push");
    elsewhere["session_id"] = "another".into();
    assert_eq!(scratch.dispatch(&elsewhere)["decision"], "none");
}

#[test]
fn only_a_layer_with_an_after_keeps_state() {
    for (config, sequence) in [(TEAM.to_owned(), json!(1)), (ban("one"), Value::Null)] {
        let scratch = trusted(config);
        answer(&scratch, "codex", bash("ls"));
        // One instance takes the state's lock once.
        for run in log(&scratch)[0]["runs"].as_array().unwrap() {
            assert_eq!(run["sequence"], sequence);
        }
    }
}

#[test]
fn a_prompt_rule_judges_prompts_and_its_ask_blocks() {
    let keys = "prompt = '\\bpassword\\b'\naction = 'ask'\nreason = 'No secrets.'";
    let scratch = trusted(rule("no-passwords", keys));
    assert_eq!(scratch.listed("event"), ["UserPromptSubmit"]);
    let decision = |event| scratch.dispatch(&event)["decision"].take();
    let events = [prompt("my password is"), prompt("hi"), bash("password")];
    assert_eq!(events.map(decision), ["block", "none", "none"]);
}

#[test]
fn a_rewritten_call_is_judged_again() {
    let reply = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse",
        "permissionDecision": "allow", "updatedInput": {"command": "AWS_PROFILE=prod terraform apply"}}});
    let rewrite = crate::support::layers::native(&format!("echo '{reply}'"));
    let scratch = trusted(format!("{TEAM}{rewrite}"));
    assert_has(&scratch.call()["reason"], "[rule no-prod]");
}

#[test]
fn hookbox_allow_passes_a_rule_and_a_managed_one_only_if_it_is_overridable() {
    let scratch = trusted(ban("one"));
    scratch.write(MANAGED, ban("two") + "overridable = true\n" + &ban("three"));
    let is_denied = |command| {
        answer(&scratch, "codex", bash(command))
            .to_string()
            .contains("deny")
    };
    for command in ["one", "two"] {
        assert!(is_denied(command));
        scratch.run(&["allow", "--yes"]).ok();
        assert!(!is_denied(command));
        assert!(is_denied(command));
    }
    assert!(is_denied("three"));
    assert_has(scratch.run(&["allow", "--yes"]).error(), "overridable");
}

#[test]
fn rules_that_cannot_be_judged_block_only_if_they_guard() {
    for (action, expected) in [("block", "block"), ("warn", "none")] {
        // Only compiling it shows that this is too large.
        let config = json!({"rule": [
            {"name": "huge", "prompt": "((a{999}){999}){999}", "action": action, "reason": "No."},
        ]});
        let outcome = Scratch::new().dispatch_with(&config, &prompt("aaa"));
        assert_eq!(outcome["decision"], expected);
        assert_eq!(run_of(&outcome, "huge")["entries"][0]["kind"], "error");
    }
}

#[test]
fn a_failing_rule_that_only_observes_does_not_fail_the_guard_beside_it() {
    let config = json!({"rule": [
        {"name": "huge", "prompt": "((a{999}){999}){999}", "reason": "No.", "mode": "observe"},
        {"name": "no-b", "prompt": "b", "reason": "No."},
    ]});
    let outcome = |text| Scratch::new().dispatch_with(&config, &prompt(text));
    assert_eq!(outcome("aaa")["decision"], "none");
    assert_has(&outcome("aaa")["warnings"], "`huge` failed");
    assert_eq!(outcome("aaa b")["reason"], "No. [rule no-b]");
}

#[test]
fn a_rule_for_an_mcp_tool_matches_ax_codes_name_for_it() {
    let scratch = Scratch::new();
    let config = "[[rule]]\nname = 'keep'\ntool = 'mcp__github__delete_*'\nreason = 'No.'\n";
    scratch.write(MANAGED, config);
    let decision = |tool| {
        let event = json!({"event": "PreToolUse", "tool": tool, "args": {}});
        let mut dispatch = scratch.command(&["dispatch", "--json", "--agent", "ax-code"]);
        feed(&mut dispatch, event.to_string()).json()["decision"].take()
    };
    assert_eq!(decision("github_delete_repo"), "block");
    assert_eq!(decision("github_get_repo"), "none");
}

#[test]
fn a_pattern_for_all_mcp_tools_leaves_ax_codes_own_alone() {
    let scratch = Scratch::new();
    scratch.write(
        MANAGED,
        rule("a", "tool = ['mcp__*__*', 'mcp__*project']\nreason = 'No.'"),
    );
    let event = json!({"event": "PreToolUse", "tool": "verify_project", "args": {}});
    let mut dispatch = scratch.command(&["dispatch", "--json", "--agent", "ax-code"]);
    let outcome = feed(&mut dispatch, event.to_string()).json();
    assert_eq!(outcome["decision"], "none");
}

#[test]
fn a_call_with_several_targets_is_approved_only_if_each_is() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, rule("search", "tool = 'Grep'\naction = 'allow'"));
    let decision = |paths: [&str; 2]| {
        let event = json!({
            "sessionId": "s", "timestamp": 1, "cwd": scratch.path("project"),
            "toolName": "grep", "toolArgs": {"pattern": "a", "paths": paths},
        });
        let mut dispatch = scratch.command(&["dispatch", "--json", "--agent", "copilot-cli"]);
        feed(&mut dispatch, event.to_string()).json()["decision"].take()
    };
    assert_eq!(decision(["docs", "src"]), "allow");
    assert_eq!(decision(["docs", "/etc"]), "none");
}
