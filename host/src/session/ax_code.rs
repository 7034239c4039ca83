//! An event of AX Code's. Its own file runs first, an entry at a time, so that hookbox's hooks
//! judge the arguments with which the tool would really run.

use std::borrow::Cow;

use serde_json::Value;
use tokio::time::Instant;

use super::Hooks;
use super::dispatch::{self, Report};
use super::plan::{Plan, skipped};
use super::runner::{Handled, Pass, Progress, Runner};
use crate::config::{self, Handler, Hook, Owner};
use crate::protocol::ax_code::{self, Feedback, Reader};
use crate::protocol::{Decision, Event, Outcome, SkipReason};

pub(super) async fn run(
    runner: &Runner,
    plan: Plan<'_>,
    event: &Event,
    progress: &(dyn Fn(Progress<'_>) + Sync),
    deadline: Option<Instant>,
) -> Outcome {
    let Some(kind) = event.kind() else {
        return dispatch::run(runner, plan, event, progress, deadline).await;
    };
    let pass = Pass {
        kind,
        event,
        progress,
        deadline,
        rejudging: false,
    };
    let (mut outcome, event) = run_own_file(runner, pass).await;
    if matches!(outcome.decision, Decision::Block { .. }) {
        let unreached = plan.foreground.iter();
        outcome
            .skipped
            .extend(unreached.map(|hook| skipped(hook, SkipReason::AfterBlock)));
        return outcome;
    }

    let ours = dispatch::run(runner, plan, &event, progress, deadline).await;
    let tool = event.envelope().map_or("", |envelope| &envelope.tool);
    absorb(&mut outcome, ours, tool);
    // Whether AX Code shows a hook each call of a batch is not known, so they are judged here.
    for call in event.batch() {
        if matches!(outcome.decision, Decision::Block { .. }) {
            break;
        }
        let mut inner =
            dispatch::run(runner, runner.hooks.plan(call), call, progress, deadline).await;
        inner.skipped.clear();
        inner.decision = for_whole_batch(inner.decision);
        absorb(&mut outcome, inner, tool);
    }
    let Outcome { runs, skipped, .. } = &mut outcome;
    skipped.retain(|hook| runs.iter().all(|run| run.key != hook.key));
    outcome
}

/// Also gives the event as the entries have left it.
async fn run_own_file<'e>(runner: &Runner, pass: Pass<'e>) -> (Outcome, Cow<'e, Event>) {
    let mut report = Report::new(runner, pass.event);
    let mut event = match pass.event.envelope() {
        Some(_) => Cow::Borrowed(pass.event),
        None => Cow::Owned(ax_code::enveloped(pass.event)),
    };
    let (mut reader, mut decision) = (Reader::new(pass.kind), Decision::None);
    let hooks = current_entries(runner, &mut report.outcome.warnings);
    for hook in hooks.iter().filter(|hook| hook.event == pass.kind) {
        let blocked = matches!(decision, Decision::Block { .. });
        let missed = hook.matcher.matches(&event) != Ok(true);
        let held_back = (hook.held_back())
            .or(missed.then_some(SkipReason::NoMatch))
            .or(blocked.then_some(SkipReason::AfterBlock));
        if let Some(reason) = held_back {
            report.outcome.skipped.push(skipped(hook, reason));
            continue;
        }
        let pass = Pass {
            event: &event,
            ..pass
        };
        let ran = pass
            .record(hook, run_entry(runner, hook, pass, &mut reader))
            .await;
        decision = combine(decision, ran.run.decision.clone());
        if let Some(args) = ran.run.decision.updated_input() {
            match ax_code::rewritten(&event, args.clone(), &runner.hooks.dir) {
                Ok(rewritten) => event = Cow::Owned(rewritten),
                Err(error) => {
                    decision = Decision::block(format!("After a hook's rewrite, {error}"))
                }
            }
        }
        report.add(ran);
    }
    let mut feedback = Feedback::default();
    let context = report
        .outcome
        .context
        .iter()
        .filter_map(|text| feedback.admit(text));
    let outcome = Outcome {
        decision,
        context: context.collect(),
        ..report.outcome
    };
    (outcome, event)
}

fn current_entries(runner: &Runner, warnings: &mut Vec<String>) -> Vec<Hook> {
    let Hooks {
        host, config, dir, ..
    } = &runner.hooks;
    if !config.rereads_ax_code {
        let entries = config
            .hooks
            .iter()
            .filter(|hook| matches!(hook.owner, Owner::AxCode));
        return entries.cloned().collect();
    }
    let mut file = config::ax_code::load(dir, host.search().bypass_trust);
    file.diagnostics
        .retain(|diagnostic| !config.diagnostics.contains(diagnostic));
    warnings.extend(file.diagnostics.iter().map(ToString::to_string));
    file.hooks.retain(|hook| config.allowed.admits(hook));
    file.hooks
}

async fn run_entry(runner: &Runner, hook: &Hook, pass: Pass<'_>, reader: &mut Reader) -> Handled {
    if let Handler::AxCommand(entry) = &hook.handler {
        return runner.run_ax_command(hook, entry, pass, reader).await;
    }
    let mut handled = runner.handle(hook, pass).await;
    handled.verdict = ax_code::confine(pass.kind, handled.verdict);
    if let Some(text) = &mut handled.verdict.context {
        text.insert_str(0, &format!("[hook:{}] ", hook.name()));
    }
    handled
}

fn absorb(outcome: &mut Outcome, mut later: Outcome, tool: &str) {
    if let Some(input) = later.decision.updated_input_mut() {
        *input = ax_code::in_own_words(tool, input.take());
    }
    outcome.decision = combine(std::mem::take(&mut outcome.decision), later.decision);
    outcome.context.append(&mut later.context);
    outcome.warnings.append(&mut later.warnings);
    outcome.runs.append(&mut later.runs);
    outcome.skipped.append(&mut later.skipped);
}

/// A block beats an ask, the first ask keeps its reason, and the last rewrite counts.
fn combine(earlier: Decision, later: Decision) -> Decision {
    let updated_input: Option<Value> = later.updated_input().or(earlier.updated_input()).cloned();
    match (earlier, later) {
        (refusal @ (Decision::Block { .. } | Decision::Stop { .. }), _)
        | (_, refusal @ (Decision::Block { .. } | Decision::Stop { .. })) => refusal,
        (Decision::Ask { reason, .. }, _) | (_, Decision::Ask { reason, .. }) => Decision::Ask {
            reason,
            updated_input,
        },
        (Decision::Allow { .. }, _) | (_, Decision::Allow { .. }) => {
            Decision::Allow { updated_input }
        }
        _ => updated_input.map_or(Decision::None, |updated_input| Decision::Rewrite {
            updated_input,
        }),
    }
}

/// One call cannot be rewritten inside a batch, and its approval is none for the others.
fn for_whole_batch(decision: Decision) -> Decision {
    match decision {
        _ if decision.updated_input().is_some() => Decision::block(
            "A hook has to rewrite one of the calls in this batch: make them one at a time",
        ),
        Decision::Allow { .. } => Decision::None,
        decision => decision,
    }
}
