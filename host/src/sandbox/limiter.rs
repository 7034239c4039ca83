//! What one instance may hold, beside its fuel and its time.

use wasmtime::{ResourceLimiter, Result};

use super::Failure;
use crate::files::MIB;

/// A handle can hold a file open, and a process has few descriptors.
pub(super) const MAX_HANDLES: usize = 256;

/// Over all tables. The pool's tables hold as many, so that both allocators behave alike.
pub(super) const MAX_TABLE_ELEMENTS: usize = 100_000;

/// Of core instances, of memories and of tables.
const MAX_ITEMS: usize = 100;

/// Counts all memories together. Going over the limit ends the call with a clear message. If the
/// request were only refused, the guest would abort, which looks like any other trap.
pub(super) struct Limiter {
    memory_mib: u64,
    bytes: u64,
    elements: usize,
}

impl Limiter {
    pub fn new(memory_mib: u64) -> Self {
        Self {
            memory_mib,
            bytes: 0,
            elements: 0,
        }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let limit = self.memory_mib;
        self.bytes = self.bytes.saturating_add((desired - current) as u64);
        if self.bytes > limit.saturating_mul(MIB as u64) {
            let message = format!(
                "it ran out of memory at its limit of {limit} MiB; raise `memory` if it needs more"
            );
            return Err(Failure(message).into());
        }
        Ok(true)
    }

    /// A guest that saw the machine run short could answer differently on another.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(Failure::because("it ran out of memory, which cannot grow further", &error).into())
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.elements = self.elements.saturating_add(desired - current);
        if self.elements > MAX_TABLE_ELEMENTS {
            let message = format!("its tables are over the limit of {MAX_TABLE_ELEMENTS} elements");
            return Err(Failure(message).into());
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        MAX_ITEMS
    }

    fn tables(&self) -> usize {
        MAX_ITEMS
    }

    fn memories(&self) -> usize {
        MAX_ITEMS
    }
}
