//! Judging a logged event again, with components alone.

use std::sync::Arc;

use super::{Hooks, Runner, Simulation, dispatch, spill};
use crate::audit::Record;
use crate::config::Hook;
use crate::protocol::{Event, Outcome, Run};

/// Runs components only, so a replay starts no process. It logs nothing.
pub(crate) struct Replayer(Runner);

impl Replayer {
    /// `adjust` may change the components, or add to them.
    pub fn new(mut hooks: Hooks, adjust: impl FnOnce(&mut Vec<Hook>)) -> Self {
        let config = Arc::make_mut(&mut hooks.config);
        adjust(&mut config.hooks);
        config.hooks.retain(|hook| hook.wasm().is_some());
        for hook in &mut config.hooks {
            // No model reads the context, so there is no need to save a long one to a file.
            hook.context_limit = Some(spill::NO_LIMIT);
        }
        let mut runner = Runner::new(hooks);
        runner.replaying = true;
        runner.simulation = Some(Simulation::default());
        Self(runner)
    }

    /// Whether any component might run for `event`.
    pub fn has_hooks_for(&self, event: &Event) -> bool {
        let hooks = &self.0.hooks;
        // The plan covers neither the agent's own hooks nor the calls inside a batch.
        let plan_is_complete = hooks.host.agent_hooks.is_none() && event.batch().is_empty();
        match event.kind() {
            Some(kind) if !plan_is_complete => hooks.iter().any(|hook| hook.event.runs_on(kind)),
            _ => !hooks.plan(event).foreground.is_empty(),
        }
    }

    /// Judges an event that was never logged.
    pub async fn try_out(&self, event: &Event) -> Outcome {
        let plan = self.0.hooks.plan(event);
        let no_override = |_: &Hook, _: &Run| None;
        dispatch::run(&self.0, plan, event, &|_| {}, None, &no_override).await
    }

    /// Merges the components' verdicts with the logged runs of command and MCP hooks.
    /// A component that `record` shows as overridden is overridden again.
    pub async fn judge(&self, event: &Event, logged_runs: Vec<Run>, record: &Record) -> Outcome {
        let mut plan = self.0.hooks.plan(event);
        plan.logged_runs = logged_runs;
        let as_logged = |_: &Hook, run: &Run| record.override_of(run);
        dispatch::run(&self.0, plan, event, &|_| {}, None, &as_logged).await
    }
}
