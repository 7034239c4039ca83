//! Hooks that call a tool of an MCP server.

use crate::config::{Hook, McpHandler};
use crate::protocol::{Event, Verdict};

pub(crate) async fn run(_hook: &Hook, mcp: &McpHandler, _event: &Event) -> Verdict {
    Verdict::failed(format!("the MCP server `{}` is not connected", mcp.server))
}
