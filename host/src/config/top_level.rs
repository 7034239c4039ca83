//! What to say of a key that does not belong at the top of a file.

use super::decode::Stray;
use super::tree::{Fault, Field};
use crate::protocol::EventKind;

/// For a file in which every unknown key is an error.
pub(super) fn stray(stray: &Stray<'_>) -> Fault {
    misplaced_hooks(stray.field).unwrap_or_else(|| stray.fault())
}

/// Hooks that miss the `hooks` table.
pub(super) fn misplaced_hooks(Field { name, at, .. }: &Field<'_>) -> Option<Fault> {
    let mut events = EventKind::ALL.into_iter();
    let message = match events.find(|event| event.name().eq_ignore_ascii_case(name)) {
        Some(event) => format!("`{name}` will not run from here: write it as `{event}` in `hooks`"),
        None if ["hook", "hooks"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name)) =>
        {
            format!("nothing under `{name}` will run: did you mean `hooks`?")
        }
        None => return None,
    };
    Some(Fault::new(*at, message))
}
