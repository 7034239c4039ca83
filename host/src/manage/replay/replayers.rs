//! Loading today's components for each agent and project that occurs in the log.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use anyhow::{Context as _, bail};

use super::candidate::Candidate;
use crate::audit::{Record, Role};
use crate::config::Layer;
use crate::host::{Host, HostBuilder};
use crate::protocol::Agent;
use crate::session::Replayer;

/// Records with the same key can share a host, and so its compiled components.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct HostKey {
    agent: Agent,
    /// Whether to load the agent's own files as well as hookbox's.
    loads_agent_files: bool,
}

/// Whether hookbox first ran the agent's own hooks, by that agent's rules. The agent's files can then
/// name components too.
pub(super) fn ran_agent_hooks_first(record: &Record) -> bool {
    record.role == Role::Host && record.agent.adapter().agent_hooks().is_some()
}

pub(super) struct Replayers {
    builder: HostBuilder,
    candidate: Option<Candidate>,
    hosts: HashMap<HostKey, Host>,
    by_project: HashMap<(HostKey, String), Replayer>,
    seen_warnings: HashSet<String>,
    new_warnings: Vec<String>,
}

impl Replayers {
    pub fn new(builder: HostBuilder, candidate: Option<Candidate>) -> Self {
        let builder = match &candidate {
            Some(Candidate::Config(file)) => builder.discover(false).layer(Layer::file(file)),
            Some(Candidate::Component(_) | Candidate::Packs(_) | Candidate::Rules(_)) | None => {
                builder
            }
        };
        Self {
            builder,
            candidate,
            hosts: HashMap::new(),
            by_project: HashMap::new(),
            seen_warnings: HashSet::new(),
            new_warnings: Vec::new(),
        }
    }

    /// The replayer for a record's agent and project. Its hooks are loaded on first use.
    pub fn for_record(&mut self, record: &Record) -> anyhow::Result<&Replayer> {
        let project = &record.project;
        let key = HostKey {
            agent: record.agent,
            loads_agent_files: ran_agent_hooks_first(record),
        };
        let vacant = match self.by_project.entry((key, project.clone())) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let host = self.hosts.entry(key).or_insert_with(|| {
            let builder = self.builder.clone().agent(key.agent);
            if key.loads_agent_files {
                builder.build()
            } else {
                builder.inside_agent().build()
            }
        });
        let hooks = host
            .load_project(project.into())
            .with_context(|| format!("cannot load the hooks of {project}"))?;
        if let Some(error) = &hooks.config.lockdown {
            bail!("cannot tell which components apply today: {error}");
        }
        for warning in hooks.warnings() {
            if self.seen_warnings.insert(warning.to_owned()) {
                self.new_warnings.push(warning.to_owned());
            }
        }
        Ok(vacant.insert(Replayer::new(hooks, |hooks| {
            if let Some(candidate) = &self.candidate {
                candidate.add_to(hooks);
            }
        })))
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.new_warnings)
    }
}
