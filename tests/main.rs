//! End-to-end tests, through the real program and the public library.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod codex_outputs;
mod discovery;
mod shipping;
mod support;
