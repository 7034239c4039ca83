//! Putting an agent's own events, tools and arguments into Codex's shape.

mod draft;
mod mcp;
mod tools;

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

pub(super) use self::draft::{Draft, to_event};
pub(super) use self::mcp::{mcp_name, servers_in, split_mcp_name};
pub(super) use self::tools::{Tool, decoded, renamed, set_workdir_to_cwd};
use super::{Adapter, Integration};
use crate::config::AgentDiscovery;
use crate::facts::ExitCodes;
use crate::protocol::{Event, EventError, EventErrorKind, JsonObject, parse_lossy};
use crate::session::AgentHooks;

/// The field of a translated event that tells how its shell command ended.
const EXIT_CODE: &str = "exit_code";

/// An agent whose events hookbox translates, and which runs its own hooks itself. It needs no
/// `Adapter`, `ExitCodes` or `Import` of its own.
pub(super) trait Translator: Debug + Sync + RefUnwindSafe {
    /// The event in Codex's shape. `dir` stands in where the payload names no directory.
    fn to_draft(&self, payload: &Value, dir: &Path) -> Result<Draft, EventError>;

    /// A rewritten input as the agent's tool takes it. `payload` is the call as the agent sent it.
    fn native_input(payload: &Value, input: Value) -> Value;
}

impl<T: Translator + Integration> Adapter for T {
    fn parse_event(&self, payload: JsonObject, dir: &Path) -> Result<Event, EventError> {
        let value = parse_lossy(payload.as_str()).map_err(|error| {
            let problem = format!("cannot be read: {error}");
            EventError::new(EventErrorKind::InvalidJson, problem)
        })?;
        self.to_draft(&value, dir)?
            .finish(payload.into_text(), T::native_input)
    }

    fn discovery(&self) -> Option<&'static dyn AgentDiscovery> {
        None
    }

    fn agent_hooks(&self) -> Option<&'static dyn AgentHooks> {
        None
    }

    fn approves_on_permission_request(&self) -> bool {
        false
    }
}

impl<T: Translator> ExitCodes for T {
    fn exit_code_in_event(&self, event: &Event) -> Option<i32> {
        let code = event.json(EXIT_CODE)?.parse().ok()?;
        event.reports_end_of_command().then_some(code)
    }

    fn uses_transcript(&self) -> bool {
        false
    }

    fn exit_code_in_transcript(&self, _event: &Event) -> Option<i32> {
        None
    }
}

#[cfg(feature = "cli")]
impl<T: Translator> super::import::Import for T {
    fn translate(
        &self,
        _own: &crate::session::Hooks,
        _hooks: Vec<super::import::WrittenHook>,
    ) -> anyhow::Result<Vec<super::import::AgentHook>> {
        anyhow::bail!(
            "this agent's hooks read its own format, which hookbox does not hand on, so they stay \
             where they are: import from claude-code or codex"
        )
    }

    /// Its calls are translated into the tools and fields that hooks for the other agents read.
    fn blind_spot(&self, _hook: &crate::config::Hook, _code: &str) -> Option<String> {
        None
    }
}

/// The value of the first of `names` that `object` has.
pub(super) fn first_of<'a>(object: &'a Value, names: &[&str]) -> &'a Value {
    let mut values = names.iter().map(|name| &object[name]);
    values
        .find(|value| !value.is_null())
        .unwrap_or(&Value::Null)
}

/// The text of the first of `names` that `object` has.
pub(super) fn required_text<'a>(object: &'a Value, names: &[&str]) -> Result<&'a str, EventError> {
    let text = first_of(object, names).as_str();
    text.filter(|text| !text.is_empty()).ok_or_else(|| {
        let problem = format!("needs a string in `{}`", names.join("` or `"));
        EventError::new(EventErrorKind::MissingField, problem)
    })
}

/// The texts in a message's parts, or the message itself if it is text.
pub(super) fn text_of_parts(parts: &Value) -> String {
    match parts {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            let texts = parts.iter().map(text_of_parts);
            let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
            texts.join("\n")
        }
        part => {
            let text = part["text"].as_str().or(part["resource"]["text"].as_str());
            text.unwrap_or_default().to_owned()
        }
    }
}

/// `path` as seen from `dir`. As in the agents, `..` is resolved without following links.
pub(super) fn resolve(dir: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in dir.join(path).components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    resolved
}
