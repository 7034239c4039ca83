//! Why a component gave no answer, in words that say what to do.

use wasmtime::Trap;
use wasmtime::component::ResourceTableError;
use wasmtime_wasi::I32Exit;

use super::limiter::MAX_HANDLES;
use crate::files::MIB;
use crate::protocol::MAX_OUTPUT_BYTES;
use crate::text::excerpt;

/// The most of a guest's own text that a message quotes.
pub(super) const QUOTED_CHARS: usize = 2_000;

/// Why a component gave no answer. It reads as a clause: "it ran out of fuel ...".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(pub(super) String);

impl Failure {
    /// `what` went wrong, for the causes in `error`.
    pub(super) fn because(what: &str, error: &wasmtime::Error) -> Self {
        let causes = excerpt(&format!("{error:#}"), QUOTED_CHARS);
        Self(format!("{what}: {causes}"))
    }

    /// The policy returned an error.
    pub(super) fn reported(error: &str) -> Self {
        let error = excerpt(error, QUOTED_CHARS);
        Self(format!("it reported an error: {error}"))
    }

    pub(super) fn missing_function(interface: &str, function: &str) -> Self {
        Self(format!(
            "its export {interface} has no function `{function}`"
        ))
    }

    /// Explains the error that ended a call with a budget of `fuel`.
    pub(super) fn of_call(error: &wasmtime::Error, fuel: u64) -> Self {
        if let Some(ours) = error.downcast_ref::<Self>() {
            return ours.clone();
        }
        // Wasmtime has no public type for two of its limits.
        let cause = error.root_cause().to_string();
        Self(match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => {
                let units = if fuel == 1 { "unit" } else { "units" };
                format!("it ran out of fuel after {fuel} {units}; raise `fuel` if it needs more")
            }
            _ if cause.contains("allocated for hostcalls") => format!(
                "its answer, or what it passed to WASI, is over the limit of {} MiB",
                MAX_OUTPUT_BYTES / MIB
            ),
            _ if cause.contains("handle limit")
                || matches!(error.downcast_ref(), Some(ResourceTableError::Full)) =>
            {
                format!("it held more than the limit of {MAX_HANDLES} handles")
            }
            _ => match error.downcast_ref() {
                Some(I32Exit(code)) => format!("it exited with code {code} instead of answering"),
                None => {
                    let cause = cause.trim_start_matches("wasm trap: ");
                    format!("it trapped: {}", excerpt(cause, QUOTED_CHARS))
                }
            },
        })
    }

    /// Adds the end of the guest's stderr, where the message of a panic is.
    pub(super) fn with_stderr(self, stderr: &str) -> Self {
        // A guest cannot see the user's variables, so Rust's advice to set one would mislead.
        let lines = stderr.lines();
        let lines = lines.filter(|line| !line.starts_with("note: run with `RUST_BACKTRACE"));
        match lines.collect::<Vec<_>>().join("\n").trim() {
            "" => self,
            stderr => Self(format!("{self}. Its stderr: {stderr}")),
        }
    }
}
