//! Reading the JSON object that a command or MCP hook prints, by Codex's rules.

use serde_json::{Map, Value};

use super::kind::{ReplyShape, StopRule};
use super::verdict::default_stop_reason;
use super::{Decision, EventKind, Verdict};
use crate::text::excerpt;

pub(super) fn judge(kind: EventKind, json: &str) -> Verdict {
    let reply = serde_json::from_str(json)
        .map_err(|error| format!("{error}, in {:?}", excerpt(json, 80)))
        .and_then(|value| Reply::read(kind, value));
    match reply {
        Ok(reply) => reply.verdict(kind),
        Err(error) => Verdict::failed(format!("its output is not a valid {kind} reply: {error}")),
    }
}

/// Every field that some event takes. One that this event does not take stays at its default.
#[derive(Default)]
struct Reply {
    system_message: Option<String>,
    stops: bool,
    stop_reason: Option<String>,
    suppress_output: bool,
    decision: Option<&'static str>,
    reason: Option<String>,
    context: Option<String>,
    permission: Option<&'static str>,
    permission_reason: Option<String>,
    updated_input: Option<Value>,
    /// A field that Codex parses and then refuses.
    reserved: Option<&'static str>,
}

impl Reply {
    fn read(kind: EventKind, value: Value) -> Result<Self, String> {
        let rules = kind.rules();
        let mut top = Fields::of(value, "the output")?;
        let mut reply = Self {
            system_message: top.text("systemMessage")?,
            ..Self::default()
        };
        if rules.reply == ReplyShape::MessageOnly {
            return top.finish().map(|()| reply);
        }
        reply.stops = top.flag("continue")? == Some(false);
        reply.stop_reason = top.text("stopReason")?;
        reply.suppress_output = top.flag("suppressOutput")? == Some(true);
        if rules.takes_block && rules.reply != ReplyShape::PermissionRequest {
            let choices: &[_] = match rules.reply {
                ReplyShape::PreToolUse => &["block", "approve"],
                _ => &["block"],
            };
            reply.decision = top.choice("decision", choices)?;
            reply.reason = top.text("reason")?;
        }
        if (rules.takes_context || rules.reply == ReplyShape::PermissionRequest)
            && let Some(specific) = top.object("hookSpecificOutput")?
        {
            reply.read_specific(kind, specific)?;
        }
        top.finish().map(|()| reply)
    }

    fn read_specific(&mut self, kind: EventKind, mut fields: Fields) -> Result<(), String> {
        // Codex takes any event's name here, not only the right one.
        let name = fields.text("hookEventName")?;
        if !EventKind::ALL
            .iter()
            .any(|any| Some(any.name()) == name.as_deref())
        {
            return Err(format!("`hookEventName` must be \"{kind}\""));
        }
        if kind.rules().takes_context {
            self.context = fields.text("additionalContext")?;
        }
        match kind.rules().reply {
            ReplyShape::PreToolUse => {
                self.permission = fields.choice("permissionDecision", &["allow", "deny", "ask"])?;
                self.permission_reason = fields.text("permissionDecisionReason")?;
                self.updated_input = fields.value("updatedInput");
            }
            ReplyShape::PermissionRequest => {
                if let Some(decision) = fields.object("decision")? {
                    self.read_permission(decision)?;
                }
            }
            ReplyShape::PostToolUse => self.reserved = fields.present("updatedMCPToolOutput"),
            _ => {}
        }
        fields.finish()
    }

    fn read_permission(&mut self, mut fields: Fields) -> Result<(), String> {
        let behavior = fields.choice("behavior", &["allow", "deny"])?;
        self.permission = Some(behavior.ok_or("`decision` needs a `behavior`")?);
        self.permission_reason = fields.text("message")?;
        let interrupt = (fields.flag("interrupt")? == Some(true)).then_some("interrupt");
        self.reserved = fields
            .present("updatedInput")
            .or(fields.present("updatedPermissions"))
            .or(interrupt);
        fields.finish()
    }

    fn verdict(mut self, kind: EventKind) -> Verdict {
        let rules = kind.rules();
        let decision = self
            .refuse_unsupported(kind)
            .and_then(|()| match rules.reply {
                ReplyShape::PreToolUse => self.pre_tool_use(),
                ReplyShape::PermissionRequest => Ok(self.permission_request()),
                _ => self.block(kind),
            });
        let mut verdict = Verdict {
            warning: self.system_message,
            context: self.context.filter(|_| decision.is_ok()),
            ..Verdict::new(decision)
        };
        // A stop counts even if the rest of the reply is refused.
        if self.stops && kind.can_stop() {
            let mut reason = self.stop_reason;
            if rules.reply == ReplyShape::PostToolUse {
                verdict.stop_entry =
                    Some(reason.clone().unwrap_or_else(|| default_stop_reason(kind)));
                reason = trimmed(self.reason.as_deref()).or(reason);
            }
            verdict.decision = Ok(Decision::Stop { reason });
        }
        verdict
    }

    fn refuse_unsupported(&self, kind: EventKind) -> Result<(), String> {
        let cannot_stop = kind.rules().stop == StopRule::Fails;
        let unsupported = if cannot_stop && self.stops {
            Some("continue: false")
        } else if cannot_stop && self.stop_reason.is_some() {
            Some("stopReason")
        } else if self.suppress_output && kind.is_tool_event() {
            Some("suppressOutput")
        } else {
            self.reserved
        };
        match unsupported {
            Some(field) => Err(format!("{kind} does not support `{field}`: leave it out")),
            None => Ok(()),
        }
    }

    fn pre_tool_use(&mut self) -> Result<Decision, String> {
        let reason = self.permission_reason.as_deref();
        let error = match (self.permission, self.updated_input.take()) {
            (None, None) if reason.is_none() => return self.block(EventKind::PreToolUse),
            (Some("allow"), Some(updated_input)) => return Ok(Decision::Rewrite { updated_input }),
            (_, Some(_)) => "`updatedInput` needs `permissionDecision: \"allow\"`",
            (Some("deny"), None) => match trimmed(reason) {
                Some(reason) => return Ok(Decision::block(reason)),
                None => "a deny needs a `permissionDecisionReason` that is not blank",
            },
            (Some("allow"), None) => {
                "`permissionDecision: \"allow\"` needs `updatedInput`; for no objection, print nothing"
            }
            (Some(_), None) => "a native hook cannot answer `permissionDecision: \"ask\"`",
            (None, None) => "`permissionDecisionReason` needs a `permissionDecision`",
        };
        Err(error.into())
    }

    fn permission_request(&self) -> Decision {
        match self.permission {
            None => Decision::None,
            Some("allow") => Decision::ALLOW,
            Some(_) => Decision::block(
                trimmed(self.permission_reason.as_deref())
                    .unwrap_or_else(|| "A PermissionRequest hook denied approval".into()),
            ),
        }
    }

    /// The top-level `decision` and `reason`.
    fn block(&self, kind: EventKind) -> Result<Decision, String> {
        let reason = self.reason.as_deref();
        match (self.decision, trimmed(reason)) {
            (Some("block"), Some(_)) if kind.rules().keeps_padding => {
                Ok(Decision::block(reason.unwrap_or_default()))
            }
            (Some("block"), Some(reason)) => Ok(Decision::block(reason)),
            (Some("block"), None) => Err("a block needs a `reason` that is not blank".into()),
            (Some(other), _) => Err(format!("{kind} does not support `decision: \"{other}\"`")),
            (None, _) if reason.is_some() && kind.is_tool_event() && !self.stops => {
                Err("`reason` needs `decision: \"block\"`".into())
            }
            (None, _) => Ok(Decision::None),
        }
    }
}

fn trimmed(text: Option<&str>) -> Option<String> {
    let text = text?.trim();
    (!text.is_empty()).then(|| text.to_owned())
}

/// An object whose fields are taken out as they are read, so that what remains is unknown.
struct Fields {
    remaining: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Fields {
    fn of(value: Value, name: &str) -> Result<Self, String> {
        match value {
            Value::Object(remaining) => Ok(Self {
                remaining,
                known: Vec::new(),
            }),
            _ => Err(format!("{name} must be an object")),
        }
    }

    fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        self.remaining.remove(key)
    }

    fn value(&mut self, key: &'static str) -> Option<Value> {
        self.take(key).filter(|value| !value.is_null())
    }

    fn present(&mut self, key: &'static str) -> Option<&'static str> {
        self.value(key).map(|_| key)
    }

    fn object(&mut self, key: &'static str) -> Result<Option<Self>, String> {
        let object = self
            .value(key)
            .map(|value| Self::of(value, &format!("`{key}`")));
        object.transpose()
    }

    fn text(&mut self, key: &'static str) -> Result<Option<String>, String> {
        match self.value(key) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => Err(format!("`{key}` must be a string")),
        }
    }

    /// Unlike the other fields, a flag may not be `null`.
    fn flag(&mut self, key: &'static str) -> Result<Option<bool>, String> {
        match self.take(key) {
            None => Ok(None),
            Some(Value::Bool(flag)) => Ok(Some(flag)),
            Some(_) => Err(format!("`{key}` must be true or false")),
        }
    }

    fn choice(
        &mut self,
        key: &'static str,
        choices: &[&'static str],
    ) -> Result<Option<&'static str>, String> {
        let Some(text) = self.text(key)? else {
            return Ok(None);
        };
        match choices.iter().find(|choice| **choice == text) {
            Some(choice) => Ok(Some(choice)),
            None => Err(format!(
                "`{key}` must be one of {choices:?}, not {:?}",
                excerpt(&text, 40)
            )),
        }
    }

    fn finish(self) -> Result<(), String> {
        match self.remaining.keys().next() {
            None => Ok(()),
            Some(key) => Err(format!(
                "unknown key {:?}, expected one of {:?}",
                excerpt(key, 40),
                self.known
            )),
        }
    }
}

#[cfg(test)]
mod tests;
