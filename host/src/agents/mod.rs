//! Everything that differs between agents.
//!
//! Each agent has a folder with one type, which implements [`Adapter`] and the traits that it
//! requires. None of them has a default method, so the compiler lists what a new agent must
//! provide. [`Agent::adapter`] is the only place that chooses between agents.

pub(crate) mod ax_code;
mod claude_code;
mod codex;
mod copilot_cli;
#[cfg(feature = "cli")]
mod cursor;
mod gemini_cli;
#[cfg(feature = "cli")]
pub(crate) mod import;
#[cfg(feature = "cli")]
pub(crate) mod inspection;
mod opencode;
#[cfg(feature = "cli")]
pub(crate) mod settings;
mod translate;
#[cfg(feature = "cli")]
pub(crate) mod wire;

use std::path::Path;

#[cfg(feature = "cli")]
pub(crate) use self::cursor::unguarded_agent_warning;
use crate::config::AgentDiscovery;
use crate::facts::ExitCodes;
use crate::protocol::{Agent, Event, EventError, JsonObject};
use crate::session::AgentHooks;

impl Agent {
    pub(crate) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::Codex => &codex::Codex,
            Self::ClaudeCode => &claude_code::ClaudeCode,
            Self::AxCode => &ax_code::AxCode,
            Self::CopilotCli => &copilot_cli::CopilotCli,
            Self::GeminiCli => &gemini_cli::GeminiCli,
            Self::OpenCode => &opencode::OpenCode,
        }
    }
}

/// What hookbox knows about one agent. These methods serve hookbox as the host of the agent's
/// hooks, and [`Integration`] serves it as one of them.
pub(crate) trait Adapter: Integration + ExitCodes {
    /// Translates an event in the agent's format into Codex's shape. `dir` is the project.
    fn parse_event(&self, payload: JsonObject, dir: &Path) -> Result<Event, EventError>;

    /// How to find the hooks in the agent's own files. `None` if hookbox does not read them.
    fn discovery(&self) -> Option<&'static dyn AgentDiscovery>;

    /// How to run the agent's own hooks. `None` if they follow Codex's rules, or are not read.
    fn agent_hooks(&self) -> Option<&'static dyn AgentHooks>;

    /// Whether its prompt can be skipped only by answering `PermissionRequest`. Where `PreToolUse`
    /// can approve, that event may follow another hook's ask, which no `allow` rule may answer.
    fn approves_on_permission_request(&self) -> bool;

    /// Whether its MCP tools reach hooks as `SERVER_TOOL`, which cannot be told from its own.
    fn joins_mcp_names(&self) -> bool {
        false
    }
}

/// What the commands `hook`, `install`, `import` and `doctor` need to know about an agent.
#[cfg(feature = "cli")]
pub(crate) trait Integration:
    wire::Wire + settings::Install + import::Import + inspection::Checks
{
}

#[cfg(feature = "cli")]
impl<T: wire::Wire + settings::Install + import::Import + inspection::Checks> Integration for T {}

/// The library without the program has none of those commands.
#[cfg(not(feature = "cli"))]
pub(crate) trait Integration {}

#[cfg(not(feature = "cli"))]
impl<T> Integration for T {}

/// Runs every reader of hooks' replies that an agent has of its own, for the fuzz target.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn fuzz_reply_readers(
    kind: crate::protocol::EventKind,
    process: &crate::protocol::process::Finished,
) {
    let rules = ax_code::reply::EntryRules {
        block_on_failure: true,
        protocol: true,
    };
    ax_code::reply::ReplyReader::new(kind).judge(rules, process);
}

impl Event {
    /// Reads a payload as `agent` writes it, and puts it into Codex's shape.
    ///
    /// AX Code's is `{"event", "tool", "sessionID", "args"}`. It names no directory, so its paths
    /// start from `dir`, the project's.
    ///
    /// ```
    /// use hookbox::{Agent, Event};
    ///
    /// let payload = r#"{"event": "PreToolUse", "tool": "read", "args": {"filePath": ".env"}}"#;
    /// let event = Event::parse_from(Agent::AxCode, payload, "/repo")?;
    /// assert!(event.payload().contains(r#""tool_name":"Read","tool_input":{"file_path":".env"}"#));
    /// # Ok::<(), hookbox::EventError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_from(
        agent: Agent,
        payload: impl Into<Vec<u8>>,
        dir: impl AsRef<Path>,
    ) -> Result<Self, EventError> {
        let payload = JsonObject::parse(payload.into())?;
        agent.adapter().parse_event(payload, dir.as_ref())
    }
}

/// Whether the environment variable `name` is set to a word that agents read as "on".
fn is_switched_on(name: &str) -> bool {
    std::env::var(name).is_ok_and(|value| {
        matches!(
            value.trim().to_lowercase().as_str(),
            "1" | "true" | "yes" | "on"
        )
    })
}
