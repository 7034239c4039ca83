//! Running one hook for one event.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::views::Views;
use super::{Hooks, Simulation, project_path};
use crate::config::{CommandHandler, Handler, Hook, Owner, Source, Trust, WasmHandler};
use crate::handlers::command::condition::Match;
use crate::handlers::{command, mcp, wasm};
use crate::protocol::process::judge_stdout;
use crate::protocol::{
    Decision, Effects, Event, EventKind, OnFailure, Override, Run, Verdict, judge_tool_text,
};
use crate::sandbox::{Call, SharedInstance};
use crate::text::shell_word;

/// What a dispatch tells its caller while it runs. Background hooks are not reported.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A hook is starting.
    #[non_exhaustive]
    Started {
        /// The hook.
        hook: &'a Hook,
        /// Its `statusMessage`, to show while it runs.
        status_message: Option<&'a str>,
    },
    /// A hook has ended.
    Completed(&'a Run),
}

/// What a session's hooks share.
#[derive(Debug)]
pub(crate) struct Runner {
    pub hooks: Hooks,
    pub mcp: mcp::Servers,
    /// This is a replay: no file is read again, and only the loaded components may run.
    pub replaying: bool,
    /// Set where the dispatch is not real, and so must not touch the session's state.
    pub simulation: Option<Simulation>,
    pub(super) views: Views,
}

/// What each hook that runs for one event is given.
#[derive(Clone, Copy)]
pub(crate) struct RunContext<'a> {
    pub kind: EventKind,
    pub event: &'a Event,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
    /// When the agent that hookbox runs in stops waiting.
    pub deadline: Option<Instant>,
    /// The event holds a rewritten input.
    pub rejudging: bool,
    /// The runs that judged the input before it was rewritten.
    pub first_pass: &'a [Run],
    pub find_override: FindOverride<'a>,
    /// For the built-in policies that run together on this very event.
    pub shared: Option<&'a SharedInstance>,
}

/// Gives the exception, if there is one, that lets the call past a hook which has objected to it.
pub(crate) type FindOverride<'a> = &'a (dyn Fn(&Hook, &Run) -> Option<Override> + Sync);

/// A run, with the things about it that the public type does not hold.
#[derive(Debug)]
pub(crate) struct FinishedRun<'a> {
    pub hook: &'a Hook,
    pub run: Run,
    /// See [`Verdict::host_warning`].
    pub host_warning: Option<String>,
    pub at: Instant,
}

impl<'a> RunContext<'a> {
    pub fn with_event(self, event: &'a Event) -> Self {
        Self {
            event,
            shared: None,
            ..self
        }
    }

    /// The hook's own timeout, or the time until the deadline if that is shorter.
    pub fn timeout_for(&self, hook: &Hook) -> Duration {
        let Some(deadline) = self.deadline else {
            return hook.timeout;
        };
        let left = deadline.saturating_duration_since(Instant::now());
        // Whole milliseconds, because it may appear in a message.
        let left = Duration::new(left.as_secs(), left.subsec_millis() * 1_000_000);
        left.min(hook.timeout)
    }

    /// Times `handler`, and reports it as the run of `hook`.
    pub async fn record<'h>(
        &self,
        hook: &'h Hook,
        handler: impl Future<Output = Verdict>,
    ) -> FinishedRun<'h> {
        (self.progress)(Progress::Started {
            hook,
            status_message: hook.status_message.as_deref(),
        });
        let started = Instant::now();
        let mut verdict = handler.await;
        let ended = Instant::now();

        let host_warning = verdict.host_warning.take();
        let effects = match verdict.decision {
            Ok(_) => std::mem::take(&mut verdict.effects),
            Err(_) => Effects::default(),
        };
        let (fuel, digest, note) = (verdict.fuel, verdict.digest.take(), verdict.note.take());
        let details = std::mem::take(&mut verdict.details);
        let (status, decision, entries) = verdict.resolve(self.kind, hook.on_failure, |error| {
            explain_failure(hook, error)
        });
        let mut run = Run {
            key: hook.key.clone(),
            name: hook.name(),
            kind: hook.kind(),
            status,
            decision,
            entries,
            duration: ended - started,
            fuel,
            digest,
            note,
            rejudged: self.rejudging,
            observed: hook.is_observed(),
            unrepeatable: hook.wasm().is_some_and(|wasm| !wasm.grants.repeatable()),
            overridden: None,
            effects,
            details,
        };
        if run.decision.is_objection() && !run.observed {
            run.overridden = (self.find_override)(hook, &run);
        }
        tracing::debug!(key = ?run.key, ?status, decision = run.decision.name(), "a hook ended");
        (self.progress)(Progress::Completed(&run));
        FinishedRun {
            hook,
            run,
            host_warning,
            at: ended,
        }
    }
}

impl Runner {
    pub fn new(hooks: Hooks) -> Self {
        Self {
            hooks,
            mcp: mcp::Servers::default(),
            replaying: false,
            simulation: None,
            views: Views::default(),
        }
    }

    pub async fn run<'h>(&self, hook: &'h Hook, context: RunContext<'_>) -> FinishedRun<'h> {
        context.record(hook, self.call_handler(hook, context)).await
    }

    /// The futures of command and MCP hooks are large. They are boxed, so that they are not moved
    /// on every call of a component.
    pub async fn call_handler(&self, hook: &Hook, context: RunContext<'_>) -> Verdict {
        let host = &self.hooks.host;
        let RunContext { kind, event, .. } = context;
        match &hook.handler {
            Handler::Wasm(handler) => self.call_component(hook, handler, context).await,
            Handler::Command(handler) => Box::pin(self.call_command(hook, handler, context)).await,
            Handler::Mcp(handler) => {
                let sources = mcp::ServerSources {
                    supplied: host.mcp.as_ref(),
                    #[cfg(feature = "mcp-client")]
                    configured: &self.hooks.config.mcp_servers,
                    #[cfg(feature = "mcp-client")]
                    dir: self.hooks.start_dir_of(hook),
                };
                let timeout = context.timeout_for(hook);
                let text = Box::pin(self.mcp.run(handler, event, sources, timeout)).await;
                match (text, &hook.owner) {
                    (Ok(text), Owner::Hookbox(_)) => judge_tool_text(kind, &text),
                    (Ok(text), _) => judge_stdout(kind, &text),
                    (Err(error), _) => Verdict::failed(error),
                }
            }
        }
    }

    async fn call_command(
        &self,
        hook: &Hook,
        handler: &CommandHandler,
        context: RunContext<'_>,
    ) -> Verdict {
        let Hooks { host, config, .. } = &self.hooks;
        let RunContext { kind, event, .. } = context;
        let dirs = command::Dirs {
            start: self.hooks.start_dir_of(hook),
            project: config.project_of(hook),
            layer: match &hook.owner {
                Owner::Hookbox(layer) => Some(layer),
                _ => None,
            },
        };
        let viewed = if handler.view {
            Some(Box::pin(self.with_view(event, context.deadline)).await)
        } else {
            None
        };
        let no_view = viewed.as_ref().and_then(|viewed| viewed.failure.as_ref());
        if let Some(cause) = no_view.filter(|_| hook.on_failure == OnFailure::Block) {
            return Verdict::failed(format!("its view of the call could not be made: {cause}"));
        }

        let input = viewed.as_ref().map_or(event, |viewed| &viewed.event);
        let timeout = context.timeout_for(hook);
        let mut verdict = command::run(handler, kind, input, || host.shell(), dirs, timeout).await;
        if let Some(cause) = no_view {
            verdict.host_warning = Some(format!("got an empty view of the call: {cause}"));
        }
        // The hook may count on its `if`, or on its view, to show it the calls that it must not
        // approve.
        if let Ok(decision @ Decision::Allow { .. }) = &mut verdict.decision
            && (viewed.is_some_and(|viewed| !viewed.is_complete)
                || self.hooks.test_condition(hook, event) != Match::Yes)
        {
            decision.drop_approval();
        }
        verdict
    }

    pub(super) async fn call_component(
        &self,
        hook: &Hook,
        handler: &WasmHandler,
        context: RunContext<'_>,
    ) -> Verdict {
        let Hooks { host, config, .. } = &self.hooks;
        let search = host.search();
        let code = match wasm::code(handler, search.dirs.cache.as_deref()) {
            Ok(code) => code,
            Err(error) => return Verdict::failed(error),
        };
        let loading = host.sandbox().load(&code);
        let loaded = match context.deadline {
            Some(deadline) => timeout_at(deadline, loading).await,
            None => Ok(loading.await),
        };
        let mut verdict = match loaded {
            Ok(Ok(guest)) => {
                let home = search.dirs.home.as_deref();
                let (event, project) =
                    project_path::with_one_spelling(context.event, config.project_of(hook), home);
                let call = Call {
                    event: &event,
                    agent: search.agent,
                    project: &project,
                    home,
                    policy: handler.policy(),
                    settings: &handler.settings,
                    grants: &handler.effective_grants(),
                    facts: &self.facts_about(context.event),
                    state: None,
                    limits: handler.limits,
                    timeout: context.timeout_for(hook),
                    shared: context.shared,
                };
                self.judge(hook, &guest, call, context).await
            }
            Ok(Err(failure)) => Verdict::failed(failure.to_string()),
            Err(_) => Verdict::failed(
                "it is still being compiled, in the background: try again in a moment",
            ),
        };
        verdict.digest = Some(code.digest().to_string());
        verdict
    }
}

/// The reason for a block that a hook's failure causes. The model reads it, and must not take it
/// for something to work around.
fn explain_failure(hook: &Hook, error: &str) -> String {
    let advice = match (hook.trust, hook.source) {
        (Trust::Managed, _) => "An administrator can check it with `hookbox doctor`".into(),
        (_, Source::Supplied) => "A person can fix that entry".into(),
        _ if hook.is_approved_copy && hook.wasm().is_none() => {
            "Its entry has changed or has an error, so the last approved one ran. A person can \
             review it with `hookbox trust`, or check it with `hookbox doctor`"
                .into()
        }
        _ => format!(
            "A person can check it with `hookbox doctor`, or pause it with \
             `hookbox disable {} --for 15m`",
            shell_word(&hook.key)
        ),
    };
    format!(
        "The hook `{}` ({}) is broken, so hookbox blocked this to be safe: {}. Tell the user \
         rather than working around it. {advice}.",
        hook.name(),
        hook.origin,
        error.trim_end_matches('.')
    )
}
