//! What one hook, or all of an event's hooks together, decided.

use serde::ser::SerializeMap as _;
use serde::{Serialize, Serializer};
use serde_json::Value;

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

    /// Takes an approval back, and keeps the rewrite that came with it.
    pub(crate) fn drop_approval(&mut self) {
        if let Self::Allow { updated_input } = self {
            *self = match updated_input.take() {
                Some(updated_input) => Self::Rewrite { updated_input },
                None => Self::None,
            };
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
