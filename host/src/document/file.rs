//! A configuration file, read and decoded.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::syntax;
use super::tree::{Format, Node, Shape, SpannedError};
use crate::diagnostic::{ConfigError, ConfigErrorKind, Origin};
use crate::files::MIB;
use crate::{files, text};

pub(crate) const MAX_CONFIG_BYTES: usize = 4 * MIB;

pub(crate) struct Document {
    pub origin: Origin,
    pub format: Format,
}

impl Document {
    pub fn new(path: PathBuf, text: String, format: Format) -> Self {
        let origin = Origin::with_text(path, text);
        Self { origin, format }
    }

    /// `None` where there is no such file.
    pub fn read(path: &Path, format: Format) -> Result<Option<Self>, ConfigError> {
        let bytes = match files::read(path, MAX_CONFIG_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(&error) => {
                tracing::debug!(file = ?path, "no such file");
                return Ok(None);
            }
            Err(error) => return Err(ConfigError::unreadable(path, error)),
        };
        tracing::debug!(file = ?path, bytes = bytes.len(), "read a file");
        let text = text::decode(bytes)
            .map_err(|error| ConfigError::unreadable(path, format_args!("the file {error}")))?;
        Ok(Some(Self::new(path.to_owned(), text, format)))
    }

    /// Turns CRLF into LF. TOML keeps a CRLF inside a multi-line string, where it would break a
    /// script. This is not for an agent's files, because the agent hashes the text as it is.
    pub fn with_plain_line_ends(self) -> Self {
        let text = self.origin.text();
        if !text.contains('\r') {
            return self;
        }
        Self::new(self.path().into(), text.replace("\r\n", "\n"), self.format)
    }

    pub fn path(&self) -> &Path {
        self.origin.file()
    }

    /// Parses the text into its top-level table.
    pub fn parse(&self) -> Result<Node<'_>, ConfigError> {
        let root = syntax::parse(self.origin.text(), self.format)
            .map_err(|error| self.error(error).with_kind(ConfigErrorKind::Syntax))?;
        if !matches!(root.value, Shape::Table(_)) {
            let message = r#"the file must hold an object, such as {"hooks": {...}}"#;
            return Err(self.error(SpannedError::new(root.at, message)));
        }
        Ok(root)
    }

    pub fn error(&self, error: SpannedError) -> ConfigError {
        match error.at {
            Some(at) => self.origin.at(at).error(error.message),
            None => self.origin.error(error.message),
        }
    }
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
