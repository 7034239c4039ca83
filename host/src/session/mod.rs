//! From loaded hooks and an event to an outcome.

mod agent_hooks;
mod async_output;
mod background;
mod dispatch;
mod hooks;
mod log;
mod mentions;
mod person_only;
mod plan;
mod policy_state;
#[cfg(feature = "cli")]
mod preview;
mod project_path;
mod provenance;
#[cfg(feature = "cli")]
mod replay;
mod report;
mod rule_sets;
mod runner;
mod spill;
mod stop_limit;
mod views;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::time::Instant;

pub(crate) use agent_hooks::AgentHooks;
#[cfg(feature = "cli")]
pub(crate) use async_output::Carries;
pub use background::BackgroundOutput;
pub use hooks::Hooks;
pub(crate) use hooks::HostState;
pub(crate) use plan::{Plan, skipped};
pub(crate) use policy_state::Simulation;
#[cfg(feature = "cli")]
pub(crate) use policy_state::{MemoryStates, NO_STATE};
#[cfg(feature = "cli")]
pub(crate) use preview::Preview;
#[cfg(feature = "cli")]
pub(crate) use replay::Replayer;
pub(crate) use report::Report;
pub use runner::Progress;
pub(crate) use runner::{RunContext, Runner};

use self::background::Background;
use crate::config::Hook;
use crate::diagnostic::Diagnostic;
use crate::protocol::{Event, Outcome, Run};

/// One conversation with an agent. Its hooks are fixed when it opens.
///
/// Dispatches may overlap. Dropping the session cancels its background hooks.
#[derive(Debug)]
pub struct Session {
    runner: Arc<Runner>,
    background: Background,
    has_warned: AtomicBool,
}

impl Session {
    fn new(hooks: Hooks) -> Self {
        Self {
            runner: Arc::new(Runner::new(hooks)),
            background: Background::new(),
            has_warned: AtomicBool::new(false),
        }
    }

    /// Runs every hook that matches `event`, and merges their answers.
    ///
    /// A hook's failure is part of the outcome, so this cannot fail. Dropping the future cancels
    /// the dispatch and ends its hooks. The session's first outcome also carries
    /// [`Hooks::warnings`].
    ///
    /// It needs a Tokio runtime with timers and, for native hooks, I/O.
    pub async fn dispatch(&self, event: &Event) -> Outcome {
        self.dispatch_with_progress(event, |_| {}).await
    }

    /// As [`dispatch`](Self::dispatch), and tells `progress` as each hook starts and completes.
    pub async fn dispatch_with_progress(
        &self,
        event: &Event,
        progress: impl Fn(Progress<'_>) + Sync,
    ) -> Outcome {
        let plan = self.runner.hooks.plan(event);
        let mut refusals = Vec::new();
        if self.background.is_full() {
            refusals.extend(
                plan.background
                    .iter()
                    .map(|(hook, _)| Background::refusal(hook)),
            );
        } else {
            self.start_background(&plan);
        }
        let mut outcome = self.execute(plan, event, &progress, None).await;
        for refusal in refusals {
            outcome.warn(refusal);
        }
        if let Some(input) = outcome.decision.updated_input_mut() {
            *input = event.to_native_input(input.take());
        }
        outcome
    }

    /// What background hooks have produced since the last call. Call it at each safe point: before
    /// a request to the model, and before a new turn.
    pub fn take_background(&self) -> BackgroundOutput {
        self.background.take()
    }

    /// Waits until no background hook is running or queued.
    pub async fn wait_for_background(&self) {
        self.background.idle().await;
    }

    /// Ends the session: cancels its background hooks, drops their undelivered output, closes
    /// hookbox's own MCP connections, and returns once all their processes have been killed.
    /// Dispatch `SessionEnd` first, if the agent has one.
    pub async fn end(&self) {
        tokio::join!(self.background.end(), self.runner.mcp.end());
    }

    pub(crate) fn start_background(&self, plan: &Plan<'_>) {
        for (hook, event) in &plan.background {
            self.background.start(&self.runner, hook, event);
        }
    }

    /// Runs the plan's foreground hooks. None of them outlasts `deadline`.
    pub(crate) async fn execute(
        &self,
        plan: Plan<'_>,
        event: &Event,
        progress: &(dyn Fn(Progress<'_>) + Sync),
        deadline: Option<Instant>,
    ) -> Outcome {
        let hooks = &self.runner.hooks;
        let overrides = hooks.overrides(event);
        let find = |hook: &Hook, run: &Run| overrides.as_ref()?.find(hook, run);
        let mut outcome = dispatch::run(&self.runner, plan, event, progress, deadline, &find).await;
        if let Some(overrides) = &overrides {
            overrides.finish(&mut outcome);
        }
        hooks.limit_stop_blocks(event, &mut outcome).await;
        hooks.explain(&mut outcome, self.configuration_diagnostics(event));
        if let Err(diagnostic) = hooks.log(event, &outcome) {
            outcome.warn(*diagnostic);
        }
        outcome
    }

    /// The configuration's warnings come with a session's first outcome.
    fn configuration_diagnostics(&self, event: &Event) -> Vec<Diagnostic> {
        let hooks = &self.runner.hooks;
        if hooks.inside_agent() {
            hooks.diagnostics_to_mention(event)
        } else if self.has_warned.swap(true, Ordering::Relaxed) {
            Vec::new()
        } else {
            hooks.diagnostics().cloned().collect()
        }
    }
}
