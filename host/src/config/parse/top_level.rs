//! What to say about a key that does not belong at the top of a file.

use super::{claude_code, requires, rules, signers};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::document::{Document, Field, SpannedError, UnknownKey};
use crate::protocol::EventKind;

/// In TOML, a line that is added at the end of a file lands in the file's last table.
pub(super) const MOVE_TO_TOP: &str =
    "it is a setting of the whole file, so move it above the first table";

pub(crate) const ONLY_MANAGED: &str = "allow_managed_hooks_only";
pub(crate) const ONLY_COMPONENTS: &str = "allow_managed_hooks_and_components_only";

/// Whether `key` belongs at the top of a file, and holds no table.
pub(super) fn is_setting(key: &str) -> bool {
    [requires::KEY, signers::KEY, ONLY_MANAGED, ONLY_COMPONENTS].contains(&key)
}

/// The error for a file in which every unknown key is an error.
pub(crate) fn unknown_key(key: &UnknownKey<'_>) -> SpannedError {
    if let Some(message) = claude_code::own_setting(&key.field.name) {
        return SpannedError::new(key.field.at, message);
    }
    if key.valid.contains(&rules::KEY) && rules::holds_misplaced_rules(key.field) {
        return rules::misplaced(key.field);
    }
    match describe_misplaced(key.field) {
        Some((message, fix)) => SpannedError::new(key.field.at, format!("{message}: {fix}")),
        None => key.error(),
    }
}

/// The warning for hooks that are outside the `hooks` table, in a file that allows unknown keys.
pub(crate) fn misplaced_hooks(document: &Document, field: &Field<'_>) -> Option<Diagnostic> {
    let (message, fix) = describe_misplaced(field)?;
    let diagnostic = Diagnostic::new(DiagnosticCode::Misplaced, Effect::HooksSkipped, message);
    Some(diagnostic.at(&document.origin.at(field.at)).with_fix(fix))
}

/// A message and a fix, if `field` looks as if it was meant to hold hooks or rules.
fn describe_misplaced(field: &Field<'_>) -> Option<(String, String)> {
    let key = &*field.name;
    if rules::holds_misplaced_rules(field) {
        let message = format!("the rules under `{key}` will not run from the agent's file");
        let fix = "move them to .hookbox/config.toml or ~/.config/hookbox/config.toml";
        return Some((message, fix.into()));
    }
    if key == "reason" {
        let message = "`reason` is outside any rule, so its rule will not run";
        return Some((
            message.into(),
            "write `[[rule]]` above that rule's keys".into(),
        ));
    }
    if key.eq_ignore_ascii_case("hook") || key.eq_ignore_ascii_case("hooks") {
        let message = format!("nothing under `{key}` will run");
        return Some((message, "did you mean `hooks`?".into()));
    }
    let event = EventKind::ALL
        .into_iter()
        .find(|event| event.name().eq_ignore_ascii_case(key))?;
    Some((
        format!("`{key}` will not run from here"),
        format!("write it as `{event}` in `hooks`"),
    ))
}
