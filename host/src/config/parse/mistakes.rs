//! Reporting the mistakes in a `hooks` table: as errors where it is read strictly, and otherwise as
//! warnings.

use super::handler::{self, holds_wasm};
use super::{claude_code, rules, top_level};
use crate::config::{HooksReader, ParsedHooks, Strictness};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::document::{Field, Format, SpannedError, UnknownKey};
use crate::protocol::EventKind;
use crate::text::{self, excerpt};

/// Keys of Codex's `hooks` table that are not events.
const CODEX_SETTINGS: [&str; 3] = ["state", "managed_dir", "windows_managed_dir"];

impl HooksReader<'_> {
    pub(super) fn unknown_event(&self, parsed: &mut ParsedHooks, field: &Field<'_>) {
        if self.strictness != Strictness::Lenient && rules::holds_misplaced_rules(field) {
            return self.fail(parsed, None, rules::misplaced(field));
        }
        let name = &*field.name;
        let is_codex_setting = CODEX_SETTINGS.contains(&name);
        let events: Vec<_> = self.events().map(EventKind::name).collect();
        if self.is_strict(&field.node) {
            if parsed.too_many_errors() {
                return;
            }
            let message = if is_codex_setting {
                format!(
                    "`hooks.{name}` is a setting of Codex's: here, use `hookbox trust` and `hookbox disable`"
                )
            } else {
                claude_code::own_event(name)
                    .unwrap_or_else(|| text::unknown_name("event", name, &events))
            };
            self.fail(parsed, None, SpannedError::new(field.at, message));
        } else if !is_codex_setting && parsed.count_unknown_name() {
            let warning = if holds_wasm(&field.node) {
                self.will_not_run(DiagnosticCode::Misplaced, field.at, handler::WASM_BELONGS)
            } else {
                let message = format!(
                    "unknown event `{}`, so its hooks will not run",
                    excerpt(name, 64)
                );
                let fix =
                    claude_code::own_event(name).unwrap_or_else(|| text::suggest(name, &events));
                self.will_not_run(DiagnosticCode::UnknownEvent, field.at, &message)
                    .with_fix(fix)
            };
            parsed.notes.push(warning);
        }
    }

    /// Refuses the first unknown key if `strict`. Otherwise warns of those that look misspelled.
    pub(super) fn check_unknown_keys<'n>(
        &self,
        parsed: &mut ParsedHooks,
        strict: bool,
        keys: impl IntoIterator<Item = UnknownKey<'n>>,
    ) -> Result<(), SpannedError> {
        for key in keys {
            if strict {
                let (name, at) = (&*key.field.name, key.field.at);
                return Err(match claude_code::own_handler_key(name) {
                    Some(message) => SpannedError::new(at, message),
                    None if top_level::is_setting(name) => {
                        let message = format!("unknown key `{name}`: {}", top_level::MOVE_TO_TOP);
                        SpannedError::new(at, message)
                    }
                    None => key.error(),
                });
            }
            if !parsed.count_unknown_name() {
                break;
            }
            if let Some(meant) = key.suggestion() {
                let message = format!("`{}` is ignored", excerpt(&key.field.name, 64));
                let warning = self.advise(DiagnosticCode::UnknownKey, key.field.at, &message);
                parsed
                    .notes
                    .push(warning.with_fix(format_args!("did you mean `{meant}`?")));
            }
        }
        Ok(())
    }

    pub(super) fn will_not_run(
        &self,
        code: DiagnosticCode,
        at: usize,
        message: &str,
    ) -> Diagnostic {
        Diagnostic::new(code, Effect::HooksSkipped, message).at(&self.document.origin.at(at))
    }

    pub(super) fn advise(&self, code: DiagnosticCode, at: usize, message: &str) -> Diagnostic {
        Diagnostic::new(code, Effect::Advisory, message).at(&self.document.origin.at(at))
    }

    /// Refuses a group or hook that cannot run if `strict`. Otherwise skips it with a warning.
    pub(super) fn skip(
        &self,
        parsed: &mut ParsedHooks,
        strict: bool,
        at: usize,
        what: &str,
        cause: &str,
    ) -> Result<(), SpannedError> {
        if strict {
            return Err(SpannedError::new(at, cause));
        }
        let message = format!("{what} will not run: {cause}");
        parsed
            .skipped
            .push(self.will_not_run(DiagnosticCode::Invalid, at, &message));
        Ok(())
    }

    pub(super) fn fail(
        &self,
        parsed: &mut ParsedHooks,
        event: Option<EventKind>,
        error: SpannedError,
    ) {
        if !parsed.too_many_errors() {
            parsed.errors.push((event, self.document.error(error)));
        }
    }

    /// Adds to the message how hooks are written in this format.
    pub(super) fn with_example(&self, mut error: SpannedError, event: EventKind) -> SpannedError {
        error.message += &match self.document.format {
            Format::Json => {
                format!(r#": write "{event}": [{{"hooks": [{{"type": "command", ...}}]}}]"#)
            }
            Format::Toml => format!(
                ": write [[hooks.{event}]], and then each handler under [[hooks.{event}.hooks]]"
            ),
        };
        error
    }
}
