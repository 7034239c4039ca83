//! How a session runs the hooks of an agent that does not follow Codex's rules.

use std::panic::RefUnwindSafe;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{RunContext, Runner};
use crate::protocol::{Event, Outcome};

/// An agent's own hooks, which its adapter matches and runs. They run before hookbox's hooks, so
/// that those judge the arguments with which the tool would really run.
pub(crate) trait AgentHooks: Sync + RefUnwindSafe {
    /// Runs the agent's hooks. It gives their outcome, and the event after their rewrites.
    fn run<'a>(
        &self,
        runner: &'a Runner,
        context: RunContext<'a>,
    ) -> BoxFuture<'a, (Outcome, Event)>;

    /// Translates an input that one of hookbox's hooks rewrote into what the agent's tool takes.
    fn to_native_input(&self, event: &Event, input: Value) -> Value;
}
