//! The packs, run natively. `tests/packs.rs` at the top of the checkout runs them in the sandbox.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod accidents;
mod branches;
mod cases;
mod catalog;
mod guard_policy;
mod loops;
mod powershell;
mod properties;
mod redact;
mod reminders;
mod require_tests;
mod rules;
mod rules_cases;
mod secrets;
mod settings;
