//! hookbox's entries in one settings file: finding, adding and removing them.

use serde_json::{Value, json};

use super::{Document, Scope, line};
use crate::config::ConfigError;
use crate::protocol::{Agent, EventKind};

/// A handler that calls `hookbox hook`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub event: EventKind,
    pub handler: Value,
    /// The matcher that keeps some events from it.
    matcher: Option<String>,
    /// A person wrote it, so `install` and `uninstall` leave it alone.
    pub by_hand: bool,
    pub line: String,
    /// The list that holds its group, and the group's index. In AX Code an entry is its own group.
    list: String,
    group: usize,
    /// Its index, and the number of handlers, in a group that it shares.
    shared: Option<(usize, usize)>,
}

impl Entry {
    /// What keeps `agent` from sending it every event, or from heeding its answer.
    pub fn weakness(&self, agent: Agent) -> Option<String> {
        let is_set = |key: &&str| self.handler.get(key).is_some_and(|value| *value != false);
        let keys: &[&str] = match agent {
            Agent::Codex => &["async"],
            Agent::ClaudeCode => &["async", "asyncRewake", "if"],
            Agent::AxCode => &[],
        };
        let is_matched = agent == Agent::AxCode || self.event.rules().matcher_field.is_some();
        if let Some(matcher) = self.matcher.as_ref().filter(|_| is_matched) {
            Some(format!(
                "sees only what its matcher {matcher:?} lets through"
            ))
        } else if let Some(key) = keys.iter().copied().find(is_set) {
            Some(format!("is weakened by `{key}`"))
        } else if agent == Agent::AxCode && !is_set(&"protocol") {
            Some("lacks `protocol`, so its answer is not read".into())
        } else {
            let asks_for = format!("--agent {agent}");
            (!self.line.contains(&asks_for)).then(|| format!("does not say `{asks_for}`"))
        }
    }
}

/// Codex knows an approved hook by its position, so a group that others follow leaves this behind.
fn placeholder() -> Value {
    json!({
        "description": "hookbox was here. Removing this makes Codex ask again about later hooks.",
        "hooks": [],
    })
}

fn list_of(agent: Agent, event: EventKind) -> String {
    match agent {
        Agent::AxCode => "/hooks".into(),
        _ => format!("/hooks/{event}"),
    }
}

/// Every entry, in the order of events.
pub(super) fn find(document: &Document, agent: Agent) -> Vec<Entry> {
    let events = EventKind::ALL.into_iter();
    (events.flat_map(|event| of_event(document, agent, event))).collect()
}

pub(super) fn of_event(document: &Document, agent: Agent, event: EventKind) -> Vec<Entry> {
    let list = list_of(agent, event);
    let mut entries = Vec::new();
    for (position, group) in document.list(&list).iter().enumerate() {
        let handlers = match agent {
            Agent::AxCode if group["event"] == event.name() => std::slice::from_ref(group),
            Agent::AxCode => continue,
            _ => document.list(&format!("{list}/{position}/hooks")),
        };
        let matcher = (group["matcher"].as_str()).filter(|text| !matches!(*text, "" | "*"));
        for (index, handler) in handlers.iter().enumerate() {
            entries.extend(line::call(handler).map(|line| Entry {
                event,
                handler: handler.clone(),
                matcher: matcher.map(str::to_owned),
                by_hand: !line.contains(&format!(" --event {event}")),
                line,
                list: list.clone(),
                group: position,
                shared: (handlers.len() > 1).then_some((index, handlers.len())),
            }));
        }
    }
    entries
}

/// Edits one file, and collects what the user should know of it.
pub(super) struct Editor<'a> {
    document: &'a mut Document,
    agent: Agent,
    /// The agent's approvals of this file's hooks go by position.
    positional: bool,
    notes: &'a mut Vec<String>,
}

impl<'a> Editor<'a> {
    pub fn new(
        document: &'a mut Document,
        agent: Agent,
        scope: Scope,
        notes: &'a mut Vec<String>,
    ) -> Self {
        Self {
            document,
            agent,
            positional: (agent, scope) == (Agent::Codex, Scope::User),
            notes,
        }
    }

    /// Leaves `handler` as the one entry for `event`. Nothing else changes its place.
    pub fn register(&mut self, event: EventKind, handler: &Value) -> Result<(), ConfigError> {
        let entries = of_event(self.document, self.agent, event);
        if entries.iter().any(|entry| entry.by_hand) {
            return self.unregister(event);
        }
        // A matcher that others share is theirs, so the entry moves out from under it.
        let can_stay = |entry: &Entry| entry.shared.is_none() || entry.matcher.is_none();
        let kept = entries.iter().position(can_stay);
        self.remove(event, kept)?;

        let list = list_of(self.agent, event);
        let groups = self.document.list(&list);
        let vacant = groups.iter().position(|group| *group == placeholder());
        let entry = of_event(self.document, self.agent, event).pop();
        let position = (entry.as_ref().map(|entry| entry.group).or(vacant)).unwrap_or(groups.len());
        let group = format!("{list}/{position}");
        match (self.agent, entry.and_then(|entry| entry.shared)) {
            (Agent::AxCode, _) => self.document.set(&group, handler),
            (_, Some((index, _))) => {
                (self.document).set(&format!("{group}/hooks/{index}"), handler)
            }
            (_, None) => self.document.set(&group, &json!({"hooks": [handler]})),
        }
    }

    pub fn unregister(&mut self, event: EventKind) -> Result<(), ConfigError> {
        let entries = of_event(self.document, self.agent, event);
        if entries.iter().any(|entry| entry.by_hand) {
            self.note(format!(
                "its own {event} entry for hookbox was left as it is"
            ));
        }
        self.remove(event, None)
    }

    /// Removes the entries that `install` wrote, the last first, except the one at `kept`.
    fn remove(&mut self, event: EventKind, kept: Option<usize>) -> Result<(), ConfigError> {
        let count = of_event(self.document, self.agent, event).len();
        for at in (0..count).rev().filter(|at| Some(*at) != kept) {
            let entry = of_event(self.document, self.agent, event)
                .into_iter()
                .nth(at);
            if let Some(entry) = entry.filter(|entry| !entry.by_hand) {
                self.remove_entry(&entry)?;
            }
        }
        Ok(())
    }

    fn remove_entry(&mut self, entry: &Entry) -> Result<(), ConfigError> {
        let (list, event) = (&entry.list, entry.event);
        let group = format!("{list}/{}", entry.group);
        if let Some((index, handlers)) = entry.shared {
            if self.positional && index + 1 < handlers {
                self.note(format!(
                    "the {event} hooks that followed hookbox in its group have moved up: approve \
                     them again with /hooks in Codex"
                ));
            }
            return self.document.remove(&format!("{group}/hooks/{index}"));
        }
        if self.positional && entry.group + 1 < self.document.list(list).len() {
            self.note(format!(
                "an empty group stays under {event}, so that the hooks after it stay approved"
            ));
            return self.document.set(&group, &placeholder());
        }
        self.document.remove(&group)?;
        while let [earlier @ .., last] = self.document.list(list)
            && *last == placeholder()
        {
            self.document.remove(&format!("{list}/{}", earlier.len()))?;
        }
        Ok(())
    }

    fn note(&mut self, note: String) {
        let file = self.document.path.display();
        self.notes.push(format!("{file}: {note}"));
    }
}
