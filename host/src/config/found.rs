//! What reading one `hooks` table gives.

use std::collections::HashMap;

use super::document::MAX_CONFIG_BYTES;
use super::{ConfigError, Hook};
use crate::protocol::EventKind;

/// Looking for a near miss is slow, and nobody reads more messages than this about one file.
pub(super) const MAX_COMPLAINTS: usize = 20;

#[derive(Default)]
pub(super) struct Found {
    /// Those that are well formed, even where others are not.
    pub hooks: Vec<Hook>,
    /// Each with the event that it is under. Codex refuses a whole file for one of these.
    pub errors: Vec<(Option<EventKind>, ConfigError)>,
    /// Groups and handlers that Codex skips with a warning.
    pub skipped: Vec<ConfigError>,
    /// Adjustments, and what Codex passes over in silence.
    pub notes: Vec<ConfigError>,
    pub events: Vec<EventKind>,
    pub has_group: bool,
    strays_seen: usize,
    matcher_bytes: usize,
    /// How often each component's key has come up.
    component_keys: HashMap<String, usize>,
}

impl Found {
    /// The warnings about a file that loads.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        (self.skipped.iter().chain(&self.notes)).map(ToString::to_string)
    }

    /// There are so many errors that reading on is a waste.
    pub fn is_hopeless(&self) -> bool {
        self.errors.len() >= MAX_COMPLAINTS
    }

    /// Whether one more unknown name is worth a message.
    pub fn may_complain(&mut self, strict: bool) -> bool {
        self.strays_seen += 1;
        !self.is_hopeless() && (strict || self.strays_seen <= 10 * MAX_COMPLAINTS)
    }

    /// Each hook has a copy of its matcher, so a small file could otherwise fill the memory.
    pub fn count_matcher(&mut self, text: &str) -> bool {
        self.matcher_bytes += text.len();
        self.matcher_bytes <= MAX_CONFIG_BYTES
    }

    /// One component may be listed twice, with different settings.
    pub fn numbered(&mut self, key: String) -> String {
        let count = self.component_keys.entry(key.clone()).or_default();
        *count += 1;
        match count {
            1 => key,
            _ => format!("{key}:{count}"),
        }
    }
}
