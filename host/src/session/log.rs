//! Writing a session's decisions to the audit log.

use std::path::PathBuf;

use super::Hooks;
use crate::audit::{Context, Detail, LogFile, Record, Role};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{Event, Outcome};

impl Hooks {
    /// Where the log is, whether or not it is on. Without a home there may be no such place.
    pub(crate) fn log_path(&self) -> Option<PathBuf> {
        let state = self.host.search().dirs.state.as_ref();
        let configured = self.config.log.path.clone();
        configured.or_else(|| Some(state?.join("audit.jsonl")))
    }

    /// Appends a decision to the log, if that is on. The error is a warning for the user.
    pub(crate) fn log(&self, event: &Event, outcome: &Outcome) -> Result<(), Box<Diagnostic>> {
        let settings = &self.config.log;
        if !(self.host.audit_log && settings.enabled) {
            return Ok(());
        }
        let failure = |cause: &str| {
            let message = format!("this decision applies, but is not in the audit log: {cause}");
            let fix = "fix that, or set `path` or `enabled = false` under `[log]` in hookbox's \
                       user configuration";
            Box::new(
                Diagnostic::new(DiagnosticCode::Unwritable, Effect::Advisory, message)
                    .with_fix(fix),
            )
        };
        let path = self
            .log_path()
            .ok_or_else(|| failure("there is no home directory"))?;
        let file = LogFile {
            path: &path,
            max_bytes: settings.max_size,
            keep: settings.keep,
        };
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
        let detail = if settings.full {
            Detail::Full
        } else {
            Detail::Usual
        };
        let line = Record::new(context, event, outcome, detail).and_then(|record| record.to_line());
        line.map_err(Into::into)
            .and_then(|line| file.append(line))
            .map_err(|error| failure(&format!("{}: {error}", path.display())))
    }
}
