//! Turning an error, a panic or a hang into a response that the agent understands.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use crate::agents::wire::Response;
use crate::protocol::{Agent, Decision, EventKind, Outcome};

/// A response, and what to do if it cannot be printed.
#[derive(Debug, PartialEq)]
pub(crate) struct Delivery {
    pub response: Response,
    /// The response may have been a refusal, so on a guarded event this code blocks.
    pub exit_code_if_unprinted: u8,
}

/// Knows as much about the event as has been found out so far. Clones share that.
#[derive(Clone)]
pub(super) struct FailSafe {
    agent: Agent,
    event_name: Arc<OnceLock<String>>,
}

impl FailSafe {
    /// `registered` is the event that the entry names. It is trusted over the payload.
    pub fn new(agent: Agent, registered: Option<EventKind>) -> Self {
        let event_name = match registered {
            Some(kind) => OnceLock::from(kind.name().to_owned()),
            None => OnceLock::new(),
        };
        let event_name = Arc::new(event_name);
        Self { agent, event_name }
    }

    pub fn learn_event_from(&self, stdin: &[u8]) {
        if self.event_name.get().is_none()
            && let Some(name) = self.agent.adapter().event_name(stdin)
        {
            self.event_name.get_or_init(|| name);
        }
    }

    /// Calls `on_timeout` with a failure after `limit`, unless the process has exited by then.
    pub fn start_watchdog(
        &self,
        limit: Duration,
        on_timeout: impl FnOnce(Delivery) + Send + 'static,
    ) {
        let fail_safe = self.clone();
        let watchdog = move || {
            thread::sleep(limit);
            let cause = format!("it had no answer after {} s", limit.as_secs_f64());
            on_timeout(fail_safe.delivery(fail_safe.failure(&cause)));
        };
        // If no thread can be started, hooks still end at their own deadline.
        let _ = thread::Builder::new()
            .stack_size(128 * 1024)
            .spawn(watchdog);
    }

    /// The response of `work`, or a failure if that returns an error or panics.
    pub fn run(&self, work: impl FnOnce() -> anyhow::Result<Response>) -> Delivery {
        self.delivery(match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => self.failure(&format!("{error:#}")),
            Err(panic) => self.failure(&format!("it panicked: {}", panic_message(&*panic))),
        })
    }

    fn delivery(&self, response: Response) -> Delivery {
        let kind = self
            .event_name
            .get()
            .and_then(|name| EventKind::from_name(name));
        Delivery {
            response,
            exit_code_if_unprinted: failure_exit_code(kind.is_none_or(|kind| kind.rules().guards)),
        }
    }

    fn failure(&self, cause: &str) -> Response {
        let reason = block_reason(cause);
        let Some(name) = self.event_name.get() else {
            return Response::block_by_exit_code(reason);
        };
        let mut outcome = Outcome::new(name);
        // On other events a block prevents nothing, and at the end of a turn it would loop.
        if is_guarded(name) {
            outcome.decision = Decision::Block { reason };
        } else {
            let warning = format!("hookbox ran no hook for {name}: {cause}. Run `hookbox doctor`.");
            outcome.warnings.push(warning);
        }
        Response::new(self.agent, None, &outcome)
    }
}

/// What the model is told when hookbox itself fails.
pub(super) fn block_reason(cause: &str) -> String {
    format!(
        "hookbox failed, so it blocked this call to be safe: {cause}. Tell the user rather \
         than working around it. A person can run `hookbox doctor`."
    )
}

/// The exit code when the entry's arguments do not parse. That is a broken guard, so it blocks
/// unless `stdin` names an event that is not guarded. Which agent is calling is not known.
pub(crate) fn exit_code_for_usage_error(stdin: &[u8]) -> u8 {
    let names: Vec<_> = Agent::ALL
        .iter()
        .filter_map(|agent| agent.adapter().event_name(stdin))
        .collect();
    failure_exit_code(names.is_empty() || names.iter().any(|name| is_guarded(name)))
}

fn is_guarded(name: &str) -> bool {
    EventKind::from_name(name).is_some_and(|kind| kind.rules().guards)
}

fn failure_exit_code(must_block: bool) -> u8 {
    if must_block { Response::BLOCK } else { 1 }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    match panic.downcast_ref::<String>() {
        Some(message) => message,
        None => panic
            .downcast_ref::<&str>()
            .copied()
            .unwrap_or("no message"),
    }
}
