//! Hooks with `async: true`, which the agent does not wait for and which cannot decide.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::report::Report;
use super::runner::{RunContext, Runner};
use crate::config::Hook;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::files::MIB;
use crate::protocol::{Event, Outcome, Run};

const MAX_CONCURRENT: usize = 8;

/// A run that waits for a slot holds its event. Each counts with a minimum size, so that no more
/// than about a thousand wait.
const MAX_WAITING_BYTES: usize = 32 * MIB;
const MIN_WAITING_BYTES: usize = 32 * 1024;

/// The same for the output of runs, until the agent takes it.
const MAX_OUTPUT_BYTES: usize = 32 * MIB;
const MIN_OUTPUT_BYTES: usize = 2 * 1024;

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
    waiting_bytes: AtomicUsize,
    output: Mutex<Undelivered>,
    cancel: CancellationToken,
    /// Each task holds a receiver, so the channel is closed exactly when none is left.
    tasks: watch::Sender<()>,
}

#[derive(Debug, Default)]
struct Undelivered {
    output: BackgroundOutput,
    bytes: usize,
    discarded_runs: usize,
}

impl Background {
    pub fn new() -> Self {
        Self(Arc::new(Shared {
            slots: Semaphore::new(MAX_CONCURRENT),
            waiting_bytes: AtomicUsize::new(0),
            output: Mutex::default(),
            cancel: CancellationToken::new(),
            tasks: watch::Sender::new(()),
        }))
    }

    /// Whether so many runs are waiting that no more should be started.
    pub fn is_full(&self) -> bool {
        self.0.waiting_bytes.load(Ordering::Relaxed) >= MAX_WAITING_BYTES
    }

    /// Says that `hook` was not started for that reason.
    pub fn refusal(hook: &Hook) -> Diagnostic {
        let message = format!(
            "the `async` hook `{}` was skipped for this event, because the queue of earlier runs is full",
            hook.name()
        );
        let diagnostic = Diagnostic::new(DiagnosticCode::HookFailed, Effect::HooksSkipped, message);
        let fix = "make it faster, or give it a shorter `timeout` or a narrower `matcher`";
        diagnostic
            .at(&hook.origin)
            .for_hook(&hook.key)
            .with_fix(fix)
    }

    pub fn start(&self, runner: &Arc<Runner>, hook: &Hook, event: &Event) {
        let (shared, runner) = (self.0.clone(), runner.clone());
        let (hook, event) = (hook.clone(), event.clone());
        let alive = shared.tasks.subscribe();
        let size = event.payload().len().max(MIN_WAITING_BYTES);
        shared.waiting_bytes.fetch_add(size, Ordering::Relaxed);
        tokio::spawn(async move {
            let run = async {
                let _slot = shared.slots.acquire().await;
                shared.waiting_bytes.fetch_sub(size, Ordering::Relaxed);
                // Boxed, so that a run takes little memory while it waits.
                Box::pin(shared.run(&runner, &hook, &event)).await;
            };
            shared.cancel.run_until_cancelled(run).await;
            drop(alive);
        });
    }

    pub fn take(&self) -> BackgroundOutput {
        std::mem::take(&mut *self.0.output()).finish()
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
        let context = RunContext {
            kind: event.kind().unwrap_or(hook.event),
            event,
            progress: &|_| {},
            deadline: None,
            rejudging: false,
            first_pass: &[],
            find_override: &|_, _| None,
            shared: None,
        };
        let finished = runner.run(hook, context).await;
        let mut report = Report::new(runner, event);
        report.add(finished);
        if runner.hooks.inside_agent() {
            // This process has nobody to tell. The next event reports a store that it cannot use.
            let _ = runner.hooks.keep_async_output(event, &report.outcome).await;
            return;
        }
        self.output().add(report.outcome);
    }

    fn output(&self) -> MutexGuard<'_, Undelivered> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Undelivered {
    fn add(&mut self, outcome: Outcome) {
        if self.bytes >= MAX_OUTPUT_BYTES {
            self.discarded_runs += 1;
            return;
        }
        let entries = outcome.runs.iter().flat_map(|run| &run.entries);
        let size: usize = entries.map(|entry| entry.text.len()).sum();
        self.bytes += size.max(MIN_OUTPUT_BYTES);
        self.output.context.extend(outcome.context);
        self.output.warnings.extend(outcome.warnings);
        self.output.runs.extend(outcome.runs);
    }

    fn finish(mut self) -> BackgroundOutput {
        if self.discarded_runs > 0 {
            self.output.warnings.push(format!(
                "the output of {} runs of `async` hooks was discarded, because earlier output had not been collected",
                self.discarded_runs
            ));
        }
        self.output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_nobody_takes_is_bounded_and_the_loss_is_reported() {
        let room = MAX_OUTPUT_BYTES / MIN_OUTPUT_BYTES;
        let mut undelivered = Undelivered::default();
        for _ in 0..room + 3 {
            let mut outcome = Outcome::new("Stop");
            outcome.context.push("note".into());
            undelivered.add(outcome);
        }
        let output = undelivered.finish();
        assert_eq!(output.context.len(), room);
        assert!(output.warnings[0].contains("of 3 runs"));
    }
}
