//! Reading a finished hook process by Claude Code's rules.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::refusal;
use crate::protocol::process::{self, Exit, Finished};
use crate::protocol::{Decision, EventKind, Verdict, parse_lossy};
use crate::text::excerpt;

/// The keys that are not part of a refusal. As in Claude Code, unknown keys are ignored.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    system_message: Option<String>,
    decision: Option<Legacy>,
    hook_specific_output: Option<Specific>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Legacy {
    Approve,
    Block,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specific {
    hook_event_name: String,
    additional_context: Option<String>,
    permission_decision: Option<Permission>,
    updated_input: Option<Map<String, Value>>,
    decision: Option<RequestDecision>,
    updated_tool_output: Option<Value>,
    #[serde(rename = "updatedMCPToolOutput")]
    updated_mcp_tool_output: Option<Value>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Permission {
    Allow,
    Deny,
    Ask,
    Defer,
}

/// The answer to a `PermissionRequest`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestDecision {
    behavior: Permission,
    updated_input: Option<Map<String, Value>>,
    updated_permissions: Option<Value>,
}

pub(super) fn judge(kind: EventKind, finished: &Finished) -> Verdict {
    if finished.exit != Exit::Code(0) || finished.stdout.overflowed {
        return process::judge(kind, finished);
    }
    let stdout = String::from_utf8_lossy(&finished.stdout.bytes);
    let text = stdout.trim_start_matches('\u{feff}').trim();
    if text.is_empty() || !kind.reads_stdout() {
        return Verdict::pass();
    }
    if !text.starts_with('{') {
        let is_context = matches!(kind, EventKind::UserPromptSubmit | EventKind::SessionStart);
        return Verdict {
            context: is_context.then(|| text.to_owned()),
            host_warning: process::warning_for_hidden_reply(text),
            ..Verdict::pass()
        };
    }
    parse_lossy(text)
        .map_err(|error| format!("{error}, in {:?}", excerpt(text, 80)))
        .and_then(|json| judge_reply(kind, &json))
        .unwrap_or_else(|error| {
            Verdict::failed(format!("its output is not a valid {kind} reply: {error}"))
        })
}

fn judge_reply(kind: EventKind, json: &Value) -> Result<Verdict, String> {
    let reply = Reply::deserialize(json).map_err(|error| excerpt(&error.to_string(), 200))?;
    let mut specific = match reply.hook_specific_output {
        Some(specific) if specific.hook_event_name != kind.name() => {
            return Err(format!("`hookEventName` must be \"{kind}\""));
        }
        specific => specific.unwrap_or_default(),
    };
    // `continue: false` stops nothing at a session's start, or around compaction.
    let refusal = refusal::in_reply(kind, json).filter(|_| kind.rules().takes_block);
    let mut verdict = Verdict {
        warning: reply.system_message,
        context: None,
        ..refusal.unwrap_or_else(Verdict::pass)
    };
    if kind.rules().takes_context {
        verdict.context = specific.additional_context.take();
    } else if specific.additional_context.is_some() {
        verdict.host_warning = Some(format!(
            "gave context, which {kind} cannot pass to the model"
        ));
    }
    match kind {
        EventKind::PreToolUse => {
            let approves = match specific.permission_decision {
                Some(permission) => permission == Permission::Allow,
                None => reply.decision == Some(Legacy::Approve),
            };
            add_approval_and_rewrite(&mut verdict, approves, specific.updated_input);
        }
        EventKind::PermissionRequest => {
            let answer = specific.decision;
            if let Some(answer) = answer.filter(|answer| answer.behavior == Permission::Allow) {
                if answer.updated_permissions.is_some() {
                    verdict.host_warning =
                        Some("gave `updatedPermissions`, which hookbox does not pass on".into());
                }
                add_approval_and_rewrite(&mut verdict, true, answer.updated_input);
            }
        }
        EventKind::PostToolUse => {
            let output = specific.updated_tool_output;
            if let Some(output) = output.or(specific.updated_mcp_tool_output) {
                verdict = with_replaced_output(verdict, output);
            }
        }
        _ => {}
    }
    Ok(verdict)
}

fn add_approval_and_rewrite(
    verdict: &mut Verdict,
    approves: bool,
    input: Option<Map<String, Value>>,
) {
    verdict.effects.replaces_all_arguments = true;
    match (&mut verdict.decision, input.map(Value::Object)) {
        (Ok(Decision::Ask { updated_input, .. }), input) => *updated_input = input,
        (Ok(none @ Decision::None), updated_input) if approves => {
            *none = Decision::Allow { updated_input };
        }
        (Ok(none @ Decision::None), Some(updated_input)) => {
            *none = Decision::Rewrite { updated_input };
        }
        _ => {}
    }
}

/// The new result takes the place of the reason, so a refusal in the same reply goes beside it.
fn with_replaced_output(rest: Verdict, output: Value) -> Verdict {
    let mut verdict = Verdict {
        warning: rest.warning,
        context: rest.context,
        ..Verdict::replace_output(output_text(&output), output)
    };
    match rest.decision {
        Ok(Decision::Block { reason }) => {
            let texts: Vec<_> = [reason].into_iter().chain(verdict.context).collect();
            verdict.context = Some(texts.join("\n\n"));
        }
        Ok(Decision::Stop { reason }) => {
            verdict.effects.ends_turn = Some(reason.unwrap_or_default())
        }
        _ => {}
    }
    verdict
}

/// What the model would read of a result in one of Claude Code's shapes.
fn output_text(output: &Value) -> String {
    let texts: Vec<_> = match output.as_array().or(output["content"].as_array()) {
        Some(blocks) => blocks.iter().map(|block| &block["text"]).collect(),
        None if output.is_string() => vec![output],
        None => vec![
            &output["stdout"],
            &output["stderr"],
            &output["file"]["content"],
        ],
    };
    let mut texts: Vec<_> = texts.into_iter().filter_map(Value::as_str).collect();
    if texts.is_empty() {
        return output.to_string();
    }
    texts.retain(|text| !text.is_empty());
    texts.join("\n")
}
