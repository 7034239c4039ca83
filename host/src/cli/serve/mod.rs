//! `hookbox serve`: the host as JSON-RPC 2.0, a message a line, on stdio.

mod methods;
mod rpc;
mod transport;

use std::process::ExitCode;

use anyhow::Context as _;

use self::methods::Server;
use self::transport::Transport;
use super::options::{GlobalArgs, LoadArgs};
use super::runtime;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    load: LoadArgs,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let host = args.load.builder(global).audit_log(true).build();
    let mut server = Server::new(host, global.start_dir());
    // A second worker keeps answers coming while a guest computes, even on one core.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.clamp(2, 16))
        .enable_all()
        .build();
    runtime::until_terminated(runtime.context("cannot start the runtime")?, async {
        let (mut transport, stdout_failed) = Transport::on_stdio()?;
        let serve = async {
            while let Some((line, reply)) = transport.receive().await? {
                server.handle(line, reply);
            }
            transport.answered_everything().await;
            server.end_sessions().await;
            Ok(ExitCode::SUCCESS)
        };
        tokio::select! {
            biased;
            Ok(error) = stdout_failed => Err(error).context("cannot write to stdout"),
            result = serve => result,
        }
    })
}
