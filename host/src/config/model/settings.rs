//! What hookbox's own layers set besides hooks.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::log_path::LogPath;
use crate::config::{Hook, Trust};
use crate::files::MIB;

/// The `[log]` table. An administrator's keys win over the user's, and a project cannot set it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LogSettings {
    pub enabled: bool,
    /// The default is in the state directory.
    pub path: Option<LogPath>,
    /// The size at which the file is rotated, in bytes. The key is written in MiB.
    pub max_size: u64,
    /// How many rotated files to keep.
    pub keep: u32,
    /// Keep prompts, file contents and tool output too.
    pub full: bool,
    /// Patterns for the names of the tools whose arguments are kept whole.
    pub arguments: Vec<String>,
}

impl LogSettings {
    pub fn keeps_arguments_of(&self, tool: &str) -> bool {
        let mut patterns = self.arguments.iter();
        patterns.any(|pattern| matches_with_stars(pattern, tool))
    }
}

/// Whether `pattern`, in which `*` stands for any text, matches all of `name`.
fn matches_with_stars(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let after_first = parts.next().and_then(|first| name.strip_prefix(first));
    let Some(last) = parts.next_back() else {
        return after_first == Some("");
    };
    let middle = after_first.and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

fn is_tool_pattern(pattern: &str) -> bool {
    let is_in_names = |c: char| c.is_alphanumeric() || "_-.:/*".contains(c);
    !pattern.is_empty() && !pattern.contains(".*") && pattern.chars().all(is_in_names)
}

/// The audit log. Only the user's and the managed layer may set it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
pub(crate) struct LogEntry {
    /// The default is true.
    enabled: Option<bool>,
    /// The file: absolute, under `~/`, or relative to this one. `{user}` stands for the account's
    /// name. The default is in the state directory.
    path: Option<PathBuf>,
    /// What [`Self::checked`] makes of `path`.
    #[serde(skip)]
    resolved_path: Option<LogPath>,
    /// MiB at which the file is rotated, fractions allowed. The default is 32.
    max_size: Option<f64>,
    /// How many rotated files to keep. The default is 3.
    keep: Option<u32>,
    /// Keep prompts, file contents and tool output too. The default is false.
    full: Option<bool>,
    /// The tools whose arguments are kept whole, by name. `*` stands for any text.
    arguments: Option<Vec<String>>,
}

impl LogEntry {
    /// Checks the values, and makes the path absolute.
    pub fn checked(mut self, dir: &Path, home: Option<&Path>) -> Result<Self, &'static str> {
        if self.max_size.is_some_and(|size| size <= 0.0) {
            return Err("`max_size` must be a number of MiB above 0");
        }
        if !self
            .arguments
            .iter()
            .flatten()
            .all(|it| is_tool_pattern(it))
        {
            return Err(
                "each of `arguments` must be one tool's name, in which `*` stands for any text, \
                 such as \"mcp__db__*\"",
            );
        }
        if let Some(path) = self.path.take() {
            self.resolved_path = Some(LogPath::resolve(&path, dir, home)?);
        }
        Ok(self)
    }

    /// Stands in for a table that has a mistake, because it may have been meant to turn the log off.
    pub fn off() -> Self {
        Self {
            enabled: Some(false),
            ..Self::default()
        }
    }

    /// Takes from `weaker` the keys that are not set here.
    pub fn merged_over(self, weaker: Self) -> Self {
        Self {
            enabled: self.enabled.or(weaker.enabled),
            path: None,
            resolved_path: self.resolved_path.or(weaker.resolved_path),
            max_size: self.max_size.or(weaker.max_size),
            keep: self.keep.or(weaker.keep),
            full: self.full.or(weaker.full),
            arguments: self.arguments.or(weaker.arguments),
        }
    }
}

impl From<LogEntry> for LogSettings {
    fn from(entry: LogEntry) -> Self {
        Self {
            enabled: entry.enabled.unwrap_or(true),
            path: entry.resolved_path,
            max_size: (entry.max_size.unwrap_or(32.0) * MIB as f64).ceil() as u64,
            keep: entry.keep.unwrap_or(3),
            full: entry.full.unwrap_or(false),
            arguments: entry.arguments.unwrap_or_default(),
        }
    }
}

impl Default for LogSettings {
    fn default() -> Self {
        LogEntry::default().into()
    }
}

/// Which hooks an administrator lets run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Allowed {
    #[default]
    Everything,
    ManagedAndComponents,
    Managed,
    /// The managed layer is broken, so what it allows is not known.
    Unknown,
}

impl Allowed {
    pub fn admits(self, hook: &Hook) -> bool {
        match self {
            _ if hook.trust == Trust::Managed => true,
            Self::Everything => true,
            Self::ManagedAndComponents => hook.wasm().is_some(),
            Self::Managed | Self::Unknown => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(toml: &str) -> Result<LogEntry, &'static str> {
        let entry: LogEntry = toml::from_str(toml).unwrap();
        entry.checked(Path::new("/layer"), Some(Path::new("/home")))
    }

    #[test]
    fn a_size_must_be_above_zero() {
        assert!(entry("max_size = 0.0").is_err());
    }

    #[test]
    fn a_star_stands_for_any_text_and_the_rest_must_match_whole() {
        for (pattern, name, expected) in [
            ("WebFetch", "WebFetch", true),
            ("Web", "WebFetch", false),
            ("*", "Task", true),
            ("mcp__*__query*", "mcp__db__query_all", true),
            ("mcp__*__query", "mcp__query", false),
            ("*db*sql*", "sql_db", false),
        ] {
            assert_eq!(matches_with_stars(pattern, name), expected, "{pattern}");
        }
    }

    #[test]
    fn the_stronger_layer_wins_key_by_key() {
        let managed = entry("enabled = true").unwrap();
        let user = entry("enabled = false\nkeep = 9").unwrap();
        let merged = LogSettings::from(managed.merged_over(user));
        assert_eq!(
            merged,
            LogSettings {
                keep: 9,
                ..LogSettings::default()
            }
        );
    }
}
