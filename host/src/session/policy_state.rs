//! Giving a policy its facts and its state, and keeping the state that it returns.
//!
//! The order is: compile, lock, read, judge, append, unlock. So parallel calls lose no update, and
//! a run that fails or is killed changes nothing.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::value::RawValue;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{RunContext, Runner};
use crate::config::Hook;
use crate::facts::{FactSource, Machine};
use crate::handlers::wasm;
use crate::protocol::component::RunDetails;
use crate::protocol::{Event, Verdict};
use crate::sandbox::{Call, Guest};
use crate::session_store::{LockedValue, Slot};

/// What a policy is given before it has stored anything.
pub(crate) const NO_STATE: &str = "null";

/// Stands in for the session's store, and perhaps for the machine, in a dispatch that is not real.
#[derive(Clone, Debug, Default)]
pub(crate) struct Simulation {
    /// `None` to ask the machine.
    pub facts: Option<Arc<dyn FactSource>>,
    pub states: MemoryStates,
}

/// The states of one session's policies, by [`Hook::state_name`]. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryStates(Arc<Mutex<HashMap<String, String>>>);

impl From<HashMap<String, String>> for MemoryStates {
    fn from(states: HashMap<String, String>) -> Self {
        Self(Arc::new(Mutex::new(states)))
    }
}

/// A policy's state, which no other run can change until this is dropped.
enum HeldState {
    Stored(LockedValue),
    InMemory {
        states: OwnedMutexGuard<HashMap<String, String>>,
        name: String,
    },
    /// What the first pass was given. A call counts once, so the second pass saves nothing.
    FirstPass(String),
}

impl Runner {
    pub(super) fn facts_about(&self, event: &Event) -> Arc<dyn FactSource> {
        match self.simulation.as_ref().and_then(|it| it.facts.clone()) {
            Some(facts) => facts,
            None => Arc::new(Machine::new(event.clone(), self.hooks.host.exit_codes)),
        }
    }

    /// Runs a policy that has been loaded, under the lock of its state if it keeps one.
    pub(super) async fn judge(
        &self,
        hook: &Hook,
        guest: &Guest,
        call: Call<'_>,
        context: RunContext<'_>,
    ) -> Verdict {
        let Some(name) = hook.state_name() else {
            return run(hook, guest, call, context).await;
        };
        let mut state = match self.hold_state(hook, name, context).await {
            Ok(state) => state,
            Err(error) => return Verdict::failed(error),
        };
        let before = state.json().to_owned();
        let call = Call {
            state: Some(&before),
            // Waiting for the lock has brought the agent's deadline nearer.
            timeout: context.timeout_for(hook),
            ..call
        };
        let mut verdict = run(hook, guest, call, context).await;
        if verdict.decision.is_ok() {
            let after = verdict.details.new_state.as_deref().unwrap_or(&before);
            match state.save(after) {
                Ok(sequence) => verdict.details.sequence = sequence,
                Err(error) => verdict.fail(error),
            }
        }
        verdict.details.state_before = Some(before);
        verdict
    }

    async fn hold_state(
        &self,
        hook: &Hook,
        name: String,
        context: RunContext<'_>,
    ) -> Result<HeldState, String> {
        if context.rejudging {
            let first_run = context.first_pass.iter().find(|run| run.key == hook.key);
            return match first_run.map(|run| &run.details) {
                Some(RunDetails {
                    state_before: Some(state),
                    ..
                }) => Ok(HeldState::FirstPass(state.clone())),
                _ => Err("its state could not be read before the call was rewritten".into()),
            };
        }
        if let Some(Simulation { states, .. }) = &self.simulation {
            let states = states.0.clone().lock_owned().await;
            return Ok(HeldState::InMemory { states, name });
        }
        let store = self.hooks.store(context.event);
        let locked = store.lock(Slot::Policy(&name), context.timeout_for(hook));
        match locked.await {
            Ok(value) => Ok(HeldState::Stored(value)),
            Err(error) => Err(error.to_string()),
        }
    }
}

async fn run(hook: &Hook, guest: &Guest, call: Call<'_>, context: RunContext<'_>) -> Verdict {
    let (verdict, fuel) = wasm::run(guest, &hook.name(), context.kind, call).await;
    Verdict { fuel, ..verdict }
}

impl HeldState {
    fn json(&self) -> &str {
        match self {
            Self::Stored(value) => value.json().unwrap_or(NO_STATE),
            Self::InMemory { states, name } => states.get(name).map_or(NO_STATE, String::as_str),
            Self::FirstPass(json) => json,
        }
    }

    /// Gives the run's sequence number. A state that has not changed is saved too, so that every
    /// run has a place in the order in which a replay must take them.
    fn save(&mut self, json: &str) -> Result<Option<u64>, String> {
        match self {
            Self::Stored(value) => {
                let json: &RawValue = serde_json::from_str(json).map_err(|it| it.to_string())?;
                value.save(json).map_err(|error| error.to_string())?;
                Ok(Some(value.sequence()))
            }
            Self::InMemory { states, name } => {
                states.insert(name.clone(), json.to_owned());
                Ok(None)
            }
            Self::FirstPass(_) => Ok(None),
        }
    }
}
