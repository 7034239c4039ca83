//! Hooks with `async: true`, which the agent does not wait for and which cannot decide.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::report::Report;
use super::runner::{RunContext, Runner};
use crate::config::Hook;
use crate::protocol::{Event, Run};

const MAX_CONCURRENT: usize = 8;

/// What background hooks have produced, in the order in which they finished.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BackgroundOutput {
    /// Texts for the model.
    pub context: Vec<String>,
    /// Texts for the user.
    pub warnings: Vec<String>,
    /// The runs that produced them. Their decisions have no effect.
    pub runs: Vec<Run>,
}

#[derive(Debug)]
pub(super) struct Background(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    slots: Semaphore,
    output: Mutex<BackgroundOutput>,
    cancel: CancellationToken,
    /// Each task holds a receiver, so the channel is closed exactly when none is left.
    tasks: watch::Sender<()>,
}

impl Background {
    pub fn new() -> Self {
        Self(Arc::new(Shared {
            slots: Semaphore::new(MAX_CONCURRENT),
            output: Mutex::default(),
            cancel: CancellationToken::new(),
            tasks: watch::Sender::new(()),
        }))
    }

    pub fn start(&self, runner: &Arc<Runner>, hook: &Hook, event: &Event) {
        let (shared, runner) = (self.0.clone(), runner.clone());
        let (hook, event) = (hook.clone(), event.clone());
        let alive = shared.tasks.subscribe();
        tokio::spawn(async move {
            let run = shared.run(&runner, &hook, &event);
            shared.cancel.run_until_cancelled(run).await;
            drop(alive);
        });
    }

    pub fn take(&self) -> BackgroundOutput {
        std::mem::take(&mut self.0.output())
    }

    pub async fn idle(&self) {
        self.0.tasks.closed().await;
    }

    pub async fn end(&self) {
        self.0.cancel.cancel();
        self.idle().await;
        self.take();
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.cancel.cancel();
    }
}

impl Shared {
    async fn run(&self, runner: &Runner, hook: &Hook, event: &Event) {
        let _slot = self.slots.acquire().await;
        let context = RunContext {
            kind: event.kind().unwrap_or(hook.event),
            event,
            progress: &|_| {},
            deadline: None,
            rejudging: false,
            first_pass: &[],
            find_override: &|_, _| None,
        };
        let finished = runner.run(hook, context).await;
        let mut report = Report::new(runner, event);
        report.add(finished);
        if runner.hooks.inside_agent() {
            // This process has nobody to tell. The next event reports a store that it cannot use.
            let _ = runner.hooks.keep_async_output(event, &report.outcome).await;
            return;
        }
        let mut output = self.output();
        output.context.extend(report.outcome.context);
        output.warnings.extend(report.outcome.warnings);
        output.runs.extend(report.outcome.runs);
    }

    fn output(&self) -> MutexGuard<'_, BackgroundOutput> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
