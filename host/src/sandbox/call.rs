//! One call of an instance, held to its fuel and its deadline.
//!
//! Nearly every call ends within microseconds, so it starts on the caller's thread. One that uses
//! up its first slice of fuel or time, or waits in a host call, moves to a thread of its own. There
//! it holds up nobody, and the caller returns at the deadline even if the guest is in the middle of
//! something that cannot be interrupted, such as filling all its memory.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, poll_immediate};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::{Instant, timeout};
use wasmtime::component::{
    ComponentExportIndex, ComponentNamedList, Instance, InstancePre, Lift, Lower,
};
use wasmtime::{Result, Store, Trap};

use super::engine::Runtime;
use super::limiter::MAX_HANDLES;
use super::ticker::Ticking;
use super::wasi::{State, World};
use super::{Call, Failure, Report};
use crate::protocol::process::timed_out;
use crate::protocol::{Limits, MAX_OUTPUT_BYTES};

/// About a millisecond. Bulk operations pay before they start, so a large one yields first.
const SLICE_FUEL: u64 = 5_000_000;

/// Two, because the first tick may come at once.
const SLICE_TICKS: u64 = 2;

/// A linked component.
pub(super) struct Callee {
    pub runtime: Arc<Runtime>,
    pub pre: InstancePre<State>,
    /// Bounds the calls of a resident host.
    pub slots: Option<Arc<Semaphore>>,
    /// Everything that the built-in packs do costs fuel, so their first slice needs no timer. A
    /// process that runs only them starts no thread.
    pub built_in: bool,
}

/// What a call may spend.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub limits: Limits,
    pub event_bytes: usize,
    pub timeout: Duration,
}

impl Budget {
    /// For the calls that no entry sets limits for.
    pub const DEFAULT: Self = Self {
        limits: Limits {
            fuel: None,
            memory: None,
        },
        event_bytes: 0,
        timeout: Duration::from_secs(5),
    };

    pub fn of(call: &Call<'_>) -> Self {
        Self {
            limits: call.limits,
            event_bytes: call.event.payload().len(),
            timeout: call.timeout,
        }
    }
}

/// What some work took.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub fuel: u64,
    pub time: Duration,
}

/// An instance, with all that it holds.
pub(super) struct Running {
    pub store: Store<State>,
    /// `None` until the first call, which pays for starting it.
    instance: Option<Instance>,
    started: Instant,
    /// Last, and so given back only once the store has left the pool.
    _slot: Option<OwnedSemaphorePermit>,
}

impl Running {
    /// How long ago it got its slot.
    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    async fn instantiate(&mut self, pre: &InstancePre<State>) -> Result<Instance> {
        if let Some(instance) = self.instance {
            return Ok(instance);
        }
        let instance = pre.instantiate_async(&mut self.store).await;
        let instance = instance.map_err(explain_start_up_error)?;
        Ok(*self.instance.insert(instance))
    }
}

impl Callee {
    /// Calls a function in a fresh instance, with no grants and the default limits.
    pub async fn call_without_grants<A, R>(
        &self,
        function: ComponentExportIndex,
        arguments: A,
    ) -> Result<R, Failure>
    where
        A: ComponentNamedList + Lower + 'static,
        R: ComponentNamedList + Lift + 'static,
    {
        let report = self.call(World::empty(), Budget::DEFAULT, move |store, instance| {
            Box::pin(invoke(store, instance, function, arguments))
        });
        report.await.answer
    }

    /// Instantiates the component in `world`, and does `work` with it.
    pub async fn call<T, W>(&self, world: World, budget: Budget, work: W) -> Report<T>
    where
        T: Send + 'static,
        W: for<'a> FnOnce(&'a mut Store<State>, Instance) -> BoxFuture<'a, Result<T>>,
        W: Send + 'static,
    {
        let report = self.start(world, budget, work).await;
        report.map(|(answer, _instance)| answer)
    }

    /// The same, but an instance whose work succeeds is kept.
    pub async fn start<T, W>(&self, world: World, budget: Budget, work: W) -> Report<(T, Running)>
    where
        T: Send + 'static,
        W: for<'a> FnOnce(&'a mut Store<State>, Instance) -> BoxFuture<'a, Result<T>>,
        W: Send + 'static,
    {
        // Time spent waiting for a slot does not count towards the guest's timeout.
        let slot = match &self.slots {
            Some(slots) => slots.clone().acquire_owned().await.ok(),
            None => None,
        };
        let running = Running {
            store: Store::new(self.pre.engine(), world.into_state(budget.limits)),
            instance: None,
            started: Instant::now(),
            _slot: slot,
        };
        self.resume(running, budget, Cost::default(), work).await
    }

    /// Does `work` in an instance, with what is left of `budget` after `spent`.
    pub async fn resume<T, W>(
        &self,
        mut running: Running,
        budget: Budget,
        spent: Cost,
        work: W,
    ) -> Report<(T, Running)>
    where
        T: Send + 'static,
        W: for<'a> FnOnce(&'a mut Store<State>, Instance) -> BoxFuture<'a, Result<T>>,
        W: Send + 'static,
    {
        let state = running.store.data_mut();
        let (stdout, stderr) = (state.stdout.clone(), state.stderr.clone());
        let pre = self.pre.clone();
        let fuel = budget.limits.fuel_for(budget.event_bytes);
        let run = Box::pin(async move {
            let result = async {
                apply_limits(&mut running.store, fuel.saturating_sub(spent.fuel))?;
                let instance = running.instantiate(&pre).await?;
                work(&mut running.store, instance).await
            };
            let result = result.await.map_err(|error| Failure::of_call(&error, fuel));
            let store = &mut running.store;
            Report {
                fuel: store.get_fuel().ok().map(|left| fuel.saturating_sub(left)),
                details: mem::take(&mut store.data_mut().questions).into_details(),
                answer: result.map(|answer| (answer, running)),
            }
        });
        let report = self.supervise(run, budget.timeout, spent.time).await;
        let mut report = report.unwrap_or_else(Report::from);
        report.answer = report
            .answer
            .map_err(|failure| failure.with_stderr(&stderr.tail()));
        report.details.prints = stdout.start() + &stderr.start();
        report
    }

    async fn supervise<T: Send + 'static>(
        &self,
        mut run: BoxFuture<'static, T>,
        limit: Duration,
        spent: Duration,
    ) -> Result<T, Failure> {
        let started = Instant::now();
        let ticking = if self.built_in {
            None
        } else {
            Some(self.tick()?)
        };
        if let Some(ended) = poll_immediate(&mut run).await {
            return Ok(ended);
        }
        let ticking = match ticking {
            Some(ticking) => ticking,
            None => self.tick()?,
        };

        // However this future ends, the guest is dropped at its next yield, within one tick.
        let (_wanted, abandoned) = oneshot::channel::<()>();
        let moved = tokio::task::spawn_blocking(move || {
            let _ticking = ticking;
            Handle::current().block_on(async {
                tokio::select! {
                    biased;
                    _ = abandoned => None,
                    ended = run => Some(ended),
                }
            })
        });
        match timeout(limit.saturating_sub(spent + started.elapsed()), moved).await {
            Ok(Ok(Some(ended))) => Ok(ended),
            Ok(Err(error)) => Err(Failure(format!("the sandbox failed: {error}"))),
            Ok(Ok(None)) | Err(_) => Err(Failure(timed_out(limit))),
        }
    }

    fn tick(&self) -> Result<Ticking, Failure> {
        self.runtime
            .ticker
            .start()
            .map_err(|error| Failure(format!("the sandbox cannot start a thread: {error}")))
    }
}

/// Checks a function's type, and calls it.
pub(super) async fn invoke<A, R>(
    store: &mut Store<State>,
    instance: Instance,
    function: ComponentExportIndex,
    arguments: A,
) -> Result<R>
where
    A: ComponentNamedList + Lower,
    R: ComponentNamedList + Lift + 'static,
{
    let function = instance
        .get_typed_func::<A, R>(&mut *store, function)
        .map_err(|error| {
            Failure::because(
                "it was built for another definition of its interface",
                &error,
            )
        })?;
    function.call_async(store, arguments).await
}

/// An error that is neither a trap nor one of our limits comes from the machine, for example when
/// it refuses to map memory.
fn explain_start_up_error(error: wasmtime::Error) -> wasmtime::Error {
    if error.is::<Trap>() || error.is::<Failure>() {
        return error;
    }
    Failure::because("it could not be started", &error).into()
}

fn apply_limits(store: &mut Store<State>, fuel: u64) -> Result<()> {
    store.limiter(|state| &mut state.limiter);
    store.set_hostcall_fuel(MAX_OUTPUT_BYTES);
    store.set_max_component_handles(MAX_HANDLES);
    store.set_epoch_deadline(SLICE_TICKS);
    store.epoch_deadline_async_yield_and_update(1);
    store.fuel_async_yield_interval(Some(SLICE_FUEL))?;
    store.set_fuel(fuel)
}
