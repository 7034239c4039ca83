//! `hookbox hook`: its arguments, and the real stdin, stdout and processes for [`crate::hook`].

use std::ffi::OsString;
use std::io::{self, IsTerminal as _, Read as _, Write as _};
use std::path::PathBuf;
use std::process::{self, Command, ExitCode, Stdio};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{env, panic, thread};

use anyhow::bail;
use clap::Parser;

use super::options::{GlobalArgs, LoadArgs};
use super::{runtime, terminal};
use crate::agents::unguarded_agent_warning;
use crate::agents::wire::Stdout;
use crate::hook::{self, Delivery, DetachedTask, Process, Request};
use crate::host::HostBuilder;
use crate::platform;
use crate::protocol::MAX_EVENT_BYTES;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    load: LoadArgs,
    /// The event that the agent runs this for, in case its payload is unreadable
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Answer within this many seconds [default: just short of the agent's own timeout]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    deadline: Option<Duration>,
    /// Do nothing where an administrator's settings also send this event to hookbox
    #[arg(long)]
    unless_managed: bool,
    #[arg(long, hide = true, value_enum)]
    detached: Option<DetachedTask>,
}

/// Answer one event from an agent. `install` makes the agent run this command
#[derive(Debug, Parser)]
#[command(name = "hookbox hook", bin_name = "hookbox hook")]
struct HookCommand {
    #[command(flatten)]
    args: Args,
    #[command(flatten)]
    global: GlobalArgs,
}

/// Runs `hookbox hook ...` without building the other commands' parsers.
pub(super) fn main(args: impl Iterator<Item = OsString>) -> anyhow::Result<ExitCode> {
    match HookCommand::try_parse_from(args) {
        Ok(HookCommand { args, global }) => run(&args, &global),
        Err(help) if !help.use_stderr() => {
            help.print()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(usage) => {
            // An event that cannot be read has no name, and so it is blocked.
            let stdin = read_stdin().unwrap_or_default();
            // The exit code has to block even if stderr is closed.
            let _ = usage.print();
            if let Some(warning) = unguarded_agent_warning(&stdin) {
                terminal::print_to_stderr(warning);
                return Ok(ExitCode::SUCCESS);
            }
            Ok(hook::exit_code_for_usage_error(&stdin).into())
        }
    }
}

/// The warning for an agent that has started hookbox without its entry's arguments.
pub(super) fn warning_without_arguments() -> Option<&'static str> {
    // A script may have left stdin open, and is only waiting for the help.
    const PATIENCE: Duration = Duration::from_secs(2);
    let (sender, receiver) = mpsc::channel();
    let read = move || drop(sender.send(read_stdin()));
    thread::Builder::new().spawn(read).ok()?;
    unguarded_agent_warning(&receiver.recv_timeout(PATIENCE).ok()?.ok()?)
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    if io::stdin().is_terminal() {
        bail!("an agent calls this with an event on stdin: to try one, use `hookbox dispatch`");
    }
    let request = Request {
        agent: args.load.agent,
        event: args.event.clone(),
        project: global.project.clone(),
        deadline: args.deadline,
        unless_managed: args.unless_managed,
    };
    let process = ThisProcess { args, global };
    if let Some(task) = args.detached {
        task.run(&request, &process)?;
        return Ok(ExitCode::SUCCESS);
    }
    // Stderr can become a reason for the model, so a panic is reported only in the response.
    panic::set_hook(Box::new(|_| {}));
    deliver(hook::respond(&request, &process, |late| deliver(late)))
}

/// Prints the response and exits. If the watchdog calls this too, only the first call prints.
fn deliver(delivery: Delivery) -> ! {
    static ONE_RESPONSE: Mutex<()> = Mutex::new(());
    let _held_until_exit = ONE_RESPONSE.lock().unwrap_or_else(PoisonError::into_inner);
    let response = delivery.response;
    if let Some(text) = &response.stderr {
        terminal::print_to_stderr(text);
    }
    let printed = match &response.stdout {
        Stdout::Nothing => Ok(()),
        Stdout::Json(json) => terminal::print_json(json),
        Stdout::JsonLines(lines) => lines.iter().try_for_each(terminal::print_json),
        Stdout::Line(line) => terminal::print_line(line),
    };
    if let Err(error) = printed {
        terminal::print_to_stderr(&format!("hookbox: {error:#}"));
        process::exit(delivery.exit_code_if_unprinted.into());
    }
    process::exit(response.exit_code.into())
}

struct ThisProcess<'a> {
    args: &'a Args,
    global: &'a GlobalArgs,
}

impl Process for ThisProcess<'_> {
    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        read_stdin()
    }

    fn working_dir(&self) -> PathBuf {
        self.global.start_dir()
    }

    fn host_builder(&self) -> HostBuilder {
        self.args.load.builder(self.global)
    }

    /// Starts this command again, outside the agent's process group and with none of its pipes.
    fn detach(&self, task: DetachedTask, stdin: &str) -> io::Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command
            .args(env::args_os().skip(1))
            .arg(match task {
                DetachedTask::RunAsyncHooks => "--detached=run-async-hooks",
                DetachedTask::Compile => "--detached=compile",
            })
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        platform::isolate(&mut command);
        match command.spawn()?.stdin {
            Some(mut pipe) => pipe.write_all(stdin.as_bytes()),
            None => Ok(()),
        }
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> anyhow::Result<T> {
        runtime::block_on(async { Ok(work.await) })
    }
}

/// An event over the limit keeps its start, which names it, and is refused when it is decoded.
fn read_stdin() -> io::Result<Vec<u8>> {
    let stdin = io::stdin().lock();
    let mut bytes = Vec::with_capacity(4096);
    if !stdin.is_terminal() {
        stdin
            .take(MAX_EVENT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn seconds(text: &str) -> Result<Duration, String> {
    const DAY: f64 = 86_400.0;
    match text.parse() {
        Ok(seconds) if (0.001..=DAY).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("expected 0.001 to {DAY} seconds")),
    }
}
