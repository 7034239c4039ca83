//! From loaded hooks and an event to an outcome.

mod ax_code;
mod background;
mod dispatch;
mod host;
mod log;
mod plan;
mod replay;
mod runner;
mod spill;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::time::Instant;

pub use background::BackgroundOutput;
pub use host::{Hooks, Host, HostBuilder};
pub(crate) use plan::Plan;
pub(crate) use replay::Replayer;
pub use runner::Progress;

use self::background::Background;
use self::runner::Runner;
use crate::protocol::{Agent, Event, EventKind, Outcome};

/// One conversation with an agent. Its hooks are fixed when it opens.
///
/// Dispatches may overlap. Dropping the session cancels its background hooks.
#[derive(Debug)]
pub struct Session {
    runner: Arc<Runner>,
    background: Background,
    warned: AtomicBool,
}

impl Session {
    fn new(hooks: Hooks) -> Self {
        Self {
            runner: Arc::new(Runner {
                hooks,
                mcp: Default::default(),
            }),
            background: Background::new(),
            warned: AtomicBool::new(false),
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
        self.start_background(&plan);
        self.execute(plan, event, &progress, None).await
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
        let mut outcome = self.decide(plan, event, progress, deadline).await;
        if self.due_to_warn(event) {
            let warnings = self.runner.hooks.warnings().map(str::to_owned);
            outcome.warnings.splice(0..0, warnings);
        }
        if let Err(warning) = self.runner.hooks.log(event, &outcome) {
            outcome.warnings.push(warning);
        }
        outcome
    }

    async fn decide(
        &self,
        plan: Plan<'_>,
        event: &Event,
        progress: &(dyn Fn(Progress<'_>) + Sync),
        deadline: Option<Instant>,
    ) -> Outcome {
        let runner = &self.runner;
        match runner.hooks.host.search().agent {
            Agent::AxCode => Box::pin(ax_code::run(runner, plan, event, progress, deadline)).await,
            _ => dispatch::run(runner, plan, event, progress, deadline).await,
        }
    }

    /// Inside an agent every event is a session of its own, and most are tool calls.
    fn due_to_warn(&self, event: &Event) -> bool {
        if self.runner.hooks.inside_agent() {
            use EventKind::{SessionStart, UserPromptSubmit};
            return matches!(event.kind(), Some(SessionStart | UserPromptSubmit));
        }
        !self.warned.swap(true, Ordering::Relaxed)
    }
}
