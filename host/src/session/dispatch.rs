//! Running an event's hooks together, and putting the outcome together.

use futures_util::future::join_all;
use tokio::time::Instant;

use super::runner::{Pass, Progress, Ran, Runner};
use super::{Plan, spill};
use crate::config::Hook;
use crate::protocol::{Decision, EntryKind, Event, EventKind, Outcome, Run, Status, merge};

pub(super) async fn run(
    runner: &Runner,
    plan: Plan<'_>,
    event: &Event,
    progress: &(dyn Fn(Progress<'_>) + Sync),
    deadline: Option<Instant>,
) -> Outcome {
    let mut report = Report::new(runner, event);
    report.outcome.warnings = plan.warnings;
    report.outcome.skipped = plan.skipped;
    let Some(kind) = event.kind() else {
        return report.outcome;
    };
    if let Some(error) = runner
        .hooks
        .config
        .lockdown
        .as_ref()
        .filter(|_| kind.rules().guards)
    {
        report.outcome.decision = Decision::block(format!(
            "Blocked because hookbox cannot tell which guards apply, not by a verdict: {error}. \
             Tell the user rather than working around it. A person can run `hookbox doctor`."
        ));
        return report.outcome;
    }

    let pass = Pass {
        kind,
        event,
        progress,
        deadline,
        rejudging: false,
    };
    let hooks = plan.foreground;
    let first = together(runner, hooks.iter().copied(), pass).await;
    let ended: Vec<_> = first.iter().map(|ran| ran.ended).collect();
    first.into_iter().for_each(|ran| report.add(ran));
    report.outcome.runs.extend(plan.answered);

    let runs = &report.outcome.runs;
    let mut rewrite = merge::winning_rewrite(event, runs, |place| ended.get(place))
        .filter(|_| merge::refusal(kind, runs).is_none());
    if let Some(rewrite) = &mut rewrite {
        report.outcome.warnings.extend(rewrite.conflict.take());
        if let Ok(input) = &rewrite.input {
            let winner = &runs[rewrite.winner].key;
            let judges = hooks
                .iter()
                .filter(|hook| hook.wasm().is_some() && hook.key != *winner);
            let pass = Pass {
                event: &event.with_field("tool_input", &input.to_string()),
                rejudging: true,
                ..pass
            };
            let second = together(runner, judges.copied(), pass).await;
            second.into_iter().for_each(|ran| report.add(ran));
        }
    }
    let decision = merge::decide(kind, &report.outcome.runs, rewrite);
    report.finish(kind, decision)
}

async fn together<'h>(
    runner: &Runner,
    hooks: impl Iterator<Item = &'h Hook>,
    pass: Pass<'_>,
) -> Vec<Ran<'h>> {
    let runs: Vec<_> = hooks.map(|hook| runner.run(hook, pass)).collect();
    join_all(runs).await
}

/// An outcome in the making.
pub(super) struct Report<'a> {
    pub outcome: Outcome,
    event: &'a Event,
    /// In tokens. An agent that hookbox runs in has a default limit of its own.
    default_limit: usize,
}

impl<'a> Report<'a> {
    pub fn new(runner: &Runner, event: &'a Event) -> Self {
        Self {
            outcome: Outcome {
                event: event.name().into_owned(),
                ..Outcome::default()
            },
            event,
            default_limit: match runner.hooks.inside_agent() {
                true => spill::NO_LIMIT,
                false => spill::DEFAULT_LIMIT,
            },
        }
    }

    pub fn add(
        &mut self,
        Ran {
            hook, run, remark, ..
        }: Ran<'_>,
    ) {
        // A second pass mostly repeats the first.
        let said_before = |runs: &[Run], kind, text: &str| {
            let mut first_pass = runs.iter().filter(|first| first.key == run.key);
            run.rejudged && first_pass.any(|first| first.texts(kind).any(|said| said == text))
        };
        for entry in &run.entries {
            if said_before(&self.outcome.runs, entry.kind, &entry.text) {
                continue;
            }
            match entry.kind {
                // A failure that blocks is in the reason already.
                EntryKind::Error if run.observed || run.decision == Decision::None => {
                    self.warn_of(hook, &format!("failed: {}", entry.text));
                }
                _ if run.observed => {}
                EntryKind::Warning => self.outcome.warnings.push(entry.text.clone()),
                EntryKind::Context => {
                    let limit = hook.context_limit.unwrap_or(self.default_limit);
                    let text = self.fit(entry.text.clone(), limit);
                    self.outcome.context.push(text);
                }
                _ => {}
            }
        }
        if let Some(remark) = remark.filter(|_| !run.rejudged) {
            self.warn_of(hook, &remark);
        }
        if hook.runs_in_background()
            && run.status != Status::Failed
            && run.decision != Decision::None
        {
            let answer = run.decision.name();
            self.warn_of(
                hook,
                &format!("answered `{answer}`, but an `async` hook cannot decide"),
            );
        }
        self.outcome.runs.push(run);
    }

    fn warn_of(&mut self, hook: &Hook, clause: &str) {
        let warning = format!("the hook `{}` ({}) {clause}", hook.name(), hook.origin);
        self.outcome.warnings.push(warning);
    }

    fn fit(&mut self, text: String, limit: usize) -> String {
        let session = self.event.text("session_id").unwrap_or_default();
        spill::fit(text, limit, &session, &mut self.outcome.warnings)
    }

    fn finish(mut self, kind: EventKind, mut decision: Decision) -> Outcome {
        // These reasons become a tool's result or a prompt. A refusal is never spilled.
        let for_model = kind.rules().takes_block && !kind.rules().guards;
        match &mut decision {
            Decision::Block { reason } if for_model => {
                *reason = self.fit(std::mem::take(reason), self.default_limit);
            }
            Decision::Stop {
                reason: Some(reason),
            } if for_model && kind.is_tool_event() => {
                *reason = self.fit(std::mem::take(reason), self.default_limit);
            }
            _ => {}
        }
        Outcome {
            decision,
            ..self.outcome
        }
    }
}
