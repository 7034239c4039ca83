//! What each fuzz target does with its input. `.ci/fuzz` runs them.
//!
//! The host's parsers are compiled in from their sources: they stay private, and wasmtime stays out
//! of the instrumented build.

#![allow(
    dead_code,
    unused_imports,
    reason = "only the host's parsers are called"
)]

#[path = "../../host/src/config/mod.rs"]
mod config;
#[path = "../../host/src/diagnostic/mod.rs"]
mod diagnostic;
#[path = "../../host/src/digest.rs"]
mod digest;
#[path = "../../host/src/dirs.rs"]
mod dirs;
#[path = "../../host/src/document/mod.rs"]
mod document;
#[path = "../../host/src/files.rs"]
mod files;
#[path = "../../host/src/platform/mod.rs"]
mod platform;
#[path = "../../host/src/protocol/mod.rs"]
mod protocol;
#[path = "../../host/src/handlers/mcp/template.rs"]
mod template;
#[path = "../../host/src/text.rs"]
mod text;

use std::path::Path;

use hookbox_packs::{
    BlockDestructive, BlockForcePush, BlockPipeToShell, FormatAfterEdit, ProtectEnvFiles,
    ProtectHooks,
};
use hookbox_sdk::Policy as _;
use serde_json::{Map, json};

use crate::config::{Layer, Search};
use crate::protocol::ax_code::{EntryRules, Reader};
use crate::protocol::process::{self, Exit, Finished};
use crate::protocol::{Agent, Event, EventKind};

const CALL: &str = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "turn_id": null,
    "tool_input": {"command": "ls é ${cwd}", "list": [1, {"a": 2.5}]}, "cwd": "/repo"}"#;

/// A configuration file, as JSON or TOML. Its matchers are run too.
pub fn configuration(input: &[u8]) {
    let search = Search {
        agent: Agent::Codex,
        agents_layers: false,
        discover: false,
        layers: vec![Layer::text("/none/hooks", String::from_utf8_lossy(input))],
        project: Some("/none".into()),
        bypass_trust: false,
        dirs: dirs::Dirs::from_env(),
    };
    match config::load(&search, Path::new("/none")) {
        Ok(config) => {
            let event = Event::parse(CALL).unwrap();
            for hook in &config.hooks {
                let _ = (hook.name(), hook.matcher.matches(&event));
            }
        }
        Err(error) => assert!(error.to_string().contains("/none/hooks"), "{error}"),
    }
}

/// What a hook printed, read for every event by Codex's rules and by AX Code's.
pub fn hook_output(input: &[u8]) {
    for code in [0, 1, 2] {
        let mut process = Finished::without_output(Exit::Code(code));
        process.stdout.bytes = input.into();
        process.stderr.bytes = input.into();
        for kind in EventKind::ALL {
            process::judge(kind, &process);
            let rules = EntryRules {
                block_on_failure: true,
                protocol: true,
            };
            Reader::new(kind).judge(rules, &process);
        }
    }
}

/// An MCP hook's template, and the event that fills it.
pub fn template(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (template, event) = text.split_once('\n').unwrap_or((&text, CALL));
    let Ok(event) = Event::parse(event) else {
        return;
    };
    let input = Map::from_iter([("text".into(), template.into())]);
    let filled = template::fill(&input, &event);
    if !template.contains("${") {
        assert_eq!(filled, Ok(input));
    }
}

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
