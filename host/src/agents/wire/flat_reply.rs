//! The parts of an answer, for an agent that has a reply format of its own.

use serde_json::Value;

use super::{join_non_blank, non_blank_reason};
use crate::protocol::{Decision, Event, Outcome};

/// An outcome as the texts and the input that an answer is made of. `None` is left out of it.
#[derive(Debug)]
pub(in crate::agents) struct FlatReply {
    /// Why the call, the prompt or the result is refused, for an answer that cannot ask.
    pub refusal: Option<String>,
    /// The rewritten arguments, as the agent's tool takes them.
    pub input: Option<Value>,
    pub context: Option<String>,
    pub warnings: Vec<String>,
}

impl FlatReply {
    /// `agent` is the agent's name in a sentence.
    pub fn new(agent: &str, event: Option<&Event>, outcome: &Outcome) -> Self {
        let decision = &outcome.decision;
        let reason = non_blank_reason(decision.reason().unwrap_or_default());
        let refusal = match decision {
            Decision::Ask { .. } => Some(cannot_ask(agent, reason)),
            _ => decision.is_refusal().then(|| reason.to_owned()),
        };
        let rewrite = event.zip(decision.updated_input());
        let mut warnings = outcome.warnings.clone();
        warnings.extend(outcome.how_to_allow());
        Self {
            refusal,
            input: rewrite.map(|(event, input)| event.to_native_input(input.clone())),
            context: join_non_blank(&outcome.context, "\n\n"),
            warnings,
        }
    }

    /// The refusal and then the context, for an answer in which a refusal drops all else.
    pub fn refusal_with_context(&self) -> Option<String> {
        let refusal = self.refusal.as_ref()?;
        Some(match &self.context {
            Some(context) => format!("{refusal}\n\n{context}"),
            None => refusal.clone(),
        })
    }

    pub fn warning(&self) -> Option<String> {
        join_non_blank(&self.warnings, "\n")
    }

    /// An object of those `fields` that have a value. No agent takes `null` for an absent field.
    pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
        let present = fields.into_iter().filter(|(_, value)| !value.is_null());
        present.collect()
    }
}

/// The reason for refusing a call that a hook only wanted to ask about.
pub(in crate::agents) fn cannot_ask(agent: &str, reason: &str) -> String {
    format!(
        "{reason}\nA hook wants a person to approve this call, and {agent} cannot ask, so it was \
         not run. Ask the user to run it themselves if they want it."
    )
}
