//! Whatever in Claude Code's or AX Code's settings keeps hookbox's entries from running. Codex's
//! files go through the loader, which knows all of its rules.

use std::env;

use serde_json::Value;

use super::{Document, Scope, Settings};
use crate::protocol::Agent;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Obstacle {
    pub what: String,
    pub fix: String,
}

impl Obstacle {
    pub fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        let (what, fix) = (what.into(), fix.into());
        Self { what, fix }
    }
}

impl Settings<'_> {
    /// Why the agent would run none of the entries in `file`, given `all` its readable files.
    pub fn obstacles(
        &self,
        (scope, file): (Scope, &Document),
        all: &[(Scope, Document)],
    ) -> Vec<Obstacle> {
        match self.agent {
            Agent::ClaudeCode => (all.iter())
                .filter_map(|(of, document)| switch(scope, *of, document))
                .chain(mode().filter(|_| scope != Scope::Managed))
                .chain(invalid_guard(file))
                .collect(),
            Agent::Codex | Agent::AxCode => Vec::new(),
        }
    }
}

/// A key in `document`, a file of scope `of`, that switches off the hooks of `scope`.
fn switch(scope: Scope, of: Scope, document: &Document) -> Option<Obstacle> {
    let is_on = |key: &&str| {
        let pointer = format!("/{key}");
        document.is_true(&pointer) || document.list(&pointer).contains(&"hooks".into())
    };
    let keys: &[&str] = match (of, scope) {
        (Scope::Managed, Scope::User | Scope::Project) => &[
            "disableAllHooks",
            "allowManagedHooksOnly",
            "strictPluginOnlyCustomization",
        ],
        (Scope::User | Scope::Project, Scope::Managed) => &[],
        _ => &["disableAllHooks"],
    };
    let key = keys.iter().copied().find(is_on)?;
    let path = document.path.display();
    let managed = "`sudo hookbox install claude-code --managed`";
    let fix = match (of, key) {
        (Scope::Managed, "disableAllHooks") => "ask the administrator to remove that key".into(),
        (Scope::Managed, _) => format!("ask the administrator to run {managed}"),
        _ => format!("remove that key, or run {managed}, which it cannot switch off"),
    };
    let what = format!("{path}: `{key}` switches hookbox off");
    Some(Obstacle::new(what, fix))
}

fn mode() -> Option<Obstacle> {
    let is_on = |name: &&str| {
        let value = env::var(name).unwrap_or_default().to_lowercase();
        matches!(value.trim(), "1" | "true" | "yes" | "on")
    };
    let name = (["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"].into_iter()).find(is_on)?;
    let what = format!("{name} is set, which switches the user's hooks off");
    Some(Obstacle::new(what, format!("run `unset {name}`")))
}

/// One invalid handler on these two events makes Claude Code drop the whole file, in silence.
fn invalid_guard(document: &Document) -> Option<Obstacle> {
    let (event, fault) = ["PreToolUse", "PermissionRequest"]
        .into_iter()
        .find_map(|event| {
            let mut groups = document.list(&format!("/hooks/{event}")).iter();
            Some((event, groups.find_map(group_fault)?))
        })?;
    let path = document.path.display();
    Some(Obstacle::new(
        format!("{path}: Claude Code ignores this whole file, as under {event} {fault}"),
        "correct or remove it; a `wasm` handler belongs in .hookbox/config.toml",
    ))
}

fn group_fault(group: &Value) -> Option<String> {
    let Some(handlers) = group["hooks"].as_array() else {
        return Some(r#"an entry is not a group, {"matcher": ..., "hooks": [...]}"#.into());
    };
    handlers.iter().find_map(|handler| {
        let kind = &handler["type"];
        match kind.as_str() {
            Some("command") if !handler["command"].is_string() => {
                Some("a handler has no `command`".into())
            }
            Some("command" | "http" | "mcp_tool" | "prompt" | "agent") => handler
                .get("timeout")
                .filter(|timeout| timeout.as_f64().is_none_or(|seconds| seconds <= 0.0))
                .map(|timeout| format!("`timeout` is {timeout}, not a number above 0")),
            _ => Some(format!("a handler has the type {kind}")),
        }
    })
}
