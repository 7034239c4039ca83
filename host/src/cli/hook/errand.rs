//! Work that the agent does not wait for, done by a detached copy of `hookbox hook`.

use std::env;
use std::io::{self, Write as _};
use std::process::{Command, Stdio};

use super::{Args, read_stdin};
use crate::cli::options::GlobalArgs;
use crate::cli::runtime;
use crate::{Event, platform};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Errand {
    RunAsyncHooks,
    Compile,
}

impl Errand {
    /// Starts this command again, outside the agent's process group and with none of its pipes.
    pub fn detach(self, event: &Event) -> io::Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).arg(match self {
            Self::RunAsyncHooks => "--detached=run-async-hooks",
            Self::Compile => "--detached=compile",
        });
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        platform::isolate(&mut command);
        let payload = event.envelope().map_or(event.payload(), |ax| &ax.args);
        let stdin = command.spawn()?.stdin;
        stdin.map_or(Ok(()), |mut stdin| stdin.write_all(payload.as_bytes()))
    }

    pub fn run(self, args: &Args, global: &GlobalArgs) -> anyhow::Result<()> {
        let (event, hooks) = args.load(read_stdin()?, global)?;
        let (session, plan) = (hooks.open_session()?, hooks.plan(&event));
        runtime::block_on(async {
            match self {
                Self::RunAsyncHooks => session.start_background(&plan),
                Self::Compile => hooks.compile(&plan).await,
            }
            session.wait_for_background().await;
            Ok(())
        })
    }
}
