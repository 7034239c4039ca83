//! The labelled calls in `tests/cases`, sent through the component's own entry
//! points as the host sends them: a pack sees only the tools that its matcher names.

use hookbox_packs::HookboxPolicies;
use hookbox_sdk::__private::Component;
use hookbox_sdk::__private::bindings::exports::hookbox::hook::policies::Guest;
use hookbox_sdk::__private::bindings::hookbox::hook::types as wit;
use hookbox_sdk::Value;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

type Packs = Component<HookboxPolicies>;

/// The packs for which a `pass` must hold.
const GUARDS: [&str; 9] = [
    "block-force-push",
    "protect-env-files",
    "block-destructive",
    "block-pipe-to-shell",
    "protect-hooks",
    "protect-databases",
    "protect-infrastructure",
    "protect-credentials",
    "protect-work",
];

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    pub pack: String,
    pub tool_name: String,
    pub tool_input: Value,
    pub expect: String,
}

/// What a pack answers to a call with its default settings: `pass`, `block` or `ask`, and the
/// reason. Anything else is a failure.
pub fn answer(pack: &str, tool: &str, input: &Value) -> (&'static str, String) {
    let Some(description) = Packs::describe().into_iter().find(|it| it.name == pack) else {
        return ("missing pack", String::new());
    };
    if description.matcher.is_some_and(|it| !matches(&it, tool)) {
        return ("pass", String::new());
    }
    let output = Packs::judge(Some(pack.into()), "{}".into(), pre_tool_use(tool, input));
    match output.map(|output| output.decision) {
        Ok(wit::Decision::Pass) => ("pass", String::new()),
        Ok(wit::Decision::Block(reason)) => ("block", reason),
        Ok(wit::Decision::Ask(reason)) => ("ask", reason),
        Ok(other) => ("other decision", format!("{other:?}")),
        Err(error) => ("failure", error),
    }
}

/// Knows as much of the host's matching as the packs' matchers use.
fn matches(matcher: &str, tool: &str) -> bool {
    let tool = match tool {
        "Monitor" => "Bash",
        "apply_patch" | "MultiEdit" | "NotebookEdit" => "Edit",
        tool => tool,
    };
    matcher
        .split('|')
        .any(|name| match name.strip_suffix(".*") {
            Some(start) => tool.starts_with(start),
            None => tool == name,
        })
}

fn pre_tool_use(tool: &str, input: &Value) -> wit::Input {
    wit::Input {
        agent: "codex".into(),
        project: "/repo".into(),
        home: Some("/home/dev".into()),
        session_id: "session".into(),
        cwd: "/repo".into(),
        transcript_path: None,
        turn_id: None,
        model: None,
        permission_mode: None,
        subagent: None,
        event: wit::Event::PreToolUse(wit::ToolCall {
            name: tool.into(),
            id: None,
            input: input.to_string(),
        }),
        extra: "{}".into(),
        state: Some("null".into()),
    }
}

/// One line for each pack that answers the case wrongly.
pub fn mistakes(case: &Case) -> Vec<String> {
    let is_asked = |pack: &&str| case.expect == "pass" || case.pack == *pack;
    let mut lines = Vec::new();
    for pack in GUARDS.into_iter().filter(is_asked) {
        let (got, reason) = answer(pack, &case.tool_name, &case.tool_input);
        if got != case.expect && !(got == "missing pack" && case.pack != pack) {
            let reason: String = reason.chars().take(100).collect();
            lines.push(format!(
                "{} {pack}: wanted {}, got {got}: {} {} {reason}",
                case.id, case.expect, case.tool_name, case.tool_input
            ));
        }
    }
    lines
}

fn assert_all_right(cases: &[Case]) {
    let wrong: Vec<String> = cases.iter().flat_map(mistakes).collect();
    assert!(
        wrong.is_empty(),
        "{} wrong answers in {} cases:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

fn read_lines<T: DeserializeOwned>(text: &str) -> Vec<T> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_case_gets_its_verdict() {
    let text = include_str!("../../../tests/cases/guard-policy.jsonl");
    assert_all_right(&read_lines(text));
}

/// These cases were written from the packs' definitions, without a look at their code.
#[test]
fn every_blind_case_gets_its_verdict() {
    let text = include_str!("../../../tests/cases/guard-policy-blind.jsonl");
    assert_all_right(&read_lines(text));
}

/// These cases were written with the code in view, and aim at where it has to guess.
#[test]
fn every_edge_case_gets_its_verdict() {
    let text = include_str!("../../../tests/cases/guard-policy-edges.jsonl");
    assert_all_right(&read_lines(text));
}

#[test]
fn ordinary_commands_pass() {
    #[derive(Deserialize)]
    struct Call {
        tool_name: String,
        command: String,
    }

    let calls: Vec<Call> = read_lines(include_str!("../../../tests/cases/ordinary-commands.jsonl"));
    let cases: Vec<Case> = (1..)
        .zip(calls)
        .map(|(line, call)| Case {
            id: format!("line {line}"),
            pack: String::new(),
            tool_name: call.tool_name,
            tool_input: json!({ "command": call.command }),
            expect: "pass".into(),
        })
        .collect();
    assert_all_right(&cases);
}
