//! Where something is written.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::ConfigError;

/// A place in a file. Its line is worked out only when a message needs it.
#[derive(Clone)]
pub(crate) struct Origin {
    file: Arc<FileText>,
    offset: Option<usize>,
}

struct FileText {
    path: PathBuf,
    text: String,
    line_ends: OnceLock<Vec<usize>>,
}

impl Origin {
    /// A file as a whole.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::with_text(path.into(), String::new())
    }

    pub fn with_text(path: PathBuf, text: String) -> Self {
        let file = Arc::new(FileText {
            path,
            text,
            line_ends: OnceLock::new(),
        });
        Self { file, offset: None }
    }

    /// The place that is `offset` bytes into the same file.
    pub fn at(&self, offset: usize) -> Self {
        Self {
            file: Arc::clone(&self.file),
            offset: Some(offset),
        }
    }

    pub fn file(&self) -> &Path {
        &self.file.path
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    /// Counted from 1.
    pub fn line(&self) -> Option<usize> {
        let offset = self.offset?;
        let find_ends = || self.text().match_indices('\n').map(|(at, _)| at).collect();
        let ends = self.file.line_ends.get_or_init(find_ends);
        Some(ends.partition_point(|end| *end < offset) + 1)
    }

    pub fn error(&self, message: impl fmt::Display) -> ConfigError {
        ConfigError::new(self.file(), self.line(), message)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file().display())?;
        if let Some(line) = self.line() {
            write!(f, ":{line}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
