//! One case as it is written, and the event that it stands for.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::expected::VerdictKind;
use super::facts::FactsTable;
use crate::files;
use crate::protocol::{Agent, Event, EventKind, MAX_EVENT_BYTES};
use crate::text::{self, excerpt};

pub(super) type Table = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RawCase {
    name: Option<String>,
    command: Option<String>,
    tool: Option<String>,
    input: Option<Table>,
    prompt: Option<String>,
    output: Option<String>,
    pub exit_code: Option<i32>,
    event: Option<RawEvent>,
    #[serde(default)]
    pub agent: Agent,
    pub settings: Option<Table>,
    #[serde(default)]
    pub facts: FactsTable,
    pub session: Option<String>,
    pub state: Option<Value>,
    pub expect: VerdictKind,
    pub expect_state: Option<Value>,
    pub reason: Option<String>,
    pub context: Option<String>,
    pub warning: Option<String>,
    pub updated_input: Option<Value>,
    pub max_fuel: Option<u64>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`event` is the path of a JSON file, or a table of its fields"
)]
enum RawEvent {
    File(PathBuf),
    Fields(Table),
}

impl RawCase {
    /// The case's `name`, or else a short description of its event.
    pub fn name(&self, kind: EventKind) -> String {
        let text = self.name.as_ref().or(self.command.as_ref());
        let name = if let Some(text) = text.or(self.prompt.as_ref()) {
            text.trim().to_owned()
        } else if let Some(tool) = &self.tool {
            format!("{tool} {}", self.tool_input())
        } else if let Some(RawEvent::File(path)) = &self.event {
            path.display().to_string()
        } else {
            kind.to_string()
        };
        let has_ended = self.name.is_none() && (self.output.is_some() || self.exit_code.is_some());
        let prefix = if has_ended { "after " } else { "" };
        format!("{prefix}{}", excerpt(&name, 72).replace('\n', "\\n"))
    }

    fn tool_input(&self) -> Value {
        Value::Object(self.input.clone().unwrap_or_default())
    }

    /// Paths of files are relative to `dir`.
    pub fn event(&self, dir: &Path, project: &Path) -> anyhow::Result<(Event, EventKind)> {
        let event = match (&self.event, self.expand_shorthand()?) {
            (None, None) => bail!("a case needs a `command`, a `tool`, a `prompt` or an `event`"),
            (Some(RawEvent::File(_)), Some(_)) => bail!(
                "`event` names a file with the whole event, so remove `command`, `tool` or `prompt`"
            ),
            (Some(RawEvent::File(path)), None) => {
                ensure!(
                    self.output.is_none(),
                    "`event` names a file with the whole event, so remove `output`"
                );
                let path = dir.join(path);
                read_event(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
            (fields, shorthand) => {
                let mut event = shorthand.unwrap_or_else(|| json!({}));
                self.add_result(&mut event)?;
                event["session_id"] = self.session.as_deref().unwrap_or("session").into();
                event["cwd"] = project.to_string_lossy().into();
                if let Some(RawEvent::Fields(fields)) = fields {
                    for (name, value) in fields {
                        event[name] = value.clone();
                    }
                }
                Event::parse(event.to_string())?
            }
        };
        let Some(kind) = event.kind() else {
            let events = EventKind::ALL.map(EventKind::name);
            bail!(text::unknown_name("event", &event.name(), &events));
        };
        Ok((event, kind))
    }

    /// With an `output` or an `exit_code`, makes `event` the one that comes after the call.
    fn add_result(&self, event: &mut Value) -> anyhow::Result<()> {
        if self.output.is_none() && self.exit_code.is_none() {
            return Ok(());
        }
        ensure!(
            self.command.is_some() || self.tool.is_some(),
            "`output` and `exit_code` are the result of a call, so they need a `command` or a `tool`"
        );
        event["hook_event_name"] = "PostToolUse".into();
        event["tool_response"] = self.output.as_deref().unwrap_or_default().into();
        Ok(())
    }

    /// The event that `command`, `tool` or `prompt` stands for, if the case has one of them.
    fn expand_shorthand(&self) -> anyhow::Result<Option<Value>> {
        let event = match (&self.command, &self.tool, &self.input, &self.prompt) {
            (None, None, None, None) => return Ok(None),
            (Some(command), None, None, None) => tool_call("Bash", json!({"command": command})),
            (None, Some(tool), _, None) => tool_call(tool, self.tool_input()),
            (None, None, None, Some(prompt)) => {
                json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
            }
            _ => bail!("a case takes just one of `command`, `tool` (with `input`) and `prompt`"),
        };
        Ok(Some(event))
    }
}

fn tool_call(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
}

fn read_event(path: &Path) -> anyhow::Result<Event> {
    Ok(Event::parse(files::read(path, MAX_EVENT_BYTES)?)?)
}
