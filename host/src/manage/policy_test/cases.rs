//! Reading a file of test cases.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::expected::Expected;
use super::facts::{CaseFacts, FactsTable};
use super::raw_case::{RawCase, Table};
use crate::facts::FactSource;
use crate::files::{self, MIB};
use crate::protocol::{Agent, Event, EventKind, Grants};
use crate::text;

const MAX_FILE_BYTES: usize = 4 * MIB;

/// These two directories are made up, so that verdicts and fuel are the same on every machine. The
/// SDK's test events use the same ones.
pub(super) const PROJECT: &str = "/repo";
pub(super) const HOME: &str = "/home/dev";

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
    pub facts: Arc<dyn FactSource>,
    /// The cases with the same name share their state.
    pub session: Option<String>,
    /// The state before the event, as JSON, if the case sets it.
    pub state: Option<String>,
    pub expected: Expected,
}

/// What a file's cases run against.
#[derive(Clone, Copy, Debug)]
pub(super) enum Target<'a> {
    OnePolicy,
    /// Every hook of a project. Unless the file names a project, the cases happen in this one.
    Layer {
        project: &'a Path,
    },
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
    #[serde(default)]
    facts: FactsTable,
    project: Option<PathBuf>,
    max_fuel: Option<u64>,
    #[serde(default)]
    case: Vec<Spanned<RawCase>>,
}

impl RawFile {
    /// Refuses the keys that are about one policy. To ignore one would test something else.
    fn check_fits_layer(
        &self,
        name: &str,
        location_of: impl Fn(usize) -> String,
    ) -> anyhow::Result<()> {
        const SETTLED: &str = "the layer's own entries settle that";
        const STATE: &str = "give the cases that build up a state the same `session`";
        let refuse = |location: &str, keys: [(&str, bool, &str); 3]| {
            let Some((key, _, advice)) = keys.iter().find(|(_, is_given, _)| *is_given) else {
                return Ok(());
            };
            bail!("{location}: remove `{key}`, as these cases test the whole layer: {advice}")
        };
        let keys = [
            ("policy", self.policy.is_some(), SETTLED),
            ("settings", !self.settings.is_empty(), SETTLED),
            ("grants", self.grants != Grants::default(), SETTLED),
        ];
        refuse(name, keys)?;
        for spanned in &self.case {
            let case = spanned.get_ref();
            let keys = [
                ("settings", case.settings.is_some(), SETTLED),
                ("state", case.state.is_some(), STATE),
                ("expect_state", case.expect_state.is_some(), STATE),
            ];
            refuse(&location_of(spanned.span().start), keys)?;
        }
        Ok(())
    }
}

impl CaseFile {
    /// Reads the cases of one policy.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Self::read_for(path, Target::OnePolicy)
    }

    pub(super) fn read_for(path: &Path, target: Target<'_>) -> anyhow::Result<Self> {
        let bytes = files::read(path, MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let text = text::decode(bytes).with_context(|| path.display().to_string())?;
        Self::parse(path, &text, target)
    }

    /// `path` appears in messages, and the paths in `text` are relative to it.
    fn parse(path: &Path, text: &str, target: Target<'_>) -> anyhow::Result<Self> {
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
        let default_project = match target {
            Target::OnePolicy => Path::new(PROJECT),
            Target::Layer { project } => {
                file.check_fits_layer(&name.to_string(), location_of)?;
                project
            }
        };
        let dir = path.parent().unwrap_or(path);
        let project = match &file.project {
            Some(project) => dunce::canonicalize(dir.join(project)).with_context(|| {
                format!("{name}: cannot find the project {}", project.display())
            })?,
            None if file.grants.read.is_empty() => default_project.into(),
            None => bail!("{name}: a `read` grant needs real files: set `project` to a directory"),
        };

        let mut cases = Vec::new();
        for case in file.case {
            let location = location_of(case.span().start);
            let case = case.into_inner();
            let (event, kind) = case.event(dir, &project).context(location.clone())?;
            let agent = case.agent.adapter();
            let mut facts = CaseFacts::new(&project, [&file.facts, &case.facts]);
            facts.exit_code = case.exit_code.or_else(|| agent.exit_code_in_event(&event));
            facts.exit_code_needs_grant = agent.uses_transcript();
            cases.push(Case {
                location,
                name: case.name(kind),
                event,
                kind,
                agent: case.agent,
                settings: serde_json::to_string(case.settings.as_ref().unwrap_or(&file.settings))?,
                facts: Arc::new(facts),
                session: case.session,
                state: case.state.as_ref().map(Value::to_string),
                expected: Expected {
                    state: case.expect_state,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_inherits_the_files_settings_and_fuel_unless_it_has_its_own() {
        let text = "max_fuel = 7\nsettings = { a = 1 }\n\
                    [[case]]\ncommand = 'ls'\nexpect = 'pass'\n\
                    [[case]]\nprompt = 'hi'\nexpect = 'block'\nmax_fuel = 9\nsettings = {}\n";
        let file = CaseFile::parse(Path::new("cases.toml"), text, Target::OnePolicy).unwrap();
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
