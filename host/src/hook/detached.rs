//! Work that the agent does not wait for, done by a detached copy of `hookbox hook`.

use std::io;

use super::{Process, Request};
use crate::protocol::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum DetachedTask {
    RunAsyncHooks,
    /// Finishes compiling the event's components, so that a later call finds them in the cache.
    Compile,
}

impl DetachedTask {
    /// Hands `event` to a new process, in the form in which the agent sent it.
    pub(super) fn start(self, event: &Event, process: &impl Process) -> io::Result<()> {
        let stdin = event
            .native()
            .map_or(event.payload(), |native| &native.stdin);
        process.detach(self, stdin)
    }

    /// Does the task. This is what the new process calls.
    pub fn run(self, request: &Request, process: &impl Process) -> anyhow::Result<()> {
        let (event, hooks) = request.load(process.read_stdin()?, process)?;
        let session = hooks.open_session()?;
        let plan = hooks.plan(&event);
        process.block_on(async {
            match self {
                Self::RunAsyncHooks => {
                    session.start_background(&plan);
                    session.wait_for_background().await;
                }
                Self::Compile => hooks.compile(&plan).await,
            }
        })
    }
}
