//! The `[mcp_servers]` table.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct McpServer {
    pub transport: McpTransport,
    pub startup_timeout: Duration,
    pub tool_timeout: Duration,
    pub enabled: bool,
    pub enabled_tools: Option<Vec<String>>,
    pub disabled_tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum McpTransport {
    Stdio(StdioServer),
    Http(HttpServer),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StdioServer {
    pub command: String,
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    /// Variables to pass through.
    pub env_vars: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HttpServer {
    pub url: String,
    pub bearer_token_env_var: Option<String>,
    pub http_headers: BTreeMap<String, String>,
    /// From a header to the variable that holds its value.
    pub env_http_headers: BTreeMap<String, String>,
    /// A shell command that prints more headers.
    pub headers_helper: Option<String>,
}
