//! Taking a new user to a guarded agent: what there is to set up, and what is left afterwards.

use std::path::{Path, PathBuf};

use super::catalog::RECOMMENDED_PACKS;
use super::doctor::{self, Finding, Level, ProbeStatus};
use super::hooks::add::{self, EntryOptions, Request};
use super::install;
use crate::agents::settings::{ChangeKind, Scope, Settings};
use crate::config::{Allowed, ComponentSource, Source};
use crate::host::Host;
use crate::protocol::Agent;
use crate::session::Hooks;

/// What `init` would do. Making it writes nothing.
#[derive(Debug)]
pub(crate) struct Plan {
    pub agents: Vec<FoundAgent>,
    pub packs: PackPlan,
}

#[derive(Debug)]
pub(crate) struct FoundAgent {
    pub agent: Agent,
    /// Its program, or its directory.
    pub found_at: PathBuf,
    pub plan: AgentPlan,
}

#[derive(Debug)]
pub(crate) enum AgentPlan {
    /// What installing would change, which may be nothing.
    Install(install::Report),
    /// It reads hooks only from the project, which `init` never writes to.
    InProjectOnly {
        is_installed: bool,
    },
    Broken(anyhow::Error),
}

#[derive(Debug)]
pub(crate) enum PackPlan {
    Add(RecommendedPacks),
    /// An administrator allows only managed hooks.
    NotAllowed,
    Broken(anyhow::Error),
}

/// The recommended packs that have no entry in the user's layer. The others stay as they are.
#[derive(Debug)]
pub(crate) struct RecommendedPacks {
    pub layer_dir: PathBuf,
    pub to_add: Vec<&'static str>,
    /// The user had these and took them out, so they are not added again.
    pub removed: Vec<&'static str>,
}

/// What `doctor` says about the finished set-up.
#[derive(Debug)]
pub(crate) struct Checkup {
    /// Each with the name of the agent, or of the other part, that it is about.
    pub steps_left: Vec<(&'static str, Finding)>,
    /// Whether each installed command reached hookbox when it was tried.
    pub is_connected: bool,
}

impl Plan {
    /// `own` comes from [`doctor::own_hooks`], and `host` has the same directories.
    pub fn new(host: &Host, own: &Hooks, system_dir: Option<&Path>) -> Self {
        let agents = Agent::ALL.into_iter().filter_map(|agent| {
            Some(FoundAgent {
                agent,
                found_at: agent.adapter().locate(&Settings::new(agent, own))?,
                plan: AgentPlan::new(agent, own, system_dir),
            })
        });
        let packs = if own.config.allowed == Allowed::Managed {
            PackPlan::NotAllowed
        } else {
            RecommendedPacks::find(host, &own.dir).map_or_else(PackPlan::Broken, PackPlan::Add)
        };
        Self {
            agents: agents.collect(),
            packs,
        }
    }

    pub fn changes_anything(&self) -> bool {
        matches!(&self.packs, PackPlan::Add(packs) if !packs.to_add.is_empty())
            || self.agents.iter().any(|it| it.plan.changes_anything())
    }
}

impl AgentPlan {
    fn new(agent: Agent, own: &Hooks, system_dir: Option<&Path>) -> Self {
        if agent.adapter().default_scope() == Scope::Project {
            let is_installed = Settings::new(agent, own).may_be_installed(Scope::Project);
            return Self::InProjectOnly { is_installed };
        }
        install_for_user(agent, own, system_dir, true).map_or_else(Self::Broken, Self::Install)
    }

    pub fn changes_anything(&self) -> bool {
        let is_changed = |file: &install::FileReport| file.change != ChangeKind::Unchanged;
        matches!(self, Self::Install(report) if report.files.iter().any(is_changed))
    }
}

impl RecommendedPacks {
    fn find(host: &Host, dir: &Path) -> anyhow::Result<Self> {
        let (loaded, layer) = add::open_layer(host, dir, Source::User)?;
        let has_entry = |pack: &str| {
            let source = ComponentSource::Pack(pack.into());
            let mut hooks = loaded.review.hooks.iter();
            hooks.any(|reviewed| {
                reviewed.is_written()
                    && reviewed.layer() == Some(&layer)
                    && reviewed.hook.wasm().is_some_and(|it| it.source == source)
            })
        };
        let (removed, to_add) = RECOMMENDED_PACKS
            .into_iter()
            .filter(|pack| !has_entry(pack))
            .partition(|pack| loaded.review.has_ever_approved_pack(&layer, pack));
        Ok(Self {
            layer_dir: layer.dir.clone(),
            to_add,
            removed,
        })
    }

    /// What `hookbox add` is to do. `None` if that is nothing.
    pub fn request(&self) -> Option<Request> {
        (!self.to_add.is_empty()).then(|| Request {
            sources: self.to_add.iter().map(|&pack| pack.into()).collect(),
            layer: Source::User,
            options: EntryOptions::default(),
        })
    }
}

/// The same as `hookbox install AGENT`.
pub(crate) fn install_for_user(
    agent: Agent,
    own: &Hooks,
    system_dir: Option<&Path>,
    dry_run: bool,
) -> anyhow::Result<install::Report> {
    let invocation = install::this_program(agent, system_dir)?;
    let options = install::Options {
        managed: false,
        dry_run,
    };
    install::install(&Settings::new(agent, own), &invocation, options)
}

/// Runs `doctor` on the agents that hookbox is `installed_in`.
pub(crate) async fn check_up(own: &Hooks, installed_in: &[Agent]) -> Checkup {
    let report = doctor::check(own, installed_in, &[]).await;
    let mut events = report.sections.iter().flat_map(|section| &section.events);
    let is_connected = events.all(|event| event.probe != ProbeStatus::Failed);
    let mut steps_left = Vec::new();
    for section in report.sections {
        let findings = section.findings.into_iter();
        let steps = findings.filter(|finding| finding.level >= Level::Warning);
        steps_left.extend(steps.map(|finding| (section.name, finding)));
    }
    Checkup {
        steps_left,
        is_connected,
    }
}
