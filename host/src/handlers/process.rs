//! Running one process to its end, whatever it does with its pipes, signals and children.

use std::pin::pin;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWriteExt as _};
use tokio::process::Child;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::config::{DEPTH_VARIABLE, nesting_depth};
use crate::platform;
use crate::protocol::process::{Captured, Exit, Finished};

/// How long a child may hold the pipes of a hook that has exited. Output may still be on its way
/// through a `tee`, and a hook that said nothing may have left the answer to its child.
const LINGER_AFTER_ANSWER: Duration = Duration::from_millis(500);
const LINGER_AFTER_SILENCE: Duration = Duration::from_secs(3);

/// How long a hook may go on past the output limit. It may yet exit with a verdict that does not
/// depend on the flooded stream.
const FLOOD_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    /// Covers starting, writing, reading and waiting.
    pub timeout: Duration,
    /// How much of each stream is kept.
    pub output_bytes: usize,
    /// End a process that keeps writing past `output_bytes`.
    pub end_floods: bool,
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub process: Finished,
    /// The process exited, but a child of it held on to the pipes and was ended.
    pub left_child: bool,
}

/// Dropping the future ends the process and its whole group.
pub(crate) async fn run(mut command: Command, stdin: &[u8], bounds: Bounds) -> Ended {
    // Codex allows any timeout, but adding a huge one to an `Instant` would overflow.
    const DECADE: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);
    let deadline = Instant::now() + bounds.timeout.min(DECADE);
    command
        .env(
            DEPTH_VARIABLE,
            nesting_depth().saturating_add(1).to_string(),
        )
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    platform::isolate(&mut command);
    let mut command = tokio::process::Command::from(command);
    // In case the system cannot group it with its children.
    command.kill_on_drop(true);
    match command.spawn() {
        Ok(child) => supervise(child, stdin, bounds, deadline).await,
        Err(error) => Ended {
            process: Finished::without_output(Exit::NotStarted(why_not_started(
                command.as_std(),
                &error,
            ))),
            left_child: false,
        },
    }
}

async fn supervise(mut child: Child, input: &[u8], bounds: Bounds, deadline: Instant) -> Ended {
    let mut group = ProcessGroup::of(&child);
    let stdin = child.stdin.take();
    let mut stdout = Stream::new(child.stdout.take(), bounds.output_bytes);
    let mut stderr = Stream::new(child.stderr.take(), bounds.output_bytes);
    let overflow = Notify::new();

    let mut write = pin!(async {
        if let Some(mut stdin) = stdin {
            // A hook may close its input without reading it.
            let _ = stdin.write_all(input).await;
        }
        std::future::pending::<()>().await;
    });
    let flood = async {
        overflow.notified().await;
        sleep(FLOOD_GRACE).await;
    };
    let drain_for_ever = async {
        tokio::join!(stdout.drain(&overflow), stderr.drain(&overflow), &mut write);
    };
    let exit = tokio::select! {
        biased;
        status = child.wait() => status.map_or_else(|error| Exit::NotStarted(error.to_string()), exit_of),
        () = sleep_until(deadline) => Exit::TimedOut(bounds.timeout),
        () = flood, if bounds.end_floods => Exit::Flooded,
        () = drain_for_ever => Exit::Flooded,
    };

    let mut left_child = false;
    if matches!(exit, Exit::Code(_) | Exit::Signal(_)) {
        let exited = Instant::now();
        for linger in [LINGER_AFTER_ANSWER, LINGER_AFTER_SILENCE] {
            // What it wrote just before the deadline still has to be read.
            let last_moment = deadline.max(exited + Duration::from_millis(10));
            let drained = timeout_at(last_moment.min(exited + linger), async {
                tokio::select! {
                    _ = async { tokio::join!(stdout.drain(&overflow), stderr.drain(&overflow)) } => {}
                    () = &mut write => {}
                }
            });
            left_child = drained.await.is_err();
            if !left_child || exit != Exit::Code(0) || !stdout.captured.bytes.is_empty() {
                break;
            }
        }
        if !left_child {
            // A child that closed the pipes was started to run in the background, so it is left alone.
            group.0 = None;
        }
    }
    let process = Finished {
        exit,
        stdout: stdout.captured,
        stderr: stderr.captured,
    };
    Ended {
        process,
        left_child,
    }
}

fn exit_of(status: ExitStatus) -> Exit {
    match platform::exit_signal(status) {
        Some(signal) => Exit::Signal(signal),
        None => Exit::Code(status.code().unwrap_or(1)),
    }
}

/// The system gives the same error for a missing program and a missing directory.
pub(super) fn why_not_started(command: &Command, error: &std::io::Error) -> String {
    match command.get_current_dir().filter(|dir| !dir.is_dir()) {
        Some(dir) => format!("its directory {} does not exist", dir.display()),
        None => format!("{}: {error}", command.get_program().display()),
    }
}

/// Ends a process group when dropped.
pub(crate) struct ProcessGroup(Option<platform::ProcessTree>);

impl ProcessGroup {
    pub fn of(child: &Child) -> Self {
        Self(platform::ProcessTree::of(child))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(tree) = &self.0 {
            tree.kill();
        }
    }
}

struct Stream<R> {
    /// `None` once the stream has ended.
    pipe: Option<R>,
    captured: Captured,
    limit: usize,
}

impl<R: AsyncRead + Unpin> Stream<R> {
    fn new(pipe: Option<R>, limit: usize) -> Self {
        Self {
            pipe,
            captured: Captured::default(),
            limit,
        }
    }

    /// Reads to the end, dropping what is past the limit. It can be cancelled and called again.
    async fn drain(&mut self, overflow: &Notify) {
        const CHUNK: usize = 16 * 1024;
        let bytes = &mut self.captured.bytes;
        while let Some(pipe) = &mut self.pipe {
            bytes.reserve(CHUNK);
            if !matches!(pipe.read_buf(bytes).await, Ok(1..)) {
                self.pipe = None;
            }
            if bytes.len() > self.limit {
                bytes.truncate(self.limit);
                self.captured.overflowed = true;
                overflow.notify_one();
            }
        }
    }
}
