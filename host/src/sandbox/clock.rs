//! Time for a guest without the `clock` grant.
//!
//! The wall clock stands at the Unix epoch. The monotonic clock moves only when the guest waits
//! for a timer, and then by exactly the time that it asked for. Real timers would be a clock of
//! their own: a guest could count how often it finds one not ready.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use wasmtime_wasi::p2::Pollable;
use wasmtime_wasi::{HostMonotonicClock, HostWallClock, async_trait};

pub(super) struct FrozenWallClock;

/// Counts nanoseconds.
#[derive(Clone)]
pub(super) struct VirtualClock(Arc<Times>);

struct Times {
    now: AtomicU64,
    /// When the first of the timers that the guest is waiting for is due.
    earliest: AtomicU64,
}

pub(super) struct Timer {
    clock: VirtualClock,
    due: u64,
}

/// The timers of one wait are all dropped together.
struct Waiting<'a>(&'a Times);

impl VirtualClock {
    pub fn new() -> Self {
        Self(Arc::new(Times {
            now: AtomicU64::new(0),
            earliest: AtomicU64::new(u64::MAX),
        }))
    }

    pub fn timer(&self, due: u64) -> Timer {
        let clock = self.clone();
        Timer { clock, due }
    }
}

#[async_trait]
impl Pollable for Timer {
    async fn ready(&mut self) {
        let (times, due) = (&*self.clock.0, self.due);
        let Some(left @ 1..) = due.checked_sub(times.now.load(Relaxed)) else {
            return;
        };
        let _waiting = Waiting(times);
        let first_so_far = due < times.earliest.fetch_min(due, Relaxed);
        // Yielding lets the other timers of this wait register. A guest that only asks whether the
        // timer is ready never gets past this line.
        tokio::task::yield_now().await;
        if first_so_far && due == times.earliest.load(Relaxed) {
            // The wait is real, and counts towards the deadline.
            tokio::time::sleep(Duration::from_nanos(left)).await;
            times.now.store(due, Relaxed);
        }
        // One task polls all these timers, and the one that sleeps wakes it.
        poll_fn(|_| {
            if times.now.load(Relaxed) >= due {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.earliest.store(u64::MAX, Relaxed);
    }
}

impl HostMonotonicClock for VirtualClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        self.0.now.load(Relaxed)
    }
}

impl HostWallClock for FrozenWallClock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}
