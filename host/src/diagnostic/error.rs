//! The error for a file that cannot be used.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Diagnostic, DiagnosticCode, Effect};
use crate::text::excerpt;

/// A message may quote a name from the file, which can be as long as the file.
const MAX_MESSAGE_CHARS: usize = 1000;

/// What is wrong with a configuration file or the trust store, and where.
///
/// ```
/// use hookbox::{ConfigErrorKind, Host, Layer};
///
/// let host = Host::builder().discover(false).layer(Layer::text("hooks.toml", "[hooks")).build();
/// let error = host.load(".").unwrap_err();
/// assert_eq!((error.kind(), error.line()), (ConfigErrorKind::Syntax, Some(1)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    kind: ConfigErrorKind,
    file: PathBuf,
    line: Option<usize>,
    message: String,
}

/// Why a [`ConfigError`] occurred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConfigErrorKind {
    /// The file is missing, too large, not text, or closed to this user.
    Unreadable,
    /// The file cannot be written.
    Unwritable,
    /// The file is not valid TOML or JSON.
    Syntax,
    /// The file parses, but what it says is not valid configuration.
    Invalid,
    /// The trust store is damaged, inaccessible, or from a newer hookbox.
    TrustStore,
}

impl ConfigError {
    /// An error of the kind [`ConfigErrorKind::Invalid`].
    pub(crate) fn new(file: &Path, line: Option<usize>, message: impl fmt::Display) -> Self {
        Self {
            kind: ConfigErrorKind::Invalid,
            file: file.to_owned(),
            line,
            message: excerpt(&message.to_string(), MAX_MESSAGE_CHARS),
        }
    }

    pub(crate) fn unreadable(file: &Path, cause: impl fmt::Display) -> Self {
        Self::new(file, None, format_args!("cannot be read: {cause}"))
            .with_kind(ConfigErrorKind::Unreadable)
    }

    pub(crate) fn with_kind(mut self, kind: ConfigErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// Adds a sentence to the message.
    pub(crate) fn and(mut self, sentence: &str) -> Self {
        if !self.message.ends_with('?') {
            self.message.push('.');
        }
        self.message.push(' ');
        self.message.push_str(sentence);
        self
    }

    /// The same report as a diagnostic, for an error that does not stop hookbox from loading.
    pub(crate) fn to_diagnostic(&self, effect: Effect) -> Diagnostic {
        let code = match self.kind {
            ConfigErrorKind::Unreadable => DiagnosticCode::Unreadable,
            ConfigErrorKind::Unwritable => DiagnosticCode::Unwritable,
            ConfigErrorKind::Syntax => DiagnosticCode::Syntax,
            ConfigErrorKind::Invalid => DiagnosticCode::Invalid,
            ConfigErrorKind::TrustStore => DiagnosticCode::TrustStore,
        };
        Diagnostic {
            line: self.line,
            ..Diagnostic::new(code, effect, &self.message).in_file(&self.file)
        }
    }

    /// Why the error occurred.
    pub fn kind(&self) -> ConfigErrorKind {
        self.kind
    }

    /// The file that has the error.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The error's line, counted from 1, if it is known.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for ConfigError {}
