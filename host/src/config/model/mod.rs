//! The types that configuration is read into.

mod accessors;
pub(super) mod config;
pub(super) mod definition;
pub(super) mod hook;
mod log_path;
pub(super) mod matcher;
pub(super) mod mcp_server;
pub(super) mod overridable;
pub(super) mod packs;
pub(super) mod permission_rule;
pub(super) mod plugin;
mod policy;
pub(super) mod rule;
pub(super) mod rule_hook;
pub(super) mod settings;
