//! Which database a command works on.

use hookbox_sdk::files::Path;

use super::table;
use crate::commands::Invocation;

/// The keys of a connection string that name the database, in lower case.
const NAME_KEYS: &[&str] = &["dbname=", "database=", "databasename=", "initial catalog="];
const SQLITE_PREFIXES: &[&str] = &["jdbc:sqlite:", "sqlite3:", "sqlite:", "file:"];

pub(super) enum Database {
    /// The command leaves it to its configuration.
    Unknown,
    InMemory,
    File(Path),
    Named(String),
}

impl Database {
    pub fn of(invocation: &Invocation<'_>) -> Self {
        let is_sqlite = invocation.tool() == "sqlite3";
        let cwd = invocation.command.cwd();
        match invocation.first_of(table::database_sources(invocation.tool())) {
            None | Some("") if is_sqlite => Self::InMemory,
            None => Self::Unknown,
            Some(text) => Self::parse(text, is_sqlite, cwd),
        }
    }

    /// Reads a name, a path, a URL or a connection string.
    pub fn parse(text: &str, is_sqlite: bool, cwd: &Path) -> Self {
        let in_memory = [":memory:", "mode=memory", "jdbc:h2:mem:"];
        if text == "sqlite://" || in_memory.iter().any(|it| text.contains(it)) {
            return Self::InMemory;
        }
        if let Some(name) = name_in_connection_string(text) {
            return Self::Named(name.to_owned());
        }
        let address = text.split(['?', ';']).next().unwrap_or_default();
        let mut prefixes = SQLITE_PREFIXES.iter();
        if let Some(path) = prefixes.find_map(|prefix| address.strip_prefix(prefix)) {
            return Self::File(cwd.join(path.strip_prefix("//").unwrap_or(path)));
        }
        match address.split_once("://") {
            // A URL without a path names only a host.
            Some((_, rest)) if !rest.contains('/') => Self::Unknown,
            None if is_sqlite || address.starts_with('/') => Self::File(cwd.join(address)),
            _ => Self::Named(address.rsplit('/').next().unwrap_or_default().to_owned()),
        }
    }

    /// A file's name counts without its extension.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::File(path) => {
                let name = path.name();
                Some(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
            }
            Self::Unknown | Self::InMemory => None,
        }
    }
}

fn name_in_connection_string(text: &str) -> Option<&str> {
    let lower_case = text.to_ascii_lowercase();
    let start = NAME_KEYS
        .iter()
        .find_map(|key| Some(lower_case.find(key)? + key.len()))?;
    let name = text[start..].split([';', ' ', '&']).next()?;
    Some(name.trim_matches(['\'', '"']))
}

/// Whether the command runs in the environment `test` or `testing`.
pub(super) fn is_in_test_environment(invocation: &Invocation<'_>) -> bool {
    let environment = invocation.first_of(table::environment_sources(invocation.tool()));
    environment
        .is_some_and(|it| it.eq_ignore_ascii_case("test") || it.eq_ignore_ascii_case("testing"))
}
