//! Which records `log` and `replay` read.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context as _, bail};

use crate::Agent;
use crate::audit::{HookRun, Reader, Record};
use crate::cli::options::GlobalArgs;
use crate::cli::terminal::complain;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Which events")]
pub(in crate::cli) struct Selection {
    /// Only this event, such as PreToolUse
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Only this decision or, with --hook, this verdict of that hook
    #[arg(long, value_parser = ["none", "pass", "allow", "rewrite", "ask", "block", "stop"])]
    decision: Option<String>,
    /// Only events that this hook judged: its name, or a part of its key
    #[arg(long, value_name = "KEY")]
    hook: Option<String>,
    /// Only the session whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this agent's events
    #[arg(long, value_enum)]
    agent: Option<Agent>,
    /// Only since this long ago (30m, 7d) or since this time in UTC (2026-01-31, 2026-01-31T09:00:00)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<SystemTime>,
    /// Only the last N of the events that the other filters leave
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<usize>,
    /// Read this log, and its rotated files, instead of your own
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

/// The selected records, oldest first.
pub(in crate::cli) struct Records<'a> {
    pub reader: Reader,
    selection: &'a Selection,
    /// As given, and with links resolved.
    project: Option<[PathBuf; 2]>,
    path: PathBuf,
    to_skip: usize,
    found: usize,
}

impl Selection {
    pub fn open(&self, global: &GlobalArgs) -> anyhow::Result<Records<'_>> {
        let path = match &self.file {
            Some(file) if !file.exists() => bail!("{} does not exist", file.display()),
            Some(file) => file.clone(),
            None => users_log(global)?,
        };
        let project = global.project.as_deref().map(|dir| {
            [std::path::absolute(dir), dunce::canonicalize(dir)]
                .map(|path| path.unwrap_or_else(|_| dir.to_owned()))
        });
        let mut records = Records {
            reader: Reader::open(&path).with_context(|| cannot_read(&path))?,
            selection: self,
            project,
            path,
            to_skip: 0,
            found: 0,
        };
        // Counting first keeps memory flat, however many are asked for.
        if let Some(last) = self.last {
            while records.next()?.is_some() {}
            records.to_skip = std::mem::take(&mut records.found).saturating_sub(last);
            (records.reader.rewind()).with_context(|| cannot_read(&records.path))?;
        }
        Ok(records)
    }

    /// Whether `--hook` leaves this run in.
    pub fn names(&self, run: &HookRun) -> bool {
        (self.hook.as_ref()).is_none_or(|hook| run.name == *hook || run.key.contains(hook))
    }

    fn admits(&self, record: &Record) -> bool {
        let is_wanted = |word: &str| {
            let wanted = self.decision.as_deref();
            wanted.is_none_or(|wanted| wanted == word || (wanted, word) == ("pass", "none"))
        };
        let decided = match self.hook {
            Some(_) => (record.runs.iter()).any(|run| self.names(run) && is_wanted(&run.verdict)),
            None => is_wanted(&record.decision),
        };
        let session = record.session.as_deref().unwrap_or_default();
        decided
            && (self.event.as_ref()).is_none_or(|name| record.event.eq_ignore_ascii_case(name))
            && (self.session.as_ref()).is_none_or(|id| session.starts_with(id))
            && self.agent.is_none_or(|agent| record.agent == agent)
            && self.since.is_none_or(|since| record.time >= since)
    }
}

impl Records<'_> {
    pub fn next(&mut self) -> anyhow::Result<Option<Record>> {
        while let Some(record) =
            (self.reader.next_record()).with_context(|| cannot_read(&self.path))?
        {
            let is_here = |dirs: &[PathBuf; 2]| dirs.contains(&PathBuf::from(&record.project));
            if self.selection.admits(&record) && self.project.as_ref().is_none_or(is_here) {
                self.found += 1;
                if self.found > self.to_skip {
                    return Ok(Some(record));
                }
            }
        }
        Ok(None)
    }

    /// Says on stderr what could not be read, or why there was nothing.
    pub fn report_gaps(&self) {
        let path = self.path.display();
        if let count @ 1.. = self.reader.unreadable {
            let what = format!("lines of {path} that are cut short or not hookbox's: {count}");
            complain("warning", format_args!("skipped {what}"));
        }
        if let count @ 1.. = self.reader.newer {
            let what = format!("lines of {path} in a newer format: {count}");
            complain(
                "warning",
                format_args!("skipped {what}; update hookbox to read them"),
            );
        }
        if self.reader.total_bytes == 0 {
            let writers = "`hookbox hook` and `hookbox serve` write it; `dispatch` does not";
            complain(
                "note",
                format_args!("nothing is logged in {path}: {writers}"),
            );
        } else if self.found == 0 {
            complain("note", format_args!("no event in {path} matches"));
        }
    }
}

fn users_log(global: &GlobalArgs) -> anyhow::Result<PathBuf> {
    let hooks = (global.builder().inside_agent().one_shot().build()).load(global.start_dir())?;
    if !hooks.config.log.enabled {
        complain(
            "note",
            "the log is turned off: `enabled = false` under `[log]`",
        );
    }
    (hooks.log_path()).context("there is no home directory, so no log: name one with --file")
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read the log {}", path.display())
}

fn parse_since(text: &str) -> Result<SystemTime, &'static str> {
    if let Ok(age) = humantime::parse_duration(text) {
        return Ok((SystemTime::now().checked_sub(age)).unwrap_or(SystemTime::UNIX_EPOCH));
    }
    let mut completed = ["", ":00", " 00:00:00"]
        .iter()
        .map(|rest| format!("{text}{rest}"));
    (completed.find_map(|time| humantime::parse_rfc3339_weak(&time).ok()))
        .ok_or("expected an age such as 30m or 7d, or a time such as 2026-01-31T09:00:00")
}
