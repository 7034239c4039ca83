//! Whether a hook would still run, and as it did, once it has left its agent.

use anyhow::bail;

use super::layer::UserLayer;
use crate::agents::import::Entry;
use crate::agents::inspection::{Inspection, reinstall_advice};
use crate::agents::settings::Scope;
use crate::manage::doctor::{self, Level, ProbeStatus};
use crate::protocol::{Agent, EventKind};
use crate::session::Hooks;

/// The events for which an agent is known to reach hookbox in every project.
pub(super) struct Connection {
    agent: Agent,
    /// Each with the seconds that the agent gives hookbox for it.
    events: Vec<(EventKind, f64)>,
}

impl Connection {
    /// Fails if `doctor` finds that the agent's calls do not reach hookbox.
    pub async fn check(agent: Agent, own: &Hooks) -> anyhow::Result<Self> {
        let mut inspection = Inspection::read(agent, own);
        // An entry in this project's file does nothing for other projects.
        inspection
            .installed
            .retain(|entry| entry.scope != Scope::Project);
        if inspection.installed.is_empty() {
            let install = reinstall_advice(agent, Scope::User);
            bail!("hookbox is not installed in your settings of {agent}: {install}");
        }

        let section = doctor::check_connection(&inspection, own).await;
        let findings = section.findings.iter();
        let problems: Vec<_> = findings.filter(|it| it.level == Level::Problem).collect();
        if !problems.is_empty() {
            let mut message = format!("`hookbox doctor` finds that {agent} may not reach hookbox");
            for problem in problems {
                message += &format!("\n  {}", problem.message.replace('\n', "\n  "));
                if let Some(fix) = &problem.fix {
                    message += &format!("\n    fix: {fix}");
                }
            }
            bail!(message);
        }

        let probed = section
            .events
            .iter()
            .filter(|status| status.probe == ProbeStatus::Ok);
        let events = probed.filter_map(|status| {
            let entry = inspection.working(status.event).next()?;
            let default = agent.adapter().default_timeout(Some(status.event));
            let default = default.as_secs_f64();
            let timeout = entry.hook.handler["timeout"].as_f64().unwrap_or(default);
            // hookbox keeps to a deadline of its own, so a longer timeout gives it no more time.
            if status.event.rules().short_timeout {
                Some((status.event, timeout))
            } else {
                Some((status.event, timeout.min(default)))
            }
        });
        Ok(Self {
            agent,
            events: events.collect(),
        })
    }

    fn check_carries(&self, entry: &Entry) -> Result<(), String> {
        let (agent, event) = (self.agent, entry.event);
        let Some((_, limit)) = self.events.iter().find(|(known, _)| *known == event) else {
            return Err(format!(
                "{agent} does not call hookbox for {event}: `hookbox doctor` says why"
            ));
        };
        match entry.timeout() {
            Some(timeout) if timeout > *limit && !entry.is_async() => Err(format!(
                "its `timeout` is over the {limit} seconds that {agent} gives hookbox for {event}"
            )),
            _ => Ok(()),
        }
    }
}

/// An error says why the hook has to stay with its agent.
pub(super) fn check_can_run(
    entry: &Entry,
    connection: &Connection,
    layer: &UserLayer,
) -> Result<(), String> {
    connection.check_carries(entry)?;
    if let Some(error) = layer.hook(entry)?.matcher.error() {
        return Err(format!("in hookbox {error}"));
    }
    if layer.has_disabled(entry) {
        return Err("hookbox has the same hook, and it is disabled: enable or remove that".into());
    }
    Ok(())
}
