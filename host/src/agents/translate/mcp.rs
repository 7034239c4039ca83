//! The names of MCP tools, which hookbox spells `mcp__server__tool`.

use std::path::Path;

use serde_json::Value;

use crate::document::{MAX_CONFIG_BYTES, without_comments_and_trailing_commas};
use crate::{files, text};

pub(in crate::agents) fn mcp_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}

/// hookbox's name for `joined`, if that is one of `servers`, then `separator`, then a tool. Of
/// several servers that fit, the one with the longest name counts.
pub(in crate::agents) fn split_mcp_name(
    joined: &str,
    separator: char,
    servers: &[String],
) -> Option<String> {
    let tool_of = |server: &str| {
        let mut rest = joined.chars();
        // An agent replaces each character that a model does not accept in a name.
        let is_replaced = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-');
        let fits = server.chars().all(|wanted| {
            rest.next()
                .is_some_and(|c| c == wanted || (is_replaced(wanted) && matches!(c, '_' | '-')))
        });
        rest.as_str().strip_prefix(separator).filter(|_| fits)
    };
    let tools = servers.iter().filter_map(|server| tool_of(server));
    let tool = tools.min_by_key(|tool| tool.len())?;
    let server = joined.strip_suffix(tool)?.strip_suffix(separator)?;
    Some(mcp_name(server, tool))
}

/// The servers under `key` in an agent's JSON file. A file that cannot be read gives the agent no
/// servers either.
pub(in crate::agents) fn servers_in(file: &Path, key: &str) -> Vec<String> {
    let read = || {
        let text = text::decode(files::read(file, MAX_CONFIG_BYTES).ok()?).ok()?;
        let json = without_comments_and_trailing_commas(&text);
        let settings: Value = serde_json::from_str(&json).ok()?;
        Some(settings[key].as_object()?.keys().cloned().collect())
    };
    read().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_server_that_fits_splits_the_name() {
        let servers = ["my", "my.notes", "my_notes_add_note"].map(String::from);
        let split = |joined| split_mcp_name(joined, '_', &servers);
        assert_eq!(
            split("my_notes_add_note").unwrap(),
            "mcp__my_notes__add_note"
        );
        assert_eq!(split("my_list").unwrap(), "mcp__my__list");
        assert_eq!(split("mystery_list"), None);
    }
}
