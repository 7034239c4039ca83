//! Codex, which voids a whole answer for one field that the event does not take.

use super::{Answer, Reply};
use crate::protocol::{Decision, EventKind, Outcome};

pub(super) fn encode(kind: EventKind, outcome: &Outcome) -> Answer {
    if !kind.reads_stdout() {
        return Answer::unheard(outcome);
    }
    let mut reply = Reply::new(kind, outcome);
    match (kind, &outcome.decision) {
        (EventKind::PreToolUse, decision) => pre_tool_use(&mut reply, decision),
        (EventKind::PermissionRequest, decision) => reply.permission_request(decision),
        // Nothing that a hook prints keeps a subagent from starting.
        (EventKind::SubagentStart, Decision::Stop { reason }) => {
            reply.warnings.extend(reason.clone());
        }
        (_, Decision::Stop { reason }) => reply.stop(reason.as_deref()),
        (_, Decision::Block { reason }) => reply.block(reason),
        _ => {}
    }
    reply.finish()
}

fn pre_tool_use(reply: &mut Reply, decision: &Decision) {
    match decision {
        Decision::Block { .. } | Decision::Stop { .. } => {
            reply.permission("deny", decision.reason().unwrap_or_default());
        }
        Decision::Ask { reason, .. } => reply.permission(
            "deny",
            &format!(
                "{reason}\nA hook wants a person to approve this call, and Codex cannot ask, so \
                 it was not run. Ask the user to run it themselves if they want it."
            ),
        ),
        // Here `allow` only carries a rewrite: it approves nothing, and alone it is an error.
        _ => {
            if let Some(input) = decision.updated_input() {
                reply.specify("permissionDecision", "allow");
                reply.specify("updatedInput", input.clone());
            }
        }
    }
}
