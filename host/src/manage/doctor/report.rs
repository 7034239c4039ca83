//! What `doctor` found. The JSON of these types is what `doctor --json` prints.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Serialize, Serializer};

use super::required::Requirement;
use crate::diagnostic::{Diagnostic, Effect};
use crate::protocol::EventKind;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    /// Whether there is no [`Level::Problem`].
    pub ok: bool,
    /// Whether a hook that can refuse a call or a prompt is configured, trusted and enforced.
    pub has_guard: bool,
    /// Whether hookbox is installed in any of the agents that were checked.
    #[serde(skip)]
    pub is_installed: bool,
    pub sections: Vec<Section>,
    /// One for each name that was required.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<Requirement>,
}

/// The findings about one agent, or about hookbox's own hooks.
#[derive(Debug, Serialize)]
pub(crate) struct Section {
    pub name: &'static str,
    pub findings: Vec<Finding>,
    pub events: Vec<EventStatus>,
    /// The event and the file of each entry whose hookbox loads other hooks than this process does.
    #[serde(skip)]
    pub runs_other_hooks: Vec<(EventKind, PathBuf)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Finding {
    pub level: Level,
    pub message: String,
    /// `None` if nothing is wrong, or if the message already says what to do.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Ok,
    Note,
    Warning,
    /// A guard would not run, or would block everything.
    Problem,
}

/// Whether one of an agent's events reaches hookbox.
#[derive(Debug, Serialize)]
pub(crate) struct EventStatus {
    pub event: EventKind,
    pub probe: ProbeStatus,
    /// When the agent last sent the event, according to the log.
    #[serde(serialize_with = "serialize_time")]
    pub last_seen: Option<SystemTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ProbeStatus {
    Ok,
    Failed,
    /// The command is in a project's file that the user has not trusted, so it was not run.
    Skipped,
}

impl Report {
    pub(super) fn new(
        mut sections: Vec<Section>,
        required: Vec<Requirement>,
        has_guard: bool,
        is_installed: bool,
    ) -> Self {
        if !required.is_empty() {
            sections.push(Section {
                findings: required.iter().map(Requirement::finding).collect(),
                ..Section::new("required")
            });
        }
        let mut report = Self {
            ok: true,
            has_guard,
            is_installed,
            sections,
            required,
        };
        report.ok = report.count(Level::Problem) == 0;
        report
    }

    pub fn count(&self, level: Level) -> usize {
        let findings = self.sections.iter().flat_map(|section| &section.findings);
        findings.filter(|it| it.level == level).count()
    }
}

impl Section {
    pub(super) fn new(name: &'static str) -> Self {
        Self {
            name,
            findings: Vec::new(),
            events: Vec::new(),
            runs_other_hooks: Vec::new(),
        }
    }

    /// Adds `finding`, unless an earlier one has the same message and the same fix.
    pub(super) fn add(&mut self, finding: Finding) {
        let is_same = |it: &Finding| it.message == finding.message && it.fix == finding.fix;
        if !self.findings.iter().any(is_same) {
            self.findings.push(finding);
        }
    }
}

impl Finding {
    pub(super) fn new(level: Level, message: impl ToString) -> Self {
        Self {
            level,
            message: message.to_string(),
            fix: None,
        }
    }

    pub(super) fn with_fix(mut self, fix: impl ToString) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    pub(super) fn from_diagnostic(level: Level, diagnostic: &Diagnostic) -> Self {
        let location = match (diagnostic.file(), diagnostic.line()) {
            (Some(file), Some(line)) => format!("{}:{line}: ", file.display()),
            (Some(file), None) => format!("{}: ", file.display()),
            (None, _) => String::new(),
        };
        Self {
            level,
            message: location + diagnostic.message(),
            fix: diagnostic.fix().map(str::to_owned),
        }
    }
}

impl Level {
    /// A problem if `is_serious`, and otherwise a warning.
    pub(super) fn problem_if(is_serious: bool) -> Self {
        if is_serious {
            Self::Problem
        } else {
            Self::Warning
        }
    }

    pub(super) fn of(effect: Effect) -> Self {
        match effect {
            Effect::CallsBlocked | Effect::NoSession | Effect::HooksSkipped => Self::Problem,
            Effect::ApprovedCopyRuns | Effect::Advisory => Self::Warning,
        }
    }
}

impl ProbeStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

fn serialize_time<S: Serializer>(time: &Option<SystemTime>, to: S) -> Result<S::Ok, S::Error> {
    time.map(|time| humantime::format_rfc3339_seconds(time).to_string())
        .serialize(to)
}
