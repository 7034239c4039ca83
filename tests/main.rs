//! End-to-end tests, through the real program and the public library.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod add;
mod audit;
mod ax_code;
mod codex_outputs;
mod commands;
mod configuration;
mod discovery;
mod dispatch;
mod doctor;
mod install;
mod library;
mod mcp;
mod sandbox;
mod serve;
mod shipping;
mod spill;
mod support;
mod trust;
