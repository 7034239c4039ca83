//! Adding, removing, trusting, disabling and enabling hooks.
//!
//! Each operation starts from [`LoadedHooks`], and returns what it did. `library` offers trusting,
//! disabling and enabling to embedders.

#[cfg(feature = "cli")]
pub(crate) mod add;
pub(super) mod component;
mod error;
#[cfg(feature = "cli")]
pub(crate) mod fetch;
mod library;
#[cfg(feature = "cli")]
pub(crate) mod list;
mod loaded;
mod log;
#[cfg(feature = "cli")]
mod nested;
pub(crate) mod pause;
mod pending;
#[cfg(feature = "cli")]
pub(crate) mod remove;
mod rule_words;
#[cfg(feature = "cli")]
pub(crate) mod signers;
#[cfg(test)]
#[cfg(feature = "cli")]
mod tests;
#[cfg(feature = "cli")]
pub(crate) mod trust;

pub use error::{TrustError, TrustErrorKind};
#[cfg(feature = "cli")]
pub(crate) use loaded::LoadedHooks;
pub use pending::{PendingHook, PendingStatus};

/// How an operation gets a person's consent.
#[cfg(feature = "cli")]
pub(crate) trait Confirm {
    /// Shows `details`, and asks a question whose answer is yes or no.
    async fn confirm(&self, details: String, question: &'static str) -> anyhow::Result<bool>;
}
