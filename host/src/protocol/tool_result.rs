//! Merging what hooks want done with a tool's result: withheld, replaced, or kept with a comment.

use serde_json::Value;

use super::merge::enforced;
use super::verdict::default_stop_reason;
use super::{Decision, EventKind, Run, ToolOutput};

/// The decision after a tool, where at least one of `runs` refused.
pub(super) fn decide(kind: EventKind, runs: &[Run]) -> Decision {
    if let Some(run) = replacing_run(runs) {
        return run.decision.clone();
    }
    // All the reasons together replace the result, and any block makes it a block.
    let mut reasons = reasons(kind, runs);
    if replacements_differ(runs) {
        let replacing = refusals(runs).filter(|run| run.updated_output().is_some());
        let names: Vec<_> = replacing.map(|run| format!("`{}`", run.name)).collect();
        reasons.push(format!(
            "The hooks {} replaced this result in different ways, so hookbox withheld it. Tell \
             the user, who can give them matchers that do not overlap.",
            names.join(" and ")
        ));
    }
    let reason = reasons.join("\n\n");
    if refusals(runs).any(|run| run.decision.is_block()) {
        return Decision::Block { reason };
    }
    Decision::Stop {
        reason: Some(reason),
    }
}

/// The result that the model gets in place of the tool's own, if there is one.
pub(crate) fn replacement(runs: &[Run]) -> Option<&Value> {
    replacing_run(runs)?.updated_output()
}

/// The reasons of the refusals that do not replace the result.
pub(crate) fn reasons(kind: EventKind, runs: &[Run]) -> Vec<String> {
    refusals(runs)
        .filter(|run| run.updated_output().is_none())
        .map(|run| match run.decision.reason() {
            Some(reason) => reason.to_owned(),
            None => default_stop_reason(kind),
        })
        .collect()
}

/// Whether every hook that refused lets the model see the original result.
#[cfg(feature = "cli")]
pub(crate) fn is_kept(runs: &[Run]) -> bool {
    let mut refusals = refusals(runs).peekable();
    refusals.peek().is_some() && refusals.all(|run| run.effects.output == ToolOutput::Kept)
}

/// A replacement is made from the original. So it is not used if another hook withholds that, or
/// replaces it differently: it could show what the other one hid.
fn replacing_run(runs: &[Run]) -> Option<&Run> {
    let is_withheld = refusals(runs).any(|run| run.effects.output == ToolOutput::Withheld);
    if is_withheld || replacements_differ(runs) {
        return None;
    }
    refusals(runs).find(|run| run.updated_output().is_some())
}

fn replacements_differ(runs: &[Run]) -> bool {
    let mut outputs = refusals(runs).filter_map(Run::updated_output);
    let first = outputs.next();
    outputs.any(|output| Some(output) != first)
}

fn refusals(runs: &[Run]) -> impl Iterator<Item = &Run> {
    enforced(runs).filter(|run| run.decision.is_refusal())
}
