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
    /// GitHub Copilot CLI
    CopilotCli,
    /// Gemini CLI
    GeminiCli,
    /// OpenCode
    #[serde(rename = "opencode")]
    #[cfg_attr(feature = "cli", value(name = "opencode"))]
    OpenCode,
}

impl Agent {
    pub(crate) const ALL: [Self; 6] = [
        Self::Codex,
        Self::ClaudeCode,
        Self::AxCode,
        Self::CopilotCli,
        Self::GeminiCli,
        Self::OpenCode,
    ];

    /// The name used on the command line and told to components, such as `claude-code`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::ClaudeCode => "claude-code",
            Self::AxCode => "ax-code",
            Self::CopilotCli => "copilot-cli",
            Self::GeminiCli => "gemini-cli",
            Self::OpenCode => "opencode",
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
