//! One hook and one event into one run.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Hooks;
use crate::config::{AxCommand, Handler, Hook, Mode, Source, Trust, WasmHandler};
use crate::handlers::{ax_code, command, mcp, wasm};
use crate::protocol::ax_code::Reader;
use crate::protocol::{Event, EventKind, Run, Verdict};
use crate::sandbox::Call;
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
pub(super) struct Runner {
    pub hooks: Hooks,
    pub mcp: mcp::Servers,
}

/// One pass of hooks over an event.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub kind: EventKind,
    pub event: &'a Event,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
    /// When the agent that hookbox runs in stops waiting.
    pub deadline: Option<Instant>,
    /// The event holds a rewritten input.
    pub rejudging: bool,
}

/// A run, with what the merge needs beside it.
#[derive(Debug)]
pub(super) struct Ran<'a> {
    pub hook: &'a Hook,
    pub run: Run,
    pub remark: Option<String>,
    pub ended: Instant,
}

/// A handler's verdict, and what a component adds to it.
pub(super) struct Handled {
    pub verdict: Verdict,
    fuel: Option<u64>,
    digest: Option<String>,
}

impl From<Verdict> for Handled {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            fuel: None,
            digest: None,
        }
    }
}

impl Pass<'_> {
    pub fn time_for(&self, hook: &Hook) -> Duration {
        let left = |deadline: Instant| {
            let left = deadline.saturating_duration_since(Instant::now());
            // Whole milliseconds, because it may appear in a message.
            Duration::new(left.as_secs(), left.subsec_millis() * 1_000_000)
        };
        self.deadline
            .map_or(hook.timeout, |deadline| left(deadline).min(hook.timeout))
    }

    /// Times `handler`, and reports it as the run of `hook`.
    pub async fn record<'h>(
        &self,
        hook: &'h Hook,
        handler: impl Future<Output = Handled>,
    ) -> Ran<'h> {
        let status_message = hook.status_message.as_deref();
        (self.progress)(Progress::Started {
            hook,
            status_message,
        });
        let started = Instant::now();
        let Handled {
            mut verdict,
            fuel,
            digest,
        } = handler.await;
        let ended = Instant::now();

        let (remark, note) = (verdict.remark.take(), verdict.note.take());
        let settled = verdict.settle(self.kind, hook.on_failure, |error| breakage(hook, error));
        let run = Run {
            key: hook.key.clone(),
            name: hook.name(),
            kind: hook.kind(),
            status: settled.status,
            decision: settled.decision,
            entries: settled.entries,
            duration: ended - started,
            fuel,
            digest,
            note,
            rejudged: self.rejudging,
            observed: hook.wasm().is_some_and(|wasm| wasm.mode == Mode::Observe),
            unrepeatable: hook.wasm().is_some_and(|wasm| !wasm.grants.repeatable()),
        };
        (self.progress)(Progress::Completed(&run));
        Ran {
            hook,
            run,
            remark,
            ended,
        }
    }
}

impl Runner {
    pub async fn run<'h>(&self, hook: &'h Hook, pass: Pass<'_>) -> Ran<'h> {
        pass.record(hook, self.handle(hook, pass)).await
    }

    /// Native handlers are boxed, as their large futures would otherwise be moved on every call of
    /// a component.
    pub async fn handle(&self, hook: &Hook, pass: Pass<'_>) -> Handled {
        let Hooks { host, dir, .. } = &self.hooks;
        match &hook.handler {
            Handler::Wasm(handler) => self.call_component(hook, handler, pass).await,
            Handler::Command(handler) => {
                let (event, timeout) = ((pass.kind, pass.event), pass.time_for(hook));
                Box::pin(command::run(handler, event, host.shell(), dir, timeout))
                    .await
                    .into()
            }
            Handler::Mcp(handler) => {
                let reach = mcp::Reach {
                    supplied: host.mcp_connections(),
                    configured: &self.hooks.config.mcp_servers,
                    dir,
                };
                let (event, timeout) = ((pass.kind, pass.event), pass.time_for(hook));
                Box::pin(self.mcp.run(handler, event, reach, timeout))
                    .await
                    .into()
            }
            Handler::AxCommand(entry) => {
                let mut reader = Reader::new(pass.kind);
                Box::pin(self.run_ax_command(hook, entry, pass, &mut reader)).await
            }
        }
    }

    pub async fn run_ax_command(
        &self,
        hook: &Hook,
        entry: &AxCommand,
        pass: Pass<'_>,
        reader: &mut Reader,
    ) -> Handled {
        let process = ax_code::run(entry, pass.event, &self.hooks.dir, pass.time_for(hook)).await;
        reader.judge(entry.rules, &process).into()
    }

    async fn call_component(&self, hook: &Hook, handler: &WasmHandler, pass: Pass<'_>) -> Handled {
        let Hooks { host, config, .. } = &self.hooks;
        let search = host.search();
        let code = match wasm::code(handler, search.dirs.cache.as_deref()) {
            Ok(code) => code,
            Err(error) => return Verdict::failed(error).into(),
        };
        let loading = host.sandbox().load(&code);
        let guest = match pass.deadline {
            Some(deadline) => timeout_at(deadline, loading).await,
            None => Ok(loading.await),
        };
        let (verdict, fuel) = match guest {
            Ok(Ok(guest)) => {
                let call = Call {
                    event: pass.event,
                    agent: search.agent,
                    project: &config.project,
                    home: search.dirs.home.as_deref(),
                    policy: handler.policy(),
                    settings: &handler.settings,
                    grants: &handler.grants,
                    limits: handler.limits,
                    timeout: pass.time_for(hook),
                };
                wasm::run(&guest, &handler.name(), pass.kind, call).await
            }
            Ok(Err(failure)) => (Verdict::failed(failure.to_string()), None),
            Err(_) => {
                let error = "it is still being compiled, in the background: try again in a moment";
                (Verdict::failed(error), None)
            }
        };
        let digest = Some(code.digest().to_string());
        Handled {
            verdict,
            fuel,
            digest,
        }
    }
}

/// The reason of a block that comes from a failure. The model reads it, and must not take it for
/// something to work around.
fn breakage(hook: &Hook, error: &str) -> String {
    let remedy = match (hook.trust, hook.source) {
        (Trust::Managed, _) => "An administrator can check it with `hookbox doctor`".into(),
        (_, Source::Supplied) => "A person can mend that entry".into(),
        _ => format!(
            "A person can check it with `hookbox doctor`, or pause it with \
             `hookbox disable {} --for 15m`",
            shell_word(&hook.key)
        ),
    };
    format!(
        "Blocked because the hook `{}` ({}) is broken, not by its verdict: {}. Tell the user \
         rather than working around it. {remedy}.",
        hook.name(),
        hook.origin,
        error.trim_end_matches('.')
    )
}
