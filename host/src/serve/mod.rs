//! The JSON-RPC 2.0 server of `hookbox serve`, which `docs/serve.md` describes.
//!
//! A released method never changes, except to gain optional parameters and result fields.

mod hooks;
mod methods;
mod rpc;
mod running;
mod sessions;
mod transport;

use std::path::PathBuf;

use anyhow::Context as _;

use self::methods::Server;
use self::transport::Transport;
use crate::host::Host;

/// Answers requests until stdin closes. `start_dir` is used when a request names no directory.
pub(crate) async fn on_stdio(host: Host, start_dir: PathBuf) -> anyhow::Result<()> {
    let mut server = Server::new(host, start_dir);
    let (mut transport, mut stdout_failed) = Transport::on_stdio()?;
    let serve = async {
        while let Some((line, reply)) = transport.receive().await? {
            server.handle(line, reply).await;
        }
        transport.wait_until_all_answered().await;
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
