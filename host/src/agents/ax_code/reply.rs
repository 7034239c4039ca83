//! Reading a finished command of `.ax-code/hooks.json`, by AX Code's rules.

use std::borrow::Cow;

use serde_json::Value;

use crate::protocol::process::{self, Exit, Finished};
use crate::protocol::{Decision, EventKind, Verdict, parse_lossy};

const MAX_REWRITES: usize = 3;

/// The fields of an entry that say how to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntryRules {
    pub block_on_failure: bool,
    /// It has `"protocol": "claude-code"`. An entry without it is a legacy one.
    pub protocol: bool,
}

/// Reads one event's entries in turn, as a reason can quote the entries before it.
#[derive(Debug)]
pub(crate) struct ReplyReader {
    kind: EventKind,
    failures: Vec<String>,
    rewrites: usize,
}

struct ProcessOutput<'a> {
    code: i32,
    stdout: Cow<'a, str>,
    stderr: Cow<'a, str>,
}

impl ReplyReader {
    pub fn new(kind: EventKind) -> Self {
        Self {
            kind,
            failures: Vec::new(),
            rewrites: 0,
        }
    }

    pub fn judge(&mut self, entry: EntryRules, process: &Finished) -> Verdict {
        let output = ProcessOutput {
            code: match process.exit {
                Exit::Code(code) => code,
                Exit::TimedOut(_) => 124,
                Exit::Signal(_) | Exit::Flooded | Exit::NotStarted(_) => 1,
            },
            stdout: String::from_utf8_lossy(&process.stdout.bytes),
            stderr: String::from_utf8_lossy(&process.stderr.bytes),
        };
        if output.code != 0 {
            let printed = [&output.stderr, &output.stdout]
                .into_iter()
                .find(|text| !text.is_empty());
            let item = printed.map_or_else(|| format!("exit {}", output.code), ToString::to_string);
            self.failures.push(item);
        }
        let is_read = can_block(self.kind) || self.kind == EventKind::PostToolUse;
        match output.code {
            0 | 2 if entry.protocol && is_read => self.protocol(&output),
            0 => drop_what_is_ignored(
                self.kind,
                Verdict {
                    context: Some(output.stdout.into_owned()),
                    ..Verdict::pass()
                },
            ),
            _ if !entry.protocol && entry.block_on_failure && can_block(self.kind) => Verdict {
                host_warning: (!matches!(process.exit, Exit::Code(_)))
                    .then(|| format!("blocked because {}", failure(process))),
                ..Verdict::new(Ok(self.block(None)))
            },
            _ => Verdict::failed(failure(process)),
        }
    }

    fn protocol(&mut self, output: &ProcessOutput<'_>) -> Verdict {
        let text = output.stdout.trim();
        let reply = parse_lossy(text).ok().filter(Value::is_object);
        let host_warning = (reply.is_none() && output.code == 0 && text.contains('{'))
            .then(|| "printed something other than one JSON object, so none of it counts".into());
        // AX Code reads anything but an object as no answer.
        let reply = reply.unwrap_or(Value::Null);
        let stderr = not_blank(&output.stderr);
        let verdict = match self.kind {
            EventKind::PostToolUse => Verdict {
                context: feedback(&reply, output.code, stderr),
                ..Verdict::pass()
            },
            _ => Verdict::new(self.decision(&reply, output.code, stderr)),
        };
        Verdict {
            host_warning,
            ..verdict
        }
    }

    fn decision(
        &mut self,
        reply: &Value,
        code: i32,
        stderr: Option<&str>,
    ) -> Result<Decision, String> {
        let nested = &reply["hookSpecificOutput"];
        let permission = reply["permissionDecision"]
            .as_str()
            .or(nested["permissionDecision"].as_str());
        let reason = text(&reply["reason"]).or(text(&nested["permissionDecisionReason"]));
        if code == 2 || permission == Some("deny") || reply["decision"] == "block" {
            return Ok(self.block(reason.or(stderr)));
        }
        let before_tool = self.kind == EventKind::PreToolUse;
        let inputs = [&reply["updatedInput"], &nested["updatedInput"]];
        let updated_input = inputs
            .into_iter()
            .find(|input| before_tool && input.is_object());
        if updated_input.is_some() {
            self.rewrites += 1;
        }
        let too_many = self.rewrites > MAX_REWRITES;
        let question = reason
            .unwrap_or("hook requested user confirmation")
            .to_owned();
        Ok(match (permission, updated_input.cloned()) {
            (Some("ask"), _) if !before_tool => Decision::block(question),
            (Some("ask"), input) => Decision::Ask {
                reason: question,
                updated_input: input.filter(|_| !too_many),
            },
            (_, Some(_)) if too_many => {
                return Err(format!(
                    "a call can be rewritten {MAX_REWRITES} times at most"
                ));
            }
            (_, Some(updated_input)) => Decision::Rewrite { updated_input },
            (_, None) => Decision::None,
        })
    }

    fn block(&self, reason: Option<&str>) -> Decision {
        let failures = self.failures.join("\n");
        Decision::block(reason.or(not_blank(&failures)).unwrap_or("hook failed"))
    }
}

/// Drops the parts of a verdict that AX Code ignores on this event.
pub(super) fn drop_what_is_ignored(kind: EventKind, mut verdict: Verdict) -> Verdict {
    let feedback = verdict.context.filter(|_| kind == EventKind::PostToolUse);
    verdict.context = feedback.as_deref().and_then(not_blank).map(str::to_owned);
    if !can_block(kind) {
        verdict.decision = verdict.decision.map(|_| Decision::None);
    }
    verdict
}

fn can_block(kind: EventKind) -> bool {
    matches!(kind, EventKind::PreToolUse | EventKind::UserPromptSubmit)
}

fn feedback(reply: &Value, code: i32, stderr: Option<&str>) -> Option<String> {
    let reason = text(&reply["reason"]);
    let texts = match code {
        2 => [reason.or(stderr), None],
        _ => [
            reason.filter(|_| reply["decision"] == "block"),
            text(&reply["hookSpecificOutput"]["additionalContext"]),
        ],
    };
    let texts: Vec<_> = texts.into_iter().flatten().collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// AX Code's entries have no `timeout` to raise.
fn failure(process: &Finished) -> String {
    match &process.exit {
        Exit::TimedOut(limit) => format!(
            "it timed out after {} s; raise `AX_CODE_HOOK_TIMEOUT_MS` if it needs longer",
            limit.as_secs_f64()
        ),
        _ => process::failure(process),
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().and_then(not_blank)
}

fn not_blank(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}
