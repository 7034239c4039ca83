//! Running a command's future so that no hook outlives the program.

use anyhow::Context as _;
use tokio::runtime::{Builder, Runtime};

use crate::platform;

/// Runs `work` on this thread. See [`until_terminated`].
pub(super) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build();
    until_terminated(runtime.context("cannot start the runtime")?, work)
}

/// Runs `work`, which starts no process, without the cost of watching for I/O and signals.
pub(super) fn block_on_components<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    let runtime = Builder::new_current_thread().enable_time().build();
    let runtime = runtime.context("cannot start the runtime")?;
    let result = runtime.block_on(work);
    // A compile that was cut short is still running.
    runtime.shutdown_background();
    Ok(result)
}

/// On SIGINT or SIGTERM, drops `work` and every task, which ends their hooks, and exits as a
/// shell would report the signal.
pub(super) fn until_terminated<T>(
    runtime: Runtime,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let ending = runtime.block_on(async {
        let termination = platform::termination().context("cannot listen for signals")?;
        anyhow::Ok(tokio::select! {
            result = work => Ok(result),
            signal = termination => Err(signal),
        })
    });
    // A thread may be stuck reading stdin or opening a guest's file, so the wait is bounded. It is
    // there for worker threads, which drop their tasks as they stop.
    let workers = runtime.metrics().num_workers();
    runtime.shutdown_timeout(std::time::Duration::from_millis(if workers > 1 {
        200
    } else {
        0
    }));
    ending?.unwrap_or_else(|signal| std::process::exit(128 + signal))
}
