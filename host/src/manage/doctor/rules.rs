//! Checks of rules beyond those that loading makes.

use super::report::{Finding, Level};
use crate::config::{self, Hook};
use crate::manage::rule_examples;
use crate::session::Hooks;

/// Each finding comes with the position in `own` of the rule that it is about, if that one runs.
pub(super) async fn check(own: &Hooks) -> Vec<(Option<usize>, Finding)> {
    if own.iter().all(|hook| hook.rule().is_none()) {
        return Vec::new();
    }
    let mut findings: Vec<_> = own
        .iter()
        .enumerate()
        .filter_map(|(position, hook)| Some((Some(position), waits_in_vain(hook, own)?)))
        .collect();
    // `own` has approved copies in place of changed rules, and those passed when they were approved.
    let written = match config::load(own.host.search(), &own.dir) {
        Ok(config) => config.hooks,
        Err(error) => return vec![(None, Finding::new(Level::Problem, error))],
    };
    let written: Vec<_> = written.iter().collect();
    for hook in &written {
        if let Err(cause) = rule_examples::verify(own.host.sandbox(), hook, &written).await {
            let message = format!("{}: {cause}", title(hook));
            let fix = "correct the rule or its examples";
            let runs_as_written =
                |it: &Hook| it.key == hook.key && it.held_back().is_none() && !it.is_approved_copy;
            let finding = Finding::new(Level::Problem, message).with_fix(fix);
            findings.push((own.iter().position(runs_as_written), finding));
        }
    }
    findings
}

/// For a rule that runs, and names in `after` one that does not.
fn waits_in_vain(hook: &Hook, own: &Hooks) -> Option<Finding> {
    let runs = |name: &str| {
        own.iter().any(|other| {
            other.rule().is_some_and(|rule| rule.name == name)
                && other.layer_name() == hook.layer_name()
                && other.held_back().is_none()
        })
    };
    let rule = hook.rule().filter(|_| hook.held_back().is_none())?;
    let missing = rule.awaited_rules().find(|name| !runs(name))?;
    let message = format!(
        "{}: its `after` cannot hold, because the rule `{missing}` does not run",
        title(hook)
    );
    let finding = Finding::new(Level::problem_if(rule.action.guards()), message);
    Some(finding.with_fix("trust or enable that rule"))
}

fn title(hook: &Hook) -> String {
    format!("the rule `{}` ({})", hook.name(), hook.origin)
}
