//! Reading one handler's table.

use serde_json::{Value, json};

use super::claude_code;
use crate::config::model::definition::McpEntry;
use crate::config::{CommandEntry, HandlerEntry, Strictness};
use crate::document::decode::{decode, decode_only, mismatch};
use crate::document::{Node, Shape, SpannedError, UnknownKey};
use crate::text::unknown_name;

pub(crate) const WASM_BELONGS: &str = "Codex does not know `wasm` handlers: move this one to \
    hookbox's own configuration, .hookbox/config.toml in the project or \
    ~/.config/hookbox/config.toml";

/// The keys of a command hook outside hookbox's own layers.
const CODEX_COMMAND_KEYS: [&str; 8] = [
    "command",
    "commandWindows",
    "command_windows",
    "timeout",
    "async",
    "onFailure",
    "statusMessage",
    "additionalContextLimit",
];

/// Keys that a supplied layer refuses. Ignoring one would change what the hook's answer does.
const OWN_LAYER_KEYS: [&str; 3] = ["dialect", "mode", "view"];

/// `None` for the kinds that Codex parses and then skips.
pub(crate) fn read<'n>(
    node: &'n Node<'n>,
    strictness: Strictness,
    unknown_keys: &mut Vec<UnknownKey<'n>>,
) -> Result<Option<HandlerEntry>, SpannedError> {
    if !matches!(node.value, Shape::Table(_)) {
        return Err(mismatch("hooks", node, "a list of handlers, each a table"));
    }
    let takes_wasm = strictness != Strictness::Lenient;
    let kinds: &[&str] = if takes_wasm {
        &["command", "mcp_tool", "wasm"]
    } else {
        &["command", "mcp_tool"]
    };
    let mut tags = node.fields().iter().filter(|field| field.name == "type");
    let Some(tag) = tags.next() else {
        let message = format!("a handler needs a `type`: \"{}\"", kinds.join("\" or \""));
        return Err(SpannedError::new(node.at, message));
    };
    if let Some(second) = tags.next() {
        return Err(second.repeated());
    }
    let entry = match tag.node.text() {
        Some("command") => command(node, strictness, unknown_keys).map(HandlerEntry::Command),
        Some("mcp_tool") => mcp(node, unknown_keys).map(HandlerEntry::McpTool),
        Some("wasm") if takes_wasm => decode("hooks", node, unknown_keys).map(HandlerEntry::Wasm),
        Some("wasm") => Err(SpannedError::new(tag.at, WASM_BELONGS)),
        Some("prompt" | "agent") if strictness != Strictness::Strict => return Ok(None),
        Some(other) => {
            let message = claude_code::own_handler_type(other)
                .filter(|_| strictness == Strictness::Strict)
                .unwrap_or_else(|| unknown_name("handler type", other, kinds));
            Err(SpannedError::new(tag.at, message))
        }
        None => Err(mismatch("type", &tag.node, "text in quotes")),
    };
    unknown_keys.retain(|unknown| !std::ptr::eq(unknown.field, tag));
    entry.map(Some)
}

/// Whether `node` is a `wasm` handler or has one inside it.
pub(crate) fn holds_wasm(node: &Node<'_>) -> bool {
    let is_wasm = |node: &Node<'_>| (node.get("type")?.text()? == "wasm").then_some(());
    node.find(&is_wasm).is_some()
}

fn command<'n>(
    node: &'n Node<'n>,
    strictness: Strictness,
    unknown_keys: &mut Vec<UnknownKey<'n>>,
) -> Result<CommandEntry, SpannedError> {
    if strictness == Strictness::Strict {
        return decode("hooks", node, unknown_keys);
    }
    let mut fields = node.fields().iter();
    if strictness != Strictness::Lenient
        && let Some(field) = fields.find(|field| OWN_LAYER_KEYS.contains(&&*field.name))
    {
        let message = format!(
            "a command hook in this file follows Codex's rules, which have no `{}`: remove it, or \
             move the hook to .hookbox/config.toml or ~/.config/hookbox/config.toml",
            field.name
        );
        return Err(SpannedError::new(field.at, message));
    }
    decode_only(Some(&CODEX_COMMAND_KEYS), "hooks", node, unknown_keys)
}

fn mcp<'n>(
    node: &'n Node<'n>,
    unknown_keys: &mut Vec<UnknownKey<'n>>,
) -> Result<McpEntry, SpannedError> {
    let entry = decode("hooks", node, unknown_keys)?;
    let hashed_input = node.get("input").map(as_codex_hashes).transpose()?;
    Ok(McpEntry {
        hashed_input,
        ..entry
    })
}

/// `input` in the form that Codex hashes. Codex converts it to TOML first, so it cannot hold null or
/// an integer over 64 bits, and each number turns into serde_json's private wrapper around its text.
fn as_codex_hashes(node: &Node<'_>) -> Result<Value, SpannedError> {
    Ok(match &node.value {
        Shape::Null => return Err(SpannedError::new(node.at, "`input` cannot hold null")),
        Shape::Bool(flag) => (*flag).into(),
        Shape::Text(text) => (**text).into(),
        Shape::Number(number) => {
            let text = match number.split_once(['e', 'E']) {
                Some((digits, power)) if power.starts_with(['+', '-']) => {
                    format!("{digits}e{power}")
                }
                Some((digits, power)) => format!("{digits}e+{power}"),
                None if number.contains('.') || number.parse::<i64>().is_ok() => number.to_string(),
                None => return Err(mismatch("input", node, "free of integers over 64 bits")),
            };
            json!({"$serde_json::private::Number": text})
        }
        Shape::List(items) => items
            .iter()
            .map(as_codex_hashes)
            .collect::<Result<_, _>>()?,
        Shape::Table(fields) => fields
            .iter()
            .map(|field| Ok((&*field.name, as_codex_hashes(&field.node)?)))
            .collect::<Result<_, SpannedError>>()?,
    })
}
