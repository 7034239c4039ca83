//! Reading a file of test cases.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml::Spanned;

use super::expected::{Expected, VerdictKind};
use crate::files::{self, MIB};
use crate::protocol::{Agent, Event, EventKind, Grants, MAX_EVENT_BYTES};
use crate::text::{self, excerpt};

const MAX_FILE_BYTES: usize = 4 * MIB;

/// These two directories are made up, so that verdicts and fuel are the same on every machine. The
/// SDK's test events use the same ones.
const PROJECT: &str = "/repo";
pub(super) const HOME: &str = "/home/dev";

type Table = Map<String, Value>;

#[derive(Debug)]
pub(crate) struct CaseFile {
    pub path: PathBuf,
    pub policy: Option<String>,
    pub grants: Grants,
    pub project: PathBuf,
    pub cases: Vec<Case>,
}

#[derive(Debug)]
pub(crate) struct Case {
    /// `FILE:LINE`
    pub location: String,
    pub name: String,
    pub event: Event,
    pub kind: EventKind,
    pub agent: Agent,
    /// A JSON object.
    pub settings: String,
    pub expected: Expected,
}

/// The file as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawFile {
    policy: Option<String>,
    #[serde(default)]
    settings: Table,
    #[serde(default)]
    grants: Grants,
    project: Option<PathBuf>,
    max_fuel: Option<u64>,
    #[serde(default)]
    case: Vec<Spanned<RawCase>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawCase {
    name: Option<String>,
    command: Option<String>,
    tool: Option<String>,
    input: Option<Table>,
    prompt: Option<String>,
    event: Option<RawEvent>,
    #[serde(default)]
    agent: Agent,
    settings: Option<Table>,
    expect: VerdictKind,
    reason: Option<String>,
    context: Option<String>,
    warning: Option<String>,
    updated_input: Option<Value>,
    max_fuel: Option<u64>,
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

impl CaseFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = files::read(path, MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let text = text::decode(bytes).with_context(|| path.display().to_string())?;
        Self::parse(path, &text)
    }

    /// `path` appears in messages, and the paths in `text` are relative to it.
    pub fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        let name = path.display();
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let location_of = |offset: usize| {
            let line = 1 + line_ends.partition_point(|&end| end < offset);
            format!("{name}:{line}")
        };
        let file: RawFile = match toml::from_str(text) {
            Ok(file) => file,
            Err(error) => match error.span() {
                Some(span) => bail!("{}: {}", location_of(span.start), error.message()),
                None => bail!("{name}: {}", error.message()),
            },
        };
        ensure!(
            !file.case.is_empty(),
            "{name} has no [[case]], so it would test nothing"
        );
        let dir = path.parent().unwrap_or(path);
        let project = match &file.project {
            Some(project) => dunce::canonicalize(dir.join(project)).with_context(|| {
                format!("{name}: cannot find the project {}", project.display())
            })?,
            None if file.grants.read.is_empty() => PROJECT.into(),
            None => bail!("{name}: a `read` grant needs real files: set `project` to a directory"),
        };

        let mut cases = Vec::new();
        for case in file.case {
            let location = location_of(case.span().start);
            let case = case.into_inner();
            let (event, kind) = case.event(dir, &project).context(location.clone())?;
            cases.push(Case {
                location,
                name: case.name(kind),
                event,
                kind,
                agent: case.agent,
                settings: serde_json::to_string(case.settings.as_ref().unwrap_or(&file.settings))?,
                expected: Expected {
                    verdict: case.expect,
                    reason: case.reason,
                    context: case.context,
                    warning: case.warning,
                    updated_input: case.updated_input,
                    max_fuel: case.max_fuel.or(file.max_fuel),
                },
            });
        }
        Ok(Self {
            path: path.to_owned(),
            policy: file.policy,
            grants: file.grants,
            project,
            cases,
        })
    }
}

impl RawCase {
    /// The case's `name`, or else a short description of its event.
    fn name(&self, kind: EventKind) -> String {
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
        excerpt(&name, 72).replace('\n', "\\n")
    }

    fn tool_input(&self) -> Value {
        Value::Object(self.input.clone().unwrap_or_default())
    }

    fn event(&self, dir: &Path, project: &Path) -> anyhow::Result<(Event, EventKind)> {
        let event = match (&self.event, self.expand_shorthand()?) {
            (None, None) => bail!("a case needs a `command`, a `tool`, a `prompt` or an `event`"),
            (Some(RawEvent::File(_)), Some(_)) => bail!(
                "`event` names a file with the whole event, so remove `command`, `tool` or `prompt`"
            ),
            (Some(RawEvent::File(path)), None) => {
                let path = dir.join(path);
                read_event(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
            (fields, shorthand) => {
                let mut event = shorthand.unwrap_or_else(|| json!({}));
                event["session_id"] = "session".into();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_inherits_the_files_settings_and_fuel_unless_it_has_its_own() {
        let text = "max_fuel = 7\nsettings = { a = 1 }\n\
                    [[case]]\ncommand = 'ls'\nexpect = 'pass'\n\
                    [[case]]\nprompt = 'hi'\nexpect = 'block'\nmax_fuel = 9\nsettings = {}\n";
        let file = CaseFile::parse(Path::new("cases.toml"), text).unwrap();
        let cases = file.cases.iter();
        let cases = cases.map(|it| (&*it.location, it.kind, &*it.settings, it.expected.max_fuel));
        assert_eq!(
            cases.collect::<Vec<_>>(),
            [
                ("cases.toml:3", EventKind::PreToolUse, r#"{"a":1}"#, Some(7)),
                ("cases.toml:6", EventKind::UserPromptSubmit, "{}", Some(9)),
            ]
        );
    }
}
