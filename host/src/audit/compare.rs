//! What differs between a logged decision and the same event judged again.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{HookRun, Record};
use crate::protocol::{Decision, HandlerKind, Run};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Comparison<'a> {
    /// The decision or the input that the tool would run with.
    pub decision_changed: bool,
    /// The components that have something to show.
    pub hooks: Vec<Change<'a>>,
}

/// One component's run, then and now. A side is absent where the component did not run.
#[derive(Debug, Serialize)]
pub(crate) struct Change<'a> {
    pub name: &'a str,
    pub before: Option<&'a HookRun>,
    pub after: Option<&'a HookRun>,
    pub verdict_changed: bool,
    pub fuel_changed: bool,
    /// It is in observe mode, and enforcing it would make a difference.
    pub would_act: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Record, after: &'a Record) -> Self {
        let is_component = |run: &&HookRun| run.kind == HandlerKind::Wasm;
        let mut earlier: Vec<_> = before.runs.iter().filter(is_component).collect();
        let later = after.runs.iter().filter(is_component);
        let mut pairs: Vec<_> = later.map(|run| (None, Some(run))).collect();
        // A candidate's keys are its own, so a name has to do.
        let identities: [fn(&HookRun) -> &str; 2] = [|run| &run.key, |run| &run.name];
        for identity in identities {
            for pair in &mut pairs {
                if let (None, Some(now)) = *pair {
                    let same = |it: &&HookRun| {
                        identity(it) == identity(now) && it.rejudged == now.rejudged
                    };
                    pair.0 = (earlier.iter().position(same)).map(|place| earlier.remove(place));
                }
            }
        }
        pairs.extend(earlier.into_iter().map(|run| (Some(run), None)));
        let changes = pairs
            .into_iter()
            .filter_map(|pair| Change::new(pair, after));
        Self {
            decision_changed: ruling(&before.decision, &before.updated_input)
                != ruling(&after.decision, &after.updated_input),
            hooks: changes.collect(),
        }
    }
}

impl<'a> Change<'a> {
    fn new(
        (before, after): (Option<&'a HookRun>, Option<&'a HookRun>),
        now: &Record,
    ) -> Option<Self> {
        // Not running is as good as passing.
        let verdict = |run: Option<&'a HookRun>| {
            run.map_or(("pass", None), |run| ruling(run.word(), &run.updated_input))
        };
        let fuel = |run: Option<&HookRun>| run?.fuel;
        let refused = matches!(&*now.decision, "block" | "stop");
        let acts = |run: &HookRun| !refused && run.verdict != "none" && run.verdict != now.decision;
        let change = Self {
            name: &after.or(before)?.name,
            before,
            after,
            verdict_changed: verdict(before) != verdict(after),
            fuel_changed: fuel(before).zip(fuel(after)).is_some_and(|(a, b)| a != b),
            would_act: after.is_some_and(|run| run.observed && acts(run)),
        };
        (change.verdict_changed || change.fuel_changed || change.would_act).then_some(change)
    }
}

fn ruling<'a>(word: &'a str, input: &Option<Box<RawValue>>) -> (&'a str, Option<Value>) {
    (word, parsed(input))
}

fn parsed(input: &Option<Box<RawValue>>) -> Option<Value> {
    serde_json::from_str(input.as_ref()?.get()).ok()
}

impl Record {
    /// What the native hooks answered, in the order in which they finished. A replay takes their
    /// word for it, as running them again could do harm.
    pub fn native_runs(&self) -> Vec<Run> {
        let native = self.runs.iter().filter(|run| run.kind != HandlerKind::Wasm);
        let mut runs: Vec<_> = native.map(HookRun::restore).collect();
        runs.sort_by_key(|run| run.duration);
        runs
    }
}

impl HookRun {
    fn restore(&self) -> Run {
        let reason = self.reason.clone();
        let decision = match (&*self.verdict, parsed(&self.updated_input)) {
            ("allow", updated_input) => Decision::Allow { updated_input },
            ("rewrite", Some(updated_input)) => Decision::Rewrite { updated_input },
            ("ask", updated_input) => Decision::Ask {
                reason: reason.unwrap_or_default(),
                updated_input,
            },
            ("block", _) => Decision::block(reason.unwrap_or_default()),
            ("stop", _) => Decision::Stop { reason },
            _ => Decision::None,
        };
        Run {
            key: self.key.clone(),
            name: self.name.clone(),
            kind: self.kind,
            status: self.status,
            decision,
            entries: Vec::new(),
            duration: std::time::Duration::from_micros(self.duration_us),
            fuel: None,
            digest: None,
            note: None,
            rejudged: false,
            observed: false,
            unrepeatable: false,
        }
    }
}
