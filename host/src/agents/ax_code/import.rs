//! AX Code has no user settings with hooks, so there is nothing to import from it.

use anyhow::bail;

use super::AxCode;
use crate::agents::import::{AgentHook, Import, WrittenHook};
use crate::config::Hook;
use crate::session::Hooks;

impl Import for AxCode {
    fn translate(&self, _own: &Hooks, _hooks: Vec<WrittenHook>) -> anyhow::Result<Vec<AgentHook>> {
        bail!("AX Code reads hooks only from each project: import from claude-code or codex")
    }

    /// Its calls are translated into the tools and fields that hooks for the other agents read.
    fn blind_spot(&self, _hook: &Hook, _code: &str) -> Option<String> {
        None
    }
}
