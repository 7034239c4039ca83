//! Many runs into one decision.

use serde_json::{Map, Value};

use super::kind::ReplyShape;
use super::verdict::stopped_by_hook;
use super::{Decision, Event, EventKind, HandlerKind, Run};

/// The rewrite that won.
#[derive(Debug)]
pub(crate) struct Rewrite {
    /// The winner's place among the runs.
    pub winner: usize,
    /// The input that the tool would run with, or why there is none.
    pub input: Result<Value, String>,
    /// A warning, if another hook wanted something else.
    pub conflict: Option<String>,
}

/// Picks the last component in configuration order or, without one, the last native hook to
/// finish. `finished` ranks a run, given by its place, by when it ended.
pub(crate) fn winning_rewrite<T: Ord>(
    event: &Event,
    runs: &[Run],
    finished: impl Fn(usize) -> T,
) -> Option<Rewrite> {
    let rewrites = || {
        let enforced = runs.iter().enumerate().filter(|(_, run)| !run.observed);
        enforced.filter_map(|(place, run)| Some((place, run, run.decision.updated_input()?)))
    };
    let (winner, run, input) = rewrites().max_by_key(|(place, run, _)| match run.kind {
        HandlerKind::Wasm => (Some(*place), None),
        _ => (None, Some(finished(*place))),
    })?;
    let losers: Vec<_> = rewrites()
        .filter(|(_, _, other)| *other != input)
        .map(|(_, loser, _)| format!("`{}`", loser.name))
        .collect();
    Some(Rewrite {
        winner,
        input: usable_input(event, input)
            .map_err(|error| format!("The hook `{}` rewrote this call, but {error}", run.name)),
        conflict: (!losers.is_empty()).then(|| {
            format!(
                "hooks rewrote this call in different ways: `{}` won over {}",
                run.name,
                losers.join(", ")
            )
        }),
    })
}

/// The input that the tool runs with after `rewrite`. Of a shell's or a patch's arguments only
/// `command` can change.
pub(super) fn usable_input(event: &Event, rewrite: &Value) -> Result<Value, String> {
    let tool = event.text("tool_name").unwrap_or_default();
    if !matches!(&*tool, "Bash" | "Monitor" | "apply_patch") {
        return match rewrite {
            Value::Object(_) => Ok(rewrite.clone()),
            _ => Err("the new input is not an object".into()),
        };
    }
    let command = (rewrite.get("command").filter(|command| command.is_string()))
        .ok_or("the new input has no string `command`")?;
    let original = event.json("tool_input").unwrap_or_default();
    let mut input: Map<_, _> = serde_json::from_str(original).unwrap_or_default();
    input.insert("command".into(), command.clone());
    Ok(input.into())
}

/// The block or stop among `runs`, if there is one.
pub(crate) fn refusal(kind: EventKind, runs: &[Run]) -> Option<Decision> {
    let decisions = || {
        runs.iter()
            .filter(|run| !run.observed)
            .map(|run| &run.decision)
    };
    let is_block = |decision: &&Decision| matches!(decision, Decision::Block { .. });
    let is_stop = |decision: &&Decision| matches!(decision, Decision::Stop { .. });
    let (block, stop) = (decisions().find(is_block), decisions().find(is_stop));
    let first = stop.or(block)?;

    if kind.rules().reply == ReplyShape::PostToolUse {
        // The texts replace the tool's result together, and any block makes it a block.
        let texts = decisions().filter(|decision| is_block(decision) || is_stop(decision));
        let fallback = stopped_by_hook(kind);
        let texts: Vec<_> = texts.map(|it| it.reason().unwrap_or(&fallback)).collect();
        let reason = texts.join("\n\n");
        return Some(match block {
            Some(_) => Decision::Block { reason },
            None => Decision::Stop {
                reason: Some(reason),
            },
        });
    }
    if stop.is_none() && matches!(kind, EventKind::Stop | EventKind::SubagentStop) {
        let prompts: Vec<_> = decisions().filter_map(Decision::reason).collect();
        return Some(Decision::block(prompts.join("\n\n")));
    }
    Some(first.clone())
}

/// The decision of all `runs`, those that judged `rewrite` included.
pub(crate) fn decide(kind: EventKind, runs: &[Run], rewrite: Option<Rewrite>) -> Decision {
    if let Some(refusal) = refusal(kind, runs) {
        return refusal;
    }
    let updated_input = match rewrite.map(|rewrite| rewrite.input).transpose() {
        Ok(input) => input,
        // As in Codex: the original input is not what the hook agreed to.
        Err(reason) => return Decision::Block { reason },
    };
    let mut enforced = runs.iter().filter(|run| !run.observed);
    let ask = enforced.clone().find_map(|run| match &run.decision {
        Decision::Ask { reason, .. } => Some(reason.clone()),
        _ => None,
    });
    // An approval is for the input that the hook saw.
    let rewritten = updated_input.is_some();
    let allowed = enforced.any(|run| run.decision == Decision::ALLOW && run.rejudged == rewritten);
    match (ask, updated_input) {
        (Some(reason), updated_input) => Decision::Ask {
            reason,
            updated_input,
        },
        (None, updated_input) if allowed => Decision::Allow { updated_input },
        (None, Some(updated_input)) => Decision::Rewrite { updated_input },
        (None, None) => Decision::None,
    }
}
