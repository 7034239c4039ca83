//! hookbox's own connections to `[mcp_servers]`. Each is made when a hook first needs it, and
//! again after it is lost. An error here is a clause that follows the server's name.

mod http;
mod link;
mod stdio;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::link::Link;
use super::{McpCall, Reach};
use crate::text;

#[derive(Debug, Default)]
pub(super) struct Client {
    links: Mutex<HashMap<String, Arc<Link>>>,
    ended: CancellationToken,
    /// Each link's task holds a receiver, so the channel is closed exactly when none is left.
    tasks: watch::Sender<()>,
}

impl Client {
    pub async fn call_tool(
        &self,
        call: McpCall,
        name: &str,
        reach: Reach<'_>,
    ) -> Result<Value, String> {
        let tool = &call.tool;
        let Some(server) = reach.configured.get(name) else {
            return Err(
                match text::nearest(name, reach.configured.keys().map(String::as_str)) {
                    Some(nearest) => {
                        format!("is not in `[mcp_servers]`: did you mean `{nearest}`?")
                    }
                    None => "is not configured: add it under `[mcp_servers]`".into(),
                },
            );
        };
        if !server.enabled {
            return Err("has `enabled = false`".into());
        }
        if server.disabled_tools.contains(tool) {
            return Err(format!("has `{tool}` in its `disabled_tools`"));
        }
        if (server.enabled_tools.as_ref()).is_some_and(|tools| !tools.contains(tool)) {
            return Err(format!("does not have `{tool}` in its `enabled_tools`"));
        }
        if self.ended.is_cancelled() {
            return Err("is not connected, as the session has ended".into());
        }
        let link = {
            let mut links = self.links();
            links.retain(|_, link| link.is_usable());
            let open = || {
                let (stop, alive) = (self.ended.child_token(), self.tasks.subscribe());
                Link::open(server.clone(), reach.dir.to_owned(), stop, alive)
            };
            links.entry(name.to_owned()).or_insert_with(open).clone()
        };
        link.call_tool(call, server.tool_timeout).await
    }

    pub async fn end(&self) {
        self.ended.cancel();
        self.tasks.closed().await;
    }

    fn links(&self) -> MutexGuard<'_, HashMap<String, Arc<Link>>> {
        self.links.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}
