//! hookbox's own connections to `[mcp_servers]`. Each is made when a hook first needs it, and
//! again after it is lost. An error here completes a sentence that starts with the server's name.

mod connection;
mod environment;
mod headers_helper;
mod http;
mod stdio;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::connection::Connection;
use super::{McpCall, ServerSources};
use crate::text;

#[derive(Debug, Default)]
pub(super) struct Client {
    connections: Mutex<HashMap<String, Arc<Connection>>>,
    ended: CancellationToken,
    /// Each connection's task holds a receiver, so the channel is closed exactly when none is left.
    tasks: watch::Sender<()>,
}

impl Client {
    pub async fn call_tool(
        &self,
        call: McpCall,
        name: &str,
        sources: ServerSources<'_>,
    ) -> Result<Value, String> {
        let tool = &call.tool;
        let Some(server) = sources.configured.get(name) else {
            return Err(not_configured(name, sources));
        };
        if !server.enabled {
            return Err("has `enabled = false`".into());
        }
        if server.disabled_tools.contains(tool) {
            return Err(format!("has `{tool}` in its `disabled_tools`"));
        }
        if server
            .enabled_tools
            .as_ref()
            .is_some_and(|tools| !tools.contains(tool))
        {
            return Err(format!("does not have `{tool}` in its `enabled_tools`"));
        }
        if self.ended.is_cancelled() {
            return Err("is not connected, as the session has ended".into());
        }
        let connection = {
            let mut connections = self.connections();
            connections.retain(|_, connection| connection.is_usable());
            let open = || {
                let (stop, alive) = (self.ended.child_token(), self.tasks.subscribe());
                Connection::open(server.clone(), sources.dir.to_owned(), stop, alive)
            };
            connections
                .entry(name.to_owned())
                .or_insert_with(open)
                .clone()
        };
        connection.call_tool(call, server.tool_timeout).await
    }

    pub async fn end(&self) {
        self.ended.cancel();
        self.tasks.closed().await;
    }

    fn connections(&self) -> MutexGuard<'_, HashMap<String, Arc<Connection>>> {
        self.connections
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn not_configured(name: &str, sources: ServerSources<'_>) -> String {
    let configured = sources.configured.keys().map(String::as_str);
    match text::did_you_mean(name, configured) {
        Some(nearest) => format!("is not in `[mcp_servers]`: did you mean `{nearest}`?"),
        None => "is not configured: add it under `[mcp_servers]`".into(),
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}
