//! Choosing the hooks that an event runs.

use super::Hooks;
use crate::config::{Hook, Owner};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::handlers::command::condition::{self, Match, Roots};
#[cfg(feature = "cli")]
use crate::handlers::wasm;
use crate::protocol::{Event, EventKind, OnFailure, Run, SkipReason, Skipped, tools};
#[cfg(feature = "cli")]
use crate::sandbox::Code;
use crate::text;

#[derive(Debug, Default)]
pub(crate) struct Plan<'a> {
    pub foreground: Vec<&'a Hook>,
    /// Each with the event that it gets, which may be one call of a batch.
    pub background: Vec<(&'a Hook, &'a Event)>,
    /// In a replay, the logged runs of command and MCP hooks, which are not run again.
    pub logged_runs: Vec<Run>,
    pub skipped: Vec<Skipped>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Hooks {
    pub(crate) fn plan<'a>(&'a self, event: &'a Event) -> Plan<'a> {
        let mut plan = Plan::default();
        let Some(kind) = event.kind() else {
            plan.diagnostics.extend(misspelled_event(&event.name()));
            return plan;
        };
        for hook in self.iter() {
            if !self.is_for_event(hook, kind) || matches!(hook.owner, Owner::Adapter) {
                continue;
            }
            let skip_reason = self.skip_reason(hook, event, &mut plan.diagnostics);
            tracing::debug!(key = ?hook.key, ?skip_reason, "considered a hook for {kind}");
            match skip_reason {
                Some(reason) => plan.skipped.push(skipped(hook, reason)),
                None if plan.already_runs(hook) => {}
                None if hook.runs_in_background() => plan.background.push((hook, event)),
                None => plan.foreground.push(hook),
            }
        }
        run_each_stateful_policy_once(&mut plan.foreground, kind);
        let has_policy = plan.foreground.iter().any(|hook| hook.wasm().is_some());
        if self.inside_agent() && has_policy {
            plan.diagnostics.extend(nothing_to_judge(event, kind));
        }
        for call in event.batch() {
            plan.background.extend(self.plan(call).background);
        }
        plan
    }

    /// Fills the compile cache for the plan's components. A failure is reported when one is run.
    #[cfg(feature = "cli")]
    pub(crate) async fn compile(&self, plan: &Plan<'_>) {
        let cache = self.host.search().dirs.cache.as_deref();
        let handlers = plan.foreground.iter().filter_map(|hook| hook.wasm());
        let codes = handlers.filter_map(|handler| wasm::code(handler, cache).ok());
        let makes_view = |hook: &&Hook| hook.wasm().is_none() && hook.uses_sandbox();
        let for_view = plan.foreground.iter().any(makes_view);
        for code in codes.chain(for_view.then_some(Code::Packs)) {
            let _ = self.host.sandbox().load(&code).await;
        }
    }

    pub(super) fn is_for_event(&self, hook: &Hook, kind: EventKind) -> bool {
        if kind == EventKind::PermissionRequest && hook.is_allow_rule() {
            return self.host.approves_on_permission_request;
        }
        match hook.claude_code_command() {
            // In Claude Code's dialect, a `PostToolUse` hook is only for a tool that succeeded.
            Some(_) => hook.event == kind,
            None => hook.event.runs_on(kind),
        }
    }

    fn skip_reason(
        &self,
        hook: &Hook,
        event: &Event,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<SkipReason> {
        if let Some(reason) = hook.held_back() {
            return Some(reason);
        }
        let about_hook = |code, effect, message: String| {
            Diagnostic::new(code, effect, message)
                .at(&hook.origin)
                .for_hook(&hook.key)
        };
        let matches = hook.matcher.matches(event).unwrap_or_else(|error| {
            // A guard whose matcher is broken runs for everything rather than for nothing.
            let is_guard = hook.on_failure == OnFailure::Block;
            let effect = if is_guard {
                Effect::Advisory
            } else {
                Effect::HooksSkipped
            };
            diagnostics.push(about_hook(DiagnosticCode::Invalid, effect, error));
            is_guard
        });
        let joins_names = self.host.joins_mcp_names;
        if !(matches || joins_names && hook.matcher.takes_joined_mcp_name(event)) {
            return Some(SkipReason::NoMatch);
        }
        (self.test_condition(hook, event) == Match::No).then_some(SkipReason::NoMatch)
    }

    /// Whether `event` passes the `if` of `hook`, as it does where there is none.
    pub(super) fn test_condition(&self, hook: &Hook, event: &Event) -> Match {
        let Some(rule) = hook
            .claude_code_command()
            .and_then(|it| it.condition.as_ref())
        else {
            return Match::Yes;
        };
        let roots = Roots {
            project: self.config.project_of(hook),
            home: self.host.search().dirs.home.as_deref(),
        };
        condition::test(rule, event, roots)
    }
}

impl Plan<'_> {
    /// Claude Code runs identical handlers once, however many of their groups match.
    fn already_runs(&self, hook: &Hook) -> bool {
        let background = self.background.iter().map(|(hook, _)| hook);
        let mut planned = self.foreground.iter().chain(background);
        hook.claude_code_command().is_some()
            && planned.any(|other| {
                other.handler == hook.handler
                    && other.on_failure == hook.on_failure
                    && other.timeout == hook.timeout
                    && other.origin.file() == hook.origin.file()
            })
    }
}

/// An entry for `PostToolUse` also runs when the tool fails. A policy that has an entry of its own
/// for that event would otherwise count the failure twice.
fn run_each_stateful_policy_once(hooks: &mut Vec<&Hook>, kind: EventKind) {
    if hooks.iter().all(|hook| hook.event == kind) {
        return;
    }
    let for_this_event = hooks.iter().filter(|hook| hook.event == kind);
    let states: Vec<_> = for_this_event
        .filter_map(|hook| hook.state_name())
        .collect();
    hooks.retain(|hook| {
        hook.event == kind || hook.state_name().is_none_or(|name| !states.contains(&name))
    });
}

/// An agent may send events that are newer than hookbox, so only a near miss gets a warning.
fn misspelled_event(name: &str) -> Option<Diagnostic> {
    let meant = text::did_you_mean(name, EventKind::ALL.map(EventKind::name))?;
    let message = format!("no hook ran, as there is no event `{name}`");
    Some(
        Diagnostic::new(DiagnosticCode::UnknownEvent, Effect::HooksSkipped, message)
            .with_fix(format_args!("did you mean `{meant}`?")),
    )
}

/// If an agent renamed the field that guards read, they would all pass every call.
fn nothing_to_judge(event: &Event, kind: EventKind) -> Option<Diagnostic> {
    let is_known_tool = || tools::kind(&event.text("tool_name")?);
    let (field, what) = match kind {
        EventKind::UserPromptSubmit => ("prompt", "prompt"),
        EventKind::PreToolUse if is_known_tool().is_some() => ("tool_input", "arguments"),
        _ => return None,
    };
    let message = || format!("the agent sent {kind} with no {what}, so no guard could judge it");
    let is_empty_object = |json: &str| {
        let inside = json.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
        inside.is_some_and(|it| it.trim_start().is_empty())
    };
    event.json(field).is_none_or(is_empty_object).then(|| {
        Diagnostic::new(DiagnosticCode::Installation, Effect::Advisory, message())
            .with_fix("if this keeps happening, update hookbox")
    })
}

pub(crate) fn skipped(hook: &Hook, reason: SkipReason) -> Skipped {
    Skipped {
        key: hook.key.clone(),
        name: hook.name(),
        reason,
        matcher: hook.matcher.text().map(str::to_owned),
    }
}
