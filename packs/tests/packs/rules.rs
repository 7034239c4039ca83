//! What the rules' engine answers, remembers and asks. `rules_cases.rs` has what each rule matches.

use hookbox_packs::Rules;
use hookbox_sdk::facts::FactError;
use hookbox_sdk::{Decision, Event, EventKind, Policy, Session, Value, Verdict, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn layer(rules: Value) -> Rules {
    Rules::from_settings(json!({ "rules": as_sent(rules) })).unwrap()
}

/// The tests write a single pattern or table as users may. hookbox sends a list in its place.
fn as_sent(rules: Value) -> Value {
    let as_list = |value: Value| {
        if value.is_array() {
            value
        } else {
            json!([value])
        }
    };
    match rules {
        Value::Array(items) => items.into_iter().map(as_sent).collect(),
        Value::Object(table) => table
            .into_iter()
            .map(|(key, value)| match key.as_str() {
                "name" | "action" | "exists" | "observe" | "remember" => (key, value),
                "env" | "option" | "input" => (key, as_sent(value)),
                _ => (key, as_sent(as_list(value))),
            })
            .collect(),
        other => other,
    }
}

/// The indexes of the rules that match.
pub fn matched(rules: &Rules, event: &Event) -> Vec<u64> {
    indexes(&rules.judge(event))
}

fn indexes(verdict: &Verdict) -> Vec<u64> {
    let answer = answer(verdict);
    let matches = answer["matches"].as_array().unwrap().iter();
    matches.map(|it| it["rule"].as_u64().unwrap()).collect()
}

fn answer(verdict: &Verdict) -> Value {
    verdict.assert_pass();
    serde_json::from_str(verdict.context.as_deref().unwrap()).unwrap()
}

fn failed_examples(rules: Value) -> Value {
    let rules = Rules::from_settings(json!({"rules": as_sent(rules), "examples": true})).unwrap();
    answer(&rules.judge(&Event::new(EventKind::Stop)))["failures"].take()
}

#[test]
fn the_answer_names_each_rule_and_its_pattern_but_nothing_of_the_call() {
    let rules = layer(json!([
        {"name": "a", "command": ["ls", "git push"]},
        {"name": "b", "command": "rm"},
        {"name": "c", "tool": "B*", "action": "log"},
    ]));
    assert_eq!(
        answer(&rules.judge(&Event::bash("git push https://user:secret@host"))),
        json!({"matches": [
            {"rule": 0, "name": "a", "matched": "git push", "unreadable": null},
            {"rule": 2, "name": "c", "matched": "B*", "unreadable": null},
        ]})
    );
    assert_eq!(
        answer(&rules.judge(&Event::bash("((( rm")))["matches"][0]["unreadable"],
        "This command mentions `rm` and has a syntax error, so it cannot be checked."
    );
    assert!(matched(&rules, &Event::bash("ls").with_output("")).is_empty());
}

#[test]
fn after_sees_the_earlier_events_of_the_session() {
    let mut session = Session::new(layer(json!([
        {"name": "web", "command": "curl", "action": "log"},
        {"name": "push", "command": "git push", "when": {"after": ["web", "told"]}},
        {"name": "once", "command": "ls", "unless": {"after": "once"}, "action": "context"},
    ])));
    let mut judge = |text| indexes(&session.judge(Event::bash(text)));
    assert!(judge("git push").is_empty());
    assert_eq!(judge("curl example.com && git push"), [0]);
    assert_eq!(judge("git push; ls"), [1, 2]);
    assert!(judge("ls").is_empty());
    assert_eq!(
        session.state(),
        &json!({"version": 1, "matched": ["once", "web"]})
    );
}

#[test]
fn only_a_match_that_some_rule_waits_for_is_stored() {
    let state = |remember| {
        let rules = layer(json!([{"name": "told", "prompt": "deploy", "remember": remember}]));
        rules.judge(&Event::prompt("deploy it")).state
    };
    assert_eq!(state(false), None);
    assert_eq!(
        state(true),
        Some(json!({"version": 1, "matched": ["told"]}))
    );
}

#[test]
fn a_request_for_permission_is_only_approved_and_not_if_a_rule_refuses_the_call() {
    let rules = layer(json!([
        {"command": "git", "action": "allow"},
        {"command": "git push", "action": "ask"},
        {"command": "git", "action": "warn"},
        {"command": "git log", "observe": true},
    ]));
    let request = |text| Event::bash(text).with_kind(EventKind::PermissionRequest);
    assert_eq!(matched(&rules, &request("git log")), [0]);
    assert!(matched(&rules, &request("git push")).is_empty());
    assert_eq!(matched(&rules, &Event::bash("git push")), [1, 2]);
}

#[test]
fn an_observing_allow_rule_helps_no_other() {
    let rules = layer(json!([
        {"command": "ls", "action": "allow"},
        {"command": "wc", "action": "allow", "observe": true},
    ]));
    assert_eq!(matched(&rules, &Event::bash("ls")), [0]);
    assert_eq!(matched(&rules, &Event::bash("ls | wc")), [1]);
    assert!(matched(&rules, &Event::bash("ls | wc | sort")).is_empty());
}

#[test]
fn a_fact_that_cannot_be_determined_does_not_hold() {
    let rules = layer(json!([
        {"write": "a", "when": [{"exists": true}, {"exists": false}, {"branch": "*"}]},
        {"write": "a", "unless": [{"exists": true}, {"exists": false}, {"branch": "*"}]},
    ]));
    let event = Event::bash("touch a").with_fact_error(FactError::Undetermined);
    assert_eq!(matched(&rules, &event), [1]);
}

#[test]
fn where_the_project_is_kept_is_no_name_in_it() {
    let rules = layer(json!([{"write": "build"}]));
    let judge = |text| {
        let event = Event::bash(text)
            .with_project("/build/app")
            .with_cwd("/build/app");
        matched(
            &rules,
            &event.with_branch("main").with_worktree("/build/fix", None),
        )
    };
    assert!(judge("touch a /build/fix/a").is_empty());
    assert_eq!(judge("touch build/a"), [0]);
    assert_eq!(judge("touch /build/a"), [0]);
}

#[test]
fn on_windows_paths_have_drives_and_no_case() {
    let rules = layer(json!([{"write": ["Migrations/**", "D:/data", "~/.ssh"]}]));
    for (text, is_match) in [
        (r"Set-Content MIGRATIONS\1.sql x", true),
        (r"del d:\Data\a", true),
        (r"echo a > C:\users\dev\.SSH\config", true),
        (r"del C:\data\a", false),
    ] {
        let event = Event::bash(text)
            .with_project(r"C:\Repo")
            .with_cwd(r"c:\repo");
        let event = event.with_home(Some(r"C:\Users\Dev"));
        assert_eq!(!matched(&rules, &event).is_empty(), is_match, "{text}");
    }
}

#[test]
fn a_regular_expression_is_compiled_only_when_it_is_needed() {
    let rules = layer(json!([{"write": "*.rs", "when": {"content": "("}}]));
    assert!(matched(&rules, &Event::bash("echo a > a.txt")).is_empty());
    let verdict = rules.judge(&Event::bash("echo a > a.rs"));
    assert!(matches!(verdict.decision, Decision::Fail(error) if error.contains("`(`")));
    assert!(rules.check_settings().is_err());
}

#[test]
fn content_is_read_only_once_a_subject_has_matched() {
    let reads_content = |path| {
        let rules = layer(json!([{"write": "*.rs", "when": {"content": "a"}}, {"prompt": "a"}]));
        let event = Event::tool("Write", json!({"file_path": path, "content": "a"}));
        rules.judge(&event).assert_pass();
        rules.reads_content(&event)
    };
    assert!(reads_content("a.rs"));
    assert!(!reads_content("a.txt"));
}

#[test]
fn what_an_example_cannot_say_holds_under_when_and_not_under_unless() {
    let unsaid = json!({"branch": "a", "exists": false, "after": "a", "agent": "ax-code"});
    let failures = failed_examples(json!([
        {"write": "db/**", "when": unsaid, "match": ["rm db/a", "Remove-Item db/a"], "no_match": "cat db/a"},
        {"write": "db/**", "unless": [{"branch": "*"}, {"exists": false}, {"agent": "codex"}], "match": "rm db/a"},
        {"read": "~/.ssh", "match": "cat ~/.ssh/config"},
        {"tool": "mcp__db__*", "unless": {"input": {"sql": ""}}, "match": "mcp__db__query", "no_match": "Read"},
        {"prompt": "(?i)deploy", "match": "Deploy it", "no_match": "test it"},
        {"command": "ls", "action": "allow", "match": "ls | wc", "no_match": "ls -l"},
        {"command": "wc", "action": "allow"},
    ]));
    assert_eq!(failures, json!([]));
}

#[test]
fn a_failing_example_is_named_with_its_place() {
    let failures = failed_examples(json!([{
        "name": "prod", "command": "aws", "when": {"env": {"A": "1"}},
        "match": ["A=1 aws", "aws"], "no_match": "A=1 aws s3",
    }]));
    assert_eq!(
        failures,
        json!([
            {"rule": 0, "name": "prod", "list": "match", "index": 1, "example": "aws",
             "message": "`aws` is in `match`, but the rule does not match it"},
            {"rule": 0, "name": "prod", "list": "no_match", "index": 0, "example": "A=1 aws s3",
             "message": "`A=1 aws s3` is in `no_match`, but the rule matches it"},
        ])
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn no_pattern_and_no_call_causes_a_panic(
        pattern in r"[-aé=*?\[\]{},!./~ ']{0,10}",
        args in r"[-aé=*?\[\]{},!./~ ]{0,14}",
        program in "rm -r|git|find|cp|az",
    ) {
        let command = format!("{program} {pattern}");
        let rules = layer(json!([
            {"command": [command, pattern], "when": [{"option": {&pattern: pattern}}, {"dir": pattern}]},
            {"command": command, "flags": pattern, "action": "allow"},
            {"write": pattern, "action": "log"},
            {"read": pattern, "observe": true},
        ]));
        for tool in ["Bash", "PowerShell"] {
            let event = Event::tool(tool, json!({"command": format!("{program} {args}")}));
            prop_assert!(rules.judge(&event).is_pass());
        }
    }
}
