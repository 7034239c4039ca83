//! What a component's answer counts for, given its grants and the event.

use super::kind::StopRule;
use super::merge::usable_input;
use super::{Decision, Event, EventKind, Grants, Verdict};

/// A typed component's answer, before any check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Output {
    pub decision: Decision,
    pub rule: Option<String>,
    pub context: Option<String>,
    pub warning: Option<String>,
    pub note: Option<String>,
}

/// Fits an answer to the event: what cannot be asked or stopped is blocked.
pub(crate) fn judge(kind: EventKind, policy: &str, output: Output) -> Verdict {
    let rules = kind.rules();
    let signed = |reason: &str| {
        let signature = match &output.rule {
            Some(rule) => format!("[policy {policy}, rule {rule}]"),
            None => format!("[policy {policy}]"),
        };
        format!("{} {signature}", reason.trim())
            .trim_start()
            .to_owned()
    };
    let can_stop = matches!(rules.stop, StopRule::Stops | StopRule::StopsAloud);
    let ruling = match output.decision {
        Decision::None => Ok(Decision::None),
        Decision::Allow { .. } if kind.can_ask() => Ok(Decision::ALLOW),
        rewrite @ Decision::Rewrite { .. } if kind == EventKind::PreToolUse => Ok(rewrite),
        Decision::Ask { reason, .. } if kind.can_ask() => Ok(Decision::ask(signed(&reason))),
        Decision::Stop { reason } if can_stop => Ok(Decision::Stop {
            reason: Some(signed(&reason.unwrap_or_default())),
        }),
        decision => match decision.reason() {
            Some(reason) if rules.takes_block => Ok(Decision::block(signed(reason))),
            _ => Err(format!(
                "it answered `{}`, which {kind} cannot take",
                decision.name()
            )),
        },
    };
    // Failing the run over stray context would throw a sound decision away with it.
    let strays = output.context.is_some() && !rules.takes_context;
    Verdict {
        context: output.context.filter(|_| !strays),
        remark: strays.then(|| format!("gave context, which {kind} cannot pass to the model")),
        warning: output.warning,
        note: output.note,
        ..Verdict::new(ruling)
    }
}

/// Fails a verdict that takes more authority than the entry grants. It binds plain WASI commands
/// as it does typed components.
pub(crate) fn enforce(event: &Event, grants: &Grants, mut verdict: Verdict) -> Verdict {
    let lacks = |what: &str, grant: &str| {
        Err(format!(
            "it tried to {what} without the grant: if it should, add \
             `grants = {{ {grant} = true }}` to its entry"
        ))
    };
    verdict.ruling = verdict.ruling.and_then(|decision| match decision {
        Decision::Allow { .. } if !grants.approve => lacks("approve the call", "approve"),
        Decision::Rewrite { .. } if !grants.rewrite => lacks("rewrite the call", "rewrite"),
        Decision::Rewrite { updated_input } => match usable_input(event, &updated_input) {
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

    fn ruling(kind: EventKind, decision: Decision) -> Result<Decision, String> {
        let output = Output {
            decision,
            rule: Some("r".into()),
            ..Output::default()
        };
        judge(kind, "p", output).ruling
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
            ruling(PreToolUse, Decision::ask("no")),
            Ok(Decision::ask(signed))
        );
        assert_eq!(ruling(UserPromptSubmit, Decision::ask("no")), block);
        assert_eq!(ruling(PreToolUse, stop("no")), block);
        assert_eq!(ruling(PreCompact, stop("no")), Ok(stop(signed)));
        assert!(ruling(SessionStart, Decision::block("no")).is_err());
        assert!(ruling(SubagentStart, stop("no")).is_err());
        assert!(ruling(Stop, Decision::ALLOW).is_err());
        let updated_input = json!({});
        assert!(ruling(PermissionRequest, Decision::Rewrite { updated_input }).is_err());
    }

    #[test]
    fn a_block_without_words_still_blocks() {
        let ruling = ruling(EventKind::PreToolUse, Decision::block(" "));
        assert_eq!(ruling, Ok(Decision::block("[policy p, rule r]")));
    }

    #[test]
    fn stray_context_is_dropped_aloud_and_the_decision_kept() {
        let output = Output {
            decision: Decision::block("go on"),
            context: Some("text".into()),
            ..Output::default()
        };
        let verdict = judge(EventKind::Stop, "p", output);
        assert_eq!(verdict.ruling, Ok(Decision::block("go on [policy p]")));
        assert_eq!(verdict.context, None);
        assert!(verdict.remark.unwrap().contains("context"));
    }
}
