//! The connections that an embedder already has.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

/// An agent's own MCP connections, for `mcp_tool` hooks to use.
///
/// ```
/// use std::error::Error;
///
/// use hookbox::{Host, McpCall, McpConnections};
/// use serde_json::{Value, json};
///
/// struct Servers;
///
/// impl McpConnections for Servers {
///     async fn call_tool(&self, call: McpCall) -> Result<Value, Box<dyn Error + Send + Sync>> {
///         if call.server != "policy" {
///             return Err("there is no such server".into());
///         }
///         // Send `tools/call` with `call.tool` and `call.arguments`, and return its result.
///         Ok(json!({"content": [{"type": "text", "text": "Deploys are frozen today."}]}))
///     }
/// }
///
/// let host = Host::builder().mcp_connections(Servers).build();
/// ```
pub trait McpConnections: Send + Sync + 'static {
    /// Calls a tool, and gives the `result` of `tools/call` as the server sent it.
    ///
    /// Ask for no approval, and dispatch no event for this call. Wait for a server that is still
    /// starting, and apply the server's own timeout: hookbox applies the hook's. When that runs
    /// out or the dispatch is cancelled, the future is dropped.
    ///
    /// # Errors
    ///
    /// The server is unknown or gone, or it answered with an error. The hook's run then fails.
    fn call_tool(
        &self,
        call: McpCall,
    ) -> impl Future<Output = Result<Value, Box<dyn Error + Send + Sync>>> + Send;
}

/// One hook's call of a tool. Clones share the hook's clock.
#[derive(Clone, Debug)]
pub struct McpCall {
    /// The server's name.
    pub server: String,
    /// The tool's name. The server need not list it.
    pub tool: String,
    /// The hook's `input`, with its placeholders filled in.
    pub arguments: Map<String, Value>,
    /// The event's `session_id`. Codex sends it as `threadId` in `_meta`.
    pub session_id: Option<String>,
    /// How many untimed waits are under way.
    pauses: watch::Sender<usize>,
}

impl McpCall {
    /// A call such as a hook makes, for testing an [`McpConnections`].
    pub fn new(
        server: impl Into<String>,
        tool: impl Into<String>,
        arguments: Map<String, Value>,
    ) -> Self {
        Self {
            server: server.into(),
            tool: tool.into(),
            arguments,
            session_id: None,
            pauses: watch::Sender::new(0),
        }
    }

    /// Waits for `answer` with the hook's clock stopped. Use it while a person answers the
    /// server's elicitation.
    pub async fn untimed<T>(&self, answer: impl Future<Output = T>) -> T {
        struct Pause<'a>(&'a watch::Sender<usize>);
        impl Drop for Pause<'_> {
            fn drop(&mut self) {
                self.0.send_modify(|pauses| *pauses -= 1);
            }
        }
        self.pauses.send_modify(|pauses| *pauses += 1);
        let _pause = Pause(&self.pauses);
        answer.await
    }

    /// Completes when the call has used up `limit`.
    pub(super) fn expiry(&self, limit: Duration) -> impl Future<Output = ()> + use<> {
        expiry(self.pauses.clone(), limit)
    }
}

/// It holds a sender, so waiting on the channel cannot fail.
async fn expiry(pauses: watch::Sender<usize>, mut left: Duration) {
    let mut watcher = pauses.subscribe();
    loop {
        let started = Instant::now();
        if timeout(left, watcher.wait_for(|pauses| *pauses > 0))
            .await
            .is_err()
        {
            return;
        }
        left = left.saturating_sub(started.elapsed());
        let _ = watcher.wait_for(|pauses| *pauses == 0).await;
    }
}

/// An [`McpConnections`] of any type.
#[derive(Clone)]
pub(crate) struct Supplied(Arc<dyn Fn(McpCall) -> PendingCall + Send + Sync>);

/// An error completes a sentence that starts with the server's name.
type PendingCall = BoxFuture<'static, Result<Value, String>>;

impl Supplied {
    pub fn new(connections: impl McpConnections) -> Self {
        let connections = Arc::new(connections);
        Self(Arc::new(move |call| {
            let connections = connections.clone();
            Box::pin(async move {
                let result = connections.call_tool(call).await;
                result.map_err(|error| format!("gave no result: {error}"))
            })
        }))
    }

    pub(super) fn call_tool(&self, call: McpCall) -> PendingCall {
        (self.0)(call)
    }
}

impl fmt::Debug for Supplied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("McpConnections")
    }
}
