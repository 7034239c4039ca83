//! The JSON-RPC 2.0 server of `hookbox serve`, which `docs/serve.md` describes.
//!
//! A released method never changes, except to gain optional parameters and result fields.

mod hooks;
mod methods;
mod rpc;
mod running;
mod sessions;
mod transport;
mod waiting;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;

use self::methods::{CANCEL, Server};
use self::rpc::{Code, Incoming, Responder};
use self::transport::{Input, Output};
use crate::host::Host;

/// How long a full server leaves stdin unread while it waits for hooks. After that it refuses
/// requests, so as to reach any `v1/cancel` behind them.
const PATIENCE: Duration = Duration::from_secs(5);

/// Answers requests until stdin closes. `start_dir` is used when a request names no directory.
pub(crate) async fn on_stdio(host: Host, start_dir: PathBuf) -> anyhow::Result<()> {
    let mut server = Server::new(host, start_dir);
    let (output, mut stdout_failed) = Output::on_stdout()?;
    let serve = async {
        begin_requests(&mut server, Input::on_stdin(), &output).await?;
        output.wait_until_all_answered().await;
        server.end_sessions().await;
        Ok(())
    };
    let error = tokio::select! {
        biased;
        Ok(error) = &mut stdout_failed => error,
        // The last answer may have failed since the branch above was polled.
        result = serve => match stdout_failed.try_recv() {
            Ok(error) => error,
            Err(_) => return result,
        },
    };
    Err(error).context("cannot write to stdout")
}

/// Begins each request in its turn, until stdin closes. Only a cancel goes ahead of the others.
async fn begin_requests(
    server: &mut Server,
    mut input: Input,
    output: &Output,
) -> anyhow::Result<()> {
    let (mut is_open, mut is_stuck) = (true, false);
    while is_open || !server.waiting.is_empty() {
        let next_size = server.waiting.first().map(|incoming| incoming.size);
        let is_full = server.waiting.is_full();
        tokio::select! {
            biased;
            reply = output.reserve(next_size.unwrap_or(0)), if next_size.is_some() => {
                is_stuck = false;
                if let Some(incoming) = server.waiting.pop() {
                    server.handle(incoming, reply?).await;
                }
            }
            line = input.next_line(), if is_open && (!is_full || is_stuck) => match line? {
                Some(line) => admit(server, Incoming::parse(line), output).await?,
                None => is_open = false,
            },
            () = tokio::time::sleep(PATIENCE), if is_full && !is_stuck => {
                // With nothing running, it is the client that is slow to read its answers.
                is_stuck = !server.running.is_empty();
            }
        }
    }
    Ok(())
}

async fn admit(server: &mut Server, incoming: Incoming, output: &Output) -> anyhow::Result<()> {
    if incoming.method() == Some(CANCEL) {
        server.handle(incoming, output.reserve_spare().await?).await;
    } else if server.waiting.is_full() {
        let message =
            "too many requests are waiting for hooks: cancel some, or send this one later";
        Responder::new(incoming.id, output.reserve_spare().await?)
            .fail(Code::Overloaded.error(message));
    } else {
        server.waiting.push(incoming);
    }
    Ok(())
}
