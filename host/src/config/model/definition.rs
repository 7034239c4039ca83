//! A hook as it is written. The JSON Schema for editors is generated from these types, so their
//! comments are addressed to users.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::config::parse::mcp_servers::ServerEntry;
use crate::config::{Mode, PackMatcher, RuleEntry};
use crate::digest::Digest;
use crate::protocol::{Dialect, EventKind, Grants, OnFailure};

pub(crate) const OCI_SCHEME: &str = "oci://";

/// One handler with its event and matcher. Its JSON is what the trust store keeps, and
/// [`HookboxLayer::hook`](crate::config::HookboxLayer::hook) turns it back into a hook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub event: EventKind,
    /// `None` on the events that ignore matchers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    pub handler: HandlerEntry,
}

/// What to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum HandlerEntry {
    /// A shell command, which gets the event on stdin.
    Command(CommandEntry),
    /// A tool of an MCP server.
    McpTool(McpEntry),
    /// A WASI component, which runs in the sandbox.
    Wasm(WasmEntry),
    /// A rule, which is written under `rule` and not as a handler.
    #[serde(skip_deserializing)]
    #[cfg_attr(test, schemars(skip))]
    Rule(Arc<RuleEntry>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct CommandEntry {
    /// The text for the user's shell or, with `args`, the program.
    pub command: String,
    /// Runs in place of `command` on Windows.
    #[serde(alias = "command_windows", skip_serializing_if = "Option::is_none")]
    pub command_windows: Option<String>,
    /// Whole seconds. The default is 600; on SessionEnd and Interrupt it is 1, and 3 at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<u64>,
    /// Run in the background, where the hook cannot decide anything.
    #[serde(default, rename = "async")]
    pub background: bool,
    /// What a crash or a timeout means. The default is "continue".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
    /// In the managed layer, lets a user pass this hook with `hookbox allow`. Elsewhere a user
    /// always can.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overridable: bool,
    /// Shown while the hook runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_message: Option<String>,
    /// Tokens of context past which the text goes to a file. The default is 2500; 0 lifts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_context_limit: Option<usize>,
    /// The agent that the hook was written for. The default is "codex".
    #[serde(default, skip_serializing_if = "is_default")]
    pub dialect: Dialect,
    /// Runs `command` as a program with these arguments, and no shell. It needs the dialect
    /// "claude-code".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    /// Runs the hook only for calls that match this permission rule, such as `Bash(git *)`. It
    /// needs the dialect "claude-code".
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// The shell for `command`. It needs the dialect "claude-code".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shell: Option<ShellName>,
    /// Adds the call's parsed commands and files to the event, in the field `hookbox`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: bool,
    /// Whether the answer is acted on. The default is "enforce".
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
}

/// A shell that a hook can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum ShellName {
    /// Bash.
    Bash,
    /// PowerShell.
    PowerShell,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct McpEntry {
    /// A name in `mcp_servers`.
    pub server: String,
    /// The tool to call.
    pub tool: String,
    /// The tool's arguments. `${a.b}` reads a field of the event.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// Whole seconds. The default is 600; on Interrupt it is 1, and 3 at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<u64>,
    /// What an error or a timeout means. The default is "continue".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
    /// In the managed layer, lets a user pass this hook with `hookbox allow`. Elsewhere a user
    /// always can.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overridable: bool,
    /// Shown while the hook runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_message: Option<String>,
    /// Tokens of context past which the text goes to a file. The default is 2500; 10000 at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_context_limit: Option<usize>,
    /// `input` with its numbers as they were written, which Codex's hash depends on.
    #[serde(skip)]
    pub hashed_input: Option<Value>,
    /// The server, where the hook's own project defines it. It is approved with the hook.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(skip))]
    pub project_server: Option<Box<ServerEntry>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct WasmEntry {
    /// A file, relative to this one, or `oci://REGISTRY/NAME@sha256:DIGEST`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// A built-in policy, in place of `component`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<String>,
    /// Which policy, where the component holds several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// Refuse a component with any other SHA-256.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub sha256: Option<Digest>,
    /// Handed to the policy.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub settings: Map<String, Value>,
    /// Instructions for one call. The default is 500 million, and 1000 for each byte of the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuel: Option<u64>,
    /// MiB, over all of the component's memories. The default is 256.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<u64>,
    /// Seconds, fractions allowed. The default is 5; on SessionEnd and Interrupt, 3 at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// What the component may do beyond blocking, asking, stopping, warning and adding context.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: Grants,
    /// What a failure means. The default is "block" on PreToolUse, PermissionRequest and
    /// UserPromptSubmit, and "continue" elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
    /// In the managed layer, lets a user pass this hook with `hookbox allow`. Elsewhere a user
    /// always can.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overridable: bool,
    /// Whether the verdict is acted on. The default is "enforce".
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// Shown while the hook runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_message: Option<String>,
    /// Tokens of context past which the text goes to a file. The default is 2500; 0 lifts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_context_limit: Option<usize>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Definition {
    /// What makes two versions of a component hook the same hook within a layer: the event, the
    /// matcher, the source (for a registry, without tag or digest) and the policy. For a rule it is
    /// the name alone. `None` for a command or MCP hook.
    pub fn identity(&self) -> Option<Digest> {
        let wasm = match &self.handler {
            HandlerEntry::Wasm(wasm) => wasm,
            HandlerEntry::Rule(rule) => return Some(Digest::of(format!("rule {}", rule.name))),
            HandlerEntry::Command(_) | HandlerEntry::McpTool(_) => return None,
        };
        let component = wasm.component.as_deref().map(|component| {
            if component.starts_with(OCI_SCHEME) {
                repository(component)
            } else {
                component.trim_start_matches("./")
            }
        });
        let matcher = PackMatcher::of(self)
            .map(|own| own.first)
            .or(self.matcher.as_deref())
            .filter(|text| !matches!(*text, "" | "*"));
        let parts = (self.event, matcher, component, &wasm.pack, &wasm.policy);
        serde_json::to_vec(&parts).ok().map(Digest::of)
    }
}

impl CommandEntry {
    pub fn for_this_platform(&self) -> &str {
        let windows = self.command_windows.as_deref().filter(|_| cfg!(windows));
        windows.unwrap_or(&self.command)
    }
}

/// A reference without its tag and digest. A colon before the last slash belongs to a port.
pub(super) fn repository(reference: &str) -> &str {
    let name = reference.split('@').next().unwrap_or_default();
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => name,
    }
}
