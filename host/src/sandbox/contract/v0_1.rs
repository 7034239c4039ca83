//! Version 0.1.0 of the guest contract, `wit/hook.wit`.

use std::borrow::Cow;

use wasmtime::component::ComponentExportIndex;

pub(super) use self::bindings::hookbox::hook::types as wit;
use crate::protocol::component::ComponentReply;
use crate::protocol::{Decision, Event, EventKind, JsonObject};
use crate::sandbox::call::{Budget, Callee, invoke};
use crate::sandbox::wasi::World;
use crate::sandbox::{Call, Failure, GuestReply, Report};
#[cfg(feature = "cli")]
use crate::{protocol::Grants, sandbox::Description};

#[allow(unsafe_code, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "assets/hook.wit",
        interfaces: "import hookbox:hook/types@0.1.0;",
    });
}

#[cfg(feature = "cli")]
pub(super) async fn describe(
    callee: &Callee,
    function: ComponentExportIndex,
) -> Result<Vec<Description>, Failure> {
    let (policies,): (Vec<wit::Description>,) = callee.call_without_grants(function, ()).await?;
    Ok(policies.into_iter().map(description).collect())
}

pub(super) async fn judge(
    callee: &Callee,
    function: ComponentExportIndex,
    world: World,
    budget: Budget,
    call: &Call<'_>,
) -> Report {
    let policy = call.policy.map(str::to_owned);
    let arguments = (policy, call.settings.to_owned(), input(call));
    let report = callee.call(world, budget, move |store, instance| {
        Box::pin(async move {
            let (answer,) = invoke(store, instance, function, arguments).await?;
            Ok(GuestReply::Typed(Box::new(output(answer)?)))
        })
    });
    report.await
}

pub(super) fn input(call: &Call<'_>) -> wit::Input {
    let mut fields = Fields {
        event: call.event,
        taken: Vec::with_capacity(16),
    };
    let subagent = match (fields.text("agent_id"), fields.text("agent_type")) {
        (None, None) => None,
        (id, kind) => Some(wit::Subagent {
            id,
            kind: kind.unwrap_or_default(),
        }),
    };
    wit::Input {
        agent: call.agent.name().into(),
        project: call.project.to_string_lossy().into_owned(),
        home: call.home.map(|home| home.to_string_lossy().into_owned()),
        session_id: fields.required("session_id"),
        cwd: fields.required("cwd"),
        transcript_path: fields.text("transcript_path"),
        turn_id: fields.text("turn_id").or_else(|| fields.text("prompt_id")),
        model: fields.text("model"),
        permission_mode: fields.text("permission_mode"),
        subagent,
        event: fields.event_details(),
        extra: fields.rest(),
    }
}

/// Reads a payload's fields, and notes which were read, so that the rest can go into `extra`.
struct Fields<'a> {
    event: &'a Event,
    taken: Vec<&'static str>,
}

impl Fields<'_> {
    fn event_details(&mut self) -> wit::Event {
        use wit::Event as Wit;
        let Some(kind) = self.event.kind() else {
            return Wit::Other(self.required("hook_event_name"));
        };
        self.taken.push("hook_event_name");
        match kind {
            EventKind::SessionStart => Wit::SessionStart(self.required("source")),
            EventKind::SessionEnd => Wit::SessionEnd(self.required("reason")),
            EventKind::SubagentStart => Wit::SubagentStart,
            EventKind::SubagentStop => Wit::SubagentStop(self.turn_end()),
            EventKind::UserPromptSubmit => Wit::UserPromptSubmit(self.required("prompt")),
            EventKind::PreToolUse => Wit::PreToolUse(self.tool_call()),
            EventKind::PermissionRequest => Wit::PermissionRequest(self.tool_call()),
            EventKind::PostToolUse => Wit::PostToolUse(wit::ToolResult {
                call: self.tool_call(),
                response: self.json("tool_response"),
            }),
            EventKind::PostToolUseFailure => Wit::PostToolUseFailure(wit::ToolFailure {
                call: self.tool_call(),
                error: self.required("error"),
            }),
            EventKind::PreCompact => Wit::PreCompact(self.required("trigger")),
            EventKind::PostCompact => Wit::PostCompact(self.required("trigger")),
            EventKind::Stop => Wit::Stop(self.turn_end()),
            EventKind::Interrupt => Wit::Interrupt,
            EventKind::PreModelRequest => Wit::PreModelRequest(self.model_request()),
            EventKind::PostModelRequest => Wit::PostModelRequest(self.model_request()),
            EventKind::StopFailure | EventKind::Notification => Wit::Other(kind.name().into()),
        }
    }

    fn tool_call(&mut self) -> wit::ToolCall {
        wit::ToolCall {
            name: self.required("tool_name"),
            id: self.text("tool_use_id"),
            input: self.json("tool_input").unwrap_or_else(|| "null".into()),
        }
    }

    fn turn_end(&mut self) -> wit::TurnEnd {
        wit::TurnEnd {
            stop_hook_active: self.json("stop_hook_active").as_deref() == Some("true"),
            last_assistant_message: self.text("last_assistant_message"),
        }
    }

    fn model_request(&mut self) -> wit::ModelRequest {
        wit::ModelRequest {
            id: self.text("request_id"),
            kind: self.text("kind"),
        }
    }

    fn json(&mut self, field: &'static str) -> Option<String> {
        self.taken.push(field);
        self.event.json(field).map(str::to_owned)
    }

    /// A value that is not a string comes as its JSON text, so that a guard still sees it.
    fn text(&mut self, field: &'static str) -> Option<String> {
        self.taken.push(field);
        let text = self.event.text(field).map(Cow::into_owned);
        text.or_else(|| self.event.json(field).map(str::to_owned))
    }

    fn required(&mut self, field: &'static str) -> String {
        self.text(field).unwrap_or_default()
    }

    fn rest(&self) -> String {
        self.event
            .fields()
            .filter(|(name, _)| !self.taken.contains(name))
            .collect::<JsonObject>()
            .into_text()
    }
}

fn output(answer: Result<wit::Output, String>) -> Result<ComponentReply, Failure> {
    let output = answer.map_err(|error| Failure::reported(&error))?;
    let decision = match output.decision {
        wit::Decision::Pass => Decision::None,
        wit::Decision::Allow => Decision::ALLOW,
        wit::Decision::Rewrite(json) => rewrite(&json)?,
        wit::Decision::Ask(reason) => Decision::ask(reason),
        wit::Decision::Block(reason) => Decision::block(reason),
        wit::Decision::Stop(reason) => Decision::Stop {
            reason: Some(reason),
        },
    };
    Ok(ComponentReply {
        decision,
        rule: output.rule,
        context: output.context,
        warning: output.warning,
        note: output.note,
        ..ComponentReply::default()
    })
}

pub(super) fn rewrite(json: &str) -> Result<Decision, Failure> {
    match serde_json::from_str(json) {
        Ok(updated_input) => Ok(Decision::Rewrite { updated_input }),
        Err(error) => Err(Failure(format!("its rewrite is not JSON: {error}"))),
    }
}

#[cfg(feature = "cli")]
fn description(policy: wit::Description) -> Description {
    Description {
        name: policy.name,
        summary: policy.summary,
        events: policy.events,
        matcher: policy.matcher,
        needs: Grants {
            approve: policy.needs.approve,
            rewrite: policy.needs.rewrite,
            clock: policy.needs.clock,
            read: policy.needs.read,
            env: policy.needs.env,
            facts: false,
            state: false,
        },
    }
}
