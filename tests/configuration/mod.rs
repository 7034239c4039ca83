//! Finding and reading hooks, beyond the cases that were recorded from Codex.

mod codex;
mod debug_log;
mod layers;
mod mistakes;
mod requires;
mod saved_files;

use serde_json::{Value, json};

use crate::support::{Finished, Scratch};

const MANAGED: &str = "etc/hookbox/config.toml";
const USER: &str = "home/.config/hookbox/config.toml";
const PROJECT: &str = "project/.hookbox/config.toml";
const CODEX_JSON: &str = "home/.codex/hooks.json";
const CODEX_TOML: &str = "home/.codex/config.toml";

const PACK: &str = "type = 'wasm'\npack = 'log-bash-commands'";

/// TOML for a `PreToolUse` group with one handler, whose keys start on its third line.
fn group(handler: &str) -> String {
    format!("[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\n{handler}\n")
}

fn command(text: &str) -> String {
    group(&format!("type = 'command'\ncommand = '{text}'"))
}

fn json_command(text: &str) -> String {
    crate::support::hooks("PreToolUse", json!([{"type": "command", "command": text}])).to_string()
}

fn list(scratch: &Scratch) -> Value {
    scratch.run(&["list", "--json"]).json()
}

/// The listing, which is printed even where a broken file makes `list` fail.
fn printed(ran: &Finished) -> Value {
    serde_json::from_str(&ran.stdout).unwrap()
}

/// One field of each hook in a listing.
fn each(listing: &Value, field: &str) -> Value {
    let hooks = listing["hooks"].as_array().unwrap();
    hooks.iter().map(|hook| hook[field].clone()).collect()
}
