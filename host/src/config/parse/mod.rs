//! From the tables of one file to hooks and MCP servers.

mod claude_code;
pub(super) mod handler;
pub(super) mod hooks_table;
mod matcher_check;
pub(super) mod mcp_servers;
mod mistakes;
pub(crate) mod pack_settings;
pub(super) mod parsed_hooks;
pub(super) mod requires;
pub(super) mod resolve;
pub(super) mod rules;
pub(super) mod signers;
pub(crate) mod top_level;
