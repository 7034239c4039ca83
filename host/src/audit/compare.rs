//! What differs between a logged decision and the same event judged again.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{HookRun, Record};
use crate::protocol::component::RunDetails;
use crate::protocol::{Decision, Effects, HandlerKind, Override, Run};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Comparison<'a> {
    /// The decision has changed, or the input that the tool would run with.
    pub decision_changed: bool,
    /// The components that have something to show.
    pub hooks: Vec<Change<'a>>,
}

/// One component's logged run and its new one. A side is absent where the component did not run.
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
        // Fuel depends on every byte of the event, so only a whole one can be compared.
        let compare_fuel = !before.incomplete;
        let changes = pair_components(before, after)
            .into_iter()
            .filter_map(|pair| Change::new(pair, after, compare_fuel));
        Self {
            decision_changed: before.decision != after.decision
                || !same_input(
                    before.updated_input.as_deref(),
                    after.updated_input.as_deref(),
                ),
            hooks: changes.collect(),
        }
    }
}

/// A component's logged run and its new one.
#[derive(Clone, Copy)]
struct Pair<'a> {
    before: Option<&'a HookRun>,
    after: Option<&'a HookRun>,
}

/// Pairs runs by key, and what is left by name, because a candidate policy has keys of its own.
fn pair_components<'a>(before: &'a Record, after: &'a Record) -> Vec<Pair<'a>> {
    let is_component = |run: &&HookRun| run.kind == HandlerKind::Wasm;
    let mut unpaired: Vec<_> = before.runs.iter().filter(is_component).collect();
    let mut pairs: Vec<_> = after
        .runs
        .iter()
        .filter(is_component)
        .map(|run| Pair {
            before: None,
            after: Some(run),
        })
        .collect();

    let identities: [fn(&HookRun) -> &str; 2] = [|run| &run.key, |run| &run.name];
    for identity in identities {
        for pair in &mut pairs {
            let (None, Some(new)) = (pair.before, pair.after) else {
                continue;
            };
            let is_same =
                |old: &&HookRun| identity(old) == identity(new) && old.rejudged == new.rejudged;
            if let Some(index) = unpaired.iter().position(is_same) {
                pair.before = Some(unpaired.remove(index));
            }
        }
    }
    pairs.extend(unpaired.into_iter().map(|run| Pair {
        before: Some(run),
        after: None,
    }));
    pairs
}

impl<'a> Change<'a> {
    /// `None` if there is nothing to show. `record` holds the new run.
    fn new(Pair { before, after }: Pair<'a>, record: &Record, compare_fuel: bool) -> Option<Self> {
        // A component that did not run counts as having passed.
        let word = |run: Option<&'a HookRun>| run.map_or("pass", HookRun::word);
        let input = |run: Option<&'a HookRun>| run?.updated_input.as_deref();
        let fuel = |run: Option<&HookRun>| run?.fuel.filter(|_| compare_fuel);
        let refused = matches!(&*record.decision, "block" | "stop");
        let would_act = |run: &HookRun| {
            run.observed && !refused && run.verdict != "none" && run.verdict != record.decision
        };
        let change = Self {
            name: &after.or(before)?.name,
            before,
            after,
            verdict_changed: word(before) != word(after)
                || !same_input(input(before), input(after)),
            fuel_changed: fuel(before).zip(fuel(after)).is_some_and(|(a, b)| a != b),
            would_act: after.is_some_and(would_act),
        };
        (change.verdict_changed || change.fuel_changed || change.would_act).then_some(change)
    }
}

/// Compares two rewritten inputs as values, or as text if one is nested too deeply to parse.
fn same_input(a: Option<&RawValue>, b: Option<&RawValue>) -> bool {
    let (Some(a), Some(b)) = (a, b) else {
        return a.is_none() && b.is_none();
    };
    match (parse(a), parse(b)) {
        (Ok(a), Ok(b)) => a == b,
        _ => a.get() == b.get(),
    }
}

fn parse(input: &RawValue) -> serde_json::Result<Value> {
    serde_json::from_str(input.get())
}

impl Record {
    /// What the command and MCP hooks answered, in the order in which they finished. A replay
    /// reuses these answers, because running the hooks again could do harm.
    pub fn native_runs(&self) -> Vec<Run> {
        let native = self.runs.iter().filter(|run| run.kind != HandlerKind::Wasm);
        let mut runs: Vec<_> = native.map(HookRun::restore).collect();
        runs.sort_by_key(|run| run.duration);
        runs
    }

    /// The exception that passed the same hook as `run`. A candidate policy has keys of its own,
    /// so hooks are compared by name.
    pub fn override_of(&self, run: &Run) -> Option<Override> {
        let mut same_hook = self.runs.iter().filter(|logged| logged.name == run.name);
        same_hook.find_map(|logged| logged.overridden.clone())
    }

    /// Whether every rewritten input can be read back. If not, a replay would lose the rewrite.
    pub(super) fn rewrites_are_readable(&self) -> bool {
        let mut inputs = self
            .runs
            .iter()
            .filter_map(|run| run.updated_input.as_deref());
        inputs.all(|input| parse(input).is_ok())
    }
}

impl HookRun {
    /// The answer of a component that cannot be run again. Its run on a rewritten input matters only
    /// if it objected.
    pub fn restore_answer(&self) -> Option<Run> {
        let run = self.restore();
        (!self.rejudged || run.decision.reason().is_some()).then_some(run)
    }

    /// [`Record::restore`] has checked that the rewritten input parses.
    fn restore(&self) -> Run {
        let reason = self.reason.clone();
        let input = self
            .updated_input
            .as_deref()
            .and_then(|input| parse(input).ok());
        let decision = match (&*self.verdict, input) {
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
            observed: self.observed,
            unrepeatable: false,
            overridden: self.overridden.clone(),
            effects: Effects::default(),
            details: RunDetails::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(key: &str, name: &str, verdict: &str) -> Value {
        json!({"key": key, "name": name, "type": "wasm", "status": "completed",
            "verdict": verdict, "fuel": 1, "duration_us": 1})
    }

    fn line(runs: &[Value]) -> String {
        let record = json!({"version": 1, "time": "2025-01-01T00:00:00Z", "agent": "codex",
            "role": "hook", "project": "/p", "session": null, "event": "Stop", "decision": "none",
            "runs": runs, "incomplete": false, "payload": {"hook_event_name": "Stop"}});
        record.to_string()
    }

    fn record(runs: &[Value]) -> Record {
        serde_json::from_str(&line(runs)).unwrap()
    }

    #[test]
    fn runs_are_paired_by_key_before_name() {
        let before = record(&[run("1", "a", "none"), run("2", "a", "ask")]);
        let after = record(&[run("new", "a", "none"), run("2", "a", "ask")]);
        assert!(Comparison::new(&before, &after).hooks.is_empty());
    }

    #[test]
    fn a_component_that_is_gone_shows_only_if_it_had_a_verdict() {
        let before = record(&[run("1", "passed", "none"), run("2", "asked", "ask")]);
        let after = record(&[]);
        let changes = Comparison::new(&before, &after).hooks;
        let names: Vec<_> = changes.iter().map(|change| change.name).collect();
        assert_eq!(names, ["asked"]);
    }

    #[test]
    fn a_rewrite_that_cannot_be_parsed_is_not_taken_for_none() {
        let mut rewriting = run("1", "a", "allow");
        rewriting["updated_input"] = "DEEP".into();
        let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
        let text = line(&[rewriting]).replace("\"DEEP\"", &deep);
        let before: Record = serde_json::from_str(&text).unwrap();
        let after = record(&[run("1", "a", "allow")]);
        assert!(Comparison::new(&before, &after).hooks[0].verdict_changed);
        assert!(before.restore().is_none() && after.restore().is_some());
    }
}
