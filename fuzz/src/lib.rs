//! What each fuzz target does with its input. `.ci/fuzz` runs them.
//!
//! The host's parsers are private, so their targets are in its hidden `fuzzing` module.

pub use hookbox::fuzzing::{configuration, event, hook_output, rule, signature, template};
use hookbox_packs::{
    BlockDestructive, BlockForcePush, BlockPipeToShell, FormatAfterEdit, ProtectEnvFiles,
    ProtectHooks,
};
use hookbox_sdk::Policy as _;
use serde_json::json;

/// A patch, in Codex's format and as a unified diff.
pub fn patch(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let event = hookbox_sdk::Event::tool("apply_patch", json!({"command": text}));
    let _ = ProtectEnvFiles::default().judge(&event);
    let _ = FormatAfterEdit::default().judge(&event.with_kind(hookbox_sdk::EventKind::PostToolUse));
    hookbox_sdk::Event::bash(format!("git apply <<'END'\n{text}\nEND")).files();
}

/// Shell text. Whatever it is, it cannot hide a force-push on the line before it.
pub fn shell(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let event = hookbox_sdk::Event::bash(&*text);
    let _ = BlockDestructive::default().judge(&event);
    let _ = BlockPipeToShell::default().judge(&event);
    let _ = ProtectEnvFiles::default().judge(&event);
    let _ = ProtectHooks::default().judge(&event);
    let after_a_push = hookbox_sdk::Event::bash(format!("git push -f\n{text}"));
    assert!(BlockForcePush::default().judge(&after_a_push).is_block());
}

/// The same text as PowerShell and as cmd. Neither can hide a force-push on the line before it.
pub fn powershell(input: &[u8]) {
    let text = format!("git push -f\n{}", String::from_utf8_lossy(input));
    for event in [
        hookbox_sdk::Event::tool("PowerShell", json!({"command": text})),
        hookbox_sdk::Event::bash(format!("cmd <<'END'\n{text}\nEND")),
    ] {
        let _ = BlockDestructive::default().judge(&event);
        let _ = BlockPipeToShell::default().judge(&event);
        let _ = ProtectEnvFiles::default().judge(&event);
        let _ = ProtectHooks::default().judge(&event);
        assert!(BlockForcePush::default().judge(&event).is_block());
    }
}
