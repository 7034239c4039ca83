//! What hookbox reports about its configuration: errors, warnings, and the places they refer to.

mod code;
mod error;
mod origin;

use std::fmt;
use std::path::{Path, PathBuf};

pub use code::{DiagnosticCode, Effect};
pub use error::{ConfigError, ConfigErrorKind};
pub(crate) use origin::Origin;

/// Something that the user should know about their hooks: what is wrong, where, and what to do.
///
/// Programs should act on [`code`](Self::code) and [`effect`](Self::effect). The wording is for
/// people, and may change in any release. `Display` gives `FILE:LINE: message: fix`.
///
/// ```
/// use hookbox::{DiagnosticCode, Effect, Host, Layer};
///
/// let layer = Layer::text("hooks.toml", "[[hooks.PreToolUs]]");
/// let hooks = Host::builder().discover(false).layer(layer).build().load(".")?;
///
/// let diagnostic = hooks.diagnostics().next().unwrap();
/// assert_eq!(diagnostic.code(), DiagnosticCode::UnknownEvent);
/// assert_eq!(diagnostic.effect(), Effect::HooksSkipped);
/// assert_eq!(diagnostic.line(), Some(1));
/// # Ok::<(), hookbox::ConfigError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    code: DiagnosticCode,
    effect: Effect,
    file: Option<PathBuf>,
    line: Option<usize>,
    hook: Option<String>,
    message: String,
    fix: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(code: DiagnosticCode, effect: Effect, message: impl fmt::Display) -> Self {
        Self {
            code,
            effect,
            file: None,
            line: None,
            hook: None,
            message: message.to_string(),
            fix: None,
        }
    }

    pub(crate) fn at(mut self, origin: &Origin) -> Self {
        self.line = origin.line();
        self.in_file(origin.file())
    }

    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file = Some(file.to_owned());
        self
    }

    pub(crate) fn for_hook(mut self, key: &str) -> Self {
        self.hook = Some(key.to_owned());
        self
    }

    pub(crate) fn with_fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    /// The same report as an error, for a place where it cannot be tolerated.
    pub(crate) fn to_error(&self) -> ConfigError {
        let message = match &self.fix {
            Some(fix) => format!("{}: {fix}", self.message),
            None => self.message.clone(),
        };
        ConfigError::new(self.file().unwrap_or(Path::new("")), self.line, message)
    }

    /// What kind of thing is wrong.
    pub fn code(&self) -> DiagnosticCode {
        self.code
    }

    /// What it means for the hooks that run.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// The file or directory that it is about, if there is one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The [key](crate::Hook::key) of the hook that it is about, if it is about one hook.
    pub fn hook(&self) -> Option<&str> {
        self.hook.as_deref()
    }

    /// What is wrong, in words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it, unless the message already says so.
    pub fn fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        f.write_str(&self.message)?;
        if let Some(fix) = &self.fix {
            write!(f, ": {fix}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_has_only_the_parts_that_are_known() {
        let bare = Diagnostic::new(DiagnosticCode::Invalid, Effect::Advisory, "it is odd");
        assert_eq!(bare.to_string(), "it is odd");

        let in_file = bare.clone().in_file(Path::new("a.toml"));
        assert_eq!(in_file.to_string(), "a.toml: it is odd");

        let second_line = Origin::with_text("a.toml".into(), "x\r\ny\n".into()).at(3);
        let full = bare.at(&second_line).for_hook("key").with_fix("remove it");
        assert_eq!(full.to_string(), "a.toml:2: it is odd: remove it");
        assert_eq!(full.to_error().to_string(), full.to_string());
    }

    #[test]
    fn an_error_keeps_its_kind_and_place_as_a_diagnostic() {
        let error = ConfigError::new(Path::new("a.toml"), Some(3), "not valid TOML")
            .with_kind(ConfigErrorKind::Syntax);
        let diagnostic = error.to_diagnostic(Effect::HooksSkipped);
        assert_eq!(diagnostic.code(), DiagnosticCode::Syntax);
        assert_eq!(diagnostic.line(), Some(3));
        assert_eq!(diagnostic.to_string(), error.to_string());
    }
}
