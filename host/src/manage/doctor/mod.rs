//! Checking that each agent calls hookbox, and that the guards would then run.

mod agent;
mod commands;
mod events;
mod failures;
mod hooks;
mod limits;
mod probe;
mod program;
mod report;
mod required;
mod rules;
mod signatures;

use std::path::Path;

pub(crate) use self::program::ProgramFinder;
pub(crate) use self::report::{Finding, Level, ProbeStatus, Report, Section};
use self::required::Evidence;
use crate::agents::inspection::Inspection;
use crate::diagnostic::ConfigError;
use crate::host::HostBuilder;
use crate::protocol::Agent;
use crate::session::Hooks;

/// Loads hookbox's own layers, as `hookbox hook` does inside an agent that started in `dir`.
pub(crate) fn own_hooks(builder: HostBuilder, dir: &Path) -> Result<Hooks, ConfigError> {
    builder.one_shot().inside_agent().build().load(dir)
}

/// Checks each of `agents`, and then the hooks in `own`, which comes from [`own_hooks`].
///
/// It is a problem if hookbox is installed in none of `agents`, or if one of the guards named in
/// `required` is not enforced.
pub(crate) async fn check(own: &Hooks, agents: &[Agent], required: &[String]) -> Report {
    let inspections: Vec<_> = agents
        .iter()
        .map(|&agent| Inspection::read(agent, own))
        .collect();
    let installed_in: Vec<_> = inspections
        .iter()
        .filter(|inspection| inspection.is_installed())
        .map(|inspection| inspection.agent)
        .collect();

    let mut sections = Vec::new();
    for inspection in &inspections {
        let mut section = Section::new(inspection.agent.name());
        if inspection.is_installed() {
            agent::check_installation(inspection, own, &mut section);
            probe::check(inspection, own, &mut section).await;
            agent::check_agents_own_hooks(inspection, own, &mut section);
        } else if installed_in.is_empty() {
            section.add(agent::not_installed(inspection.agent, Level::Problem));
        } else {
            section.add(agent::not_installed(inspection.agent, Level::Note));
        }
        sections.push(section);
    }
    let (about_hooks, findings) = hooks::check(own, &installed_in).await;
    let evidence = Evidence {
        own,
        findings: &findings,
        agents: inspections.iter().zip(&sections).collect(),
    };
    let required = required.iter().flat_map(|name| required::expand(name));
    let required = required.map(|name| evidence.check(&name)).collect();
    sections.push(about_hooks);
    Report::new(
        sections,
        required,
        hooks::has_guard(own),
        !installed_in.is_empty(),
    )
}

/// Checks only that the agent's calls reach hookbox.
pub(crate) async fn check_connection(inspection: &Inspection, own: &Hooks) -> Section {
    let mut section = Section::new(inspection.agent.name());
    agent::check_installation(inspection, own, &mut section);
    probe::check(inspection, own, &mut section).await;
    section
}

/// What the user still has to do, after `install`, before `agent` runs hookbox.
pub(crate) fn remaining_steps(own: &Hooks, agent: Agent) -> Vec<Finding> {
    let mut section = Section::new(agent.name());
    agent::check_installation(&Inspection::read(agent, own), own, &mut section);
    section.findings.retain(|it| it.level >= Level::Warning);
    section.findings
}
