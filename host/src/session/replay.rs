//! Judging a logged event again, with components alone.

use std::sync::Arc;

use super::{Hooks, Session};
use crate::config::Hook;
use crate::protocol::{Agent, Event, Outcome, Run};

/// A session that holds no native hook, so that none can run, and that logs nothing.
pub(crate) struct Replayer(Session);

impl Replayer {
    /// `adjust` may change the components, or add to them.
    pub fn new(mut hooks: Hooks, adjust: impl FnOnce(&mut Vec<Hook>)) -> Self {
        let config = Arc::make_mut(&mut hooks.config);
        adjust(&mut config.hooks);
        config.hooks.retain(|hook| hook.wasm().is_some());
        config.rereads_ax_code = false;
        // No model reads the context, so none is spilled to a file.
        (config.hooks.iter_mut()).for_each(|hook| hook.context_limit = Some(0));
        Self(Session::new(hooks))
    }

    /// Whether any component might look at `event`.
    pub fn hears(&self, event: &Event) -> bool {
        let hooks = &self.0.runner.hooks;
        match (hooks.host.search().agent, event.kind()) {
            // Its own matchers, and the calls inside a batch, are outside the plan.
            (Agent::AxCode, Some(kind)) => hooks.iter().any(|hook| hook.event.hears(kind)),
            _ => !hooks.plan(event).foreground.is_empty(),
        }
    }

    /// Merges the components' answers with the `native` hooks' earlier ones.
    pub async fn judge(&self, event: &Event, native: Vec<Run>) -> Outcome {
        let mut plan = self.0.runner.hooks.plan(event);
        plan.answered = native;
        self.0.decide(plan, event, &|_| {}, None).await
    }
}
