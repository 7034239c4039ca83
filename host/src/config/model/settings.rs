//! What hookbox's own layers set besides hooks.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::config::{Hook, Trust};
use crate::files::MIB;

/// The `[log]` table. An administrator's keys win over the user's, and a project cannot set it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LogSettings {
    pub enabled: bool,
    /// An absolute path. The default is in the state directory.
    pub path: Option<PathBuf>,
    /// The size at which the file is rotated, in bytes. The key is written in MiB.
    pub max_size: u64,
    /// How many rotated files to keep.
    pub keep: u32,
    /// Keep prompts, file contents and tool output too.
    pub full: bool,
}

/// The audit log. Only the user's and the managed layer may set it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
pub(crate) struct LogEntry {
    /// The default is true.
    enabled: Option<bool>,
    /// The file: absolute, under `~/`, or relative to this one. The default is in the state
    /// directory.
    path: Option<PathBuf>,
    /// MiB at which the file is rotated, fractions allowed. The default is 32.
    max_size: Option<f64>,
    /// How many rotated files to keep. The default is 3.
    keep: Option<u32>,
    /// Keep prompts, file contents and tool output too. The default is false.
    full: Option<bool>,
}

impl LogEntry {
    /// Checks the values, and makes the path absolute.
    pub fn checked(mut self, dir: &Path, home: Option<&Path>) -> Result<Self, &'static str> {
        if self.max_size.is_some_and(|size| size <= 0.0) {
            return Err("`max_size` must be a number of MiB above 0");
        }
        if let Some(path) = &mut self.path {
            if path.file_name().is_none() {
                return Err("`path` must name a file");
            }
            *path = match path.strip_prefix("~") {
                Ok(rest) => home
                    .ok_or("`path` starts with `~`, but there is no home directory")?
                    .join(rest),
                Err(_) => dir.join(&path),
            };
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
            path: self.path.or(weaker.path),
            max_size: self.max_size.or(weaker.max_size),
            keep: self.keep.or(weaker.keep),
            full: self.full.or(weaker.full),
        }
    }
}

impl From<LogEntry> for LogSettings {
    fn from(entry: LogEntry) -> Self {
        Self {
            enabled: entry.enabled.unwrap_or(true),
            path: entry.path,
            max_size: (entry.max_size.unwrap_or(32.0) * MIB as f64).ceil() as u64,
            keep: entry.keep.unwrap_or(3),
            full: entry.full.unwrap_or(false),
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
    fn a_path_is_relative_to_the_layer_or_the_home() {
        for (written, resolved) in [("a.log", "/layer/a.log"), ("~/a.log", "/home/a.log")] {
            let path = entry(&format!("path = '{written}'")).unwrap().path;
            assert_eq!(path.unwrap(), Path::new(resolved));
        }
        assert!(entry("path = '..'").is_err() && entry("max_size = 0.0").is_err());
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
