//! Judges each rule's `match` and `no_match`, in a made-up project.

use hookbox_sdk::{Event, Value, json};

use super::call::{Call, Session};
use super::rule::{Action, Rule};
use super::{allow, subjects};
use crate::guard::quoted;

/// How many examples there are, and those that fail.
pub(super) fn check(rules: &[Rule]) -> Result<Value, String> {
    let (mut checked, mut failures) = (0, Vec::new());
    for (rule_index, rule) in rules.iter().enumerate() {
        for (list, examples, should_match) in [
            ("match", &rule.should_match, true),
            ("no_match", &rule.should_not_match, false),
        ] {
            for (index, example) in examples.iter().enumerate() {
                checked += 1;
                if is_match(rules, rule_index, example)? != should_match {
                    let problem = if should_match {
                        "does not match"
                    } else {
                        "matches"
                    };
                    failures.push(json!({
                        "rule": rule_index,
                        "name": rule.name,
                        "list": list,
                        "index": index,
                        "example": example,
                        "message": format!("{} is in `{list}`, but the rule {problem} it", quoted(example)),
                    }));
                }
            }
        }
    }
    Ok(json!({ "failures": failures, "checked": checked }))
}

fn is_match(rules: &[Rule], index: usize, example: &str) -> Result<bool, String> {
    let rule = &rules[index];
    let event = event_for(rule, example);
    let script = event.shell();
    let call = Call::new(&event, script.as_ref(), Session::MadeUp);
    let is_match = match rule.action {
        Action::Allow => allow::approvals(rules, &call)
            .iter()
            .any(|it| it.rule == index),
        _ => subjects::find_match(index, rule, &call).is_some(),
    };
    call.into_result().map(|()| is_match)
}

fn event_for(rule: &Rule, example: &str) -> Event {
    if !rule.tool.is_empty() {
        Event::tool(example, json!({}))
    } else if !rule.prompt.is_empty() {
        Event::prompt(example)
    } else if starts_with_cmdlet(example) {
        Event::tool("PowerShell", json!({ "command": example }))
    } else {
        Event::bash(example)
    }
}

/// Whether the first word looks like `Remove-Item`.
fn starts_with_cmdlet(example: &str) -> bool {
    let is_capitalized = |word: &str| {
        word.starts_with(|it: char| it.is_ascii_uppercase())
            && word.bytes().all(|it| it.is_ascii_alphabetic())
    };
    let first = example.split_whitespace().next().unwrap_or_default();
    first
        .split_once('-')
        .is_some_and(|(verb, noun)| is_capitalized(verb) && is_capitalized(noun))
}
