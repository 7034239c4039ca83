//! Running the built-in policies that judge one tool call in one instance, which parses it once.
//!
//! They take turns, and each run ends as it would in an instance of its own. It has its own
//! settings, facts, state and limits, and is charged all the fuel and time of the parse. A run that
//! fails takes the instance with it, and the next one starts another.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::call::{Callee, Cost, Running};
use super::contract::SharedCall;
use super::{Call, Failure, Report};
use crate::protocol::{Event, EventKind, Limits};

/// The place of the instance for one event. It is empty until a built-in policy runs.
#[derive(Default)]
pub(crate) struct SharedInstance {
    /// Waiting for a turn does not count towards a policy's timeout, but it does towards this.
    deadline: Option<Instant>,
    last: Mutex<Option<Reading>>,
}

/// An attempt to parse the call.
struct Reading {
    terms: Terms,
    result: Result<Parsed, Unread>,
}

/// What a parse depends on, beside the event.
struct Terms {
    project: PathBuf,
    limits: Limits,
    timeout: Duration,
}

/// A parse that failed. It is remembered, so that each policy does not wait for it to fail again.
struct Unread {
    failure: Failure,
    fuel: Option<u64>,
}

/// An instance that has parsed the call.
struct Parsed {
    running: Running,
    /// Two threads can each load the component, and one copy's functions do not fit the other.
    functions: SharedCall,
    cost: Cost,
    /// The policies that have run in it.
    policies: Vec<Option<String>>,
}

pub(super) fn is_before_tool_call(event: &Event) -> bool {
    matches!(
        event.kind(),
        Some(EventKind::PreToolUse | EventKind::PermissionRequest)
    )
}

pub(super) async fn judge(callee: &Callee, functions: SharedCall, call: Call<'_>) -> Report {
    let own = SharedInstance::default();
    // Files, variables and the clock are given to a whole instance.
    let shared = call.shared.filter(|_| call.grants.repeatable());
    shared.unwrap_or(&own).judge(callee, functions, call).await
}

impl SharedInstance {
    pub fn new(deadline: Option<Instant>) -> Self {
        Self {
            deadline,
            last: Mutex::default(),
        }
    }

    /// Ends the instance unless a policy is using it, or is waiting to. A resident host has few
    /// slots, and an instance that kept one while its dispatch waits could hold up all others.
    pub fn release_if_idle(&self) {
        if let Ok(mut last) = self.last.try_lock() {
            *last = None;
        }
    }

    async fn judge(&self, callee: &Callee, functions: SharedCall, call: Call<'_>) -> Report {
        let mut last = self.last.lock().await;
        let Reading { terms, result } = match last.take().filter(|it| it.serves(&call)) {
            Some(reading) => reading,
            None => Reading::new(callee, functions, &self.in_time(call, Cost::default())).await,
        };
        let Parsed {
            running,
            functions,
            cost,
            mut policies,
        } = match result {
            Ok(parsed) => parsed,
            Err(unread) => {
                let report = unread.report();
                let result = Err(unread);
                *last = Some(Reading { terms, result });
                return report;
            }
        };
        policies.push(call.policy.map(str::to_owned));
        let call = self.in_time(call, cost);
        let report = functions.judge(callee, running, cost, &call).await;
        report.map(|(reply, running)| {
            let result = Ok(Parsed {
                running,
                functions,
                cost,
                policies,
            });
            *last = Some(Reading { terms, result });
            reply
        })
    }

    /// The call, with a timeout that ends by the deadline if `spent` of it is gone already.
    fn in_time<'a>(&self, call: Call<'a>, spent: Cost) -> Call<'a> {
        let Some(deadline) = self.deadline else {
            return call;
        };
        let most = spent.time + deadline.saturating_duration_since(Instant::now());
        // Whole milliseconds, because it may appear in a message.
        let most = Duration::new(most.as_secs(), most.subsec_millis() * 1_000_000);
        let timeout = call.timeout.min(most);
        Call { timeout, ..call }
    }
}

impl Reading {
    async fn new(callee: &Callee, functions: SharedCall, call: &Call<'_>) -> Self {
        tracing::debug!("parsing the call for the built-in policies");
        let Report { answer, fuel, .. } = functions.read(callee, call).await;
        let parsed = |running: Running| Parsed {
            cost: Cost {
                fuel: fuel.unwrap_or_default(),
                time: running.age(),
            },
            running,
            functions,
            policies: Vec::new(),
        };
        Self {
            terms: Terms {
                project: call.project.to_owned(),
                limits: call.limits,
                timeout: call.timeout,
            },
            result: answer
                .map(parsed)
                .map_err(|failure| Unread { failure, fuel }),
        }
    }

    /// Whether parsing anew for `call` would come to the same.
    fn serves(&self, call: &Call<'_>) -> bool {
        let terms = &self.terms;
        if terms.project != call.project || terms.limits.memory != call.limits.memory {
            return false;
        }
        match &self.result {
            // A policy's libraries set themselves up on first use, so a second run would cost less.
            Ok(parsed) => !parsed
                .policies
                .iter()
                .any(|it| it.as_deref() == call.policy),
            Err(_) => terms.limits.fuel == call.limits.fuel && terms.timeout >= call.timeout,
        }
    }
}

impl Unread {
    fn report(&self) -> Report {
        Report {
            fuel: self.fuel,
            ..self.failure.clone().into()
        }
    }
}

impl fmt::Debug for SharedInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedInstance").finish_non_exhaustive()
    }
}
