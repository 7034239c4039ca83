//! Reading lines from stdin and writing lines to stdout.
//!
//! A client that sends faster than it reads has to wait, which keeps memory use bounded.

use std::io::{self, BufWriter, Write as _};
use std::mem;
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

/// For answers that are given at once, even when running requests hold all other slots.
const SPARE_SLOTS: u32 = 64;

pub(super) enum Line {
    Complete(Vec<u8>),
    /// It was longer than [`MAX_LINE_BYTES`], and has been discarded.
    TooLong,
}

pub(super) struct Input {
    stdin: BufReader<Stdin>,
    /// What has been read of the current line.
    line: Vec<u8>,
    is_too_long: bool,
}

pub(super) struct Output {
    slots: Arc<Semaphore>,
    spare_slots: Arc<Semaphore>,
    outbox: mpsc::Sender<Outgoing>,
}

/// Sends the messages of one request. The request's slots are freed once this has been dropped and
/// its last message has been written.
#[derive(Clone)]
pub(super) struct Reply {
    outbox: mpsc::Sender<Outgoing>,
    slots: Arc<OwnedSemaphorePermit>,
}

struct Outgoing {
    line: String,
    _slots: Arc<OwnedSemaphorePermit>,
}

impl Input {
    pub fn on_stdin() -> Self {
        Self {
            stdin: BufReader::with_capacity(64 * 1024, tokio::io::stdin()),
            line: Vec::new(),
            is_too_long: false,
        }
    }

    /// The next line that is not blank. `None` if stdin is closed. It can be cancelled and called
    /// again.
    pub async fn next_line(&mut self) -> anyhow::Result<Option<Line>> {
        loop {
            let room = (MAX_LINE_BYTES + 1).saturating_sub(self.line.len());
            let mut stdin = (&mut self.stdin).take(room as u64);
            let read = stdin.read_until(b'\n', &mut self.line).await;
            read.context("cannot read stdin")?;
            let line = mem::take(&mut self.line);
            if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
                self.is_too_long = true;
            } else if mem::take(&mut self.is_too_long) || line.len() > MAX_LINE_BYTES {
                return Ok(Some(Line::TooLong));
            } else if line.is_empty() {
                return Ok(None);
            } else if !line.trim_ascii().is_empty() {
                return Ok(Some(Line::Complete(line)));
            }
        }
    }
}

impl Output {
    /// Also returns a channel that receives the error if writing to stdout ever fails.
    pub fn on_stdout() -> anyhow::Result<(Self, oneshot::Receiver<io::Error>)> {
        let (outbox, outgoing) = mpsc::channel();
        let (report, failed) = oneshot::channel();
        // Writing has its own thread, so that a client that stops reading cannot stall the workers
        // that enforce deadlines.
        let writer = move || write_lines(&outgoing, report);
        let thread = std::thread::Builder::new().spawn(writer);
        thread.context("cannot start a thread")?;
        let output = Self {
            slots: Arc::new(Semaphore::new(SLOTS as usize)),
            spare_slots: Arc::new(Semaphore::new(SPARE_SLOTS as usize)),
            outbox,
        };
        Ok((output, failed))
    }

    /// Waits until there are free slots for a request of `size` bytes.
    pub async fn reserve(&self, size: usize) -> anyhow::Result<Reply> {
        self.reply(&self.slots, 1 + size / SLOT_BYTES).await
    }

    /// Waits only if the client does not read its answers.
    pub async fn reserve_spare(&self) -> anyhow::Result<Reply> {
        self.reply(&self.spare_slots, 1).await
    }

    pub async fn wait_until_all_answered(&self) {
        // The semaphores are never closed.
        let _ = self.slots.acquire_many(SLOTS).await;
        let _ = self.spare_slots.acquire_many(SPARE_SLOTS).await;
    }

    async fn reply(&self, slots: &Arc<Semaphore>, needed: usize) -> anyhow::Result<Reply> {
        let slots = slots.clone().acquire_many_owned(needed.try_into()?);
        Ok(Reply {
            slots: Arc::new(slots.await?),
            outbox: self.outbox.clone(),
        })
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
