//! Finding the refusal in an answer that its hook's dialect does not accept as one.
//!
//! Each agent lets a call through when a refusal is not in exactly its own form. In hookbox's layers
//! a hook serves every agent, so whatever plainly says "no" counts.

use serde_json::Value;

use crate::protocol::json::replace_lone_surrogates;
use crate::protocol::process::{Exit, Finished};
use crate::protocol::{Decision, EventKind, ToolOutput, Verdict};

/// The block, stop or ask that `process` meant, if any.
pub(super) fn find(kind: EventKind, process: &Finished) -> Option<Verdict> {
    let Exit::Code(code) = process.exit else {
        return None;
    };
    // This also reads UTF-16 that has a byte order mark.
    let (stdout, ..) = encoding_rs::UTF_8.decode(&process.stdout.bytes);
    let replies = objects_in(kind, &stdout);
    let verdicts = replies.iter().filter_map(|reply| in_reply(kind, reply));
    let stated =
        verdicts.min_by_key(|verdict| matches!(verdict.decision, Ok(Decision::Ask { .. })));
    if code != 2 {
        return stated;
    }

    let stderr = String::from_utf8_lossy(&process.stderr.bytes);
    let stated_reason = replies.iter().find_map(reason_in);
    let plain_text = Some(&*stdout).filter(|_| replies.is_empty());
    let reasons = [Some(&*stderr), stated_reason, plain_text];
    let reason = reasons.into_iter().flatten().find_map(non_blank);
    let reason = reason.unwrap_or("A hook exited with code 2, and gave no reason");
    if kind == EventKind::PreCompact {
        let reason = Some(reason.into());
        return Some(Verdict::new(Ok(Decision::Stop { reason })));
    }
    let takes_block = kind.rules().takes_block;
    takes_block.then(|| Verdict::new(Ok(Decision::block(reason))))
}

/// The refusal in a JSON reply, whatever else is wrong with that.
pub(super) fn in_reply(kind: EventKind, reply: &Value) -> Option<Verdict> {
    let specific = &reply["hookSpecificOutput"];
    let permission_is = |answer: &str| {
        let given = [specific, reply].map(|fields| &fields["permissionDecision"]);
        kind == EventKind::PreToolUse && given.iter().any(|given| *given == answer)
    };
    let is_denied =
        kind == EventKind::PermissionRequest && specific["decision"]["behavior"] == "deny";
    let says_no = matches!(reply["decision"].as_str(), Some("block" | "deny"));
    let is_blocked = kind.rules().takes_block && says_no;
    let stops = reply["continue"] == false;
    let stop_reason = text(&reply["stopReason"]);
    let reason = reason_in(reply);

    let decision = if stops && kind.can_stop() {
        let reason = stop_reason.or(reason).map(Into::into);
        Decision::Stop { reason }
    } else if permission_is("deny") || is_denied || is_blocked || (stops && kind.can_ask()) {
        Decision::block(
            reason
                .or(stop_reason)
                .unwrap_or("A hook refused this, and gave no reason"),
        )
    } else if permission_is("ask") || permission_is("defer") {
        Decision::ask(reason.unwrap_or("A hook asks for a person's approval"))
    } else {
        return None;
    };
    let interrupts = is_denied && specific["decision"]["interrupt"] == true;
    let mut verdict = Verdict {
        warning: text(&reply["systemMessage"]).map(Into::into),
        context: text(&specific["additionalContext"])
            .filter(|_| kind.rules().takes_context)
            .map(Into::into),
        ..Verdict::new(Ok(decision))
    };
    if kind.can_ask() && (stops || interrupts) {
        let reason = stop_reason.or(reason).unwrap_or("A hook ended the turn");
        verdict.effects.ends_turn = Some(reason.into());
    }
    Some(verdict)
}

/// Lets the model see the tool's result beside the reason of a refusal, as Claude Code does.
pub(super) fn keeping_output(mut verdict: Verdict) -> Verdict {
    let is_refusal = verdict.decision.as_ref().is_ok_and(Decision::is_refusal);
    if is_refusal && verdict.effects.output == ToolOutput::Withheld {
        verdict.effects.output = ToolOutput::Kept;
    }
    verdict
}

fn reason_in(reply: &Value) -> Option<&str> {
    let specific = &reply["hookSpecificOutput"];
    let reasons = [
        &specific["permissionDecisionReason"],
        &specific["decision"]["message"],
        &reply["permissionDecisionReason"],
        &reply["reason"],
    ];
    reasons.into_iter().find_map(text)
}

/// The JSON objects in `stdout` that may be replies, even after a shell profile's greeting.
///
/// Before a tool runs, that is any of them. Elsewhere a hook may print a document that quotes a
/// reply, so only an object that starts or ends the output counts.
fn objects_in(kind: EventKind, stdout: &str) -> Vec<Value> {
    const MAX_OBJECTS: usize = 1_000;
    let stdout = replace_lone_surrogates(stdout);
    let output = stdout.trim_start_matches('\u{feff}').trim();
    let mut rest = output;
    let mut objects = Vec::new();
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let Some(Ok(object)) = values.next() else {
            rest = &rest[start + 1..];
            continue;
        };
        let starts_output = rest.len() - start == output.len();
        rest = &rest[start + values.byte_offset()..];
        if starts_output || rest.is_empty() || (kind.can_ask() && objects.len() < MAX_OBJECTS) {
            objects.push(object);
        }
    }
    objects
}

fn text(value: &Value) -> Option<&str> {
    non_blank(value.as_str()?)
}

fn non_blank(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}
