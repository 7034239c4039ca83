//! The flags with which `log` and `replay` choose events.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::ensure;

use crate::cli::options::GlobalArgs;
use crate::cli::terminal;
use crate::manage::log::{Filter, Selection, UserLog};
use crate::protocol::Agent;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters")]
pub(in crate::cli) struct FilterArgs {
    /// Only events with this name, such as PreToolUse
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Only events with this decision. With --hook, only events where that hook gave this verdict
    #[arg(long, value_parser = ["none", "pass", "allow", "rewrite", "ask", "block", "stop"])]
    decision: Option<String>,
    /// Only events on which this hook ran. Give its name, or a part of its key
    #[arg(long, value_name = "KEY")]
    hook: Option<String>,
    /// Only events of the session whose id starts with this text
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only events from this agent
    #[arg(long, value_enum)]
    agent: Option<Agent>,
    /// Only events newer than this age (30m, 7d) or UTC time (2026-01-31, 2026-01-31T09:00:00)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<SystemTime>,
    /// Only the last N events that match the other filters
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<usize>,
    /// Read this log file, and its rotated files, instead of your own log
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

impl FilterArgs {
    /// The agents' events that match.
    pub fn open(&self, global: &GlobalArgs) -> anyhow::Result<Selection> {
        self.select(self.filter(global), global)
    }

    /// The events and the actions that match.
    pub fn open_with_actions(&self, global: &GlobalArgs) -> anyhow::Result<Selection> {
        let filter = Filter {
            with_actions: true,
            ..self.filter(global)
        };
        self.select(filter, global)
    }

    fn filter(&self, global: &GlobalArgs) -> Filter {
        Filter {
            event: self.event.clone(),
            decision: self.decision.clone(),
            hook: self.hook.clone(),
            session: self.session.clone(),
            agent: self.agent,
            project: global.project.clone(),
            since: self.since,
            last: self.last,
            with_actions: false,
        }
    }

    fn select(&self, filter: Filter, global: &GlobalArgs) -> anyhow::Result<Selection> {
        if let Some(file) = &self.file {
            ensure!(file.exists(), "{} does not exist", file.display());
            return Selection::open(file.clone(), filter);
        }
        let log = UserLog::find(global.builder(), &global.start_dir())?;
        if !log.enabled {
            terminal::note("logging is turned off, by `enabled = false` under `[log]`");
        }
        Selection::open(log.path, filter)
    }
}

/// Says on stderr which lines could not be read, and why there was no event if there was none.
pub(in crate::cli) fn report_skipped_lines(selection: &Selection) {
    let (path, reader) = (selection.path().display(), selection.reader());
    if reader.unreadable > 0 {
        terminal::warn(format_args!(
            "{path}: skipped lines that are incomplete or were not written by hookbox: {}",
            reader.unreadable
        ));
    }
    if reader.newer > 0 {
        terminal::warn(format_args!(
            "{path}: skipped lines in a newer format: {}. Update hookbox to read them",
            reader.newer
        ));
    }
    if reader.total_bytes == 0 {
        terminal::note(format_args!(
            "{path} has no events yet. `hookbox hook` and `hookbox serve` write to it; \
             `hookbox dispatch` does not"
        ));
    } else if !selection.has_matched() {
        terminal::note(format_args!("no event in {path} matches the filters"));
    }
}

fn parse_since(text: &str) -> Result<SystemTime, &'static str> {
    if let Ok(age) = humantime::parse_duration(text) {
        let since = SystemTime::now().checked_sub(age);
        return Ok(since.unwrap_or(SystemTime::UNIX_EPOCH));
    }
    // The seconds, or the whole time of day, may be left out.
    ["", ":00", " 00:00:00"]
        .iter()
        .find_map(|rest| humantime::parse_rfc3339_weak(&format!("{text}{rest}")).ok())
        .ok_or("expected an age such as 30m or 7d, or a time such as 2026-01-31T09:00:00")
}
