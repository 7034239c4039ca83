//! Running an event's hooks in the right order, and merging what they say.

use std::future::poll_fn;
use std::pin::pin;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::rule_sets::RuleSets;
use super::runner::{FindOverride, FinishedRun, Progress, RunContext, Runner};
use super::{AgentHooks, Plan, Report, person_only, skipped};
use crate::config::Hook;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{Decision, Event, Outcome, SkipReason, merge};
use crate::sandbox::SharedInstance;

pub(super) async fn run(
    runner: &Runner,
    plan: Plan<'_>,
    event: &Event,
    progress: &(dyn Fn(Progress<'_>) + Sync),
    deadline: Option<Instant>,
    find_override: FindOverride<'_>,
) -> Outcome {
    let Some(kind) = event.kind() else {
        let mut outcome = Outcome::new(event.name());
        for diagnostic in plan.diagnostics {
            outcome.warn(diagnostic);
        }
        return outcome;
    };
    let context = RunContext {
        kind,
        event,
        progress,
        deadline,
        rejudging: false,
        first_pass: &[],
        find_override,
        shared: None,
    };
    // The rarer cases are boxed, so that the usual one has a small future.
    let mut outcome = match runner.hooks.host.agent_hooks {
        Some(agent_hooks) => Box::pin(run_after(agent_hooks, runner, plan, context)).await,
        None if event.batch().is_empty() => run_plan(runner, plan, context).await,
        None => Box::pin(run_with_batch(runner, plan, context)).await,
    };
    // This runs even after a refusal, which must then not be offered to `hookbox allow`.
    if person_only::may_apply(event)
        && let Some(run) = Box::pin(person_only::refusal(runner, context)).await
        && !outcome.decision.is_refusal()
    {
        outcome.decision = run.decision.clone();
        outcome.runs.push(run);
    }
    if let Some(warning) = runner.hooks.host.sandbox().cache_warning()
        && !runner.replaying
        && (!runner.hooks.inside_agent() || runner.hooks.store(event).is_first_mention("cache"))
    {
        outcome.warn(warning.clone());
    }
    outcome
}

/// Runs the agent's own hooks, and then the plan on the event as they left it.
async fn run_after(
    agent_hooks: &dyn AgentHooks,
    runner: &Runner,
    plan: Plan<'_>,
    context: RunContext<'_>,
) -> Outcome {
    let (mut outcome, event) = agent_hooks.run(runner, context).await;
    if outcome.decision.is_block() {
        for hook in plan.foreground {
            outcome.skipped.push(skipped(hook, SkipReason::AfterBlock));
        }
        return outcome;
    }
    let mut planned = run_with_batch(runner, plan, context.with_event(&event)).await;
    if let Some(input) = planned.decision.updated_input_mut() {
        *input = agent_hooks.to_native_input(&event, input.take());
    }
    merge::append(&mut outcome, planned);
    outcome
}

/// Runs the plan, and then the hooks for each call inside the event: the agent may never show
/// those calls to a hook by themselves.
async fn run_with_batch(runner: &Runner, plan: Plan<'_>, context: RunContext<'_>) -> Outcome {
    let mut outcome = run_plan(runner, plan, context).await;
    let mut all_approved = true;
    for call in context.event.batch() {
        if outcome.decision.is_block() {
            break;
        }
        let mut inner = run_plan(runner, runner.hooks.plan(call), context.with_event(call)).await;
        inner.skipped.clear();
        all_approved &= matches!(inner.decision, Decision::Allow { .. });
        inner.decision = decision_for_batch(inner.decision);
        merge::append(&mut outcome, inner);
    }
    // The event itself shows only the first of a call's targets.
    if !all_approved {
        outcome.decision.drop_approval();
    }
    // A hook that ran for one of the calls was not skipped.
    let Outcome { runs, skipped, .. } = &mut outcome;
    skipped.retain(|hook| runs.iter().all(|run| run.key != hook.key));
    outcome
}

/// One call inside a batch cannot be rewritten, and approving it does not approve the others.
fn decision_for_batch(decision: Decision) -> Decision {
    if decision.updated_input().is_some() {
        return Decision::block(
            "A hook has to rewrite one of the calls in this batch: make them one at a time",
        );
    }
    match decision {
        Decision::Allow { .. } => Decision::None,
        decision => decision,
    }
}

/// Runs the plan's foreground hooks at the same time. If one rewrites the call, the components
/// then judge the new input.
async fn run_plan(runner: &Runner, plan: Plan<'_>, context: RunContext<'_>) -> Outcome {
    let RunContext { kind, event, .. } = context;
    let mut report = Report::new(runner, event);
    report.outcome.skipped = plan.skipped;
    for diagnostic in plan.diagnostics {
        report.outcome.warn(diagnostic);
    }
    if let Some(error) = &runner.hooks.config.lockdown
        && kind.rules().guards
    {
        let error = error.to_string();
        let stop = if error.ends_with(['?', '.']) { "" } else { "." };
        return report.finish(
            kind,
            Decision::block(format!(
                "hookbox cannot tell which guards apply, so it blocked this call to be safe: \
                 {error}{stop} Tell the user rather than working around it. A person can run \
                 `hookbox doctor`."
            )),
        );
    }

    let first_pass = run_together(runner, &plan.foreground, context).await;
    let end_times: Vec<_> = first_pass.iter().map(|finished| finished.at).collect();
    for finished in first_pass {
        report.add(finished);
    }
    report.outcome.runs.extend(plan.logged_runs);

    let runs = &report.outcome.runs;
    let rewrite = merge::winning_rewrite(event, runs, |index| end_times.get(index))
        .filter(|_| merge::refusal(kind, runs).is_none());
    if let Some(rewrite) = &rewrite {
        if let Some(conflict) = &rewrite.conflict {
            let code = DiagnosticCode::RewriteConflict;
            let diagnostic = Diagnostic::new(code, Effect::Advisory, conflict);
            report.outcome.warn(diagnostic);
        }
        if let Ok(input) = &rewrite.input {
            let winner = &report.outcome.runs[rewrite.winner].key;
            let mut other_components = plan.foreground;
            other_components.retain(|hook| hook.wasm().is_some() && hook.key != *winner);
            let context = RunContext {
                event: &event.with_field("tool_input", &input.to_string()),
                rejudging: true,
                first_pass: &report.outcome.runs,
                ..context
            };
            for finished in run_together(runner, &other_components, context).await {
                report.add(finished);
            }
        }
    }
    let decision = merge::decide(kind, &report.outcome.runs, rewrite);
    report.finish(kind, decision)
}

async fn run_together<'h>(
    runner: &Runner,
    hooks: &[&'h Hook],
    context: RunContext<'_>,
) -> Vec<FinishedRun<'h>> {
    let rules = RuleSets::among(hooks);
    let shared = SharedInstance::new(context.deadline);
    let context = RunContext {
        shared: Some(&shared),
        ..context
    };
    let runs: Vec<_> = hooks
        .iter()
        .map(|hook| rules.run(runner, hook, context))
        .collect();
    let mut runs = pin!(join_all(runs));
    poll_fn(|waker| {
        let progress = runs.as_mut().poll(waker);
        shared.release_if_idle();
        progress
    })
    .await
}
