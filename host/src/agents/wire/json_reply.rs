//! The reply format that Codex and Claude Code share.

use serde_json::{Map, Value, json};

use super::{Response, join_non_blank, non_blank_reason};
use crate::protocol::{Decision, EventKind, Outcome};
use crate::session::Carries;

/// The JSON object that Codex and Claude Code read. Neither takes `null` for an absent field.
pub(in crate::agents) struct JsonReply {
    kind: EventKind,
    top: Map<String, Value>,
    specific: Map<String, Value>,
    pub warnings: Vec<String>,
    pub context: Vec<String>,
}

impl JsonReply {
    pub fn new(kind: EventKind, outcome: &Outcome) -> Self {
        let mut warnings = outcome.warnings.clone();
        warnings.extend(outcome.how_to_allow());
        Self {
            kind,
            top: Map::new(),
            specific: Map::new(),
            warnings,
            context: outcome.context.clone(),
        }
    }

    pub fn carries(kind: EventKind) -> Carries {
        Carries {
            context: kind.rules().takes_context,
            warnings: kind.reads_stdout(),
            held_context: false,
        }
    }

    /// Sets a field of `hookSpecificOutput`.
    pub fn set_specific(&mut self, field: &str, value: impl Into<Value>) {
        self.specific.insert(field.into(), value.into());
    }

    pub fn permission(&mut self, decision: &str, reason: &str) {
        self.set_specific("permissionDecision", decision);
        self.set_specific("permissionDecisionReason", non_blank_reason(reason));
    }

    /// Both agents answer a `PermissionRequest` alike. Silence leaves it to the person.
    pub fn permission_request(&mut self, decision: &Decision) {
        let behavior = match decision {
            Decision::Allow {
                updated_input: None,
            } => json!({"behavior": "allow"}),
            Decision::Ask { reason, .. } => return self.warnings.push(reason.clone()),
            // An approval of other arguments is no approval of these.
            Decision::None | Decision::Rewrite { .. } | Decision::Allow { .. } => return,
            Decision::Block { .. } | Decision::Stop { .. } => {
                let message = non_blank_reason(decision.reason().unwrap_or_default());
                json!({"behavior": "deny", "message": message})
            }
        };
        self.set_specific("decision", behavior);
    }

    pub fn block(&mut self, reason: &str) {
        self.top.insert("decision".into(), "block".into());
        self.top
            .insert("reason".into(), non_blank_reason(reason).into());
    }

    pub fn stop(&mut self, reason: Option<&str>) {
        self.top.insert("continue".into(), false.into());
        if let Some(reason) = reason {
            self.top.insert("stopReason".into(), reason.into());
        }
    }

    pub fn finish(mut self) -> Response {
        if let Some(context) = join_non_blank(&self.context, "\n\n")
            && self.kind.rules().takes_context
        {
            self.set_specific("additionalContext", context);
        }
        if !self.specific.is_empty() {
            let name = self.kind.name().into();
            self.specific.shift_insert(0, "hookEventName".into(), name);
            let specific = self.specific.into();
            self.top.insert("hookSpecificOutput".into(), specific);
        }
        if let Some(warnings) = join_non_blank(&self.warnings, "\n") {
            self.top.insert("systemMessage".into(), warnings.into());
        }
        if self.top.is_empty() {
            return Response::default();
        }
        Response::json(self.top.into())
    }
}
