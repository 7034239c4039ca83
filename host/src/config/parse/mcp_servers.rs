//! A server under `mcp_servers`, as it is written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::{HttpServer, McpServer, McpTransport, StdioServer, Strictness};
use crate::diagnostic::{ConfigError, Origin};
use crate::document::decode::{lenient, mismatch, strict};
use crate::document::{Document, Node, Shape};
use crate::text::excerpt;

const STARTUP_SECONDS: f64 = 30.0;
const TOOL_SECONDS: f64 = 300.0;

type Strings = BTreeMap<String, String>;

/// An MCP server that hooks can name. It has either a `command` or a `url`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
#[serde(default)]
pub(crate) struct ServerEntry {
    /// A program that speaks MCP on stdio.
    pub command: Option<String>,
    /// The program's arguments.
    pub args: Option<Vec<String>>,
    /// Where the program starts. The default is the session's directory.
    cwd: Option<String>,
    /// Variables to set for the program, taken literally.
    env: Strings,
    /// Variables to pass through to the program.
    env_vars: Option<Vec<Variable>>,
    /// The address of a server that speaks streamable HTTP.
    pub url: Option<String>,
    /// The variable that holds the bearer token.
    bearer_token_env_var: Option<String>,
    /// Headers to send.
    http_headers: Strings,
    /// Headers to send, each with the variable that holds its value.
    env_http_headers: Strings,
    /// A shell command that prints a JSON object of more headers to send.
    http_headers_helper: Option<String>,
    /// Seconds to wait for the server to start. The default is 30.
    startup_timeout_sec: Option<f64>,
    /// The same in milliseconds.
    startup_timeout_ms: Option<u64>,
    /// Seconds to wait for a tool. The default is 300.
    tool_timeout_sec: Option<f64>,
    /// The default is true.
    enabled: Option<bool>,
    /// For Codex. hookbox connects only when a hook calls, so a hook says `onFailure` instead.
    required: Option<bool>,
    /// Allow only these tools.
    enabled_tools: Option<Vec<String>>,
    /// Refuse these tools.
    disabled_tools: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "`env_vars` lists names, or tables with a `name`"
)]
enum Variable {
    Name(String),
    Table { name: String },
}

/// Servers by name, each with the last place that sets one of its keys.
#[derive(Default)]
pub(crate) struct ServerEntries(BTreeMap<String, (ServerEntry, Origin)>);

impl ServerEntries {
    /// Merges in the `mcp_servers` of `root`. As in Codex, a later file overrides key by key.
    pub fn read(
        &mut self,
        document: &Document,
        root: &Node<'_>,
        strictness: Strictness,
    ) -> Result<(), ConfigError> {
        let Some(table) = root.get("mcp_servers") else {
            return Ok(());
        };
        if !matches!(table.value, Shape::Table(_)) {
            return Err(document.error(mismatch("mcp_servers", table, "a table of servers")));
        }
        for field in table.fields() {
            if let Some(token) = field.node.get("bearer_token") {
                let message = "a token does not belong in a file: use `bearer_token_env_var`";
                return Err(document.origin.at(token.at).error(message));
            }
            let entry: Result<ServerEntry, _> = match strictness {
                Strictness::Strict => strict(&field.name, &field.node),
                Strictness::Lenient | Strictness::StrictForWasm => {
                    lenient(&field.name, &field.node)
                }
            };
            let entry = entry.map_err(|error| document.error(error))?;
            let earlier = self.0.remove(&*field.name).map(|(entry, _)| entry);
            let merged = entry.merged_over(earlier.unwrap_or_default());
            let origin = document.origin.at(field.at);
            self.0.insert(field.name.to_string(), (merged, origin));
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&ServerEntry> {
        self.0.get(name).map(|(entry, _)| entry)
    }

    pub fn finish(&self) -> Result<BTreeMap<String, McpServer>, ConfigError> {
        let servers = self.0.iter().map(|(name, (entry, origin))| {
            let server = entry.clone().resolve();
            let shown = excerpt(name, 64);
            let explain = |cause| origin.error(format_args!("the MCP server `{shown}` {cause}"));
            Ok((name.clone(), server.map_err(explain)?))
        });
        servers.collect()
    }
}

impl ServerEntry {
    fn merged_over(self, earlier: Self) -> Self {
        let merged = |earlier: Strings, later| earlier.into_iter().chain(later).collect();
        Self {
            command: self.command.or(earlier.command),
            args: self.args.or(earlier.args),
            cwd: self.cwd.or(earlier.cwd),
            env: merged(earlier.env, self.env),
            env_vars: self.env_vars.or(earlier.env_vars),
            url: self.url.or(earlier.url),
            bearer_token_env_var: self.bearer_token_env_var.or(earlier.bearer_token_env_var),
            http_headers: merged(earlier.http_headers, self.http_headers),
            env_http_headers: merged(earlier.env_http_headers, self.env_http_headers),
            http_headers_helper: self.http_headers_helper.or(earlier.http_headers_helper),
            startup_timeout_sec: self.startup_timeout_sec.or(earlier.startup_timeout_sec),
            startup_timeout_ms: self.startup_timeout_ms.or(earlier.startup_timeout_ms),
            tool_timeout_sec: self.tool_timeout_sec.or(earlier.tool_timeout_sec),
            enabled: self.enabled.or(earlier.enabled),
            required: self.required.or(earlier.required),
            enabled_tools: self.enabled_tools.or(earlier.enabled_tools),
            disabled_tools: self.disabled_tools.or(earlier.disabled_tools),
        }
    }

    /// The error says what is wrong with the server.
    pub fn resolve(self) -> Result<McpServer, &'static str> {
        let for_stdio = self.args.is_some()
            || self.cwd.is_some()
            || self.env_vars.is_some()
            || !self.env.is_empty();
        let for_http = self.bearer_token_env_var.is_some()
            || self.http_headers_helper.is_some()
            || !self.http_headers.is_empty()
            || !self.env_http_headers.is_empty();
        let transport = match (self.command, self.url) {
            (Some(_), Some(_)) => return Err("has both `command` and `url`: give one"),
            (None, None) => return Err("needs a `command` or a `url`"),
            (None, Some(_)) if for_stdio => {
                return Err("has a `url`, so it takes no `args`, `cwd`, `env` or `env_vars`");
            }
            (Some(_), None) if for_http => {
                return Err("has a `command`, so it takes no headers and no bearer token");
            }
            (Some(command), None) => McpTransport::Stdio(StdioServer {
                command,
                args: self.args.unwrap_or_default(),
                cwd: self.cwd.map(PathBuf::from),
                env: self.env,
                env_vars: self
                    .env_vars
                    .into_iter()
                    .flatten()
                    .map(|(Variable::Name(name) | Variable::Table { name })| name)
                    .collect(),
            }),
            (None, Some(url)) => McpTransport::Http(HttpServer {
                url,
                bearer_token_env_var: self.bearer_token_env_var,
                http_headers: self.http_headers,
                env_http_headers: self.env_http_headers,
                headers_helper: self.http_headers_helper,
            }),
        };
        let duration =
            |seconds| Duration::try_from_secs_f64(seconds).or(Err("has a timeout out of range"));
        let startup = self
            .startup_timeout_sec
            .or(self.startup_timeout_ms.map(|ms| ms as f64 / 1e3));
        Ok(McpServer {
            transport,
            startup_timeout: duration(startup.unwrap_or(STARTUP_SECONDS))?,
            tool_timeout: duration(self.tool_timeout_sec.unwrap_or(TOOL_SECONDS))?,
            enabled: self.enabled.unwrap_or(true),
            enabled_tools: self.enabled_tools,
            disabled_tools: self.disabled_tools.unwrap_or_default(),
        })
    }
}
