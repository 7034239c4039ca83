//! What a dispatch reports.

use std::fmt;
use std::time::Duration;

use serde::ser::SerializeMap as _;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::component::RunDetails;
use super::{Effects, ToolOutput};
use crate::diagnostic::Diagnostic;

/// What the agent should do about an event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// No objection. This approves nothing.
    #[default]
    None,
    /// Skip the approval prompt.
    Allow {
        /// The tool's new arguments, if a hook also rewrote them.
        updated_input: Option<Value>,
    },
    /// Run the tool with other arguments. This is not an approval.
    Rewrite {
        /// The tool's new arguments.
        updated_input: Value,
    },
    /// Have a person decide.
    Ask {
        /// What to tell them.
        reason: String,
        /// The tool's new arguments, if a hook also rewrote them.
        updated_input: Option<Value>,
    },
    /// Refuse the call or the prompt. After a tool, the reason replaces its result, and a script
    /// that made the call gets an error. At the end of a turn, go on with the reason as the prompt.
    Block {
        /// Why, for the model.
        reason: String,
    },
    /// End the turn. After a tool, the reason replaces what the model sees, but a script that made
    /// the call still gets the result.
    Stop {
        /// Why, if the hook said.
        reason: Option<String>,
    },
}

impl Decision {
    /// The name used in JSON: `none`, `allow`, `rewrite`, `ask`, `block` or `stop`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Allow { .. } => "allow",
            Self::Rewrite { .. } => "rewrite",
            Self::Ask { .. } => "ask",
            Self::Block { .. } => "block",
            Self::Stop { .. } => "stop",
        }
    }

    /// The reason, for the decisions that have one.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Ask { reason, .. } | Self::Block { reason } => Some(reason),
            Self::Stop { reason } => reason.as_deref(),
            Self::None | Self::Allow { .. } | Self::Rewrite { .. } => None,
        }
    }

    /// The tool's new arguments, if they were rewritten.
    pub fn updated_input(&self) -> Option<&Value> {
        match self {
            Self::Rewrite { updated_input } => Some(updated_input),
            Self::Allow { updated_input } | Self::Ask { updated_input, .. } => {
                updated_input.as_ref()
            }
            Self::None | Self::Block { .. } | Self::Stop { .. } => None,
        }
    }

    pub(crate) fn updated_input_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Rewrite { updated_input } => Some(updated_input),
            Self::Allow { updated_input } | Self::Ask { updated_input, .. } => {
                updated_input.as_mut()
            }
            Self::None | Self::Block { .. } | Self::Stop { .. } => None,
        }
    }

    /// Whether it is a block or a stop.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::Block { .. } | Self::Stop { .. })
    }

    /// Whether it keeps a call from running, at least until a person agrees.
    pub(crate) fn is_objection(&self) -> bool {
        self.is_refusal() || matches!(self, Self::Ask { .. })
    }

    pub(crate) fn is_block(&self) -> bool {
        matches!(self, Self::Block { .. })
    }

    pub(crate) fn block(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Block { reason }
    }

    pub(crate) fn ask(reason: impl Into<String>) -> Self {
        Self::Ask {
            reason: reason.into(),
            updated_input: None,
        }
    }

    pub(crate) const ALLOW: Self = Self::Allow {
        updated_input: None,
    };
}

/// An object with `decision`, `reason` and `updated_input`.
impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("decision", self.name())?;
        map.serialize_entry("reason", &self.reason())?;
        map.serialize_entry("updated_input", &self.updated_input())?;
        map.end()
    }
}

/// The merged answer of every hook to one event. It serialises as `hookbox dispatch --json` prints.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The event's name.
    pub event: String,
    /// What the agent should do.
    #[serde(flatten)]
    pub decision: Decision,
    /// After a tool, the result that a hook put in place of the tool's own. The decision is then a
    /// block, whose reason is that result as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_output: Option<Value>,
    /// Texts for the model, in configuration order.
    pub context: Vec<String>,
    /// Texts for the user: the hooks' own, and hookbox's.
    pub warnings: Vec<String>,
    /// hookbox's own share of `warnings`, in a form for programs. It is not serialised.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    /// The command with which a person can lift this refusal, such as `hookbox allow 3fa1c2d0`.
    /// Show it to the user, and never to the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_command: Option<String>,
    /// The hooks that ran, in configuration order, then those that judged a rewrite.
    pub runs: Vec<Run>,
    /// This event's hooks that did not run.
    pub skipped: Vec<Skipped>,
}

impl Outcome {
    /// An outcome with no objection, for the event called `name`.
    pub(crate) fn new(name: impl Into<String>) -> Self {
        Self {
            event: name.into(),
            ..Self::default()
        }
    }

    /// Why the turn should end as well, if a hook that blocked asked for that.
    #[cfg(feature = "cli")]
    pub(crate) fn reason_to_end_turn(&self) -> Option<&str> {
        let mut enforced = self.runs.iter().filter(|run| run.is_enforced());
        enforced.find_map(|run| match &run.decision {
            // A replaced result turns another hook's stop into a block.
            Decision::Stop { reason } if self.updated_output.is_some() => {
                Some(reason.as_deref().unwrap_or_default())
            }
            _ => run.effects.ends_turn.as_deref(),
        })
    }

    /// `allow_command` as a sentence for the user.
    #[cfg(feature = "cli")]
    pub(crate) fn how_to_allow(&self) -> Option<String> {
        let command = self.allow_command.as_ref()?;
        Some(format!(
            "To let this through once, run `{command}` in your own terminal, and then try again."
        ))
    }

    /// Adds one of hookbox's own warnings.
    pub(crate) fn warn(&mut self, diagnostic: Diagnostic) {
        self.warnings.push(diagnostic.to_string());
        self.diagnostics.push(diagnostic);
    }
}

/// One hook's part in a dispatch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The hook's key, as `hookbox list` shows it.
    pub key: String,
    /// A short name for people: the policy, the MCP tool or the start of the command.
    pub name: String,
    /// The kind of handler.
    #[serde(rename = "type")]
    pub kind: HandlerKind,
    /// How it ended.
    pub status: Status,
    /// What this hook alone decided.
    #[serde(rename = "verdict", serialize_with = "decision_name")]
    pub decision: Decision,
    /// What it said, in full.
    pub entries: Vec<Entry>,
    /// How long it took.
    #[serde(rename = "duration_us", serialize_with = "microseconds")]
    pub duration: Duration,
    /// The fuel that a component used, unless a deadline left that unknown.
    pub fuel: Option<u64>,
    /// The SHA-256 of the component that ran, as `sha256:` and hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// What a component left for the audit log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// It judged a rewritten input.
    #[serde(skip_serializing_if = "is_false")]
    pub rejudged: bool,
    /// It is in observe mode, so its verdict was not acted on.
    #[serde(skip_serializing_if = "is_false")]
    pub observed: bool,
    /// It is a component with a `read`, `env` or `clock` grant, so the same event may get another
    /// verdict.
    #[serde(skip_serializing_if = "is_false")]
    pub unrepeatable: bool,
    /// A person let the call past it with `hookbox allow`, so its objection was not acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overridden: Option<Override>,
    #[serde(skip)]
    pub(crate) effects: Effects,
    #[serde(skip)]
    pub(crate) details: RunDetails,
}

/// The exception that let a call past a hook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Override {
    /// The id of the refusal that was allowed.
    pub id: String,
    /// What the person gave as `--reason`.
    pub reason: Option<String>,
}

impl Run {
    /// Whether its decision counts.
    pub(crate) fn is_enforced(&self) -> bool {
        !self.observed && self.overridden.is_none()
    }

    /// The result that this hook wants in place of the tool's own.
    pub(crate) fn updated_output(&self) -> Option<&Value> {
        match &self.effects.output {
            ToolOutput::Replaced(output) => Some(output),
            ToolOutput::Withheld | ToolOutput::Kept => None,
        }
    }

    pub(crate) fn texts(&self, kind: EntryKind) -> impl Iterator<Item = &str> {
        let entries = self.entries.iter().filter(move |entry| entry.kind == kind);
        entries.map(|entry| entry.text.as_str())
    }
}

/// A kind of handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HandlerKind {
    /// A shell command.
    Command,
    /// A tool of an MCP server.
    McpTool,
    /// A sandboxed component.
    Wasm,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It answered, and neither blocked nor stopped.
    Completed,
    /// It failed, and has no effect.
    Failed,
    /// It blocked, or it failed under `onFailure = "block"`.
    Blocked,
    /// It stopped the turn.
    Stopped,
}

/// One thing that a hook said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// What the text is for.
    pub kind: EntryKind,
    /// The text, never shortened.
    pub text: String,
}

/// What an [`Entry`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// For the user.
    Warning,
    /// Why the hook stopped the turn.
    Stop,
    /// Why the hook blocked or asked.
    Feedback,
    /// For the model.
    Context,
    /// Why the hook failed.
    Error,
}

/// A hook of the event that did not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The hook's key.
    pub key: String,
    /// A short name for people.
    pub name: String,
    /// Why it did not run.
    pub reason: SkipReason,
    /// Its matcher, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
}

/// Why a hook did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// Its matcher does not match.
    NoMatch,
    /// Nobody has trusted it.
    Untrusted,
    /// It has changed since it was trusted.
    Modified,
    /// It is disabled.
    Disabled,
    /// It cannot run in this role, as an MCP hook cannot inside an agent.
    Unsupported,
    /// It runs in sequence, after a hook that blocked.
    AfterBlock,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoMatch => "its matcher does not match",
            Self::Untrusted => "it is not trusted",
            Self::Modified => "it has changed since it was trusted",
            Self::Disabled => "it is disabled",
            Self::Unsupported => "it cannot run here",
            Self::AfterBlock => "an earlier hook blocked",
        })
    }
}

fn decision_name<S: Serializer>(decision: &Decision, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(decision.name())
}

fn microseconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_micros().try_into().unwrap_or(u64::MAX))
}

fn is_false(flag: &bool) -> bool {
    !flag
}
