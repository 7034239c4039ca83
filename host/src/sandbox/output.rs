//! A guest's stdout or stderr, kept in memory.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::AsyncWrite;
use tokio_util::bytes::Bytes;
use wasmtime_wasi::async_trait;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use super::Failure;
use super::failure::QUOTED_CHARS;
use crate::files::MIB;
use crate::protocol::MAX_OUTPUT_BYTES;
use crate::protocol::process::Captured;

/// How much of each stream is kept for the policy's author.
const PRINTS_BYTES: usize = 64 * 1024;

/// Writing past the limit ends the call. Wasmtime's own pipe would only refuse the write, and a
/// guest that ignores errors would run on to its deadline.
#[derive(Clone)]
pub(super) struct Output {
    name: &'static str,
    bytes: Arc<Mutex<Vec<u8>>>,
}

impl Output {
    pub fn new(name: &'static str) -> Self {
        let bytes = Arc::default();
        Self { name, bytes }
    }

    pub fn take(&self) -> Captured {
        Captured {
            bytes: mem::take(&mut self.bytes()),
            overflowed: false,
        }
    }

    pub fn copy(&self) -> Captured {
        Captured {
            bytes: self.bytes().clone(),
            overflowed: false,
        }
    }

    /// The start of the text. Unless it is empty, it ends with a line break.
    pub fn start(&self) -> String {
        let bytes = self.bytes();
        let mut text =
            String::from_utf8_lossy(&bytes[..bytes.len().min(PRINTS_BYTES)]).into_owned();
        if bytes.len() > PRINTS_BYTES {
            text.push('…');
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text
    }

    /// The end of the text, for quoting.
    pub fn tail(&self) -> String {
        let bytes = self.bytes();
        let start = bytes.len().saturating_sub(QUOTED_CHARS);
        let ellipsis = if start > 0 { "…" } else { "" };
        format!("{ellipsis}{}", String::from_utf8_lossy(&bytes[start..]))
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl OutputStream for Output {
    fn write(&mut self, more: Bytes) -> StreamResult<()> {
        let mut bytes = self.bytes();
        if bytes.len() + more.len() > MAX_OUTPUT_BYTES {
            let (limit, name) = (MAX_OUTPUT_BYTES / MIB, self.name);
            let message = format!("it wrote more than the limit of {limit} MiB to {name}");
            return Err(StreamError::Trap(Failure(message).into()));
        }
        bytes.extend_from_slice(&more);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 * 1024)
    }
}

#[async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 uses this, and it is not linked.
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}
