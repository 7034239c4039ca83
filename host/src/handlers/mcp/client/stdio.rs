//! A server that is a child process.

use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::AsyncReadExt as _;
use tokio::process::{Child, ChildStderr};
use tokio::time::{sleep, timeout};

use super::connection::{CLOSE_TIMEOUT, Connection, Handshake, LAST_MESSAGE_WAIT};
use super::environment;
use crate::config::StdioServer;
use crate::handlers::process::{ProcessGroup, why_not_started};
use crate::platform;
use crate::protocol::MAX_OUTPUT_BYTES;
use crate::protocol::process::with_stderr;

const KEPT_STDERR_BYTES: usize = 4096;

/// Runs the server until it dies or `connection` is told to stop. Dropping the future ends its group.
pub(super) async fn run(
    connection: &Connection,
    server: &StdioServer,
    dir: &Path,
    startup: Duration,
) -> Result<(), String> {
    let first = run_once(connection, server, dir, Handshake::Discover, startup).await;
    if !connection.is_starting() {
        return first;
    }
    // Servers on older SDKs crash on a method that they do not know.
    run_once(connection, server, dir, Handshake::Initialize, startup).await
}

/// Leaves `connection` starting only if the server could not be started, or went away during the
/// handshake.
async fn run_once(
    connection: &Connection,
    server: &StdioServer,
    dir: &Path,
    handshake: Handshake,
    startup: Duration,
) -> Result<(), String> {
    let mut command = tokio::process::Command::from(command(server, dir));
    let mut child = command.spawn().map_err(|error| {
        format!(
            "could not be started: {}",
            why_not_started(command.as_std(), &error)
        )
    })?;
    let group = ProcessGroup::of(&child);
    let (stdout, stdin) = child
        .stdout
        .take()
        .zip(child.stdin.take())
        .ok_or("has no pipes")?;
    let transport = AsyncRwTransport::new(stdout, stdin).with_max_line_length(MAX_OUTPUT_BYTES);
    let mut stderr = StderrTail {
        pipe: child.stderr.take(),
        bytes: Vec::new(),
    };

    let served = tokio::select! {
        served = connection.serve(transport, handshake, startup) => served,
        () = async {
            exit_of(&mut child, &mut stderr).await;
            sleep(LAST_MESSAGE_WAIT).await;
        } => Ok(()),
    };
    if served.is_err() || !connection.is_starting() {
        connection.closing();
    }
    let exit = timeout(CLOSE_TIMEOUT, exit_of(&mut child, &mut stderr)).await;
    drop(group);
    // Either wait could last for ever: the process may be stuck in the kernel, and a process
    // outside its group may hold the pipe.
    let _ = timeout(CLOSE_TIMEOUT, child.wait()).await;
    let _ = timeout(LAST_MESSAGE_WAIT, stderr.drain()).await;

    let cause = match (served, exit.ok().flatten()) {
        (Err(cause), _) => cause,
        (_, Some(status)) => match platform::exit_signal(status) {
            Some(signal) => format!("was killed by signal {signal}"),
            None => format!("exited with code {}", status.code().unwrap_or(1)),
        },
        (_, None) => "was disconnected".into(),
    };
    Err(with_stderr(cause, &String::from_utf8_lossy(&stderr.bytes)))
}

fn command(server: &StdioServer, dir: &Path) -> Command {
    let path = server.env.get("PATH").map(String::as_str);
    let mut command = Command::new(platform::find_program(server.command.as_ref(), path));
    environment::reduce(&mut command, &server.env_vars);
    command
        .args(&server.args)
        .current_dir(
            server
                .cwd
                .as_ref()
                .map_or_else(|| dir.to_owned(), |cwd| dir.join(cwd)),
        )
        .envs(&server.env)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    platform::isolate(&mut command);
    command
}

/// Reads stderr meanwhile, as a server would stall on a full pipe.
async fn exit_of(child: &mut Child, stderr: &mut StderrTail) -> Option<ExitStatus> {
    tokio::select! {
        status = child.wait() => status.ok(),
        () = stderr.drain() => child.wait().await.ok(),
    }
}

/// The end of what a server has written to stderr, where the cause of a crash usually is.
struct StderrTail {
    /// `None` once the stream has ended.
    pipe: Option<ChildStderr>,
    bytes: Vec<u8>,
}

impl StderrTail {
    /// It can be cancelled and called again.
    async fn drain(&mut self) {
        while let Some(pipe) = &mut self.pipe {
            self.bytes.reserve(KEPT_STDERR_BYTES);
            if !matches!(pipe.read_buf(&mut self.bytes).await, Ok(1..)) {
                self.pipe = None;
            }
            self.bytes
                .drain(..self.bytes.len().saturating_sub(KEPT_STDERR_BYTES));
        }
    }
}
