//! Choosing the records that `log` and `replay` read.

use std::collections::HashSet;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context as _;

use crate::audit::{Action, AffectedHook, HookRun, Reader, Record};
use crate::protocol::Agent;

/// Which records to read. A record must meet every condition that is set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// The event's name, in any case.
    pub event: Option<String>,
    /// The event's decision or, if `hook` is set, that hook's verdict.
    pub decision: Option<String>,
    /// A hook's name, or a part of its key.
    pub hook: Option<String>,
    /// The start of the session's id.
    pub session: Option<String>,
    pub agent: Option<Agent>,
    pub project: Option<PathBuf>,
    pub since: Option<SystemTime>,
    /// Of the records that meet the other conditions, keep only this many, the newest.
    pub last: Option<usize>,
    /// Read what people did too, and not only the agents' events.
    pub with_actions: bool,
}

impl Filter {
    /// Whether `run` is a run of the hook that the filter names. Without a hook, every run is.
    pub fn matches_hook(&self, run: &HookRun) -> bool {
        match &self.hook {
            Some(hook) => run.name == *hook || run.key.contains(hook),
            None => true,
        }
    }

    fn matches_decision(&self, logged: &str) -> bool {
        match self.decision.as_deref() {
            // `log` shows a hook's `none` as `pass`.
            Some("pass") => matches!(logged, "pass" | "none"),
            Some(wanted) => wanted == logged,
            None => true,
        }
    }

    /// An action has no decision and no agent, whatever its line says for the sake of old readers.
    fn matches_action(&self, action: &Action) -> bool {
        let names = |wanted: &String| {
            let has_key = |hook: &AffectedHook| hook.key.iter().any(|key| key.contains(wanted));
            let mut hooks = action.hooks.iter();
            hooks.any(|hook| hook.name == *wanted || has_key(hook))
        };
        self.decision.is_none() && self.agent.is_none() && self.hook.as_ref().is_none_or(names)
    }

    /// Checks every condition except `project` and `last`.
    fn matches(&self, record: &Record) -> bool {
        let is_about_it = if let Some(action) = &record.action {
            self.matches_action(action)
        } else if self.hook.is_some() {
            let mut runs = record.runs.iter().filter(|run| self.matches_hook(run));
            runs.any(|run| self.matches_decision(&run.verdict))
        } else {
            self.matches_decision(&record.decision)
        };
        let is_event = |name: &str| record.event.eq_ignore_ascii_case(name);
        let session = record.session.as_deref().unwrap_or_default();
        let is_session = |start: &str| session.starts_with(start);
        is_about_it
            && self.event.as_deref().is_none_or(is_event)
            && self.session.as_deref().is_none_or(is_session)
            && self.agent.is_none_or(|agent| record.agent == agent)
            && self.since.is_none_or(|since| record.time >= since)
    }
}

/// What makes a session one: a policy has one state for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SessionKey {
    agent: Agent,
    project: String,
    id: Option<String>,
}

impl SessionKey {
    pub fn of(record: &Record) -> Self {
        Self {
            agent: record.agent,
            project: record.project.clone(),
            id: record.session.clone(),
        }
    }
}

/// The records of a log that a filter matches, read one at a time, oldest first.
pub(crate) struct Selection {
    path: PathBuf,
    reader: Reader,
    filter: Filter,
    /// The paths under which the filter's project may have been logged.
    project_paths: Option<Vec<PathBuf>>,
    /// How many records have matched so far, including those that `last` leaves out.
    matched: usize,
    /// How many of the first matches `last` leaves out.
    to_skip: usize,
}

impl Selection {
    /// Opens the log at `path` and its rotated files. A log that does not exist has no records.
    pub fn open(path: PathBuf, filter: Filter) -> anyhow::Result<Self> {
        let mut selection = Self {
            reader: Reader::open(&path).with_context(|| cannot_read(&path))?,
            project_paths: filter.project.as_deref().map(equivalent_paths),
            path,
            filter,
            matched: 0,
            to_skip: 0,
        };
        // Reading the log twice takes no more memory, however many records are asked for.
        if let Some(last) = selection.filter.last {
            while selection.next_record()?.is_some() {}
            selection.to_skip = selection.matched.saturating_sub(last);
            selection.rewind()?;
        }
        Ok(selection)
    }

    pub fn next_record(&mut self) -> anyhow::Result<Option<Record>> {
        while let Some((record, is_selected)) = self.next_of_all()? {
            if is_selected {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// The log's next record, and whether it is selected.
    pub fn next_of_all(&mut self) -> anyhow::Result<Option<(Record, bool)>> {
        let record = loop {
            let next = self.reader.next_record();
            match next.with_context(|| cannot_read(&self.path))? {
                Some(record) if record.action.is_some() && !self.filter.with_actions => {}
                Some(record) => break record,
                None => return Ok(None),
            }
        };
        let matches = self.filter.matches(&record) && self.is_in_project(&record);
        if matches {
            self.matched += 1;
        }
        Ok(Some((record, matches && self.matched > self.to_skip)))
    }

    /// The sessions that have a selected record. This reads the log, and goes back to its start.
    pub fn sessions(&mut self) -> anyhow::Result<HashSet<SessionKey>> {
        let mut sessions = HashSet::new();
        while let Some(record) = self.next_record()? {
            sessions.insert(SessionKey::of(&record));
        }
        self.rewind()?;
        Ok(sessions)
    }

    fn rewind(&mut self) -> anyhow::Result<()> {
        self.matched = 0;
        let rewound = self.reader.rewind();
        rewound.with_context(|| cannot_read(&self.path))
    }

    fn is_in_project(&self, record: &Record) -> bool {
        match &self.project_paths {
            Some(paths) => paths.iter().any(|path| path == Path::new(&record.project)),
            None => true,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// The reader knows how far it has come, and which lines it could not read.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    pub fn has_matched(&self) -> bool {
        self.matched > 0
    }
}

/// `dir` as an absolute path, and also with its symbolic links resolved if it still exists.
fn equivalent_paths(dir: &Path) -> Vec<PathBuf> {
    let mut paths = vec![path::absolute(dir).unwrap_or_else(|_| dir.to_owned())];
    paths.extend(dunce::canonicalize(dir));
    paths
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read the log {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manage::log::sample_log;

    /// The lines of the sample log, counted from 0, that the filter selects after `change`.
    fn selected(change: impl FnOnce(&mut Filter)) -> Vec<usize> {
        let times = |filter| {
            let mut selection = Selection::open(sample_log(), filter).unwrap();
            let records = std::iter::from_fn(move || selection.next_record().unwrap());
            records.map(|record| record.time).collect::<Vec<_>>()
        };
        let mut filter = Filter::default();
        change(&mut filter);
        let all = times(Filter::default());
        let line_of = |time| all.iter().position(|it| *it == time).unwrap();
        times(filter).into_iter().map(line_of).collect()
    }

    #[test]
    fn a_decision_is_the_events_unless_a_hook_is_named() {
        assert_eq!(selected(|it| it.decision = Some("block".into())), [1]);
        let blocked_by_the_observer = selected(|it| {
            it.decision = Some("block".into());
            it.hook = Some("no-prod-db".into());
        });
        assert_eq!(blocked_by_the_observer, [4]);
    }

    #[test]
    fn pass_is_another_word_for_none() {
        let with = |word: &str| selected(|it| it.decision = Some(word.into()));
        assert_eq!(with("pass").len(), 3);
        assert_eq!(with("pass"), with("none"));
    }

    #[test]
    fn last_counts_only_the_records_that_match() {
        let last_tool_calls = selected(|it| {
            it.event = Some("pretooluse".into());
            it.last = Some(2);
        });
        assert_eq!(last_tool_calls, [2, 4]);
        assert_eq!(selected(|it| it.last = Some(99)), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn a_log_that_does_not_exist_is_empty() {
        let dir = tempfile::tempdir().unwrap();
        let mut selection = Selection::open(dir.path().join("none"), Filter::default()).unwrap();
        assert!(selection.next_record().unwrap().is_none());
        assert!(!selection.has_matched());
    }
}
