//! A configuration file's text.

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
            Err(error) if is_absent(&error) => return Ok(None),
            Err(error) => return Err(ConfigError::unreadable(path, error)),
        };
        let text = text::decode(bytes)
            .map_err(|error| ConfigError::unreadable(path, format_args!("the file {error}")))?;
        Ok(Some(Self::new(path.to_owned(), text, format)))
    }

    /// TOML keeps a CRLF inside a multi-line string, where it would break a script. Codex's own
    /// files have to keep it, as their hashes do.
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

    /// The table at the top.
    pub fn parse(&self) -> Result<Node<'_>, ConfigError> {
        let root = syntax::parse(self.origin.text(), self.format)
            .map_err(|error| self.error(error).with_kind(ConfigErrorKind::Syntax))?;
        if !matches!(root.value, Shape::Table(_)) {
            let message = r#"the file must hold an object, such as {"hooks": {...}}"#;
            return Err(self.error(SpannedError::new(root.at, message)));
        }
        Ok(root)
    }

    pub fn error(&self, fault: SpannedError) -> ConfigError {
        match fault.at {
            Some(at) => self.origin.at(at).error(fault.message),
            None => self.origin.error(fault.message),
        }
    }
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
