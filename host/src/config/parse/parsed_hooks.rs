//! The result of reading one `hooks` table.

use std::collections::HashMap;

use crate::config::Hook;
use crate::diagnostic::{ConfigError, Diagnostic};
use crate::document::MAX_CONFIG_BYTES;
use crate::protocol::EventKind;

/// Nobody reads more errors than this about one file.
pub(crate) const MAX_ERRORS: usize = 20;

/// Looking for the name that was meant is slow, so only this many unknown names are looked at.
const MAX_UNKNOWN_NAMES: usize = 200;

/// For the same reason, only this much of a file's matchers is checked for misspelled tools.
const MAX_SPELLING_CHECK_BYTES: usize = 4096;

/// How many of a file's matchers have their Unicode classes checked while it is read.
const MAX_CLASS_CHECKS: usize = 16;

#[derive(Default)]
pub(crate) struct ParsedHooks {
    /// The hooks that are well formed, even if others in the file are not.
    pub hooks: Vec<Hook>,
    /// Each error, with the event that it is under. Codex refuses a whole file for one of these.
    pub errors: Vec<(Option<EventKind>, ConfigError)>,
    /// Groups and handlers that Codex skips with a warning.
    pub skipped: Vec<Diagnostic>,
    /// Adjusted settings, and the mistakes that Codex ignores silently.
    pub notes: Vec<Diagnostic>,
    /// The events that the table names.
    pub events: Vec<EventKind>,
    /// Whether the table has a matcher group at all, even an empty or invalid one.
    pub has_group: bool,
    unknown_names: usize,
    matcher_bytes: usize,
    spelling_check_bytes: usize,
    class_checks: usize,
    /// How many components have been given each key.
    component_keys: HashMap<String, usize>,
}

impl ParsedHooks {
    /// An empty result for the next file of the same layer, in which no key of this one is free.
    pub fn for_next_file(&self) -> Self {
        Self {
            component_keys: self.component_keys.clone(),
            ..Self::default()
        }
    }

    pub(super) fn too_many_errors(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    /// Counts an unknown name that is not an error, and says whether it still gets a warning.
    pub(super) fn count_unknown_name(&mut self) -> bool {
        self.unknown_names += 1;
        self.unknown_names <= MAX_UNKNOWN_NAMES && !self.too_many_errors()
    }

    /// Counts a matcher, and says whether it is still checked for misspelled tools.
    pub(super) fn count_spelling_check(&mut self, text: &str) -> bool {
        self.spelling_check_bytes += text.len();
        self.spelling_check_bytes <= MAX_SPELLING_CHECK_BYTES
    }

    /// Counts a matcher that may have a Unicode class, and says whether that is still checked.
    pub(super) fn count_class_check(&mut self) -> bool {
        self.class_checks += 1;
        self.class_checks <= MAX_CLASS_CHECKS
    }

    /// Counts one hook's copy of its matcher, and says whether the total is within the limit.
    /// Without a limit, a small file with a long matcher and many handlers could fill the memory.
    pub(super) fn count_matcher(&mut self, text: &str) -> bool {
        self.matcher_bytes += text.len();
        self.matcher_bytes <= MAX_CONFIG_BYTES
    }

    /// Numbers a key that is already taken. One component may be listed twice, with different
    /// settings.
    pub(super) fn unique_key(&mut self, key: String) -> String {
        let count = self.component_keys.entry(key.clone()).or_default();
        *count += 1;
        match count {
            1 => key,
            _ => format!("{key}:{count}"),
        }
    }
}
