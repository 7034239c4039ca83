//! An argument, after expansion.

use std::fmt;
use std::sync::Arc;

use super::UNKNOWN;
use super::syntax::{Span, name_length};

/// Text as a program would receive it: without quotes, and with braces, `~` and what the script
/// itself assigned expanded. A glob stays as written.
///
/// ```
/// use hookbox_sdk::Event;
///
/// let script = Event::bash(r#"dir=~/logs; tail "$dir"/*.log "+$LINES""#).shell().unwrap();
/// let [logs, lines] = script.commands()[0].args() else { panic!() };
/// assert!(logs == "/home/dev/logs/*.log" && logs.is_glob());
/// assert!(lines.as_str().starts_with('+') && !lines.is_known());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub(crate) text: Arc<str>,
    pub(crate) glob: bool,
    /// The commands whose output it holds, by their index in the script.
    pub(crate) sources: Vec<usize>,
    /// Where it is written in the call's own text.
    pub(super) span: Option<Span>,
}

impl Word {
    /// The text, with [`UNKNOWN`] for what cannot be known.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether all of the text is known.
    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether it is a pattern, which stands for the files that match it.
    pub fn is_glob(&self) -> bool {
        self.glob
    }

    pub(crate) fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            glob: false,
            sources: Vec::new(),
            span: None,
        }
    }

    pub(crate) fn unknown() -> Self {
        Self::new(UNKNOWN.encode_utf8(&mut [0; 4]))
    }

    pub(crate) fn is_wholly_unknown(&self) -> bool {
        self.text.strip_prefix(UNKNOWN) == Some("")
    }

    /// Other text from the same place.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self {
            text: text.into(),
            glob: self.glob,
            sources: self.sources.clone(),
            span: None,
        }
    }

    /// The name and the value, if it is `NAME=value`.
    pub(super) fn as_assignment(&self) -> Option<(&str, Self)> {
        let (name, rest) = self.text.split_at(name_length(&self.text));
        let value = rest.strip_prefix('=').filter(|_| !name.is_empty())?;
        Some((name, self.with_text(value)))
    }

    pub(crate) fn join(words: &[Self], separator: &str) -> Self {
        if let [only] = words {
            return only.clone();
        }
        let texts: Vec<_> = words.iter().map(Self::as_str).collect();
        let mut sources: Vec<_> = words.iter().flat_map(|it| &it.sources).copied().collect();
        sources.dedup();
        Self {
            text: texts.join(separator).into(),
            glob: words.iter().any(Self::is_glob),
            sources,
            span: None,
        }
    }

    /// Puts `value` wherever `placeholder` stands, as `xargs -I` and `find -exec` do.
    pub(crate) fn replace(&self, placeholder: &str, value: &Self) -> Self {
        if placeholder.is_empty() || !self.text.contains(placeholder) {
            return self.clone();
        }
        let pieces = self.text.split(placeholder).map(Self::new);
        let mut word = Self::join(&pieces.collect::<Vec<_>>(), value.as_str());
        word.glob = self.glob || value.glob;
        word.span = self.span;
        word.sources = [self.sources.as_slice(), &value.sources].concat();
        word
    }

    /// What a copy costs, in bytes.
    pub(crate) fn weight(&self) -> usize {
        // Fixed sizes keep the limits the same in the sandbox and outside it.
        48 + self.text.len() + self.sources.len() * 8
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Word {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
