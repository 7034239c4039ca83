//! Rules: from one answer of the built-in component to a verdict for each rule that it judged.

use serde::Deserialize;

use crate::config::{Action, RuleEntry};
use crate::protocol::component::RunDetails;
use crate::protocol::{Decision, EventKind, Verdict};

#[derive(Deserialize)]
struct Answer {
    matches: Vec<Match>,
}

#[derive(Deserialize)]
struct Match {
    /// Its position among the rules that were judged.
    rule: usize,
    /// The rule's own pattern, and so no text of the call.
    matched: String,
    /// A sentence, if it matched only because text that cannot be parsed mentions it.
    unreadable: Option<String>,
}

/// Divides `joint`, the verdict of the one instance that judged `rules`, among them.
pub(crate) fn verdicts(kind: EventKind, rules: &[&RuleEntry], mut joint: Verdict) -> Vec<Verdict> {
    let matches = joint.decision.and_then(|_| {
        serde_json::from_str(joint.context.as_deref().unwrap_or_default())
            .map(|answer: Answer| answer.matches)
            .map_err(|error| format!("its answer cannot be read: {error}"))
    });
    let mut verdicts = Vec::with_capacity(rules.len());
    for (index, rule) in rules.iter().enumerate() {
        let mut verdict = match &matches {
            Ok(matches) => match matches.iter().find(|it| it.rule == index) {
                Some(found) => act(kind, rule, found),
                None => Verdict::pass(),
            },
            Err(error) => Verdict::failed(error.clone()),
        };
        verdict.fuel = joint.fuel.map(|fuel| share(fuel, index, rules.len()));
        verdict.digest.clone_from(&joint.digest);
        // A replay takes the facts from any run of an event, so they are logged with the first.
        let facts = std::mem::take(&mut joint.details.facts);
        verdict.details = RunDetails {
            facts,
            ignores_content: joint.details.ignores_content || !rule.reads_content(),
            ..joint.details.clone()
        };
        verdicts.push(verdict);
    }
    verdicts
}

fn act(kind: EventKind, rule: &RuleEntry, found: &Match) -> Verdict {
    let reason = rule.reason.as_deref().unwrap_or_default().trim();
    let objection = || match &found.unreadable {
        Some(cause) => format!("{cause} {reason} [rule {}]", rule.name),
        None => format!("{reason} [rule {}]", rule.name),
    };
    let mut verdict = Verdict::pass();
    match rule.action {
        Action::Ask if kind.can_ask() => verdict.decision = Ok(Decision::ask(objection())),
        Action::Block | Action::Ask => verdict.decision = Ok(Decision::block(objection())),
        Action::Allow => verdict.decision = Ok(Decision::ALLOW),
        Action::Warn => verdict.warning = Some(reason.to_owned()),
        Action::Context => verdict.context = Some(reason.to_owned()),
        Action::Log => {}
    }
    verdict.note = Some(format!("matched `{}`", found.matched));
    verdict
}

/// One of `count` nearly equal parts, which add up to `total`.
fn share(total: u64, index: usize, count: usize) -> u64 {
    let (index, count) = (index as u64, count as u64);
    total / count + u64::from(index < total % count)
}
