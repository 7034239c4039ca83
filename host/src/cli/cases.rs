//! The file of cases that `hookbox test` runs.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml::Spanned;

use crate::files::MIB;
use crate::protocol::{Grants, MAX_EVENT_BYTES};
use crate::text::excerpt;
use crate::{Agent, Event, EventKind, files, text};

const MAX_FILE_BYTES: usize = 4 * MIB;

/// Made up, so that verdicts and fuel are the same on every machine. The SDK's events use them too.
const PROJECT: &str = "/repo";
pub(super) const HOME: &str = "/home/dev";

type Table = Map<String, Value>;

#[derive(Debug)]
pub(super) struct Cases {
    pub policy: Option<String>,
    pub grants: Grants,
    pub project: PathBuf,
    pub cases: Vec<Case>,
}

#[derive(Debug)]
pub(super) struct Case {
    /// `FILE:LINE`
    pub place: String,
    pub name: String,
    pub event: Event,
    pub kind: EventKind,
    pub agent: Agent,
    /// A JSON object.
    pub settings: String,
    pub expected: Expected,
}

/// Each text is a part of the real one.
#[derive(Debug)]
pub(super) struct Expected {
    pub verdict: Expect,
    pub reason: Option<String>,
    pub context: Option<String>,
    pub warning: Option<String>,
    pub updated_input: Option<Value>,
    pub max_fuel: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Expect {
    #[serde(alias = "none")]
    Pass,
    Allow,
    Rewrite,
    Ask,
    Block,
    Stop,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFile {
    policy: Option<String>,
    #[serde(default)]
    settings: Table,
    #[serde(default)]
    grants: Grants,
    project: Option<PathBuf>,
    max_fuel: Option<u64>,
    #[serde(default)]
    case: Vec<Spanned<WrittenCase>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCase {
    name: Option<String>,
    command: Option<String>,
    tool: Option<String>,
    input: Option<Table>,
    prompt: Option<String>,
    event: Option<WrittenEvent>,
    #[serde(default)]
    agent: Agent,
    settings: Option<Table>,
    expect: Expect,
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
enum WrittenEvent {
    File(PathBuf),
    Fields(Table),
}

pub(super) fn read(path: &Path) -> anyhow::Result<Cases> {
    let shown = path.display();
    let bytes =
        files::read(path, MAX_FILE_BYTES).with_context(|| format!("cannot read {shown}"))?;
    let text = text::decode(bytes).with_context(|| shown.to_string())?;
    let line_starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let place = |at: usize| {
        format!(
            "{shown}:{}",
            1 + line_starts.partition_point(|&it| it <= at)
        )
    };

    let file: WrittenFile = match toml::from_str(&text) {
        Ok(file) => file,
        Err(error) => bail!(
            "{}: {}",
            place(error.span().unwrap_or_default().start),
            error.message()
        ),
    };
    ensure!(
        !file.case.is_empty(),
        "{shown} has no [[case]], so it would test nothing"
    );
    let dir = path.parent().unwrap_or(path);
    let project = match &file.project {
        Some(project) => dunce::canonicalize(dir.join(project))
            .with_context(|| format!("{shown}: cannot find the project {}", project.display()))?,
        None if file.grants.read.is_empty() => PROJECT.into(),
        None => bail!("{shown}: a `read` grant needs real files: set `project` to a directory"),
    };

    let cases = file.case.into_iter().map(|written| {
        let place = place(written.span().start);
        let written = written.into_inner();
        let (event, kind) = written.event(dir, &project).context(place.clone())?;
        Ok(Case {
            place,
            name: written.name(kind),
            event,
            kind,
            agent: written.agent,
            settings: serde_json::to_string(written.settings.as_ref().unwrap_or(&file.settings))?,
            expected: Expected {
                verdict: written.expect,
                reason: written.reason,
                context: written.context,
                warning: written.warning,
                updated_input: written.updated_input,
                max_fuel: written.max_fuel.or(file.max_fuel),
            },
        })
    });
    Ok(Cases {
        cases: cases.collect::<anyhow::Result<_>>()?,
        policy: file.policy,
        grants: file.grants,
        project,
    })
}

impl WrittenCase {
    fn name(&self, kind: EventKind) -> String {
        let name = match (
            &self.name,
            self.command.as_ref().or(self.prompt.as_ref()),
            &self.tool,
        ) {
            (Some(text), ..) | (_, Some(text), _) => text.trim().to_owned(),
            (.., Some(tool)) => format!("{tool} {}", json!(self.input.clone().unwrap_or_default())),
            _ => match &self.event {
                Some(WrittenEvent::File(path)) => path.display().to_string(),
                _ => kind.to_string(),
            },
        };
        excerpt(&name, 72).replace('\n', "\\n")
    }

    fn event(&self, dir: &Path, project: &Path) -> anyhow::Result<(Event, EventKind)> {
        let event = match (&self.event, self.shorthand()?) {
            (None, None) => bail!("a case needs a `command`, a `tool`, a `prompt` or an `event`"),
            (Some(WrittenEvent::File(_)), Some(_)) => {
                bail!("a file is the whole event: take out `command`, `tool` or `prompt`")
            }
            (Some(WrittenEvent::File(path)), None) => {
                let path = dir.join(path);
                let read = || anyhow::Ok(Event::parse(files::read(&path, MAX_EVENT_BYTES)?)?);
                read().with_context(|| format!("cannot read {}", path.display()))?
            }
            (written, shorthand) => {
                let mut event = shorthand.unwrap_or_else(|| json!({}));
                event["session_id"] = "session".into();
                event["cwd"] = project.to_string_lossy().into();
                if let Some(WrittenEvent::Fields(fields)) = written {
                    for (name, value) in fields {
                        event[name] = value.clone();
                    }
                }
                Event::parse(event.to_string())?
            }
        };
        let Some(kind) = event.kind() else {
            let nearest = text::nearest(&event.name(), EventKind::ALL.map(EventKind::name));
            bail!(
                "there is no event `{}`: did you mean `{}`?",
                event.name(),
                nearest.unwrap_or_default()
            );
        };
        Ok((event, kind))
    }

    fn shorthand(&self) -> anyhow::Result<Option<Value>> {
        let call = |tool: &str, input: Value| json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
        Ok(Some(
            match (&self.command, &self.tool, &self.input, &self.prompt) {
                (None, None, None, None) => return Ok(None),
                (Some(command), None, None, None) => call("Bash", json!({ "command": command })),
                (None, Some(tool), input, None) => {
                    call(tool, input.clone().unwrap_or_default().into())
                }
                (None, None, None, Some(prompt)) => {
                    json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
                }
                _ => bail!(
                    "a case takes just one of `command`, `tool` with its `input`, and `prompt`"
                ),
            },
        ))
    }
}
