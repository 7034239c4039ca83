//! Hooks that call a tool of an MCP server.

#[cfg(feature = "mcp-client")]
mod client;
mod connections;
pub(crate) mod template;

#[cfg(feature = "mcp-client")]
use std::collections::BTreeMap;
#[cfg(feature = "mcp-client")]
use std::path::Path;
use std::time::Duration;

pub(crate) use connections::Supplied;
pub use connections::{McpCall, McpConnections};
use serde_json::Value;

use crate::config::McpHandler;
#[cfg(feature = "mcp-client")]
use crate::config::McpServer;
use crate::files::MIB;
use crate::protocol::process::timed_out;
use crate::protocol::{Event, MAX_OUTPUT_BYTES};
use crate::text::excerpt;

/// How one session reaches MCP servers. It costs nothing until a hook calls a tool.
#[derive(Debug, Default)]
pub(crate) struct Servers {
    #[cfg(feature = "mcp-client")]
    client: client::Client,
}

/// Where to look for a hook's server.
#[derive(Clone, Copy)]
pub(crate) struct ServerSources<'a> {
    /// The embedder's connections. Where there are any, hookbox makes none of its own.
    pub supplied: Option<&'a Supplied>,
    #[cfg(feature = "mcp-client")]
    pub configured: &'a BTreeMap<String, McpServer>,
    /// The session's directory, in which servers start.
    #[cfg(feature = "mcp-client")]
    pub dir: &'a Path,
}

impl Servers {
    /// Calls the hook's tool, and gives the text of its result.
    pub async fn run(
        &self,
        handler: &McpHandler,
        event: &Event,
        sources: ServerSources<'_>,
        timeout: Duration,
    ) -> Result<String, String> {
        let arguments = template::fill(&handler.input, event)?;
        let session = event.text("session_id").map(Into::into);
        let mut call = McpCall::new(&handler.server, &handler.tool, arguments);
        call.session_id = session;
        let expiry = call.expiry(timeout);
        let result = tokio::select! {
            biased;
            result = self.call(call, handler, sources) => result,
            () = expiry => Err(timed_out(timeout)),
        };
        text_of(&result?)
    }

    /// Closes the session's own connections, and returns once their processes are gone.
    pub async fn end(&self) {
        #[cfg(feature = "mcp-client")]
        self.client.end().await;
    }

    async fn call(
        &self,
        call: McpCall,
        handler: &McpHandler,
        sources: ServerSources<'_>,
    ) -> Result<Value, String> {
        let name = &handler.server;
        let result = match sources.supplied {
            Some(connections) => connections.call_tool(call).await,
            #[cfg(feature = "mcp-client")]
            None => {
                self.client
                    .call_tool(call, &handler.server_key, sources)
                    .await
            }
            #[cfg(not(feature = "mcp-client"))]
            None => Err("is not connected: this program gives hookbox no MCP connections".into()),
        };
        result.map_err(|problem| format!("the MCP server `{name}` {problem}"))
    }
}

/// The text of a tool's result, which is read like a command's stdout. As in Codex, only text
/// blocks count.
fn text_of(result: &Value) -> Result<String, String> {
    if !result.is_object() {
        return Err("the tool's result is not a JSON object".into());
    }
    let blocks = result["content"].as_array().into_iter().flatten();
    let texts = blocks.filter(|block| block["type"] == "text");
    let texts: Vec<_> = texts.filter_map(|block| block["text"].as_str()).collect();
    match texts.join("\n") {
        text if result["isError"] == true => Err(match text.trim() {
            "" => "the tool reported an error".into(),
            text => format!("the tool reported an error: {}", excerpt(text, 2_000)),
        }),
        text if text.len() > MAX_OUTPUT_BYTES => Err(format!("the tool {}", sent_too_much())),
        text => Ok(text),
    }
}

fn sent_too_much() -> String {
    format!("sent more than the limit of {} MiB", MAX_OUTPUT_BYTES / MIB)
}
