//! One handler for one event, with every default filled in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::config::{
    Definition, HookboxLayer, Matcher, PermissionRule, Plugin, RuleHandler, ShellName,
};
use crate::diagnostic::Origin;
use crate::digest::Digest;
use crate::protocol::{
    Agent, Dialect, EventKind, Grants, HandlerKind, Limits, OnFailure, SkipReason,
};
use crate::text::excerpt;

/// One handler for one event.
#[derive(Clone, Debug)]
pub struct Hook {
    pub(crate) key: String,
    pub(crate) event: EventKind,
    pub(crate) matcher: Matcher,
    pub(crate) handler: Handler,
    pub(crate) timeout: Duration,
    pub(crate) on_failure: OnFailure,
    pub(crate) status_message: Option<String>,
    /// `additionalContextLimit`, in tokens. Zero lifts the limit.
    pub(crate) context_limit: Option<usize>,
    pub(crate) origin: Origin,
    pub(crate) source: Source,
    pub(crate) owner: Owner,
    /// As written. A hook of [`Owner::Adapter`] has none.
    pub(crate) definition: Option<Definition>,
    pub(crate) enabled: bool,
    /// When `hookbox disable --for` runs out, which can be in the middle of a session.
    pub(crate) disabled_until: Option<SystemTime>,
    pub(crate) trust: Trust,
    /// This is the entry that was last approved, which stands in for a changed or missing one.
    pub(crate) is_approved_copy: bool,
}

/// Whose layer a hook is in, which decides how it comes to be trusted.
#[derive(Clone, Debug)]
pub(crate) enum Owner {
    /// One of hookbox's own, approved in the trust store.
    Hookbox(Arc<HookboxLayer>),
    /// One of an agent's, approved in that agent or in the trust store.
    Agent(Agent),
    /// One of an agent's plugins, approved in the same way.
    Plugin(Arc<Plugin>),
    /// An agent's file with rules of its own. That agent's adapter decides whether its hooks are
    /// trusted, matches them and runs them.
    Adapter,
    /// A supplied layer, which is trusted by being supplied.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Handler {
    Command(CommandHandler),
    Mcp(McpHandler),
    Wasm(WasmHandler),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CommandHandler {
    /// The text for this platform's shell, with a plugin's placeholders filled in. With `args` it
    /// is the program.
    pub command: String,
    pub background: bool,
    /// A plugin's variables.
    pub env: Vec<(&'static str, PathBuf)>,
    pub dialect: Dialect,
    pub args: Option<Vec<String>>,
    /// Its `if`.
    pub condition: Option<PermissionRule>,
    pub shell: Option<ShellName>,
    /// Its event gets the view.
    pub view: bool,
    pub mode: Mode,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct McpHandler {
    pub server: String,
    /// The server's name in `Config::mcp_servers`, where a project's own are kept apart.
    pub server_key: String,
    pub tool: String,
    /// A template with `${a.b}` placeholders.
    pub input: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WasmHandler {
    pub source: ComponentSource,
    /// Which policy of a component. A pack's name is in `source`.
    pub policy: Option<String>,
    pub sha256: Option<Digest>,
    /// A JSON object.
    pub settings: String,
    pub limits: Limits,
    pub grants: Grants,
    pub mode: Mode,
    /// The bytes in the trust store, which run in place of those at `source`.
    pub approved: Option<Approved>,
    /// Why it cannot run, if its approved entry comes from a newer release.
    pub unsupported: Option<String>,
    /// Set for a rule, whose `source` is the built-in policy that judges rules.
    pub rule: Option<RuleHandler>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ComponentSource {
    Pack(String),
    /// An absolute path.
    File(PathBuf),
    /// A reference, with its `oci://`.
    Oci(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Approved {
    pub path: PathBuf,
    pub digest: Digest,
}

/// Whether a hook's verdict is acted on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// Act on the verdict.
    #[default]
    Enforce,
    /// Only record it.
    Observe,
}

/// The layer that a hook comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// Codex's `requirements.toml` or system configuration.
    System,
    /// Any other layer that an administrator controls.
    Managed,
    /// The user's own configuration.
    User,
    /// The project's configuration.
    Project,
    /// One of the agent's plugins.
    Plugin,
    /// A layer that the caller supplied, as `--config` does.
    Supplied,
}

/// Whether a person has approved a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trust {
    /// An administrator's hook, which needs no approval.
    Managed,
    /// Approved, and unchanged since.
    Trusted,
    /// Never approved.
    Untrusted,
    /// Changed since it was approved. For a component, and in hookbox's own layers for a hook with
    /// `onFailure = "block"`, the approved copy runs. Any other hook is skipped.
    Modified,
}

impl Hook {
    /// The name by which `hookbox trust`, `disable` and `enable` select it.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// A short name for people: the policy, the rule, the MCP tool or the start of the command.
    pub fn name(&self) -> String {
        match &self.handler {
            Handler::Command(CommandHandler { command, .. }) => {
                excerpt(command.trim().lines().next().unwrap_or_default(), 48)
            }
            Handler::Mcp(mcp) => {
                format!("{}/{}", excerpt(&mcp.server, 128), excerpt(&mcp.tool, 128))
            }
            Handler::Wasm(wasm) => wasm.name(),
        }
    }

    /// The event that it is registered for.
    pub fn event(&self) -> EventKind {
        self.event
    }

    /// The kind of its handler.
    pub fn kind(&self) -> HandlerKind {
        match self.handler {
            Handler::Command(_) => HandlerKind::Command,
            Handler::Mcp(_) => HandlerKind::McpTool,
            Handler::Wasm(_) => HandlerKind::Wasm,
        }
    }

    /// The layer that it comes from.
    pub fn source(&self) -> Source {
        self.source
    }

    /// Whether a person has approved it.
    pub fn trust(&self) -> Trust {
        self.trust
    }

    /// Why it would not run even if it matched. `None` if it would run.
    pub fn held_back(&self) -> Option<SkipReason> {
        let pause_is_over = self
            .disabled_until
            .is_some_and(|end| end <= SystemTime::now());
        if !self.enabled && !pause_is_over {
            return Some(SkipReason::Disabled);
        }
        match self.trust {
            Trust::Untrusted => Some(SkipReason::Untrusted),
            Trust::Modified if self.wasm().is_none() && !self.is_approved_copy => {
                Some(SkipReason::Modified)
            }
            Trust::Managed | Trust::Trusted | Trust::Modified => None,
        }
    }

    pub(crate) fn wasm(&self) -> Option<&WasmHandler> {
        match &self.handler {
            Handler::Wasm(wasm) => Some(wasm),
            _ => None,
        }
    }

    /// Such as `project:pre_tool_use:block-force-push:3fa1c2d0`, which stays the same when the
    /// entry moves within its layer. `None` for a command or MCP hook, whose key is its position.
    pub(crate) fn component_key(&self) -> Option<String> {
        let identity = self.definition.as_ref()?.identity()?;
        let place = match &self.owner {
            Owner::Hookbox(layer) => layer.id.as_str().into(),
            _ => self.origin.file().to_string_lossy(),
        };
        let suffix = Digest::of(format!("{identity} {place}")).hex();
        let layer = self.source.name();
        // A rule stays the same rule when its subject, and so its event, changes.
        let event = match self.rule() {
            Some(_) => "rule",
            None => self.event.rules().snake_name,
        };
        Some(format!("{layer}:{event}:{}:{suffix:.8}", self.name()))
    }

    /// Its handler, if it is a command hook that follows Claude Code's rules.
    pub(crate) fn claude_code_command(&self) -> Option<&CommandHandler> {
        match &self.handler {
            Handler::Command(command) if command.dialect == Dialect::ClaudeCode => Some(command),
            _ => None,
        }
    }

    /// Whether its verdict is only recorded.
    pub(crate) fn is_observed(&self) -> bool {
        match &self.handler {
            Handler::Command(command) => command.mode == Mode::Observe,
            Handler::Wasm(wasm) => wasm.mode == Mode::Observe,
            Handler::Mcp(_) => false,
        }
    }

    /// Whether running it needs a component: its own, or the one that makes the view.
    #[cfg(feature = "cli")]
    pub(crate) fn uses_sandbox(&self) -> bool {
        self.wasm().is_some() || matches!(&self.handler, Handler::Command(command) if command.view)
    }

    pub(crate) fn runs_in_background(&self) -> bool {
        matches!(&self.handler, Handler::Command(command) if command.background)
    }
}

impl WasmHandler {
    /// The name to hand to the component.
    pub fn policy(&self) -> Option<&str> {
        match &self.source {
            ComponentSource::Pack(name) => Some(name),
            _ => self.policy.as_deref(),
        }
    }

    pub fn name(&self) -> String {
        if let Some(rule) = &self.rule {
            return rule.entry.name.clone();
        }
        let name = match (&self.policy, &self.source) {
            (_, ComponentSource::Pack(name)) | (Some(name), _) => name.into(),
            (None, ComponentSource::File(path)) => {
                path.file_stem().unwrap_or_default().to_string_lossy()
            }
            (None, ComponentSource::Oci(reference)) => {
                let untagged = reference.split('@').next().unwrap_or_default();
                let last = untagged.rsplit('/').next().unwrap_or_default();
                last.split(':').next().unwrap_or_default().into()
            }
        };
        name.into_owned()
    }
}

impl Source {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project => "project",
            Self::Plugin => "plugin",
            Self::Supplied => "supplied",
        }
    }
}
