//! `doctor --require`: whether each named guard is enforced here.

use serde::Serialize;
use serde_json::Value;

use super::report::{Finding, Level, ProbeStatus, Section};
use crate::agents::inspection::Inspection;
use crate::config::{Hook, PACKS, Source};
use crate::manage::catalog;
use crate::protocol::{Agent, EventKind};
use crate::session::Hooks;
use crate::text::{did_you_mean, excerpt};

/// The layers that a requirement can name, the most authoritative first.
const LAYERS: [Source; 3] = [Source::Managed, Source::User, Source::Project];

const CHANGE_THE_ENTRY: &str = "change that entry, and have it approved unless it is managed";

#[derive(Debug, Serialize)]
pub(crate) struct Requirement {
    /// As it was given.
    pub name: String,
    pub enforced: bool,
    /// The layer of the guard that was judged.
    pub source: Option<Source>,
    /// The agents in which it is enforced.
    pub agents: Vec<Agent>,
    /// Why it is not enforced.
    pub reason: Option<String>,
    pub fix: Option<String>,
}

/// What the other checks have found.
pub(super) struct Evidence<'a> {
    pub own: &'a Hooks,
    /// The finding about each of the hooks in `own`, in their order.
    pub findings: &'a [Finding],
    /// Each agent that was checked, with its section of the report.
    pub agents: Vec<(&'a Inspection, &'a Section)>,
}

type Entry<'a> = (&'a Hook, &'a Finding);

/// Why a guard is not enforced.
struct Gap {
    reason: String,
    fix: Option<String>,
}

impl Gap {
    fn new(reason: impl ToString, fix: impl ToString) -> Self {
        Self {
            reason: reason.to_string(),
            fix: Some(fix.to_string()),
        }
    }
}

impl Requirement {
    pub(super) fn finding(&self) -> Finding {
        let name = excerpt(&self.name, 200);
        if let Some(reason) = &self.reason {
            return Finding {
                level: Level::Problem,
                message: format!("`{name}` is not enforced: {reason}"),
                fix: self.fix.clone(),
            };
        }
        let agents: Vec<_> = self.agents.iter().map(|agent| agent.name()).collect();
        let layer = self.source.map_or("", Source::name);
        let message = format!(
            "`{name}` is enforced in {}, from the {layer} layer",
            agents.join(", ")
        );
        Finding::new(Level::Ok, message)
    }
}

impl Evidence<'_> {
    /// `required` is a guard's name, which may follow a layer's as in `managed:no-prod`, or a key.
    pub fn check(&self, required: &str) -> Requirement {
        let (source, result) = self.judge(required);
        let (agents, gap) = match result {
            Ok(agents) => (agents, None),
            Err(gap) => (Vec::new(), Some(gap)),
        };
        Requirement {
            name: required.to_owned(),
            enforced: gap.is_none(),
            source,
            agents,
            fix: gap.as_ref().and_then(|gap| gap.fix.clone()),
            reason: gap.map(|gap| gap.reason),
        }
    }

    fn judge(&self, required: &str) -> (Option<Source>, Result<Vec<Agent>, Gap>) {
        if let Some(error) = &self.own.config.lockdown {
            let reason = format!("no guard runs, and every call is blocked: {error}");
            return (None, Err(Gap { reason, fix: None }));
        }
        let (layer, name) = split_layer(required);
        // A component, a rule or a command can be called anything, but only a pack is that pack.
        let is_pack = PACKS.contains(&name);
        let is_meant = |hook: &Hook| {
            let has_name = hook.name() == name && (!is_pack || hook.pack().is_some());
            hook.key == required || has_name && layer.is_none_or(|it| it == hook.source)
        };
        let mut results = LAYERS.into_iter().filter_map(|source| {
            let mut entries: Vec<_> = self.own.iter().zip(self.findings).collect();
            entries.retain(|(hook, _)| hook.source == source && is_meant(hook));
            (!entries.is_empty()).then(|| (Some(source), self.judge_entries(&entries)))
        });
        let Some(first) = results.next() else {
            return (None, Err(self.missing(name, layer)));
        };
        // A pack is the same guard in every layer. Any other guard of that name in a later layer
        // may be anything, so it does not stand in for the first.
        if is_pack && first.1.is_err() {
            return results.find(|(_, result)| result.is_ok()).unwrap_or(first);
        }
        first
    }

    /// A guard has an entry for each of its events, and needs one that works for each.
    fn judge_entries(&self, entries: &[Entry<'_>]) -> Result<Vec<Agent>, Gap> {
        let mut events = Vec::new();
        for (hook, finding) in entries {
            let works = |(other, finding): &Entry<'_>| {
                other.event == hook.event && gap_in(other, finding).is_none()
            };
            if let Some(gap) = gap_in(hook, finding).filter(|_| !entries.iter().any(works)) {
                return Err(gap);
            }
            events.push(hook.event);
        }
        if !events.iter().any(|&event| can_refuse(event)) {
            let reason = format!("no hook can refuse anything on {}", events[0]);
            return Err(Gap::new(reason, "add it for PreToolUse"));
        }
        let mut agents = self.agents_that_send(&events)?;
        let applies_in = |agent, hook: &Hook| hook.rule().is_none_or(|it| it.applies_in(agent));
        agents.retain(|&agent| entries.iter().any(|(hook, _)| applies_in(agent, hook)));
        if agents.is_empty() {
            let reason = "its `agent` condition leaves out each agent that was found";
            return Err(Gap::new(reason, CHANGE_THE_ENTRY));
        }
        Ok(agents)
    }

    /// The agents whose `events` reach the hooks that were judged. There is at least one.
    fn agents_that_send(&self, events: &[EventKind]) -> Result<Vec<Agent>, Gap> {
        let mut agents = Vec::new();
        for (inspection, section) in self.agents.iter().filter(|it| reaches(it, events)) {
            let mut others = section.runs_other_hooks.iter();
            let other = others.find(|(sent, _)| events.iter().any(|it| it.runs_on(*sent)));
            if let Some((_, file)) = other {
                let reason = format!(
                    "the command in {} loads other hooks than those checked here, or is an older \
                     hookbox",
                    file.display()
                );
                let fix = "install this hookbox there, and check with the `--system-dir` of that \
                           command";
                return Err(Gap::new(reason, fix));
            }
            agents.push(inspection.agent);
        }
        if agents.is_empty() {
            let reason = "no agent is known to call hookbox for its events";
            return Err(Gap::new(reason, "follow the advice for your agent above"));
        }
        Ok(agents)
    }

    fn missing(&self, name: &str, layer: Option<Source>) -> Gap {
        let place = match layer {
            Some(layer) => format!("the {} layer", layer.name()),
            None => "hookbox's layers".into(),
        };
        let mut reason = format!("no guard of that name is loaded from {place}");
        let names: Vec<_> = self.own.iter().map(Hook::name).collect();
        if let Some(other) = self.own.iter().find(|hook| hook.name() == name) {
            reason = match layer {
                Some(layer) if layer != other.source => reason,
                _ => format!("that pack is not loaded from {place}"),
            };
            reason += &format!(", and the hook at {} only has its name", other.origin);
        } else if let Some(meant) = did_you_mean(name, names.iter().map(String::as_str)) {
            reason += &format!(" (did you mean `{meant}`?)");
        }
        Gap::new(reason, "add it, or see `hookbox list` for what is loaded")
    }
}

/// `recommended` stands for each of its packs, as it does for `add`.
pub(super) fn expand(required: &str) -> Vec<String> {
    if split_layer(required).1 != catalog::RECOMMENDED {
        return vec![required.to_owned()];
    }
    let packs = catalog::RECOMMENDED_PACKS.iter();
    packs
        .map(|pack| required.replace(catalog::RECOMMENDED, pack))
        .collect()
}

fn split_layer(required: &str) -> (Option<Source>, &str) {
    for layer in LAYERS {
        let rest = required.strip_prefix(layer.name());
        if let Some(name) = rest.and_then(|rest| rest.strip_prefix(':')) {
            return (Some(layer), name);
        }
    }
    (None, required)
}

/// What keeps one entry from doing a guard's work.
fn gap_in(hook: &Hook, finding: &Finding) -> Option<Gap> {
    let cause = if finding.level >= Level::Warning {
        return Some(Gap {
            reason: finding.message.clone(),
            fix: finding.fix.clone(),
        });
    } else if hook.is_observed() {
        "is in observe mode"
    } else if hook.runs_in_background() {
        "is `async`, so it cannot decide"
    } else if never_objects(hook) {
        "never blocks or asks"
    } else {
        return None;
    };
    let reason = format!("its entry at {} {cause}", hook.origin);
    Some(Gap::new(reason, CHANGE_THE_ENTRY))
}

/// Whether hookbox can tell that the hook only records, warns or approves.
pub(super) fn never_objects(hook: &Hook) -> bool {
    if let Some(rule) = hook.rule() {
        return !rule.action.guards();
    }
    let (Some(pack), Some(wasm)) = (hook.pack().and_then(catalog::find), hook.wasm()) else {
        return false;
    };
    let settings: Value = serde_json::from_str(&wasm.settings).unwrap_or_default();
    let disabled = settings["disable"].as_array();
    let mut rules = pack.rules.iter();
    settings["action"] == "warn"
        || rules
            .all(|rule| disabled.is_some_and(|names| names.iter().any(|name| *name == rule.name)))
}

fn can_refuse(event: EventKind) -> bool {
    event.rules().guards || event.rules().takes_block
}

/// Whether the agent has one of `events` on which a hook can refuse, and calls hookbox for all of
/// `events` that it has.
fn reaches((inspection, section): &(&Inspection, &Section), events: &[EventKind]) -> bool {
    let mut sent = inspection.agent.adapter().events().to_vec();
    sent.retain(|&sent| events.iter().any(|event| event.runs_on(sent)));
    let arrives = |&event: &EventKind| {
        let mut rows = section.events.iter();
        inspection.working(event).next().is_some()
            && rows.any(|row| row.event == event && row.probe == ProbeStatus::Ok)
    };
    sent.iter().any(|&event| can_refuse(event)) && sent.iter().all(arrives)
}
