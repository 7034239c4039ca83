//! The events, and the one table of what each accepts.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// An event that hooks can be registered for, in the order in which Codex lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EventKind {
    /// A request is about to go to the model.
    PreModelRequest,
    /// A request to the model has ended.
    PostModelRequest,
    /// A tool is about to run.
    PreToolUse,
    /// The user is about to be asked to approve a call.
    PermissionRequest,
    /// A tool has run.
    PostToolUse,
    /// A tool has failed. Codex has no such event; `PostToolUse` hooks run for it too.
    PostToolUseFailure,
    /// The conversation is about to be compacted.
    PreCompact,
    /// The conversation has been compacted.
    PostCompact,
    /// A session begins.
    SessionStart,
    /// A session ends.
    SessionEnd,
    /// The user sent a prompt.
    UserPromptSubmit,
    /// A subagent begins.
    SubagentStart,
    /// A subagent is about to finish.
    SubagentStop,
    /// The agent is about to end its turn.
    Stop,
    /// The user interrupted a turn.
    Interrupt,
    /// A turn ended in an error. Only AX Code's own hooks run for it.
    StopFailure,
    /// The agent wants the user's attention. Only AX Code's own hooks run for it.
    Notification,
}

/// What an event accepts from a hook.
#[derive(Debug)]
pub(crate) struct Rules {
    pub name: &'static str,
    /// The name in hooks' keys and hashes.
    pub snake_name: &'static str,
    /// The payload field that matchers see. Without one, they are ignored.
    pub matcher_field: Option<&'static str>,
    pub reply: ReplyShape,
    pub plain_text: PlainText,
    /// A hook can add text for the model.
    pub takes_context: bool,
    /// A hook can answer with a block.
    pub takes_block: bool,
    pub stop: StopRule,
    /// What a failure does under `onFailure = "block"`.
    pub fail_closed: FailClosed,
    /// Something is about to happen that a guard can prevent, so components fail closed.
    pub guards: bool,
    /// A JSON reason keeps its surrounding white space.
    pub keeps_padding: bool,
    /// A failing hook's error is its stderr alone, without the exit code.
    pub error_is_stderr: bool,
    /// The agent is exiting or was interrupted, so hooks get one second by default and three at most.
    pub short_timeout: bool,
}

/// Which JSON object a native hook may print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReplyShape {
    /// Stdout is never read.
    Unread,
    /// `systemMessage` alone.
    MessageOnly,
    /// The common fields, and `decision` and `additionalContext` where the event takes them.
    Common,
    PreToolUse,
    PermissionRequest,
    PostToolUse,
}

/// How stdout is treated when it is not JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PlainText {
    Ignored,
    Context,
    Fails,
}

/// What `continue: false` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopRule {
    Fails,
    Ignored,
    Stops,
    /// Stops, and the run shows a `stop` entry even without a reason.
    StopsWithEntry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FailClosed {
    Blocks,
    Stops,
    /// The run is marked blocked, and there is nothing left to prevent.
    Reports,
}

/// The rules of an event that hooks can only watch.
const fn observe_only(name: &'static str, snake_name: &'static str) -> Rules {
    Rules {
        name,
        snake_name,
        matcher_field: None,
        reply: ReplyShape::Unread,
        plain_text: PlainText::Ignored,
        takes_context: false,
        takes_block: false,
        stop: StopRule::Ignored,
        fail_closed: FailClosed::Reports,
        guards: false,
        keeps_padding: false,
        error_is_stderr: false,
        short_timeout: false,
    }
}

const fn before_tool(name: &'static str, snake_name: &'static str) -> Rules {
    Rules {
        matcher_field: Some("tool_name"),
        takes_block: true,
        stop: StopRule::Fails,
        fail_closed: FailClosed::Blocks,
        guards: true,
        ..observe_only(name, snake_name)
    }
}

const fn after_tool(name: &'static str, snake_name: &'static str) -> Rules {
    Rules {
        matcher_field: Some("tool_name"),
        reply: ReplyShape::PostToolUse,
        takes_context: true,
        takes_block: true,
        stop: StopRule::StopsWithEntry,
        fail_closed: FailClosed::Blocks,
        keeps_padding: true,
        ..observe_only(name, snake_name)
    }
}

const fn compaction(name: &'static str, snake_name: &'static str) -> Rules {
    Rules {
        matcher_field: Some("trigger"),
        reply: ReplyShape::Common,
        stop: StopRule::StopsWithEntry,
        fail_closed: FailClosed::Stops,
        error_is_stderr: true,
        ..observe_only(name, snake_name)
    }
}

const fn start(name: &'static str, snake_name: &'static str) -> Rules {
    Rules {
        reply: ReplyShape::Common,
        plain_text: PlainText::Context,
        takes_context: true,
        fail_closed: FailClosed::Stops,
        ..observe_only(name, snake_name)
    }
}

const fn turn_end(name: &'static str, snake_name: &'static str) -> Rules {
    Rules {
        reply: ReplyShape::Common,
        plain_text: PlainText::Fails,
        takes_block: true,
        stop: StopRule::Stops,
        fail_closed: FailClosed::Blocks,
        ..observe_only(name, snake_name)
    }
}

impl EventKind {
    /// The events of configuration in Codex's format.
    pub(crate) const ALL: [Self; 15] = [
        Self::PreModelRequest,
        Self::PostModelRequest,
        Self::PreToolUse,
        Self::PermissionRequest,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::PreCompact,
        Self::PostCompact,
        Self::SessionStart,
        Self::SessionEnd,
        Self::UserPromptSubmit,
        Self::SubagentStart,
        Self::SubagentStop,
        Self::Stop,
        Self::Interrupt,
    ];

    /// The events that only an agent's own hooks can be registered for.
    const AGENT_ONLY: [Self; 2] = [Self::StopFailure, Self::Notification];

    pub(crate) const fn rules(self) -> Rules {
        match self {
            Self::PreModelRequest => observe_only("PreModelRequest", "pre_model_request"),
            Self::PostModelRequest => observe_only("PostModelRequest", "post_model_request"),
            Self::PreToolUse => Rules {
                reply: ReplyShape::PreToolUse,
                takes_context: true,
                ..before_tool("PreToolUse", "pre_tool_use")
            },
            Self::PermissionRequest => Rules {
                reply: ReplyShape::PermissionRequest,
                ..before_tool("PermissionRequest", "permission_request")
            },
            Self::PostToolUse => after_tool("PostToolUse", "post_tool_use"),
            Self::PostToolUseFailure => after_tool("PostToolUseFailure", "post_tool_use_failure"),
            Self::PreCompact => compaction("PreCompact", "pre_compact"),
            Self::PostCompact => compaction("PostCompact", "post_compact"),
            Self::SessionStart => Rules {
                matcher_field: Some("source"),
                stop: StopRule::Stops,
                ..start("SessionStart", "session_start")
            },
            Self::SessionEnd => Rules {
                matcher_field: Some("reason"),
                error_is_stderr: true,
                short_timeout: true,
                ..observe_only("SessionEnd", "session_end")
            },
            Self::UserPromptSubmit => Rules {
                takes_block: true,
                stop: StopRule::Stops,
                fail_closed: FailClosed::Blocks,
                guards: true,
                keeps_padding: true,
                ..start("UserPromptSubmit", "user_prompt_submit")
            },
            Self::SubagentStart => Rules {
                matcher_field: Some("agent_type"),
                ..start("SubagentStart", "subagent_start")
            },
            Self::SubagentStop => Rules {
                matcher_field: Some("agent_type"),
                ..turn_end("SubagentStop", "subagent_stop")
            },
            Self::Stop => turn_end("Stop", "stop"),
            Self::Interrupt => Rules {
                reply: ReplyShape::MessageOnly,
                plain_text: PlainText::Fails,
                short_timeout: true,
                ..observe_only("Interrupt", "interrupt")
            },
            Self::StopFailure => observe_only("StopFailure", "stop_failure"),
            Self::Notification => observe_only("Notification", "notification"),
        }
    }

    /// The name used in payloads and configuration, such as `PreToolUse`.
    pub const fn name(self) -> &'static str {
        self.rules().name
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let mut kinds = Self::ALL.into_iter().chain(Self::AGENT_ONLY);
        kinds.find(|kind| kind.name() == name)
    }

    pub(crate) fn is_tool_event(self) -> bool {
        self.rules().matcher_field == Some("tool_name")
    }

    pub(crate) fn reads_stdout(self) -> bool {
        self.rules().reply != ReplyShape::Unread
    }

    /// Whether `continue: false` ends the turn.
    pub(crate) fn can_stop(self) -> bool {
        matches!(
            self.rules().stop,
            StopRule::Stops | StopRule::StopsWithEntry
        )
    }

    /// Whether a person can be asked, and so whether there is a prompt to skip.
    pub(crate) fn can_ask(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest)
    }

    /// Whether a hook registered for this event runs for `fired`.
    pub(crate) fn runs_on(self, fired: Self) -> bool {
        self == fired || (self, fired) == (Self::PostToolUse, Self::PostToolUseFailure)
    }

    /// The longest that a hook may take on this event.
    pub(crate) fn max_timeout(self) -> Option<Duration> {
        self.rules().short_timeout.then_some(Duration::from_secs(3))
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
