//! Writing a session's decisions, and a person's actions, to the audit log.

use std::io;
use std::path::PathBuf;

use super::{Hooks, HostState};
use crate::audit::{Action, Context, Detail, LogFile, Record, Role};
use crate::config::{Config, LogSettings};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{Event, Outcome};

impl Hooks {
    /// Where the log is, whether or not it is on. Without a home there may be no such place.
    #[cfg(feature = "cli")]
    pub(crate) fn log_path(&self) -> Option<PathBuf> {
        self.host.log_path(&self.config.log)
    }

    /// Appends a decision to the log, if that is on. The error is a warning for the user.
    pub(crate) fn log(&self, event: &Event, outcome: &Outcome) -> Result<(), Box<Diagnostic>> {
        let settings = &self.config.log;
        if !(self.host.audit_log && settings.enabled) {
            return Ok(());
        }
        let context = Context {
            agent: self.host.search().agent,
            role: if self.inside_agent() {
                Role::Hook
            } else {
                Role::Host
            },
            project: &self.config.project,
            exit_code: self.host.exit_codes.exit_code_in_event(event),
        };
        let record = Record::new(context, event, outcome, Detail::of(event, settings));
        let appended = self.host.append(settings, record);
        appended.map_err(|cause| Box::new(not_logged("decision", &cause)))
    }
}

impl HostState {
    /// Appends an action to the log, if that is on.
    pub fn log_action(&self, config: &Config, action: Action) {
        if !((self.audit_log || self.log_warnings.is_some()) && config.log.enabled) {
            return;
        }
        let mut parts = action.into_parts().into_iter();
        let appended = parts.try_for_each(|part| {
            self.append(&config.log, Record::of_action(&config.project, part))
        });
        if let Err(cause) = appended {
            let warning = not_logged("change", &cause);
            match self.log_warnings {
                Some(show) => show(&warning),
                None => tracing::warn!("{warning}"),
            }
        }
    }

    fn log_path(&self, settings: &LogSettings) -> Option<PathBuf> {
        match &settings.path {
            Some(path) => Some(path.file.clone()),
            None => Some(self.search.dirs.state.as_ref()?.join("audit.jsonl")),
        }
    }

    fn append(
        &self,
        settings: &LogSettings,
        record: serde_json::Result<Record>,
    ) -> Result<(), String> {
        self.with_log_file(settings, |file| file.append(record?.to_line()?))
    }

    /// Why this user cannot write to the directory in which all users have their logs. This opens
    /// the log as a call would.
    #[cfg(feature = "cli")]
    pub fn shared_log_warning(&self, settings: &LogSettings) -> Option<Diagnostic> {
        let is_shared = settings.path.as_ref()?.shared_dir.is_some();
        if !(settings.enabled && is_shared) {
            return None;
        }
        let opened = self.with_log_file(settings, |file| file.open().map(drop));
        let message = format!("nothing is written to the audit log: {}", opened.err()?);
        Some(unwritable(message))
    }

    fn with_log_file(
        &self,
        settings: &LogSettings,
        action: impl FnOnce(LogFile<'_>) -> io::Result<()>,
    ) -> Result<(), String> {
        let path = self
            .log_path(settings)
            .ok_or("there is no home directory")?;
        let file = LogFile {
            path: &path,
            shared_dir: settings
                .path
                .as_ref()
                .and_then(|it| it.shared_dir.as_deref()),
            max_bytes: settings.max_size,
            keep: settings.keep,
        };
        action(file).map_err(|error| format!("{}: {error}", path.display()))
    }
}

fn not_logged(what: &str, cause: &str) -> Diagnostic {
    unwritable(format!(
        "this {what} applies, but is not in the audit log: {cause}"
    ))
}

fn unwritable(message: String) -> Diagnostic {
    let fix = "fix that, or set `path` or `enabled = false` under `[log]` in hookbox's \
               user configuration. If an administrator has set those, tell them";
    Diagnostic::new(DiagnosticCode::Unwritable, Effect::Advisory, message).with_fix(fix)
}
