//! Why a hook could not be trusted, disabled or enabled.

use std::fmt;

use serde::Serialize;

use crate::diagnostic::{ConfigError, ConfigErrorKind};
use crate::trust::CommitError;

/// Why a hook could not be trusted, disabled or enabled. Its text says what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TrustError {
    kind: TrustErrorKind,
    message: String,
}

/// The cause of a [`TrustError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TrustErrorKind {
    /// No hook has that key.
    NoSuchHook,
    /// The key fits several different hooks.
    Ambiguous,
    /// The hook has changed since it was shown. Show it again.
    Changed,
    /// This is not the user's to change here: for example, the hook is managed.
    NotAllowed,
    /// The hook's component cannot be read, does not load, or rejects its settings.
    Component,
    /// A configuration file has an error, or a rule fails its own examples.
    Config,
    /// The trust store cannot be found, read or written.
    Store,
}

impl TrustError {
    pub(super) fn new(kind: TrustErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }

    /// The cause.
    pub fn kind(&self) -> TrustErrorKind {
        self.kind
    }
}

impl From<ConfigError> for TrustError {
    fn from(error: ConfigError) -> Self {
        match error.kind() {
            ConfigErrorKind::TrustStore => Self::new(TrustErrorKind::Store, error),
            _ => Self::new(TrustErrorKind::Config, error),
        }
    }
}

pub(super) fn store_error(error: impl Into<CommitError>) -> TrustError {
    TrustError::new(TrustErrorKind::Store, error.into())
}
