//! Today's components for each agent and project in the log.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use anyhow::{Context as _, bail};

use super::Candidate;
use crate::audit::{Record, Role};
use crate::cli::options::GlobalArgs;
use crate::session::Replayer;
use crate::{Agent, Host, Layer};

/// An agent, and whether its own files count. Of those only AX Code's can name a component.
type Reading = (Agent, bool);

pub(super) struct Judges<'a> {
    global: GlobalArgs,
    candidate: Candidate<'a>,
    hosts: HashMap<Reading, Host>,
    judges: HashMap<(Reading, String), Replayer>,
    warned: HashSet<String>,
}

impl<'a> Judges<'a> {
    pub fn new(global: &GlobalArgs, candidate: Candidate<'a>) -> Self {
        Self {
            // Each record names its own project.
            global: GlobalArgs {
                project: None,
                ..global.clone()
            },
            candidate,
            hosts: HashMap::new(),
            judges: HashMap::new(),
            warned: HashSet::new(),
        }
    }

    /// Loads the hooks of a record's project the first time that it comes up.
    pub fn of(&mut self, record: &Record, warn: impl Fn(&str)) -> anyhow::Result<&Replayer> {
        let (agent, project) = (record.agent, &record.project);
        let reading = (agent, agent == Agent::AxCode && record.role == Role::Host);
        let place = match self.judges.entry((reading, project.clone())) {
            Entry::Occupied(judge) => return Ok(judge.into_mut()),
            Entry::Vacant(place) => place,
        };
        let host = self.hosts.entry(reading).or_insert_with(|| {
            let builder = self.global.builder().agent(agent);
            let builder = if reading.1 {
                builder
            } else {
                builder.inside_agent()
            };
            match self.candidate {
                Candidate::Config(file) => builder.discover(false).layer(Layer::file(file)).build(),
                _ => builder.build(),
            }
        });
        let loaded = host.load_project(project.into());
        let hooks = loaded.with_context(|| format!("cannot load the hooks of {project}"))?;
        if let Some(error) = &hooks.config.lockdown {
            bail!("cannot tell which components apply today: {error}");
        }
        (hooks.warnings())
            .filter(|&warning| self.warned.insert(warning.to_owned()))
            .for_each(warn);

        let replayer = Replayer::new(hooks, |hooks| self.candidate.join(hooks));
        Ok(place.insert(replayer))
    }
}
