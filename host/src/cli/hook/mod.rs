//! `hookbox hook`: what an agent calls. Whatever happens, it ends in one deliberate answer.

mod errand;

use std::ffi::OsString;
use std::io::{self, IsTerminal as _, Read as _};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context as _, bail};
use clap::{Parser, ValueEnum as _};

use self::errand::Errand;
use super::options::{GlobalArgs, LoadArgs, settings};
use super::{runtime, terminal};
use crate::agents::wire::{self, Answer};
use crate::protocol::MAX_EVENT_BYTES;
use crate::{Agent, Event, EventKind, Hooks};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    load: LoadArgs,
    /// The event that this line is registered for, in case its payload is unreadable
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Answer within this many seconds [default: just short of the agent's own timeout]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    deadline: Option<Duration>,
    /// Do nothing where an administrator's settings also send this event to hookbox
    #[arg(long)]
    unless_managed: bool,
    #[arg(long, hide = true, value_enum)]
    detached: Option<Errand>,
}

/// Answer one event as an agent's command hook
#[derive(Debug, Parser)]
#[command(name = "hookbox hook", bin_name = "hookbox hook")]
struct Alone {
    #[command(flatten)]
    args: Args,
    #[command(flatten)]
    global: GlobalArgs,
}

/// The event's name, from the moment that it is known. The watchdog reads it too.
static EVENT: OnceLock<String> = OnceLock::new();

/// Runs `hookbox hook ...` without building the other commands' parsers.
pub(super) fn main(args: impl Iterator<Item = OsString>) -> anyhow::Result<ExitCode> {
    match Alone::try_parse_from(args) {
        Ok(Alone { args, global }) => run(&args, &global),
        Err(help) if !help.use_stderr() => Ok(help.print().map(|()| ExitCode::SUCCESS)?),
        Err(usage) => {
            // A mistyped line is a broken guard, and its agent is not known.
            let stdin = read_stdin().unwrap_or_default();
            let mut agents = Agent::value_variants().iter();
            let name = agents.find_map(|agent| wire::event_name(*agent, &stdin));
            let guards = |name| EventKind::from_name(name).is_some_and(|kind| kind.rules().guards);
            usage.print()?;
            Ok(ExitCode::from(
                1 + u8::from(name.as_deref().is_none_or(guards)),
            ))
        }
    }
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    if io::stdin().is_terminal() {
        bail!("an agent calls this with an event on stdin: to try one, use `hookbox dispatch`");
    }
    if let Some(errand) = args.detached {
        return errand.run(args, global).map(|()| ExitCode::SUCCESS);
    }

    let agent = args.load.agent;
    // A misspelt name would make a guarding event look like one that may fail open.
    let registered = (args.event.clone()).filter(|name| EventKind::from_name(name).is_some());
    let fail = move |cause: &str| {
        let name = registered.as_ref().or(EVENT.get());
        wire::failure(agent, name.map(String::as_str), cause)
    };
    watch(args.limit(args.event.as_deref()), fail.clone());
    // Stderr can become a reason for the model, so a panic is reported once, in the answer.
    panic::set_hook(Box::new(|_| {}));
    let answer = panic::catch_unwind(AssertUnwindSafe(|| answer(args, global, started)));
    deliver(&match answer {
        Ok(Ok(answer)) => answer,
        Ok(Err(error)) => fail(&format!("{error:#}")),
        Err(panic) => {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(panic.downcast_ref::<&str>().copied());
            fail(&format!("it panicked: {}", message.unwrap_or_default()))
        }
    })
}

fn answer(args: &Args, global: &GlobalArgs, started: Instant) -> anyhow::Result<Answer> {
    let agent = args.load.agent;
    let stdin = read_stdin().context("cannot read the event")?;
    if let Some(name) = wire::event_name(agent, &stdin) {
        EVENT.get_or_init(|| name);
    }
    let (event, hooks) = args.load(stdin, global)?;
    let session = hooks.open_session()?;
    if event
        .text("session_id")
        .is_some_and(|id| id == wire::PROBE_SESSION)
    {
        terminal::say!("{}", wire::PROBE_ANSWER)?;
        return Ok(Answer::default());
    }
    if args.unless_managed && settings(agent, &hooks).managed_entry_gets(&event) {
        return Ok(Answer::default());
    }
    let mut plan = hooks.plan(&event);
    if !plan.background.is_empty()
        && let Err(error) = Errand::RunAsyncHooks.detach(&event)
    {
        let warning = format!("hookbox could not start its `async` hooks: {error}");
        plan.warnings.push(warning);
    }

    // Hooks are ended a little early, which leaves time to merge what they said.
    let limit = args.limit(Some(&event.name()));
    let deadline = started + limit - (limit / 10).min(Duration::from_secs(1));
    let components = plan.foreground.iter().filter(|hook| hook.wasm().is_some());
    let components = components.count();
    let is_batch = !event.batch().is_empty();
    let only_components = components == plan.foreground.len() && !is_batch;
    let work = session.execute(plan, &event, &|_| {}, Some(deadline.into()));
    let outcome = match only_components {
        true => runtime::block_on_components(work)?,
        false => runtime::block_on(async { Ok(work.await) })?,
    };
    if (components > 0 || is_batch) && Instant::now() >= deadline {
        // The next call tries again, and this one has said that a compile was cut short.
        let _ = Errand::Compile.detach(&event);
    }
    let answer = wire::encode(agent, Some(&event), &outcome);
    // The process is about to exit, which is quicker than taking an engine apart.
    std::mem::forget((session, hooks));
    Ok(answer)
}

impl Args {
    /// How long hookbox may take over the event called `name`.
    fn limit(&self, name: Option<&str>) -> Duration {
        self.deadline.unwrap_or_else(|| {
            let patience = wire::patience(self.load.agent, name.and_then(EventKind::from_name));
            patience - (patience / 6).min(Duration::from_secs(5))
        })
    }

    fn load(&self, stdin: Vec<u8>, global: &GlobalArgs) -> anyhow::Result<(Event, Hooks)> {
        let agent = self.load.agent;
        // Claude Code's own directory follows the model's `cd`.
        let dir = env::var_os("CLAUDE_PROJECT_DIR")
            .filter(|dir| agent == Agent::ClaudeCode && global.project.is_none() && !dir.is_empty())
            .map_or_else(|| global.start_dir(), PathBuf::from);
        let event = wire::decode(agent, stdin, &dir)?;
        let host = self.load.builder(global).one_shot().inside_agent();
        Ok((event, host.audit_log(true).build().load(dir)?))
    }
}

/// An event over the limit keeps its start, which names it, and is refused when it is decoded.
fn read_stdin() -> io::Result<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    let mut bytes = Vec::with_capacity(4096);
    if !stdin.is_terminal() {
        (&mut stdin)
            .take(MAX_EVENT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Answers at `limit` if nothing else has: stdin may never close, or a file system hang.
fn watch(limit: Duration, fail: impl Fn(&str) -> Answer + Send + 'static) {
    // Without the thread, hooks still end at their own deadline.
    let _ = thread::Builder::new()
        .stack_size(128 * 1024)
        .spawn(move || {
            thread::sleep(limit);
            deliver(&fail(&format!(
                "it had no answer after {} s",
                limit.as_secs_f64()
            )));
        });
}

fn deliver(answer: &Answer) -> ! {
    static ONE_ANSWER: Mutex<()> = Mutex::new(());
    let _held_to_the_end = ONE_ANSWER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(text) = &answer.stderr {
        terminal::print_to_stderr(text);
    }
    if let Some(Err(error)) = answer.stdout.as_ref().map(terminal::print_json) {
        // The answer may have been a refusal, and silence would be taken for no objection.
        terminal::complain("hookbox", format_args!("{error:#}"));
        let guards = EVENT.get().and_then(|name| EventKind::from_name(name));
        process::exit(1 + i32::from(guards.is_none_or(|kind| kind.rules().guards)));
    }
    process::exit(if answer.refuses { 2 } else { 0 })
}

fn seconds(text: &str) -> Result<Duration, String> {
    const DAY: f64 = 86_400.0;
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=DAY).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or(format!("expected 0.001 to {DAY} seconds"))
}
