//! Running a command's future so that no hook outlives the program.

use std::time::Duration;

use anyhow::Context as _;
use tokio::runtime::{Builder, Runtime};

use crate::platform;

const CANNOT_START: &str = "cannot start the async runtime";

/// How long worker threads get to drop their tasks, which ends the hooks that those tasks run.
const WORKER_SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(200);

/// Runs `work` on this thread, until it ends or a signal ends the program.
pub(super) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build();
    run_until_signal(runtime.context(CANNOT_START)?, work)
}

/// Like [`block_on`], but the tasks that `work` spawns run on worker threads.
pub(super) fn block_on_with_workers<T>(
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    // Even on one core, a second worker keeps answers coming while a component computes.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = Builder::new_multi_thread()
        .worker_threads(cores.clamp(2, 16))
        .enable_all()
        .build();
    run_until_signal(runtime.context(CANNOT_START)?, work)
}

/// On SIGINT or SIGTERM this drops `work` and every task, which ends their hooks. It then exits
/// with 128 plus the signal's number, as shells do.
fn run_until_signal<T>(
    runtime: Runtime,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let result_or_signal = runtime.block_on(async {
        let termination = platform::termination().context("cannot listen for signals")?;
        anyhow::Ok(tokio::select! {
            result = work => Ok(result),
            signal = termination => Err(signal),
        })
    });
    // A thread may be stuck reading stdin or opening a component's file, so never wait for long.
    if runtime.metrics().num_workers() > 1 {
        runtime.shutdown_timeout(WORKER_SHUTDOWN_TIMEOUT);
    } else {
        runtime.shutdown_background();
    }
    match result_or_signal? {
        Ok(result) => result,
        Err(signal) => std::process::exit(128 + signal),
    }
}
