//! A hook's definition as the trust store writes it, and as it is hashed.
//!
//! This form is separate from the configuration's types, so that changing those cannot change a
//! stored byte or a hash by accident. Each function below names every field of its entry, so a new
//! field does not compile until it is added here. Write it only when it is set: then every hook
//! that does not use it keeps its hash and its approval.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::stored_rule;
use crate::config::{CommandEntry, Definition, HandlerEntry, McpEntry, Mode, ShellName, WasmEntry};
use crate::protocol::{Dialect, Grants, OnFailure};

/// Format 1 writes these grants even when they are not given.
const FORMAT_1_GRANTS: [&str; 5] = ["approve", "rewrite", "clock", "read", "env"];

/// Format 1 writes these keys of a project's MCP server even when they are not set.
const FORMAT_1_SERVER_KEYS: [&str; 16] = [
    "command",
    "args",
    "cwd",
    "env",
    "env_vars",
    "url",
    "bearer_token_env_var",
    "http_headers",
    "env_http_headers",
    "startup_timeout_sec",
    "startup_timeout_ms",
    "tool_timeout_sec",
    "enabled",
    "required",
    "enabled_tools",
    "disabled_tools",
];

/// The event is text and the handler is plain JSON, so that whatever a newer release wrote can be
/// read and written back unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredDefinition {
    pub(super) event: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) matcher: Option<String>,
    pub(super) handler: Map<String, Value>,
    /// Keys from a newer release.
    #[serde(flatten)]
    pub(super) unknown: Map<String, Value>,
}

impl From<&Definition> for StoredDefinition {
    fn from(definition: &Definition) -> Self {
        let Definition {
            event,
            matcher,
            handler,
        } = definition;
        let fields = match handler {
            HandlerEntry::Command(entry) => command(entry),
            HandlerEntry::McpTool(entry) => mcp_tool(entry),
            HandlerEntry::Wasm(entry) => wasm(entry),
            HandlerEntry::Rule(entry) => stored_rule::fields(entry),
        };
        Self {
            event: event.name().into(),
            matcher: matcher.clone(),
            handler: fields.0,
            unknown: Map::new(),
        }
    }
}

impl StoredDefinition {
    /// Every key that is set, to show to a person. Whatever is approved is therefore also shown.
    pub fn visible_fields(&self) -> Map<String, Value> {
        let mut fields = Map::new();
        fields.insert("event".into(), self.event.as_str().into());
        if let Some(matcher) = &self.matcher {
            fields.insert("matcher".into(), matcher.as_str().into());
        }
        fields.extend(self.handler.clone());
        fields.extend(self.unknown.clone());
        fields.retain(|_, value| is_set(value));
        if let Some(Value::Object(grants)) = fields.get_mut("grants") {
            grants.retain(|_, value| is_set(value));
        }
        fields
    }
}

fn command(entry: &CommandEntry) -> Fields {
    let CommandEntry {
        command,
        command_windows,
        timeout,
        background,
        on_failure,
        // It matters only in the managed layer, whose hooks need no approval.
        overridable: _,
        status_message,
        additional_context_limit,
        dialect,
        args,
        condition,
        shell,
        view,
        mode,
    } = entry;
    let dialect = match dialect {
        Dialect::Codex => None,
        Dialect::ClaudeCode => Some("claude-code"),
    };
    let shell = shell.map(|shell| match shell {
        ShellName::Bash => "bash",
        ShellName::PowerShell => "powershell",
    });
    Fields::of_type("command")
        .always("command", command.as_str())
        .if_set("commandWindows", command_windows.as_deref())
        .if_set("timeout", *timeout)
        .always("async", *background)
        .if_set("onFailure", on_failure.map(on_failure_name))
        .if_set("statusMessage", status_message.as_deref())
        .if_set("additionalContextLimit", *additional_context_limit)
        .if_set("dialect", dialect)
        .if_set("args", args.clone())
        .if_set("if", condition.as_deref())
        .if_set("shell", shell)
        .if_set("view", view.then_some(true))
        .if_set("mode", mode_name(*mode))
}

fn mcp_tool(entry: &McpEntry) -> Fields {
    let McpEntry {
        server,
        tool,
        input,
        timeout,
        on_failure,
        // It matters only in the managed layer, whose hooks need no approval.
        overridable: _,
        status_message,
        additional_context_limit,
        // Only the hash uses it.
        hashed_input: _,
        project_server,
    } = entry;
    let project_server = project_server
        .as_ref()
        .map(|server| table(server, &FORMAT_1_SERVER_KEYS));
    Fields::of_type("mcp_tool")
        .always("server", server.as_str())
        .always("tool", tool.as_str())
        .always("input", input.clone())
        .if_set("timeout", *timeout)
        .if_set("onFailure", on_failure.map(on_failure_name))
        .if_set("statusMessage", status_message.as_deref())
        .if_set("additionalContextLimit", *additional_context_limit)
        .if_set("projectServer", project_server)
}

fn wasm(entry: &WasmEntry) -> Fields {
    let WasmEntry {
        component,
        pack,
        policy,
        sha256,
        settings,
        fuel,
        memory,
        timeout,
        grants,
        on_failure,
        // It matters only in the managed layer, whose hooks need no approval.
        overridable: _,
        mode,
        status_message,
        additional_context_limit,
    } = entry;
    let settings = (!settings.is_empty()).then(|| settings.clone());
    let grants = (*grants != Grants::default()).then(|| table(grants, &FORMAT_1_GRANTS));
    Fields::of_type("wasm")
        .if_set("component", component.as_deref())
        .if_set("pack", pack.as_deref())
        .if_set("policy", policy.as_deref())
        .if_set("sha256", sha256.map(String::from))
        .if_set("settings", settings)
        .if_set("fuel", *fuel)
        .if_set("memory", *memory)
        .if_set("timeout", *timeout)
        .if_set("grants", grants)
        .if_set("onFailure", on_failure.map(on_failure_name))
        .if_set("mode", mode_name(*mode))
        .if_set("statusMessage", status_message.as_deref())
        .if_set("additionalContextLimit", *additional_context_limit)
}

/// `None` for the default.
pub(super) fn mode_name(mode: Mode) -> Option<&'static str> {
    match mode {
        Mode::Enforce => None,
        Mode::Observe => Some("observe"),
    }
}

fn on_failure_name(on_failure: OnFailure) -> &'static str {
    match on_failure {
        OnFailure::Continue => "continue",
        OnFailure::Block => "block",
    }
}

/// `value` as a JSON object. A key that format 1 did not have is left out unless it is set.
fn table(value: &impl Serialize, format_1_keys: &[&str]) -> Value {
    let mut table = json!(value);
    if let Value::Object(fields) = &mut table {
        fields.retain(|key, value| format_1_keys.contains(&key.as_str()) || is_set(value));
    }
    table
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Bool(true) | Value::Number(_) | Value::String(_) => true,
    }
}

/// A handler's keys, in the order in which they are written.
#[derive(Default)]
pub(super) struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn of_type(name: &str) -> Self {
        Self(Map::new()).always("type", name)
    }

    pub fn always(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.into(), value.into());
        self
    }

    pub fn if_set(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.always(key, value),
            None => self,
        }
    }
}
