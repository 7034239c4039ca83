//! Judging a logged event again, with components alone.

use std::sync::Arc;

use super::{Hooks, Runner, Simulation, dispatch, spill};
use crate::audit::Record;
use crate::config::Hook;
use crate::protocol::{Event, Outcome, Run};

/// Runs components only, so a replay starts no process. It logs nothing, and stores no state.
pub(crate) struct Replayer(Hooks);

impl Replayer {
    /// `adjust` may change the components, or add to them.
    pub fn new(mut hooks: Hooks, adjust: impl FnOnce(&mut Vec<Hook>)) -> Self {
        let config = Arc::make_mut(&mut hooks.config);
        adjust(&mut config.hooks);
        config.link_rules();
        config.hooks.retain(|hook| hook.wasm().is_some());
        for hook in &mut config.hooks {
            // No model reads the context, so there is no need to save a long one to a file.
            hook.context_limit = Some(spill::NO_LIMIT);
        }
        Self(hooks)
    }

    /// The components that are switched on.
    pub fn hooks(&self) -> impl Iterator<Item = &Hook> {
        self.0.iter().filter(|hook| hook.held_back().is_none())
    }

    /// The components that might run for `event`.
    pub fn hooks_for<'a>(&'a self, event: &'a Event) -> Vec<&'a Hook> {
        match event.kind() {
            Some(kind) if !self.plan_is_complete(event) => {
                let hooks = self.hooks();
                hooks
                    .filter(|hook| self.0.is_for_event(hook, kind))
                    .collect()
            }
            _ => self.0.plan(event).foreground,
        }
    }

    /// Judges an event that was never logged.
    pub async fn try_out(&self, event: &Event) -> Outcome {
        let runner = simulated_runner(self.0.clone(), Simulation::default());
        let plan = runner.hooks.plan(event);
        let no_override = |_: &Hook, _: &Run| None;
        dispatch::run(&runner, plan, event, &|_| {}, None, &no_override).await
    }

    /// Merges the verdicts of the components that `should_run` picks with `logged_runs`.
    /// A component that `record` shows as overridden is overridden again.
    pub async fn judge(
        &self,
        event: &Event,
        record: &Record,
        should_run: impl Fn(&Hook) -> bool,
        logged_runs: Vec<Run>,
        simulation: Simulation,
    ) -> Outcome {
        let mut hooks = self.0.clone();
        // Copying the configuration is slow, so where it is enough the plan is narrowed instead.
        if !self.plan_is_complete(event) && !hooks.iter().all(&should_run) {
            Arc::make_mut(&mut hooks.config).hooks.retain(&should_run);
        }
        let runner = simulated_runner(hooks, simulation);
        let mut plan = runner.hooks.plan(event);
        plan.foreground.retain(|hook| should_run(hook));
        plan.logged_runs = logged_runs;
        let as_logged = |_: &Hook, run: &Run| record.override_of(run);
        dispatch::run(&runner, plan, event, &|_| {}, None, &as_logged).await
    }

    /// A plan covers neither the agent's own hooks nor the calls inside a batch.
    fn plan_is_complete(&self, event: &Event) -> bool {
        self.0.host.agent_hooks.is_none() && event.batch().is_empty()
    }
}

fn simulated_runner(hooks: Hooks, simulation: Simulation) -> Runner {
    let mut runner = Runner::new(hooks);
    runner.replaying = true;
    runner.simulation = Some(simulation);
    runner
}
