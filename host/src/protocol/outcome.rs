//! What a dispatch reports.

use serde::Serialize;
use serde_json::Value;

use super::{Decision, Run, Skipped};
use crate::diagnostic::Diagnostic;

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
