//! OpenCode, in versions 1 and 2. It has no command hooks, so `plugin.js` starts hookbox.
//!
//! The plugin sends the arguments of OpenCode's own hook: `{input, output}` in version 1, and one
//! flat object in version 2. It adds the event's name, as Codex has it, and what only a plugin is told.

#[cfg(feature = "cli")]
mod checks;
mod event;
#[cfg(feature = "cli")]
mod install;
mod tools;
#[cfg(feature = "cli")]
mod wire;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::translate::{Draft, Translator};
use crate::dirs::Dirs;
use crate::protocol::EventError;

const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

#[derive(Debug)]
pub(super) struct OpenCode;

impl Translator for OpenCode {
    fn to_draft(&self, payload: &Value, dir: &Path) -> Result<Draft, EventError> {
        event::translate(payload, dir)
    }

    fn native_input(payload: &Value, input: Value) -> Value {
        tools::to_native_input(payload, input)
    }
}

fn user_dir(dirs: &Dirs) -> Option<PathBuf> {
    match std::env::var_os("OPENCODE_CONFIG_DIR") {
        Some(dir) if dirs.follows_variables && !dir.is_empty() => Some(dir.into()),
        _ => Some(
            dirs.agent_home("XDG_CONFIG_HOME", ".config")?
                .join("opencode"),
        ),
    }
}

/// The user's configuration files, and then those in `dir` and above it, the outermost first.
fn config_files(dirs: &Dirs, dir: &Path) -> Vec<PathBuf> {
    let mut places: Vec<_> = dir
        .ancestors()
        .flat_map(|dir| [dir.join(".opencode"), dir.to_owned()])
        .chain(user_dir(dirs))
        .collect();
    places.reverse();
    let in_place = |place: &PathBuf| CONFIG_FILES.map(|name| place.join(name));
    places.iter().flat_map(in_place).collect()
}
