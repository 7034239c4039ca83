//! The `.env` file from which Gemini takes the variables that are not set already.

use std::path::{Path, PathBuf};

use crate::dirs::Dirs;
use crate::document::MAX_CONFIG_BYTES;
use crate::files;

const NAMES: [&str; 2] = [".gemini/.env", ".env"];

#[derive(Debug)]
pub(super) struct EnvFile {
    pub path: PathBuf,
    text: String,
}

impl EnvFile {
    /// The nearest one in `dir` or above it, or else the home's. Gemini reads only that one.
    pub fn find(dirs: &Dirs, dir: &Path) -> Option<Self> {
        let home = dirs.agent_home("GEMINI_CLI_HOME", "");
        let places = dir.ancestors().chain(home.as_deref());
        let mut paths = places.flat_map(|place| NAMES.map(|name| place.join(name)));
        let path = paths.find(|path| path.exists())?;
        let bytes = files::read(&path, MAX_CONFIG_BYTES).ok()?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Some(Self { path, text })
    }

    /// The value from the last line that sets `name`, without quotes or a comment.
    pub fn get(&self, name: &str) -> Option<&str> {
        let lines = self.text.trim_start_matches('\u{feff}').lines();
        lines.rev().find_map(|line| {
            let setting = line.split('#').next()?.trim();
            let setting = setting.strip_prefix("export ").unwrap_or(setting);
            let (key, value) = setting.split_once(['=', ':'])?;
            (key.trim() == name).then(|| value.trim().trim_matches(['"', '\'', '`']))
        })
    }
}
