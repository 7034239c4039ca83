//! The event that a policy judges.

use serde_json::Value;

use crate::parsed_call::ParsedCall;
use crate::sample_facts::SampleFacts;
use crate::tool_call::parse_lossy;
use crate::{ToolCall, wit};

/// What happened. Each case has the name that a configuration uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A session begins.
    SessionStart,
    /// A session ends.
    SessionEnd,
    /// A subagent begins.
    SubagentStart,
    /// A subagent is about to finish.
    SubagentStop,
    /// The user sent a prompt.
    UserPromptSubmit,
    /// A tool is about to run.
    PreToolUse,
    /// The user is about to be asked to approve a call.
    PermissionRequest,
    /// A tool has run.
    PostToolUse,
    /// A tool has failed. Codex has no such event.
    PostToolUseFailure,
    /// The conversation is about to be compacted.
    PreCompact,
    /// The conversation has been compacted.
    PostCompact,
    /// The agent is about to end its turn.
    Stop,
    /// The user interrupted a turn.
    Interrupt,
    /// A request is about to go to the model.
    PreModelRequest,
    /// A request to the model has ended.
    PostModelRequest,
    /// An event that this version of the SDK does not know: see [`Event::other_name`].
    Other,
}

impl EventKind {
    /// The name that a configuration uses.
    ///
    /// ```
    /// assert_eq!(hookbox_sdk::EventKind::PreToolUse.name(), "PreToolUse");
    /// ```
    pub const fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::SessionEnd => "SessionEnd",
            Self::SubagentStart => "SubagentStart",
            Self::SubagentStop => "SubagentStop",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::PermissionRequest => "PermissionRequest",
            Self::PostToolUse => "PostToolUse",
            Self::PostToolUseFailure => "PostToolUseFailure",
            Self::PreCompact => "PreCompact",
            Self::PostCompact => "PostCompact",
            Self::Stop => "Stop",
            Self::Interrupt => "Interrupt",
            Self::PreModelRequest => "PreModelRequest",
            Self::PostModelRequest => "PostModelRequest",
            Self::Other => "Other",
        }
    }
}

/// One event, in the same shape whichever agent raised it.
///
/// An accessor gives `None` on the events that lack its field, and where the agent sends none.
/// The constructors, such as [`Event::bash`], are for tests.
#[derive(Debug)]
pub struct Event {
    pub(crate) input: wit::Input,
    /// What answers the policy's questions, unless hookbox does.
    pub(crate) sample_facts: Option<Box<SampleFacts>>,
    /// Set where several policies judge the event in one instance.
    pub(crate) parsed: Option<Box<ParsedCall>>,
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self {
            input: self.input.clone(),
            sample_facts: self.sample_facts.clone(),
            // The clone may be changed, and the parse would then be of another call.
            parsed: None,
        }
    }
}

impl Event {
    /// What happened.
    pub fn kind(&self) -> EventKind {
        match self.input.event {
            wit::Event::SessionStart(_) => EventKind::SessionStart,
            wit::Event::SessionEnd(_) => EventKind::SessionEnd,
            wit::Event::SubagentStart => EventKind::SubagentStart,
            wit::Event::SubagentStop(_) => EventKind::SubagentStop,
            wit::Event::UserPromptSubmit(_) => EventKind::UserPromptSubmit,
            wit::Event::PreToolUse(_) => EventKind::PreToolUse,
            wit::Event::PermissionRequest(_) => EventKind::PermissionRequest,
            wit::Event::PostToolUse(_) => EventKind::PostToolUse,
            wit::Event::PostToolUseFailure(_) => EventKind::PostToolUseFailure,
            wit::Event::PreCompact(_) => EventKind::PreCompact,
            wit::Event::PostCompact(_) => EventKind::PostCompact,
            wit::Event::Stop(_) => EventKind::Stop,
            wit::Event::Interrupt => EventKind::Interrupt,
            wit::Event::PreModelRequest(_) => EventKind::PreModelRequest,
            wit::Event::PostModelRequest(_) => EventKind::PostModelRequest,
            wit::Event::Other(_) => EventKind::Other,
        }
    }

    /// The agent's name for an [`EventKind::Other`]. Its fields are in [`Event::extra`].
    pub fn other_name(&self) -> Option<&str> {
        match &self.input.event {
            wit::Event::Other(name) => Some(name),
            _ => None,
        }
    }

    /// The agent that raised the event: `codex`, `claude-code`, `ax-code`, `copilot-cli`,
    /// `gemini-cli` or `opencode`. An open set.
    pub fn agent(&self) -> &str {
        &self.input.agent
    }

    /// The project's directory. It comes from hookbox, never from the model.
    pub fn project(&self) -> &str {
        &self.input.project
    }

    /// The user's home directory.
    pub fn home(&self) -> Option<&str> {
        self.input.home.as_deref()
    }

    /// The directory in which the call would run. The model chooses it.
    pub fn cwd(&self) -> &str {
        &self.input.cwd
    }

    /// The session. Inside a subagent, the parent's.
    pub fn session_id(&self) -> &str {
        &self.input.session_id
    }

    /// The turn, or the prompt that began it.
    pub fn turn_id(&self) -> Option<&str> {
        self.input.turn_id.as_deref()
    }

    /// The session's transcript. Opening it takes a `read` grant.
    pub fn transcript_path(&self) -> Option<&str> {
        self.input.transcript_path.as_deref()
    }

    /// The model's name.
    pub fn model(&self) -> Option<&str> {
        self.input.model.as_deref()
    }

    /// How the agent asks for approval, such as `default` or `plan`. An open set.
    pub fn permission_mode(&self) -> Option<&str> {
        self.input.permission_mode.as_deref()
    }

    /// The type of the subagent that the event is in or about, such as `explorer`. It may be empty.
    pub fn subagent_type(&self) -> Option<&str> {
        Some(&self.input.subagent.as_ref()?.kind)
    }

    /// The id of the subagent that the event is in or about.
    pub fn subagent_id(&self) -> Option<&str> {
        self.input.subagent.as_ref()?.id.as_deref()
    }

    /// The call, on `PreToolUse`, `PermissionRequest`, `PostToolUse` and `PostToolUseFailure`.
    pub fn tool_call(&self) -> Option<ToolCall<'_>> {
        match &self.input.event {
            wit::Event::PreToolUse(call)
            | wit::Event::PermissionRequest(call)
            | wit::Event::PostToolUse(wit::ToolResult { call, .. })
            | wit::Event::PostToolUseFailure(wit::ToolFailure { call, .. }) => Some(ToolCall(call)),
            _ => None,
        }
    }

    /// What the tool returned, on `PostToolUse`: JSON text in the agent's own shape. See also
    /// [`Event::output_text`].
    pub fn tool_response(&self) -> Option<&str> {
        match &self.input.event {
            wit::Event::PostToolUse(result) => result.response.as_deref(),
            _ => None,
        }
    }

    /// Why the tool failed, on `PostToolUseFailure`.
    pub fn tool_error(&self) -> Option<&str> {
        match &self.input.event {
            wit::Event::PostToolUseFailure(failure) => Some(&failure.error),
            _ => None,
        }
    }

    /// What the user wrote, on `UserPromptSubmit`.
    pub fn user_prompt(&self) -> Option<&str> {
        match &self.input.event {
            wit::Event::UserPromptSubmit(prompt) => Some(prompt),
            _ => None,
        }
    }

    /// What set the event off: the source of a `SessionStart` (`startup`, `resume`, ...), the
    /// reason for a `SessionEnd`, or the trigger of a compaction (`manual`, `auto`). Open sets.
    pub fn trigger(&self) -> Option<&str> {
        match &self.input.event {
            wit::Event::SessionStart(trigger)
            | wit::Event::SessionEnd(trigger)
            | wit::Event::PreCompact(trigger)
            | wit::Event::PostCompact(trigger) => Some(trigger),
            _ => None,
        }
    }

    /// Whether a hook has already sent the agent back in this turn, on `Stop` and `SubagentStop`.
    /// Blocking again risks a loop.
    pub fn stop_hook_active(&self) -> bool {
        self.turn_end().is_some_and(|end| end.stop_hook_active)
    }

    /// The agent's last words, on `Stop` and `SubagentStop`.
    pub fn last_assistant_message(&self) -> Option<&str> {
        self.turn_end()?.last_assistant_message.as_deref()
    }

    /// The request's id, on `PreModelRequest` and `PostModelRequest`.
    pub fn request_id(&self) -> Option<&str> {
        self.model_request()?.id.as_deref()
    }

    /// What the request is for, on `PreModelRequest` and `PostModelRequest`. An open set.
    pub fn request_kind(&self) -> Option<&str> {
        self.model_request()?.kind.as_deref()
    }

    /// A field of the agent's payload that has no accessor here.
    pub fn extra(&self, field: &str) -> Option<Value> {
        let mut fields = parse_lossy(&self.input.extra).ok()?;
        fields.get_mut(field).map(Value::take)
    }

    fn turn_end(&self) -> Option<&wit::TurnEnd> {
        match &self.input.event {
            wit::Event::Stop(end) | wit::Event::SubagentStop(end) => Some(end),
            _ => None,
        }
    }

    fn model_request(&self) -> Option<&wit::ModelRequest> {
        match &self.input.event {
            wit::Event::PreModelRequest(request) | wit::Event::PostModelRequest(request) => {
                Some(request)
            }
            _ => None,
        }
    }
}
