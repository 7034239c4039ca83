//! The `.env` file from which Gemini takes the variables that are not set already, and the
//! variables in its settings.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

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

/// A setting's `text` as Gemini loads it, with `$NAME`, `${NAME}` and `${NAME:-default}` replaced.
pub(super) fn expand_variables(text: &str, env_file: Option<&EnvFile>) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$(?:([0-9A-Za-z_]+)|\{([^}]+?)(?::-([^}]*))?\})")
            .expect("the pattern is valid")
    });
    let value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
        env::var(name).unwrap_or_else(|_| {
            let in_file = env_file.and_then(|file| file.get(name));
            let default = found.get(3).map(|it| it.as_str());
            in_file.or(default).unwrap_or(&found[0]).to_owned()
        })
    };
    REFERENCE.replace_all(text, value).into_owned()
}
