//! AX Code's built-in packs, which hookbox's packs of the same names stand in for.

use crate::protocol::{EventKind, OnFailure};

/// One of AX Code's packs, with the settings that make hookbox's pack behave like it.
pub(super) struct Pack {
    pub name: &'static str,
    pub event: EventKind,
    pub matcher: Option<&'static str>,
    pub settings: &'static str,
    pub on_failure: OnFailure,
}

const fn pack(name: &'static str, event: EventKind, matcher: Option<&'static str>) -> Pack {
    Pack {
        name,
        event,
        matcher,
        settings: "{}",
        on_failure: OnFailure::Continue,
    }
}

pub(super) const PACKS: [Pack; 5] = [
    pack(
        "format-after-edit",
        EventKind::PostToolUse,
        Some("edit|write|multiedit|apply_patch"),
    ),
    Pack {
        settings: r#"{"block_force_with_lease":true}"#,
        on_failure: OnFailure::Block,
        ..pack(
            "block-force-push",
            EventKind::PreToolUse,
            Some("bash|monitor"),
        )
    },
    pack("require-tests-on-stop", EventKind::Stop, None),
    Pack {
        settings: r#"{"action":"warn"}"#,
        ..pack(
            "protect-env-files",
            EventKind::PreToolUse,
            Some("read|edit|write|bash"),
        )
    },
    pack("log-bash-commands", EventKind::PreToolUse, Some("bash")),
];
