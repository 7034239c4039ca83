//! End-to-end tests, through the real program and the public library.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod adapters;
mod add;
mod allow;
mod architecture;
mod audit;
mod authoring;
mod ax_code;
mod check;
mod codex_outputs;
mod command_hooks;
mod commands;
mod configuration;
mod cookbook;
mod cursor;
mod discovery;
mod dispatch;
mod doctor;
mod examples;
mod hook;
mod import;
mod init;
mod install;
mod library;
mod limits;
mod load;
mod machine;
mod mcp;
mod pack_entries;
mod package;
mod packs;
mod policy_cases;
mod project_tests;
mod readme;
mod reference;
mod released;
mod rules;
mod sandbox;
mod serve;
mod shipping;
mod signing;
mod snapshots;
mod spill;
mod state;
mod support;
mod team;
mod trust;
