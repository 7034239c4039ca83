//! Configuration: from layers of files to one ordered list of hooks.
//!
//! - [`model`] has the types: a hook as it is written, and as it runs.
//! - [`parse`] turns the tables of one file into hooks.
//! - [`layers`] finds the files, and loads them in order.

mod layers;
mod model;
mod parse;
#[cfg(test)]
mod schema;

#[cfg(feature = "cli")]
pub(crate) use layers::edit::{LayerFiles, handler_table};
#[cfg(feature = "cli")]
pub(crate) use layers::load_project_alone;
pub(crate) use layers::locations::{HookboxLayer, without_dots};
#[cfg(feature = "cli")]
pub(crate) use layers::locations::{PROJECT_DIR, check_inside_project};
pub(crate) use layers::project::{KnownLayers, possible_ids};
#[cfg(feature = "cli")]
pub(crate) use layers::self_call::{CMD_EXIT_2_ON_FAILURE, CMD_SEARCH_ONLY_PATH, calls_hookbox};
pub(crate) use layers::self_call::{DEPTH_VARIABLE, is_installed_line, nesting_depth};
pub use layers::supplied::Layer;
pub(crate) use layers::unapproved::{is_too_large_unapproved, too_large_unapproved};
pub(crate) use layers::{AgentDiscovery, Search, git, load};
pub(crate) use model::config::Config;
pub(crate) use model::definition::{
    CommandEntry, Definition, HandlerEntry, McpEntry, ShellName, WasmEntry,
};
pub(crate) use model::hook::{
    Approved, CommandHandler, ComponentSource, Handler, McpHandler, Mode, Owner, WasmHandler,
};
pub use model::hook::{Hook, Source, Trust};
pub(crate) use model::matcher::Matcher;
pub(crate) use model::mcp_server::{HttpServer, McpServer, McpTransport, StdioServer};
pub(crate) use model::overridable::PERSON_ONLY_COMMANDS;
pub(crate) use model::packs::{PACKS, PackMatcher};
pub(crate) use model::permission_rule::PermissionRule;
pub(crate) use model::plugin::Plugin;
pub(crate) use model::rule::{
    Action, Conditions, RULE_AS_COMPONENT, RULES_POLICY, RuleEntry, Subject,
};
pub(crate) use model::rule_hook::{RuleHandler, RuleSettings};
pub(crate) use model::settings::{Allowed, LogSettings};
pub(crate) use parse::hooks_table::{HooksReader, Strictness};
pub(crate) use parse::mcp_servers::{ServerEntries, ServerEntry};
#[cfg(feature = "cli")]
pub(crate) use parse::pack_settings;
pub(crate) use parse::parsed_hooks::ParsedHooks;
pub(crate) use parse::top_level;
