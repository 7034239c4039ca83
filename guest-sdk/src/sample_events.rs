//! Events for a policy's own tests.

use serde_json::{Value, json};

use crate::{Event, EventKind, wit};

/// Events for tests. They come from Codex, with `/repo` as the project and the working directory,
/// and `/home/dev` as the home.
///
/// ```
/// use hookbox_sdk::{Event, EventKind, json};
///
/// let push = Event::bash("git push").with_cwd("/repo/web");
/// let wrote = Event::tool("Write", json!({"file_path": "a.rs"})).with_kind(EventKind::PostToolUse);
/// assert_eq!(push.cwd(), "/repo/web");
/// assert_eq!(wrote.tool_call().unwrap().name(), "Write");
/// ```
impl Event {
    /// An event of this kind, with nothing in it.
    pub fn new(kind: EventKind) -> Self {
        Self::from_codex(wit::Event::Interrupt).with_kind(kind)
    }

    /// `PreToolUse` for a shell command.
    pub fn bash(command: impl Into<String>) -> Self {
        Self::tool("Bash", json!({ "command": command.into() }))
    }

    /// `PreToolUse` for any tool.
    pub fn tool(name: impl Into<String>, input: Value) -> Self {
        Self::from_codex(wit::Event::PreToolUse(wit::ToolCall {
            name: name.into(),
            id: None,
            input: input.to_string(),
        }))
    }

    /// `UserPromptSubmit`.
    pub fn prompt(text: impl Into<String>) -> Self {
        Self::from_codex(wit::Event::UserPromptSubmit(text.into()))
    }

    /// `SessionStart` from this source, such as `startup` or `compact`.
    pub fn session_start(source: impl Into<String>) -> Self {
        Self::from_codex(wit::Event::SessionStart(source.into()))
    }

    /// `Stop`, with the agent's last words and whether a hook has already sent it back.
    pub fn stop(last_assistant_message: Option<&str>, stop_hook_active: bool) -> Self {
        Self::from_codex(wit::Event::Stop(wit::TurnEnd {
            stop_hook_active,
            last_assistant_message: last_assistant_message.map(str::to_owned),
        }))
    }

    /// The same call, or the same end of a turn, as another kind of event.
    #[must_use]
    pub fn with_kind(mut self, kind: EventKind) -> Self {
        let call = self.call_or_empty();
        let end = wit::TurnEnd {
            stop_hook_active: self.stop_hook_active(),
            last_assistant_message: self.last_assistant_message().map(str::to_owned),
        };
        let request = wit::ModelRequest {
            id: None,
            kind: None,
        };
        self.input.event = match kind {
            EventKind::SessionStart => wit::Event::SessionStart("startup".into()),
            EventKind::SessionEnd => wit::Event::SessionEnd("other".into()),
            EventKind::SubagentStart => wit::Event::SubagentStart,
            EventKind::SubagentStop => wit::Event::SubagentStop(end),
            EventKind::UserPromptSubmit => wit::Event::UserPromptSubmit(String::new()),
            EventKind::PreToolUse => wit::Event::PreToolUse(call),
            EventKind::PermissionRequest => wit::Event::PermissionRequest(call),
            EventKind::PostToolUse => wit::Event::PostToolUse(wit::ToolResult {
                call,
                response: None,
            }),
            EventKind::PostToolUseFailure => wit::Event::PostToolUseFailure(wit::ToolFailure {
                call,
                error: String::new(),
            }),
            EventKind::PreCompact => wit::Event::PreCompact("auto".into()),
            EventKind::PostCompact => wit::Event::PostCompact("auto".into()),
            EventKind::Stop => wit::Event::Stop(end),
            EventKind::Interrupt => wit::Event::Interrupt,
            EventKind::PreModelRequest => wit::Event::PreModelRequest(request),
            EventKind::PostModelRequest => wit::Event::PostModelRequest(request),
            EventKind::Other => wit::Event::Other(String::new()),
        };
        self
    }

    /// `PostToolUse` for the same call, which returned this.
    #[must_use]
    pub fn with_response(mut self, response: Value) -> Self {
        self.input.event = wit::Event::PostToolUse(wit::ToolResult {
            call: self.call_or_empty(),
            response: Some(response.to_string()),
        });
        self
    }

    /// `PostToolUse` for the same call, which printed this. See also [`Event::with_exit_code`].
    #[must_use]
    pub fn with_output(self, text: impl Into<String>) -> Self {
        self.with_response(Value::String(text.into()))
    }

    /// `PostToolUseFailure` for the same call, which failed with this.
    #[must_use]
    pub fn with_error(mut self, error: impl Into<String>) -> Self {
        self.input.event = wit::Event::PostToolUseFailure(wit::ToolFailure {
            call: self.call_or_empty(),
            error: error.into(),
        });
        self
    }

    /// The same event in another working directory.
    #[must_use]
    pub fn with_cwd(mut self, cwd: impl Into<String>) -> Self {
        self.input.cwd = cwd.into();
        self
    }

    /// The same event in another project. The working directory stays.
    #[must_use]
    pub fn with_project(mut self, project: impl Into<String>) -> Self {
        self.input.project = project.into();
        self
    }

    /// The same event with another home directory, or none.
    #[must_use]
    pub fn with_home(mut self, home: Option<&str>) -> Self {
        self.input.home = home.map(str::to_owned);
        self
    }

    /// The same event from another agent.
    #[must_use]
    pub fn with_agent(mut self, agent: impl Into<String>) -> Self {
        self.input.agent = agent.into();
        self
    }

    /// The same event in another permission mode.
    #[must_use]
    pub fn with_permission_mode(mut self, mode: impl Into<String>) -> Self {
        self.input.permission_mode = Some(mode.into());
        self
    }

    /// The same event with this object as its [`Event::extra`] fields.
    #[must_use]
    pub fn with_extra(mut self, fields: Value) -> Self {
        self.input.extra = fields.to_string();
        self
    }

    /// The same event inside the subagent with this id and type.
    #[must_use]
    pub fn with_subagent(mut self, id: impl Into<String>, kind: impl Into<String>) -> Self {
        self.input.subagent = Some(wit::Subagent {
            id: Some(id.into()),
            kind: kind.into(),
        });
        self
    }

    /// The same event in a session in which the policy has stored this state.
    /// [`Session`](crate::Session) runs a whole sequence of events.
    #[must_use]
    pub fn with_state(mut self, state: Value) -> Self {
        self.input.state = Some(state.to_string());
        self
    }

    fn call_or_empty(&self) -> wit::ToolCall {
        match self.tool_call() {
            Some(call) => call.0.clone(),
            None => wit::ToolCall {
                name: String::new(),
                id: None,
                input: "{}".into(),
            },
        }
    }

    fn from_codex(event: wit::Event) -> Self {
        let input = wit::Input {
            agent: "codex".into(),
            project: "/repo".into(),
            home: Some("/home/dev".into()),
            session_id: "session".into(),
            cwd: "/repo".into(),
            transcript_path: None,
            turn_id: None,
            model: None,
            permission_mode: None,
            subagent: None,
            event,
            extra: "{}".into(),
            state: Some("null".into()),
        };
        Self {
            input,
            sample_facts: Some(Box::default()),
            parsed: None,
        }
    }
}
