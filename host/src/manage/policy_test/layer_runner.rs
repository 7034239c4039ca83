//! Running a file of test cases against all of a project's hooks together.

use std::collections::HashMap;
use std::path::Path;

use anyhow::ensure;

use super::cases::{Case, CaseFile, HOME};
use super::{CaseReport, CaseResult, ProjectLayer};
use crate::config::{Config, Hook, Owner};
use crate::host::HostBuilder;
use crate::protocol::{Agent, Decision, EntryKind, Outcome, SkipReason, Verdict};
use crate::session::{Hooks, MemoryStates, Preview, Simulation};

pub(crate) struct LayerRunner<'a> {
    layer: &'a ProjectLayer,
    builder: HostBuilder,
    config: Config,
    by_agent: HashMap<Agent, Hooks>,
    /// The states of each named session so far.
    sessions: HashMap<String, MemoryStates>,
}

impl<'a> LayerRunner<'a> {
    /// `file` is one of [`ProjectLayer::case_files`].
    pub fn new(
        layer: &'a ProjectLayer,
        file: &CaseFile,
        builder: HostBuilder,
    ) -> anyhow::Result<Self> {
        let mut config = layer.config.clone();
        config.project.clone_from(&file.project);
        config.hooks.retain(|hook| applies_at(hook, &file.path));
        ensure!(
            config.hooks.iter().any(|hook| hook.held_back().is_none()),
            "{}: the layer has no hook that can run here, so these cases would test nothing",
            file.path.display()
        );
        let mut builder = builder.discover(false).one_shot();
        if file.project != layer.config.project {
            builder = builder.home(Path::new(HOME));
        }
        Ok(Self {
            layer,
            builder,
            config,
            by_agent: HashMap::new(),
            sessions: HashMap::new(),
        })
    }

    /// Runs the file's next case. Call it for each case in order, as a session goes on from the last.
    pub async fn run(&mut self, case: &Case) -> CaseReport {
        let states = match &case.session {
            Some(name) => self.sessions.entry(name.clone()).or_default().clone(),
            None => MemoryStates::default(),
        };
        let facts = Some(case.facts.clone());
        let preview = Preview::new(self.hooks(case.agent), Simulation { facts, states });
        let outcome = preview.judge(&case.event).await;

        let fuel = Some(outcome.runs.iter().filter_map(|run| run.fuel).sum());
        let mut messages = case.expected.mismatches(&as_one_verdict(&outcome), fuel);
        let result = if !messages.is_empty() {
            messages.extend(who_said_what(&outcome));
            let view = preview.view(&case.event).await;
            let view = case.kind.is_tool_event().then_some(view);
            CaseResult::Failed { messages, view }
        } else if outcome.runs.is_empty() {
            CaseResult::PassedWithoutRunning
        } else {
            CaseResult::Passed { fuel }
        };
        preview.end().await;
        let prints = outcome.runs.into_iter().map(|run| run.details.prints);
        let prints = prints.collect();
        CaseReport { result, prints }
    }

    fn hooks(&mut self, agent: Agent) -> Hooks {
        let hooks = self.by_agent.entry(agent).or_insert_with(|| {
            let host = self.builder.clone().agent(agent).build();
            host.with_config(self.config.clone(), self.layer.config.project.clone())
        });
        hooks.clone()
    }
}

/// A layer further down does not guard the directory of `cases_file`.
fn applies_at(hook: &Hook, cases_file: &Path) -> bool {
    let Owner::Hookbox(layer) = &hook.owner else {
        return false;
    };
    let folder = layer.dir.parent();
    folder.is_some_and(|folder| cases_file.starts_with(folder))
}

/// A hook's failure is an error here, so that it can pass for neither a block nor a pass.
fn as_one_verdict(outcome: &Outcome) -> Verdict {
    let failure = outcome.runs.iter().find_map(|run| {
        let error = run.texts(EntryKind::Error).next()?;
        Some(format!("the hook `{}` failed: {error}", run.name))
    });
    let joined = |texts: &[String]| (!texts.is_empty()).then(|| texts.join("\n"));
    Verdict {
        context: joined(&outcome.context),
        warning: joined(&outcome.warnings),
        ..Verdict::new(failure.map_or_else(|| Ok(outcome.decision.clone()), Err))
    }
}

/// Hints about the cause of an unexpected outcome.
fn who_said_what(outcome: &Outcome) -> Vec<String> {
    let mut hints = Vec::new();
    for run in outcome
        .runs
        .iter()
        .filter(|it| it.decision != Decision::None)
    {
        let mode = if run.observed {
            ", but it only observes"
        } else {
            ""
        };
        hints.push(format!("`{}` said {}{mode}", run.name, run.decision.name()));
    }
    for hook in &outcome.skipped {
        if hook.reason != SkipReason::NoMatch {
            hints.push(format!("`{}` was not run: {}", hook.name, hook.reason));
        }
    }
    hints
}
