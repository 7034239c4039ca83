use std::fmt;

use serde::{Deserialize, Serialize};

/// A coding agent. It decides which configuration files are read, and the format of events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Agent {
    /// Codex
    #[default]
    Codex,
    /// Claude Code
    ClaudeCode,
    /// AX Code
    AxCode,
}

impl Agent {
    pub(crate) const ALL: [Self; 3] = [Self::Codex, Self::ClaudeCode, Self::AxCode];

    /// The name used on the command line and told to components, such as `claude-code`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::ClaudeCode => "claude-code",
            Self::AxCode => "ax-code",
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
