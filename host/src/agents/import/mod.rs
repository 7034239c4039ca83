//! The hooks in an agent's user settings, and what each would be in hookbox's user layer.

mod removal;

use std::path::PathBuf;

use anyhow::ensure;
use serde::Deserialize as _;
use serde_json::{Map, Value, json};

use super::settings::{CommandLine, Scope, Settings};
use crate::config::{Definition, HandlerEntry, Hook};
use crate::document::EditableFile;
use crate::protocol::{Event, EventKind};
use crate::session::Hooks;
use crate::text::excerpt;

/// What `hookbox import` needs to know about an agent.
pub(crate) trait Import {
    /// Decides which of `hooks` can move, and how. `own` is hookbox's own layers.
    fn translate(&self, own: &Hooks, hooks: Vec<WrittenHook>) -> anyhow::Result<Vec<AgentHook>>;

    /// What a hook that was written for another agent would miss under this one. `code` is the
    /// hook's command, and the text of the scripts that it names.
    fn blind_spot(&self, hook: &Hook, code: &str) -> Option<String>;
}

/// An agent's user settings, as they were at one moment.
#[derive(Debug)]
pub(crate) struct UserSettings {
    pub files: Vec<EditableFile>,
    /// In the order of the files, hookbox's own entries included.
    pub hooks: Vec<AgentHook>,
    /// See [`Install::placeholder`](super::settings::Install::placeholder).
    placeholder: Option<Value>,
}

/// One handler, as it is written in an agent's file.
#[derive(Clone, Debug)]
pub(crate) struct WrittenHook {
    pub file: PathBuf,
    /// The event's name, which hookbox may not know.
    pub event: String,
    pub group_index: usize,
    pub handler_index: usize,
    /// The keys of its group, apart from `hooks`.
    pub group_keys: Map<String, Value>,
    pub handler: Value,
}

#[derive(Debug)]
pub(crate) struct AgentHook {
    pub written: WrittenHook,
    /// Its entry for hookbox, or why it stays with the agent.
    pub entry: Result<Entry, String>,
    /// The agent's approval of it would be lost if its position in the file changed.
    pub approved_by_position: bool,
}

/// A command hook for one of hookbox's layers.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub event: EventKind,
    pub matcher: Option<String>,
    pub handler: Map<String, Value>,
}

impl UserSettings {
    pub fn read(settings: &Settings<'_>, own: &Hooks) -> anyhow::Result<Self> {
        let adapter = settings.agent.adapter();
        let mut files = Vec::new();
        for path in settings.files(Scope::User) {
            files.push(settings.read_file(&path)?);
        }
        let hooks = adapter.translate(own, files.iter().flat_map(hooks_in).collect())?;
        ensure!(
            !files.is_empty(),
            "there is no home directory to hold the settings: set HOME"
        );
        Ok(Self {
            files,
            hooks,
            placeholder: adapter.placeholder(Scope::User),
        })
    }
}

fn hooks_in(file: &EditableFile) -> Vec<WrittenHook> {
    let mut hooks = Vec::new();
    let events = file.get("/hooks").and_then(Value::as_object);
    for (event, groups) in events.into_iter().flatten() {
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            let mut group_keys = group.as_object().cloned().unwrap_or_default();
            let Some(Value::Array(handlers)) = group_keys.shift_remove("hooks") else {
                continue;
            };
            for (handler_index, handler) in handlers.into_iter().enumerate() {
                hooks.push(WrittenHook {
                    file: file.path.clone(),
                    event: event.clone(),
                    group_index,
                    handler_index,
                    group_keys: group_keys.clone(),
                    handler,
                });
            }
        }
    }
    hooks
}

impl WrittenHook {
    /// A short name for people: the start of its command, or else its type.
    pub fn name(&self) -> String {
        let text = match CommandLine::of(&self.handler) {
            Some(command) => command.to_line(),
            None => self.handler["type"].as_str().unwrap_or("?").to_owned(),
        };
        excerpt(text.trim().lines().next().unwrap_or_default(), 60)
    }

    pub fn calls_hookbox(&self) -> bool {
        CommandLine::of(&self.handler).is_some_and(|command| command.calls_hookbox())
    }

    /// The hook with its keys unchanged. An error says why it cannot move.
    ///
    /// `events` are those that the agent can send to hookbox. `keys` are the keys of a command hook
    /// that mean the same to the agent and to hookbox.
    pub(super) fn to_entry(&self, events: &[EventKind], keys: &[&str]) -> Result<Entry, String> {
        let event = EventKind::from_name(&self.event)
            .filter(|event| events.contains(event))
            .ok_or("the agent does not send this event to hookbox")?;
        match self.handler["type"].as_str() {
            Some("command") => {}
            Some("mcp_tool") => return Err("its MCP server is set up in the agent".into()),
            Some(other) => return Err(format!("hookbox does not run `{other}` handlers")),
            None => return Err("it has no `type`".into()),
        }
        let mut handler = self.handler.as_object().cloned().unwrap_or_default();
        handler.retain(|_, value| !value.is_null());

        let is_unknown = |key: &&String| *key != "type" && !keys.contains(&key.as_str());
        if let Some(key) = handler.keys().find(is_unknown) {
            return Err(format!("hookbox cannot keep the meaning of its `{key}`"));
        }
        if let Some(key) = self.group_keys.keys().find(|key| *key != "matcher") {
            return Err(format!("hookbox cannot keep the `{key}` of its group"));
        }
        let matcher = match self.group_keys.get("matcher") {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => event.rules().matcher_field.map(|_| text.clone()),
            Some(_) => return Err("its `matcher` is not text".into()),
        };
        Ok(Entry {
            event,
            matcher,
            handler,
        })
    }
}

impl Entry {
    /// The entry as hookbox would read it. An error says why it would not.
    pub fn definition(&self) -> Result<Definition, String> {
        let handler = HandlerEntry::deserialize(Value::Object(self.handler.clone()))
            .map_err(|error| format!("one of its values is not valid: {error}"))?;
        Ok(Definition {
            event: self.event,
            matcher: self.matcher.clone(),
            handler,
        })
    }

    pub fn is_async(&self) -> bool {
        self.handler.get("async") == Some(&Value::Bool(true))
    }

    /// In seconds, if the entry sets one.
    pub fn timeout(&self) -> Option<f64> {
        self.handler.get("timeout")?.as_f64()
    }
}

/// Whether `hook` would run for a call of `tool`.
pub(super) fn runs_for_tool(hook: &Hook, tool: &str) -> bool {
    let call = json!({"hook_event_name": hook.event, "tool_name": tool});
    hook.event.is_tool_event()
        && Event::parse(call.to_string()).is_ok_and(|call| hook.matcher.matches(&call) == Ok(true))
}

/// What a command hook runs, with its `args`.
pub(crate) fn command_of(hook: &Hook) -> Option<CommandLine> {
    CommandLine::of(&json!(hook.definition.as_ref()?.handler))
}
