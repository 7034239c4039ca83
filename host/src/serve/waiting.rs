//! Requests that have been read, and wait for earlier ones to be answered.
//!
//! The server reads ahead of its limit on open requests, because a `v1/cancel` may come next.

use std::collections::VecDeque;

use serde_json::Value;

use super::rpc::Incoming;
use crate::files::MIB;

const MAX_BYTES: usize = 16 * MIB;

/// About what a request takes besides its line.
const OVERHEAD_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct WaitingRequests {
    queue: VecDeque<Incoming>,
    bytes: usize,
}

impl WaitingRequests {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES
    }

    pub fn first(&self) -> Option<&Incoming> {
        self.queue.front()
    }

    pub fn push(&mut self, incoming: Incoming) {
        self.bytes += incoming.size + OVERHEAD_BYTES;
        self.queue.push_back(incoming);
    }

    pub fn pop(&mut self) -> Option<Incoming> {
        self.remove(0)
    }

    /// Takes out the request with this `id`, if it has one of these `methods`.
    pub fn withdraw(&mut self, id: &Value, methods: &[&str]) -> Option<Incoming> {
        let is_wanted = |it: &Incoming| {
            it.id.as_ref() == Some(id) && it.method().is_some_and(|name| methods.contains(&name))
        };
        self.remove(self.queue.iter().position(is_wanted)?)
    }

    fn remove(&mut self, index: usize) -> Option<Incoming> {
        let incoming = self.queue.remove(index)?;
        self.bytes -= incoming.size + OVERHEAD_BYTES;
        Some(incoming)
    }
}
