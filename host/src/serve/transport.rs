//! Reading lines from stdin and writing lines to stdout.
//!
//! A client that sends faster than it reads has to wait, which keeps memory use bounded.

use std::io::{self, BufWriter, Write as _};
use std::sync::{Arc, mpsc};

use anyhow::Context as _;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, BufReader, Stdin};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::escape::json_line;
use crate::files::MIB;
use crate::protocol::MAX_EVENT_BYTES;

/// The largest event, and room for the request around it.
pub(super) const MAX_LINE_BYTES: usize = MAX_EVENT_BYTES + MIB;

/// An unanswered request holds one slot, and one more for each `SLOT_BYTES` of its size.
const SLOTS: u32 = 256;
const SLOT_BYTES: usize = MIB / 2;

pub(super) enum Line {
    Complete(Vec<u8>),
    /// It was longer than [`MAX_LINE_BYTES`], and has been discarded.
    TooLong,
}

pub(super) struct Transport {
    stdin: BufReader<Stdin>,
    slots: Arc<Semaphore>,
    outbox: mpsc::Sender<Outgoing>,
}

/// Sends the messages of one request. The request's slots are freed once this has been dropped and
/// its last message has been written.
pub(super) struct Reply {
    outbox: mpsc::Sender<Outgoing>,
    slots: Arc<OwnedSemaphorePermit>,
}

struct Outgoing {
    line: String,
    _slots: Arc<OwnedSemaphorePermit>,
}

impl Transport {
    /// Also returns a channel that receives the error if writing to stdout ever fails.
    pub fn on_stdio() -> anyhow::Result<(Self, oneshot::Receiver<io::Error>)> {
        let (outbox, outgoing) = mpsc::channel();
        let (report, failed) = oneshot::channel();
        // Writing has its own thread, so that a client that stops reading cannot stall the workers
        // that enforce deadlines.
        let writer = move || write_lines(&outgoing, report);
        let thread = std::thread::Builder::new().spawn(writer);
        thread.context("cannot start a thread")?;
        let transport = Self {
            stdin: BufReader::with_capacity(64 * 1024, tokio::io::stdin()),
            slots: Arc::new(Semaphore::new(SLOTS as usize)),
            outbox,
        };
        Ok((transport, failed))
    }

    /// The next line that is not blank, once there are free slots for it. `None` if stdin is closed.
    pub async fn receive(&mut self) -> anyhow::Result<Option<(Line, Reply)>> {
        let line = loop {
            let line = self.read_at_most(MAX_LINE_BYTES + 1).await?;
            if line.is_empty() {
                return Ok(None);
            } else if line.len() > MAX_LINE_BYTES {
                self.skip_rest_of(line).await?;
                break Line::TooLong;
            } else if !line.trim_ascii().is_empty() {
                break Line::Complete(line);
            }
        };
        let needed = match &line {
            Line::Complete(bytes) => 1 + bytes.len() / SLOT_BYTES,
            Line::TooLong => 1,
        };
        let slots = self.slots.clone().acquire_many_owned(needed.try_into()?);
        let reply = Reply {
            slots: Arc::new(slots.await?),
            outbox: self.outbox.clone(),
        };
        Ok(Some((line, reply)))
    }

    pub async fn wait_until_all_answered(&self) {
        // The semaphore is never closed.
        let _ = self.slots.acquire_many(SLOTS).await;
    }

    async fn read_at_most(&mut self, limit: usize) -> anyhow::Result<Vec<u8>> {
        let mut line = Vec::new();
        let mut stdin = (&mut self.stdin).take(limit as u64);
        let read = stdin.read_until(b'\n', &mut line).await;
        read.context("cannot read stdin").map(|_| line)
    }

    async fn skip_rest_of(&mut self, mut part: Vec<u8>) -> anyhow::Result<()> {
        while part.last().is_some_and(|byte| *byte != b'\n') {
            part = self.read_at_most(MIB).await?;
        }
        Ok(())
    }
}

impl Reply {
    pub fn send(&self, message: &impl Serialize) -> serde_json::Result<()> {
        let outgoing = Outgoing {
            line: json_line(message)?,
            _slots: self.slots.clone(),
        };
        // This fails only if the writing thread has stopped, and that thread reports why.
        let _ = self.outbox.send(outgoing);
        Ok(())
    }
}

fn write_lines(outgoing: &mpsc::Receiver<Outgoing>, report: oneshot::Sender<io::Error>) {
    let mut stdout = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    while let Ok(first) = outgoing.recv() {
        let batch: Vec<_> = std::iter::once(first).chain(outgoing.try_iter()).collect();
        let mut lines = batch.iter().map(|message| &message.line);
        let written = lines.try_for_each(|line| writeln!(stdout, "{line}"));
        if let Err(error) = written.and_then(|()| stdout.flush()) {
            // Report it before `batch` frees its slots, or the server could exit with success.
            let _ = report.send(error);
            return;
        }
    }
}
