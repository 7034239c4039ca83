//! Checking a component's reply against the event and the component's grants.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::fact::{Fact, Question};
use super::merge::rewritten_input;
use super::{Decision, Event, EventKind, Grants, ToolOutput, Verdict};

const MAX_STATE_KIB: usize = 16;

/// A typed component's reply, before any check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ComponentReply {
    pub decision: Decision,
    /// A result to put in place of the tool's own. `decision` is then a block with its text.
    pub updated_output: Option<Value>,
    pub rule: Option<String>,
    pub context: Option<String>,
    pub warning: Option<String>,
    pub note: Option<String>,
    pub state: Option<String>,
    pub ignores_content: bool,
}

/// What is known of a component's run beside its verdict. The log takes `facts` and `sequence`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RunDetails {
    pub facts: Vec<Fact>,
    /// The run failed because its source of facts has no answer to this.
    pub missing_fact: Option<Question>,
    /// The policy says that its verdict does not depend on what the log leaves out.
    pub ignores_content: bool,
    /// The start of what it wrote to stdout, and then to stderr. It is not safe for a terminal.
    pub prints: String,
    /// The state that it was given, as JSON.
    pub state_before: Option<String>,
    /// The state that it returned, as JSON on one line. `None` if it returned none, or failed.
    pub new_state: Option<String>,
    /// The run's place among those that have used the policy's state in this session, from 1.
    pub sequence: Option<u64>,
}

/// Reads a component's reply. An ask or a stop becomes a block where the event has no such thing.
pub(crate) fn judge(kind: EventKind, policy: &str, reply: ComponentReply) -> Verdict {
    let rules = kind.rules();
    let source = match &reply.rule {
        Some(rule) => format!("[policy {policy}, rule {rule}]"),
        None => format!("[policy {policy}]"),
    };
    let with_source = |reason: &str| match reason.trim() {
        "" => source.clone(),
        reason => format!("{reason} {source}"),
    };
    let decision = match reply.decision {
        // The text is the tool's new result, so the policy's name is not added to it.
        text if reply.updated_output.is_some() => match kind {
            EventKind::PostToolUse => Ok(text),
            _ => Err(format!(
                "it replaced a tool's result, which {kind} cannot take"
            )),
        },
        Decision::None => Ok(Decision::None),
        Decision::Allow { .. } if kind.can_ask() => Ok(Decision::ALLOW),
        rewrite @ Decision::Rewrite { .. } if kind == EventKind::PreToolUse => Ok(rewrite),
        Decision::Ask { reason, .. } if kind.can_ask() => Ok(Decision::ask(with_source(&reason))),
        Decision::Stop { reason } if kind.can_stop() => Ok(Decision::Stop {
            reason: Some(with_source(&reason.unwrap_or_default())),
        }),
        other => match other.reason() {
            Some(reason) if rules.takes_block => Ok(Decision::block(with_source(reason))),
            _ => Err(format!(
                "it answered `{}`, which {kind} cannot take",
                other.name()
            )),
        },
    };
    let mut verdict = Verdict {
        warning: reply.warning,
        note: reply.note,
        ..Verdict::new(decision)
    };
    if let Some(output) = reply.updated_output {
        verdict.effects.output = ToolOutput::Replaced(output);
    }
    verdict.details.new_state = reply.state;
    verdict.details.ignores_content = reply.ignores_content;
    if rules.takes_context {
        verdict.context = reply.context;
    } else if reply.context.is_some() {
        // Failing the run would throw away a good decision along with the context.
        verdict.host_warning = Some(format!(
            "gave context, which {kind} cannot pass to the model"
        ));
    }
    verdict
}

/// Fails a verdict that needs a grant which the hook does not have, or whose rewrite or state
/// cannot be used. This applies to plain WASI commands as well as to typed components.
pub(crate) fn enforce(event: &Event, grants: &Grants, mut verdict: Verdict) -> Verdict {
    if let Err(error) = check(event, grants, &mut verdict) {
        verdict.fail(error);
    }
    verdict
}

fn check(event: &Event, grants: &Grants, verdict: &mut Verdict) -> Result<(), String> {
    match verdict.decision.as_mut().map_err(|error| error.clone())? {
        Decision::Allow { .. } => require(grants.approve, "approve", "approve the call")?,
        Decision::Rewrite { updated_input } => {
            require(grants.rewrite, "rewrite", "rewrite the call")?;
            *updated_input = rewritten_input(event, updated_input)
                .map_err(|error| format!("its rewrite is unusable: {error}"))?;
        }
        _ => {}
    }
    if let ToolOutput::Replaced(_) = verdict.effects.output {
        require(grants.rewrite, "rewrite", "replace the tool's result")?;
    }
    if let Some(state) = &mut verdict.details.new_state {
        require(grants.state, "state", "keep state")?;
        *state = as_stored(state)?;
    }
    Ok(())
}

fn require(is_granted: bool, grant: &str, action: &str) -> Result<(), String> {
    if is_granted {
        return Ok(());
    }
    Err(format!(
        "it tried to {action} without the grant: if it should, add \
         `grants = {{ {grant} = true }}` to its entry"
    ))
}

/// The state on one line, so that the policy reads the same bytes from a file and in a replay. An
/// error never quotes it, because errors are logged.
fn as_stored(state: &str) -> Result<String, String> {
    if state.len() > MAX_STATE_KIB * 1024 {
        return Err(format!(
            "its state of {} bytes is over the limit of {MAX_STATE_KIB} KiB",
            state.len()
        ));
    }
    match serde_json::from_str(state) {
        Ok(IgnoredAny) => Ok(state.trim().replace('\n', " ")),
        Err(error) => Err(format!("its state is not JSON: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn decision_on(kind: EventKind, decision: Decision) -> Result<Decision, String> {
        let output = ComponentReply {
            decision,
            rule: Some("r".into()),
            ..ComponentReply::default()
        };
        judge(kind, "p", output).decision
    }

    fn stop(reason: &str) -> Decision {
        let reason = Some(reason.into());
        Decision::Stop { reason }
    }

    #[test]
    fn a_verdict_that_the_event_lacks_becomes_a_block_or_fails() {
        use EventKind::*;
        let signed = "no [policy p, rule r]";
        let block = Ok(Decision::block(signed));
        assert_eq!(
            decision_on(PreToolUse, Decision::ask("no")),
            Ok(Decision::ask(signed))
        );
        assert_eq!(decision_on(UserPromptSubmit, Decision::ask("no")), block);
        assert_eq!(decision_on(PreToolUse, stop("no")), block);
        assert_eq!(decision_on(PreCompact, stop("no")), Ok(stop(signed)));
        assert!(decision_on(SessionStart, Decision::block("no")).is_err());
        assert!(decision_on(SubagentStart, stop("no")).is_err());
        assert!(decision_on(Stop, Decision::ALLOW).is_err());
        let updated_input = json!({});
        assert!(decision_on(PermissionRequest, Decision::Rewrite { updated_input }).is_err());
    }

    #[test]
    fn a_block_without_words_still_blocks() {
        let decision = decision_on(EventKind::PreToolUse, Decision::block(" "));
        assert_eq!(decision, Ok(Decision::block("[policy p, rule r]")));
    }

    #[test]
    fn unusable_context_is_dropped_with_a_warning_and_the_decision_kept() {
        let output = ComponentReply {
            decision: Decision::block("go on"),
            context: Some("text".into()),
            ..ComponentReply::default()
        };
        let verdict = judge(EventKind::Stop, "p", output);
        assert_eq!(verdict.decision, Ok(Decision::block("go on [policy p]")));
        assert_eq!(verdict.context, None);
        assert!(verdict.host_warning.unwrap().contains("context"));
    }
}
