//! Judging one logged event again, with every component that can judge it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::logged_event::{LoggedEvent, runs_of};
use super::states::State;
use crate::audit::{Comparison, Context, Detail, HookRun, Record};
use crate::config::Hook;
use crate::protocol::{Decision, EventKind, HandlerKind, Outcome};
use crate::session::Replayer;

/// What became of one logged event.
pub(crate) struct Replayed {
    pub logged: Record,
    /// The record that would be logged today. `None` if no component could judge the event.
    pub today: Option<Record>,
    /// The names of the components that judged it.
    pub judged: BTreeSet<String>,
    /// The names of those that could not. Their logged answers stand.
    pub not_judged: BTreeSet<String>,
    /// The keys of those logged answers.
    reused_keys: Vec<String>,
}

impl Replayed {
    pub fn comparison(&self) -> Option<Comparison<'_>> {
        let today = self.today.as_ref()?;
        let mut comparison = Comparison::new(&self.logged, today);
        let is_reused = |run: &HookRun| self.reused_keys.contains(&run.key);
        let changes = &mut comparison.hooks;
        changes.retain(|change| !change.before.or(change.after).is_some_and(is_reused));
        Some(comparison)
    }
}

/// `states` has the state of each policy that keeps one, by [`Hook::state_name`].
pub(super) async fn judge(
    record: Record,
    logged: Option<&LoggedEvent>,
    states: &BTreeMap<String, State>,
    replayer: &Replayer,
) -> anyhow::Result<Replayed> {
    let mut replayed = Replayed {
        logged: record,
        today: None,
        judged: BTreeSet::new(),
        not_judged: BTreeSet::new(),
        reused_keys: Vec::new(),
    };
    let Some(logged) = logged else {
        return Ok(replayed);
    };
    let record = &replayed.logged;
    let (mut outcome, left_out) = judge_with_those_that_can(record, logged, states, replayer).await;

    let reused = left_out.iter().flat_map(|it| runs_of(it, record, replayer));
    replayed.reused_keys = reused.map(|run| run.key.clone()).collect();
    replayed.not_judged = left_out.iter().map(|hook| hook.name()).collect();
    for run in &outcome.runs {
        if run.kind == HandlerKind::Wasm && !replayed.reused_keys.contains(&run.key) {
            replayed.judged.insert(run.name.clone());
        }
    }
    if replayed.judged.is_empty() && !left_out.is_empty() {
        return Ok(replayed);
    }

    if was_block_lifted(record) && outcome.decision.is_block() {
        outcome.decision = Decision::None;
    }
    let context = Context {
        agent: record.agent,
        role: record.role,
        project: Path::new(&record.project),
        exit_code: None,
    };
    // Omit as much as the logged record did, so that the two rewrites can be compared.
    let detail = if record.arguments_kept {
        Detail::Arguments
    } else if record.incomplete {
        Detail::Usual
    } else {
        Detail::Full
    };
    replayed.today = Some(Record::new(context, &logged.event, &outcome, detail)?);
    Ok(replayed)
}

/// Whether hookbox let a turn end although a hook blocked that, as it does after too many blocks in
/// a row. A replay does not count those blocks, so it lifts the same ones.
fn was_block_lifted(record: &Record) -> bool {
    let kind = EventKind::from_name(&record.event);
    let blocks = |run: &HookRun| run.verdict == "block" && !run.observed;
    matches!(kind, Some(EventKind::Stop | EventKind::SubagentStop))
        && record.decision == "none"
        && record.runs.iter().any(blocks)
}

/// Gives the outcome, and the components that had to be left out of it.
///
/// Only its run shows whether a component can judge the event. One that cannot may have swayed the
/// outcome, so the event is then judged again without it.
async fn judge_with_those_that_can<'a>(
    record: &Record,
    logged: &'a LoggedEvent,
    states: &BTreeMap<String, State>,
    replayer: &'a Replayer,
) -> (Outcome, Vec<&'a Hook>) {
    let mut left_out = replayer.hooks_for(&logged.event);
    left_out.retain(|hook| {
        let state = hook.state_name().and_then(|name| states.get(&name));
        state.is_some_and(Result::is_err)
    });
    loop {
        let is_left_out = |hook: &Hook| left_out.iter().any(|it| it.key == hook.key);
        let mut logged_runs = record.native_runs();
        let reused = left_out.iter().flat_map(|it| runs_of(it, record, replayer));
        logged_runs.extend(reused.filter_map(HookRun::restore_answer));
        let known_states = states.iter();
        let known_states =
            known_states.filter_map(|(name, it)| Some((name.clone(), it.clone().ok()?)));
        let simulation = logged.simulation(known_states.collect());
        let should_run = |hook: &Hook| !is_left_out(hook);
        let outcome = replayer
            .judge(&logged.event, record, should_run, logged_runs, simulation)
            .await;

        let is_unreliable = |hook: &&Hook| {
            let mut runs = outcome.runs.iter().filter(|run| run.key == hook.key);
            should_run(hook) && runs.any(|run| logged.why_not_replayable(run).is_some())
        };
        let unreliable: Vec<_> = replayer.hooks().filter(is_unreliable).collect();
        if unreliable.is_empty() {
            return (outcome, left_out);
        }
        left_out.extend(unreliable);
    }
}
