//! Cursor has no adapter, but it starts the hooks in Claude Code's settings with payloads of its
//! own. hookbox cannot read those, and blocking them would lock the user out of Cursor.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ax_code::AxCode;
use super::wire::Wire as _;

const WARNING: &str = "hookbox does not guard Cursor, so no hook checked this event. Cursor may \
    have found hookbox in Claude Code's settings: switch off third-party configuration in Cursor's \
    settings to end this warning.";

/// The fields that tell Cursor's payload from the others. They count only at the top level, where
/// only AX Code puts text that a model chose.
#[derive(Deserialize)]
struct Marks {
    cursor_version: String,
    conversation_id: Option<IgnoredAny>,
    hook_event_name: Option<String>,
}

/// What to tell the user, if `stdin` comes from an agent that hookbox knows and does not guard.
pub(crate) fn unguarded_agent_warning(stdin: &[u8]) -> Option<&'static str> {
    // AX Code names the event in a variable, and its whole payload is the model's arguments.
    let is_from_ax_code = AxCode.event_name(stdin).is_some();
    (!is_from_ax_code && is_from_cursor(stdin)).then_some(WARNING)
}

fn is_from_cursor(stdin: &[u8]) -> bool {
    let text = String::from_utf8_lossy(stdin);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    // The search spares every other call a second parse. serde would also take an array for `Marks`.
    if !text.starts_with('{') || !text.contains("\"cursor_version\"") {
        return false;
    }
    serde_json::from_str(text).is_ok_and(|marks: Marks| {
        // A match switches every guard off, so the version alone is not enough.
        let name = marks.hook_event_name.unwrap_or_default();
        let is_camel_case = name.starts_with(|first: char| first.is_ascii_lowercase());
        !marks.cursor_version.is_empty() && (is_camel_case || marks.conversation_id.is_some())
    })
}
