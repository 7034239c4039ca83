//! A hook host for coding agents. It runs the whole Codex hook protocol (command and MCP hooks),
//! and hooks that are WASI components: sandboxed, fuel-limited and deterministic.
//!
//! Build one [`Host`], [load](Host::load) the [`Hooks`] for a directory, open a [`Session`], and
//! dispatch each [`Event`] to it:
//!
//! ```
//! use hookbox::{Decision, Event, Host, Layer};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! # let (project, config) = (dir.path(), dir.path().join("hooks.toml"));
//! std::fs::write(&config, r#"
//!     [[hooks.PreToolUse]]
//!     matcher = "Bash"
//!     hooks = [{ type = "command", command = "echo 'not today' >&2; exit 2" }]
//! "#)?;
//! let host = Host::builder().discover(false).layer(Layer::file(config)).build();
//! let session = host.load(project)?.open_session()?;
//!
//! let event = Event::parse(
//!     r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}"#,
//! )?;
//! let outcome = session.dispatch(&event).await;
//! assert_eq!(outcome.decision, Decision::Block { reason: "not today".into() });
//! session.end().await;
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//!
//! - `cli` (default): the `hookbox` program. Turn it off to embed.
//! - `mcp-client`: connects to the `[mcp_servers]` that hooks name.
//!
//! # Compatibility
//!
//! The documented API follows semantic versioning. These exist only for hookbox's own use, and are
//! outside that promise: `cli::main`, the `clap` traits that some types implement when the `cli`
//! feature is on, and the `fuzzing` feature.

mod agents;
mod audit;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
mod diagnostic;
mod digest;
mod dirs;
mod document;
#[cfg(feature = "cli")]
mod escape;
mod exceptions;
mod facts;
mod files;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod handlers;
#[cfg(feature = "cli")]
mod hook;
mod host;
mod manage;
mod platform;
mod protocol;
#[cfg(feature = "cli")]
mod registry;
mod sandbox;
#[cfg(feature = "cli")]
mod serve;
mod session;
mod session_store;
mod signature;
mod text;
mod trust;
mod view;

pub use config::{Hook, Layer, Source, Trust};
pub use diagnostic::{ConfigError, ConfigErrorKind, Diagnostic, DiagnosticCode, Effect};
pub use handlers::mcp::{McpCall, McpConnections};
pub use host::{Host, HostBuilder};
pub use manage::hooks::{PendingHook, PendingStatus, TrustError, TrustErrorKind};
pub use protocol::{
    Agent, Decision, Entry, EntryKind, Event, EventError, EventErrorKind, EventKind, HandlerKind,
    Outcome, Override, Run, SkipReason, Skipped, Status,
};
pub use session::{BackgroundOutput, Hooks, Progress, Session};
