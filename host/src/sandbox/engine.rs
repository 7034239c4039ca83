//! Wasmtime's settings: one engine that compiles, and two that only run what it compiled.

use std::hash::{DefaultHasher, Hash, Hasher as _};
use std::sync::Arc;

use wasmtime::{
    Config, Enabled, Engine, ModuleVersionStrategy, PoolingAllocationConfig, WasmBacktraceDetails,
};

use super::Failure;
use super::limiter::MAX_TABLE_ELEMENTS;
use super::ticker::Ticker;
use crate::digest::MAX_COMPONENT_BYTES;
use crate::files::MIB;
use crate::platform;

/// Every setting that shapes compiled code is made in this file, so its text stands for them all.
/// Wasmtime's own hash of them needs an engine with a compiler, which is slow to make.
const SETTINGS: &str = include_str!("engine.rs");

/// How many instances the pool holds.
const SLOTS: u32 = 32;

/// How a guest's memory lies in the address space. Compiled code depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    /// Over 4 GiB is reserved for each memory, which makes bounds checks needless.
    Spacious,
    /// For a process whose address space is capped: every access is checked.
    Compact,
}

/// An engine without a compiler, which is much quicker to make.
pub(super) struct Runtime {
    pub engine: Engine,
    pub ticker: Ticker,
}

impl Layout {
    pub fn of_this_process() -> Self {
        const AMPLE: u64 = 1 << 40;
        match platform::address_space_limit() {
            Some(limit) if limit < AMPLE => Self::Compact,
            _ => Self::Spacious,
        }
    }

    /// How many calls a resident host runs at once. The rest wait.
    pub fn slots(self) -> usize {
        match self {
            Self::Spacious => SLOTS as usize,
            // Each may take a thread, and with it a heap of 64 MiB.
            Self::Compact => 4,
        }
    }

    /// Names in the cache what compiled code depends on. Wasmtime itself refuses code for a
    /// processor with other features, but accepts that of an older patch release, which may lack
    /// a security fix.
    pub fn cache_key(self) -> String {
        // This hashes as Wasmtime's full version.
        self.cache_key_for(ModuleVersionStrategy::WasmtimeVersion)
    }

    fn cache_key_for(self, wasmtime_version: impl Hash) -> String {
        let mut hasher = DefaultHasher::new();
        (wasmtime_version, SETTINGS, self, can_write_memory_images()).hash(&mut hasher);
        let (version, arch) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
        format!("{version}-{arch}-{:016x}", hasher.finish())
    }

    /// Turns a component into native code, which takes seconds.
    pub fn compile(self, component: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut config = self.config();
        config
            .cranelift_nan_canonicalization(true)
            // Each thread's stack and heap take address space.
            .parallel_compilation(self == Self::Spacious);
        make_engine(&config)?
            .precompile_component(component)
            .map_err(|error| Failure::because("the component is not valid", &error))
    }

    /// Maps memory for each instance, and so sets up nothing ahead.
    pub fn on_demand(self) -> Result<Arc<Runtime>, Failure> {
        Runtime::new(&mut self.config())
    }

    /// Reuses memory from call to call. `None` where the pool cannot be reserved.
    pub fn pooled(self) -> Option<Arc<Runtime>> {
        if self == Self::Compact {
            return None;
        }
        Runtime::new(self.config().allocation_strategy(pool())).ok()
    }

    fn config(self) -> Config {
        let mut config = Config::new();
        config
            .consume_fuel(true)
            .epoch_interruption(true)
            .relaxed_simd_deterministic(true)
            .wasm_memory64(false)
            .memory_init_cow(can_write_memory_images())
            .generate_address_map(false)
            .wasm_backtrace_max_frames(None)
            .wasm_backtrace_details(WasmBacktraceDetails::Disable);
        if self == Self::Compact {
            config
                .memory_reservation(16 * MIB as u64)
                .memory_reservation_for_growth(32 * MIB as u64)
                .memory_guard_size(64 * 1024);
        }
        config
    }
}

impl Runtime {
    fn new(config: &mut Config) -> Result<Arc<Self>, Failure> {
        let engine = make_engine(config.enable_compiler(false))?;
        let ticker = Ticker::new(engine.clone());
        Ok(Arc::new(Self { engine, ticker }))
    }
}

/// To share a guest's initial memory between calls, Wasmtime writes it to an anonymous file, and
/// `ulimit -f` applies to that too. With its gaps, such an image can be twice the component's size.
fn can_write_memory_images() -> bool {
    platform::file_size_limit() >= 2 * MAX_COMPONENT_BYTES as u64
}

fn make_engine(config: &Config) -> Result<Engine, Failure> {
    Engine::new(config).map_err(|error| Failure::because("the sandbox cannot start", &error))
}

/// Holds [`SLOTS`] of the largest component that it admits, so a call with a slot always fits.
fn pool() -> PoolingAllocationConfig {
    const MEMORIES: u32 = 2;
    const TABLES: u32 = 4;
    const CORE_INSTANCES: u32 = 64;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS)
        .total_stacks(SLOTS)
        .max_core_instances_per_component(CORE_INSTANCES)
        .total_core_instances(SLOTS * CORE_INSTANCES)
        .max_memories_per_component(MEMORIES)
        .total_memories(SLOTS * MEMORIES)
        .max_tables_per_component(TABLES)
        .total_tables(SLOTS * TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .table_keep_resident(64 * 1024);
    // Resetting only the pages that a call wrote is what makes the pool fast. Where the kernel
    // cannot list them, keeping memory resident would mean clearing all of it.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Auto)
            .linear_memory_keep_resident(MIB);
    }
    pool
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_key_holds_wasmtimes_full_version_and_the_layout() {
        let lock = concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock");
        let lock = std::fs::read_to_string(lock).unwrap();
        let (_, entry) = lock.split_once("name = \"wasmtime\"").unwrap();
        let version = entry.split('"').nth(1).unwrap();

        let key = Layout::Spacious.cache_key();
        assert_eq!(key, Layout::Spacious.cache_key_for(version));
        assert_ne!(key, Layout::Spacious.cache_key_for(format!("{version}1")));
        assert_ne!(key, Layout::Compact.cache_key());
    }
}
