//! The core of `hookbox hook`, which an agent calls for each event.
//!
//! Whatever goes wrong, it ends in one deliberate response, and that blocks a guarded call. An
//! agent takes silence or a crash for no objection.

mod detached;
mod fail_safe;
#[cfg(test)]
mod tests;

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context as _, bail};

pub(crate) use detached::DetachedTask;
pub(crate) use fail_safe::{Delivery, exit_code_for_usage_error};

use self::fail_safe::FailSafe;
use crate::agents::settings::Settings;
use crate::agents::unguarded_agent_warning;
use crate::agents::wire::{PROBE_ANSWER, PROBE_SESSION, Response, Stdout, hooks_line};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::host::HostBuilder;
use crate::protocol::{Agent, Event, EventKind, Outcome};
use crate::session::{Carries, Hooks};

/// What the agent's entry asks for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub agent: Agent,
    /// The event that the entry is registered for, in case the payload is unreadable.
    pub event: Option<String>,
    /// The project, if the entry names one.
    pub project: Option<PathBuf>,
    /// How long hookbox may take. The default is just short of the agent's own timeout.
    pub deadline: Option<Duration>,
    /// Do nothing if an administrator's entry gets the event too.
    pub unless_managed: bool,
}

/// What the core needs from the process that it runs in.
pub(crate) trait Process {
    fn read_stdin(&self) -> io::Result<Vec<u8>>;

    fn working_dir(&self) -> PathBuf;

    /// A builder that knows where configuration and state are.
    fn host_builder(&self) -> HostBuilder;

    /// Starts a process that does `task` for the event in `stdin`, and does not wait for it.
    fn detach(&self, task: DetachedTask, stdin: &str) -> io::Result<()>;

    /// Runs `work`, which may start processes. A signal must end those too.
    fn block_on<T>(&self, work: impl Future<Output = T>) -> anyhow::Result<T>;
}

/// Answers the event on stdin.
///
/// If that takes too long, because stdin never closes or a file system hangs, another thread calls
/// `on_timeout` with a failure. The caller must deliver whichever comes first, and then exit.
pub(crate) fn respond(
    request: &Request,
    process: &impl Process,
    on_timeout: impl FnOnce(Delivery) + Send + 'static,
) -> Delivery {
    let started = Instant::now();
    let registered = request.event.as_deref().and_then(EventKind::from_name);
    let fail_safe = FailSafe::new(request.agent, registered);
    fail_safe.start_watchdog(request.time_limit(registered), on_timeout);
    fail_safe.run(|| {
        let stdin = process.read_stdin().context("cannot read the event")?;
        if let Some(warning) = unguarded_agent_warning(&stdin) {
            return Ok(Response {
                stderr: Some(warning.to_owned()),
                ..Response::default()
            });
        }
        fail_safe.learn_event_from(&stdin);
        let (event, hooks) = request.load(stdin, process)?;
        if let Some(refusal) = refuse_other_event(registered, &event)? {
            return Ok(refusal);
        }
        let response = dispatch(request, process, &event, &hooks, started);
        // The process is about to exit, which is quicker than taking an engine apart.
        std::mem::forget(hooks);
        response
    })
}

/// If the entry and the payload name different events, the wrong guards could run. The error blocks
/// the entry's event, and the response blocks the payload's.
fn refuse_other_event(
    registered: Option<EventKind>,
    event: &Event,
) -> anyhow::Result<Option<Response>> {
    let Some(registered) = registered.filter(|kind| Some(*kind) != event.kind()) else {
        return Ok(None);
    };
    let cause = format!(
        "its entry is for {registered}, but the event is {:?}",
        crate::text::excerpt(&event.name(), 64)
    );
    if event.kind().is_some_and(|kind| kind.rules().guards) {
        return Ok(Some(Response::block_by_exit_code(fail_safe::block_reason(
            &cause,
        ))));
    }
    if registered.rules().guards {
        bail!(cause);
    }
    Ok(None)
}

fn dispatch(
    request: &Request,
    process: &impl Process,
    event: &Event,
    hooks: &Hooks,
    started: Instant,
) -> anyhow::Result<Response> {
    let agent = request.agent;
    let session = hooks.open_session()?;
    if event
        .text("session_id")
        .is_some_and(|id| id == PROBE_SESSION)
    {
        return Ok(Response {
            stdout: Stdout::Line(PROBE_ANSWER),
            stderr: Some(hooks_line(hooks)),
            ..Response::default()
        });
    }
    let settings = Settings::new(agent, hooks);
    if request.unless_managed && agent.adapter().managed_entry_gets(&settings, event) {
        tracing::debug!("doing nothing, as a managed entry gets this event too");
        return Ok(Response::default());
    }

    let arrived = SystemTime::now();
    let mut plan = hooks.plan(event);
    if !plan.background.is_empty()
        && let Err(error) = DetachedTask::RunAsyncHooks.start(event, process)
    {
        let message = format!("hookbox could not start its `async` hooks: {error}");
        let code = DiagnosticCode::HookFailed;
        plan.diagnostics
            .push(Diagnostic::new(code, Effect::HooksSkipped, message));
    }

    // Hooks are ended a little early, which leaves time to merge what they said.
    let limit = request.time_limit(event.kind());
    let deadline = started + limit - (limit / 10).min(Duration::from_secs(1));
    // The calls inside a batch may run any kind of hook.
    let is_batch = !event.batch().is_empty();
    let runs_components = is_batch || plan.foreground.iter().any(|hook| hook.uses_sandbox());
    let starts_processes = is_batch || plan.foreground.iter().any(|hook| hook.wasm().is_none());
    let work = async {
        let mut outcome = session
            .execute(plan, event, &|_| {}, Some(deadline.into()))
            .await;
        let carries = what_answer_carries(agent, event, &outcome);
        hooks
            .deliver_async_output(event, arrived, carries, &mut outcome)
            .await;
        if context_has_to_wait(agent, event, &outcome) {
            hooks.hold_context(event, &mut outcome).await;
        }
        if starts_processes {
            // An MCP server that is slow to exit is killed when the session is dropped.
            let _ = tokio::time::timeout_at(deadline.into(), session.end()).await;
        }
        outcome
    };
    let outcome = if starts_processes {
        process.block_on(work)?
    } else {
        block_on_components(work)?
    };
    if runs_components && Instant::now() >= deadline {
        // A compile may have been cut short. If this fails too, the next call tries again.
        let _ = DetachedTask::Compile.start(event, process);
    }
    Ok(Response::new(agent, Some(event), &outcome))
}

fn what_answer_carries(agent: Agent, event: &Event, outcome: &Outcome) -> Carries {
    match event.kind() {
        // What goes with a refused prompt, or a stopped turn, may never be read.
        Some(kind) if kind.is_tool_event() || !outcome.decision.is_refusal() => {
            agent.adapter().carries(kind)
        }
        _ => Carries::default(),
    }
}

/// Whether the call is about to run, in an agent that takes context only with its result.
fn context_has_to_wait(agent: Agent, event: &Event, outcome: &Outcome) -> bool {
    event.kind() == Some(EventKind::PreToolUse)
        && !outcome.decision.is_objection()
        && agent.adapter().carries(EventKind::PostToolUse).held_context
}

/// Runs `work`, which starts no process, without the cost of watching for I/O and signals.
fn block_on_components<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .context("cannot start the runtime")?;
    let result = runtime.block_on(work);
    // A compile that was cut short is still running, and is not waited for.
    runtime.shutdown_background();
    Ok(result)
}

impl Request {
    /// How long hookbox may take over an event of this kind.
    fn time_limit(&self, kind: Option<EventKind>) -> Duration {
        self.deadline.unwrap_or_else(|| {
            let timeout = self.agent.adapter().default_timeout(kind);
            timeout - (timeout / 6).min(Duration::from_secs(5))
        })
    }

    fn load(&self, stdin: Vec<u8>, process: &impl Process) -> anyhow::Result<(Event, Hooks)> {
        let adapter = self.agent.adapter();
        let dir = self
            .project
            .clone()
            .or_else(|| adapter.start_dir())
            .unwrap_or_else(|| process.working_dir());
        let event = adapter.decode(stdin, &dir)?;
        let dir_in_payload = event.native().and_then(|native| native.start_dir.clone());
        let dir = dir_in_payload
            .filter(|dir| self.project.is_none() && dir.is_dir())
            .unwrap_or(dir);
        let builder = process.host_builder().agent(self.agent).exceptions(true);
        let host = builder.one_shot().inside_agent().audit_log(true).build();
        Ok((event, host.load(dir)?))
    }
}
