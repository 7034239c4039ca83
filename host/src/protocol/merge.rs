//! Merging the decisions of several hooks into one.
//!
//! [`combine`] is the one order of precedence. The rest decides which runs take part in it.

use serde_json::{Map, Value};

use super::kind::ReplyShape;
use super::tools::{self, ToolKind};
use super::{Decision, Event, EventKind, HandlerKind, Outcome, Run, parse_lossy, tool_result};

/// The stricter of two decisions: a refusal, then an ask, an approval, and a rewrite.
///
/// Of two refusals or two asks the earlier keeps its reason. Of two rewrites the later counts.
pub(crate) fn combine(earlier: Decision, later: Decision) -> Decision {
    if earlier.is_refusal() {
        return earlier;
    }
    if later.is_refusal() {
        return later;
    }
    let updated_input = later.updated_input().or(earlier.updated_input()).cloned();
    match (earlier, later) {
        (Decision::Ask { reason, .. }, _) | (_, Decision::Ask { reason, .. }) => Decision::Ask {
            reason,
            updated_input,
        },
        (Decision::Allow { .. }, _) | (_, Decision::Allow { .. }) => {
            Decision::Allow { updated_input }
        }
        _ => match updated_input {
            Some(updated_input) => Decision::Rewrite { updated_input },
            None => Decision::None,
        },
    }
}

/// Adds the outcome of hooks that ran after those of `outcome`.
pub(crate) fn append(outcome: &mut Outcome, mut later: Outcome) {
    if !outcome.decision.is_refusal() {
        outcome.updated_output = later.updated_output;
    }
    outcome.decision = combine(std::mem::take(&mut outcome.decision), later.decision);
    outcome.context.append(&mut later.context);
    outcome.warnings.append(&mut later.warnings);
    outcome.diagnostics.append(&mut later.diagnostics);
    outcome.runs.append(&mut later.runs);
    outcome.skipped.append(&mut later.skipped);
}

/// The decision of hooks that ran at the same time. `runs` includes those that judged `rewrite`.
pub(crate) fn decide(kind: EventKind, runs: &[Run], rewrite: Option<Rewrite>) -> Decision {
    if let Some(refusal) = refusal(kind, runs) {
        return refusal;
    }
    let rewritten = rewrite.is_some();
    let winner = rewrite
        .as_ref()
        .and_then(|rewrite| runs.get(rewrite.winner));
    let winning_rewrite = match rewrite.map(|rewrite| rewrite.input) {
        None => Decision::None,
        Some(Ok(updated_input)) => Decision::Rewrite { updated_input },
        // As in Codex, the call is blocked: the hook did not agree to the original input.
        Some(Err(reason)) => Decision::Block { reason },
    };
    enforced(runs)
        .filter_map(|run| match &run.decision {
            Decision::Ask { reason, .. } => Some(Decision::ask(reason)),
            // An approval counts only if the hook saw the input that will be used.
            Decision::Allow {
                updated_input: None,
            } if run.rejudged == rewritten => Some(Decision::ALLOW),
            Decision::Allow {
                updated_input: Some(_),
            } if winner.is_some_and(|winner| std::ptr::eq(winner, run)) => Some(Decision::ALLOW),
            _ => None,
        })
        .fold(winning_rewrite, combine)
}

/// The block or stop among `runs`, if there is one.
pub(crate) fn refusal(kind: EventKind, runs: &[Run]) -> Option<Decision> {
    let decisions = || enforced(runs).map(|run| &run.decision);
    let refusals = || decisions().filter(|decision| decision.is_refusal());
    let block = refusals().find(|decision| decision.is_block());
    let stop = refusals().find(|decision| !decision.is_block());
    let strictest = stop.or(block)?;

    if kind.rules().reply == ReplyShape::PostToolUse {
        return Some(tool_result::decide(kind, runs));
    }
    if stop.is_none() && matches!(kind, EventKind::Stop | EventKind::SubagentStop) {
        // All the reasons together are the prompt with which the turn goes on.
        let reasons: Vec<_> = decisions().filter_map(Decision::reason).collect();
        return Some(Decision::block(reasons.join("\n\n")));
    }
    Some(strictest.clone())
}

/// The runs whose decisions count.
pub(super) fn enforced(runs: &[Run]) -> impl Iterator<Item = &Run> {
    runs.iter().filter(|run| run.is_enforced())
}

/// The rewrite that won.
#[derive(Debug)]
pub(crate) struct Rewrite {
    /// The winner's index among the runs.
    pub winner: usize,
    /// The input that the tool would run with, or why the rewrite cannot be used.
    pub input: Result<Value, String>,
    /// A warning, if another hook wanted a different input.
    pub conflict: Option<String>,
}

/// Picks the rewrite of the last component in configuration order. If no component rewrote the
/// call, it picks that of the native hook that finished last, as Codex does.
///
/// `finished_at` gives the time at which the run with that index ended.
pub(crate) fn winning_rewrite<T: Ord>(
    event: &Event,
    runs: &[Run],
    finished_at: impl Fn(usize) -> T,
) -> Option<Rewrite> {
    let rewrites = || {
        runs.iter()
            .enumerate()
            .filter(|(_, run)| !run.observed)
            .filter_map(|(index, run)| Some((index, run, run.decision.updated_input()?)))
    };
    let (winner, run, input) = rewrites()
        .rfind(|(_, run, _)| run.kind == HandlerKind::Wasm)
        .or_else(|| rewrites().max_by_key(|(index, ..)| finished_at(*index)))?;
    let losers: Vec<_> = rewrites()
        .filter(|(_, _, other_input)| *other_input != input)
        .map(|(_, loser, _)| format!("`{}`", loser.name))
        .collect();
    let conflict = (!losers.is_empty()).then(|| {
        format!(
            "hooks rewrote this call in different ways: `{}` won over {}",
            run.name,
            losers.join(", ")
        )
    });
    let input = rewritten_input(event, input)
        .map(|merged| {
            if run.effects.replaces_all_arguments {
                input.clone()
            } else {
                merged
            }
        })
        .map_err(|error| format!("The hook `{}` rewrote this call, but {error}", run.name));
    Some(Rewrite {
        winner,
        input,
        conflict,
    })
}

/// The input that the tool runs with after `rewrite`. For a shell or a patch only `command` can
/// change, and the other arguments are kept.
pub(super) fn rewritten_input(event: &Event, rewrite: &Value) -> Result<Value, String> {
    let tool = event.text("tool_name").unwrap_or_default();
    if !matches!(tools::kind(&tool), Some(ToolKind::Shell | ToolKind::Patch)) {
        return match rewrite {
            Value::Object(_) => Ok(rewrite.clone()),
            _ => Err("the new input is not an object".into()),
        };
    }
    let Some(command @ Value::String(_)) = rewrite.get("command") else {
        return Err("the new input has no string `command`".into());
    };
    let mut input = match event.json("tool_input").map(parse_lossy) {
        Some(Ok(Value::Object(arguments))) => arguments,
        // There are no other arguments to keep.
        None | Some(Ok(_)) => Map::new(),
        Some(Err(error)) => {
            return Err(format!(
                "the call's other arguments cannot be read: {error}"
            ));
        }
    };
    input.insert("command".into(), command.clone());
    Ok(input.into())
}

#[cfg(test)]
mod tests;
