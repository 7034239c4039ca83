//! Running the hooks of AX Code's own file as AX Code does: one at a time, each seeing the
//! rewrites of those before it, until one blocks.

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::discovery::{self, FileEntry};
use super::feedback::FeedbackBudget;
use super::reply::{ReplyReader, drop_what_is_ignored};
use super::{AxCode, event, process, tools};
use crate::config::{Hook, Owner};
use crate::protocol::{Decision, Event, Outcome, SkipReason, Verdict, merge};
use crate::session::{AgentHooks, Report, RunContext, Runner, skipped};

impl AgentHooks for AxCode {
    fn run<'a>(
        &self,
        runner: &'a Runner,
        context: RunContext<'a>,
    ) -> BoxFuture<'a, (Outcome, Event)> {
        Box::pin(run_file(runner, context))
    }

    fn to_native_input(&self, event: &Event, input: Value) -> Value {
        tools::to_native_input(event::native_tool(event), input)
    }
}

async fn run_file(runner: &Runner, context: RunContext<'_>) -> (Outcome, Event) {
    let mut report = Report::new(runner, context.event);
    let mut event = match event::with_native_form(context.event) {
        Ok(event) => event,
        Err(error) => {
            let reason = format!("This call cannot be shown to AX Code's hooks, as {error}");
            report.outcome.decision = Decision::block(reason);
            return (report.outcome, context.event.clone());
        }
    };
    let mut reader = ReplyReader::new(context.kind);
    let mut decision = Decision::None;
    for entry in current_entries(runner, &mut report.outcome) {
        let hook = &entry.hook;
        if hook.event != context.kind {
            continue;
        }
        if let Some(reason) = skip_reason(hook, &event, &decision) {
            report.outcome.skipped.push(skipped(hook, reason));
            continue;
        }
        let context = context.with_event(&event);
        let handler = run_entry(runner, &entry, context, &mut reader);
        let finished = context.record(hook, handler).await;
        let answer = match (
            &finished.run.overridden,
            finished.run.decision.updated_input(),
        ) {
            (None, _) => finished.run.decision.clone(),
            (Some(_), None) => Decision::None,
            (Some(_), Some(input)) => Decision::Rewrite {
                updated_input: input.clone(),
            },
        };
        decision = merge::combine(decision, answer);
        if let Some(args) = finished.run.decision.updated_input() {
            match event::with_args(&event, args.clone(), &runner.hooks.dir) {
                Ok(rewritten) => event = rewritten,
                Err(error) => {
                    decision = Decision::block(format!("After a hook's rewrite, {error}"));
                }
            }
        }
        report.add(finished);
    }

    let mut outcome = report.outcome;
    let mut budget = FeedbackBudget::default();
    let texts = outcome.context.iter();
    outcome.context = texts.filter_map(|text| budget.admit(text)).collect();
    outcome.decision = decision;
    (outcome, event)
}

/// AX Code reads its file again for each event, so hookbox does too.
fn current_entries(runner: &Runner, outcome: &mut Outcome) -> Vec<FileEntry> {
    let hooks = &runner.hooks;
    let search = hooks.host.search();
    if runner.replaying {
        // Only packs are left, and the replay may have put another component in their place.
        return hooks
            .iter()
            .filter(|hook| matches!(hook.owner, Owner::Adapter))
            .map(|hook| FileEntry {
                hook: hook.clone(),
                command: None,
            })
            .collect();
    }
    if !(search.discover && search.agents_layers) {
        return Vec::new();
    }
    let mut file = discovery::load(&hooks.dir, search.bypass_trust);
    for diagnostic in file.diagnostics {
        if !hooks.config.diagnostics.contains(&diagnostic) {
            outcome.warn(diagnostic);
        }
    }
    file.entries
        .retain(|entry| hooks.config.allowed.admits(&entry.hook));
    file.entries
}

fn skip_reason(hook: &Hook, event: &Event, decision_so_far: &Decision) -> Option<SkipReason> {
    if let Some(reason) = hook.held_back() {
        Some(reason)
    } else if !matches(hook.matcher.text(), event::native_tool(event)) {
        Some(SkipReason::NoMatch)
    } else if decision_so_far.is_block() {
        Some(SkipReason::AfterBlock)
    } else {
        None
    }
}

/// AX Code's matcher is a list of its own tool names and of `prefix*` patterns.
fn matches(matcher: Option<&str>, tool: &str) -> bool {
    let part_matches = |part: &str| match part.strip_suffix('*') {
        Some(prefix) => tool.starts_with(prefix),
        None => tool == part,
    };
    match matcher {
        None | Some("" | "*") => true,
        Some(list) => !tool.is_empty() && list.split('|').map(str::trim).any(part_matches),
    }
}

async fn run_entry(
    runner: &Runner,
    entry: &FileEntry,
    context: RunContext<'_>,
    reader: &mut ReplyReader,
) -> Verdict {
    let hook = &entry.hook;
    if let Some(command) = &entry.command {
        let timeout = context.timeout_for(hook);
        let finished = process::run(command, context.event, &runner.hooks.dir, timeout).await;
        return reader.judge(command.rules, &finished);
    }
    let verdict = runner.call_handler(hook, context).await;
    let mut verdict = drop_what_is_ignored(context.kind, verdict);
    if let Some(text) = &mut verdict.context {
        text.insert_str(0, &format!("[hook:{}] ", hook.name()));
    }
    verdict
}
