//! Judging a call that no agent is making, for `check` and `test`.

use super::{Hooks, Runner, Simulation, dispatch, skipped};
use crate::config::Hook;
use crate::protocol::{Event, Outcome, Run, SkipReason};
use crate::view::View;

/// Runs the hooks that can decide. It logs nothing, stores no state and uses up no exception.
pub(crate) struct Preview(Runner);

impl Preview {
    pub fn new(hooks: Hooks, simulation: Simulation) -> Self {
        let mut runner = Runner::new(hooks);
        runner.simulation = Some(simulation);
        Self(runner)
    }

    pub async fn judge(&self, event: &Event) -> Outcome {
        let Self(runner) = self;
        let mut plan = runner.hooks.plan(event);
        // These are there for their effects, such as a notification.
        for (hook, _) in std::mem::take(&mut plan.background) {
            plan.skipped.push(skipped(hook, SkipReason::Async));
        }
        let overrides = runner.hooks.overrides(event);
        let peek = |hook: &Hook, run: &Run| overrides.as_ref()?.peek(hook, run);
        dispatch::run(runner, plan, event, &|_| {}, None, &peek).await
    }

    pub async fn view(&self, event: &Event) -> View {
        let view = self.0.view(event, None).await;
        view.unwrap_or_else(View::missing)
    }

    /// Ends the MCP servers that its hooks have started.
    pub async fn end(self) {
        self.0.mcp.end().await;
    }
}
