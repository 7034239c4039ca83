//! Checking a component's reply against the event and the component's grants.

use super::merge::rewritten_input;
use super::{Decision, Event, EventKind, Grants, Verdict};

/// A typed component's reply, before any check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ComponentReply {
    pub decision: Decision,
    pub rule: Option<String>,
    pub context: Option<String>,
    pub warning: Option<String>,
    pub note: Option<String>,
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

/// Fails a verdict that needs a grant which the hook does not have. This applies to plain WASI
/// commands as well as to typed components.
pub(crate) fn enforce(event: &Event, grants: &Grants, mut verdict: Verdict) -> Verdict {
    let missing_grant = |action: &str, grant: &str| {
        Err(format!(
            "it tried to {action} without the grant: if it should, add \
             `grants = {{ {grant} = true }}` to its entry"
        ))
    };
    verdict.decision = verdict.decision.and_then(|decision| match decision {
        Decision::Allow { .. } if !grants.approve => missing_grant("approve the call", "approve"),
        Decision::Rewrite { .. } if !grants.rewrite => missing_grant("rewrite the call", "rewrite"),
        Decision::Rewrite { updated_input } => match rewritten_input(event, &updated_input) {
            Ok(updated_input) => Ok(Decision::Rewrite { updated_input }),
            Err(error) => Err(format!("its rewrite is unusable: {error}")),
        },
        decision => Ok(decision),
    });
    verdict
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
