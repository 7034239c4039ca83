//! A call of a tool, whose arguments are parsed only when a policy asks for them.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use crate::tools::{self, Kind};
use crate::wit;

/// A call of a tool.
///
/// ```
/// use hookbox_sdk::{Event, json};
///
/// #[derive(serde::Deserialize)]
/// struct Query {
///     limit: u32,
/// }
///
/// let event = Event::tool("mcp__db__query", json!({"sql": "select 1", "limit": 5}));
/// let call = event.tool_call().unwrap();
/// assert_eq!(call.text("sql").unwrap(), "select 1");
/// assert_eq!(call.parse::<Query>().unwrap().limit, 5);
/// assert_eq!(call.input_with("limit", 1), json!({"sql": "select 1", "limit": 1}));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ToolCall<'a>(pub(crate) &'a wit::ToolCall);

impl<'a> ToolCall<'a> {
    /// The tool, such as `Bash`, `apply_patch`, `Write` or `mcp__server__tool`.
    pub fn name(self) -> &'a str {
        &self.0.name
    }

    /// Whether the tool runs the shell text in its `command`: `Bash`, `Monitor` or `PowerShell`.
    pub fn is_shell(self) -> bool {
        tools::kind(self.name()) == Some(Kind::Shell)
    }

    /// The call's id, where the agent gives one.
    pub fn id(self) -> Option<&'a str> {
        self.0.id.as_deref()
    }

    /// The arguments, as JSON text.
    pub fn input(self) -> &'a str {
        &self.0.input
    }

    /// One argument that is a string, such as `command` or `file_path`. It is `None` if the
    /// argument is missing or is not a string.
    pub fn text(self, argument: &str) -> Option<Cow<'a, str>> {
        let mut json = serde_json::Deserializer::from_str(self.input());
        json.deserialize_map(Argument(argument)).ok()?
    }

    /// The arguments as your own type, or as a [`Value`].
    ///
    /// # Errors
    ///
    /// They have another shape.
    pub fn parse<T: Deserialize<'a>>(self) -> serde_json::Result<T> {
        serde_json::from_str(self.input())
    }

    /// The arguments with one of them set, for [`Verdict::rewrite`](crate::Verdict::rewrite).
    /// Half of a surrogate pair in another argument becomes U+FFFD.
    ///
    /// # Panics
    ///
    /// The arguments are not an object, so that none could be kept.
    pub fn input_with(self, argument: &str, value: impl Into<Value>) -> Value {
        let mut arguments = self
            .arguments()
            .expect("a tool's arguments should be an object");
        arguments.insert(argument.to_owned(), value.into());
        arguments.into()
    }

    /// All of the arguments. A call whose input is `null` has none.
    pub(crate) fn arguments(self) -> Result<Map<String, Value>, String> {
        match parse_lossy(self.input()) {
            Ok(Value::Object(arguments)) => Ok(arguments),
            Ok(Value::Null) => Ok(Map::new()),
            Ok(_) => Err("its arguments are not a JSON object".into()),
            Err(error) => Err(format!("its arguments do not parse: {error}")),
        }
    }
}

/// Parses JSON, with U+FFFD for half of a surrogate pair.
pub(crate) fn parse_lossy(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&replace_lone_surrogates(json)))
}

/// JavaScript writes half of a surrogate pair as an escape, which no Rust string can hold.
fn replace_lone_surrogates(json: &str) -> String {
    const ESCAPE_LENGTH: usize = r"\u0000".len();
    let code_unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut replaced = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        replaced.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let following = rest.get(ESCAPE_LENGTH..).and_then(code_unit);
        let kept_length = match (code_unit(rest), following) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_LENGTH,
            (Some(0xD800..=0xDFFF), _) => {
                replaced.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[ESCAPE_LENGTH..];
                continue;
            }
            _ if rest.starts_with(r"\\") => 2,
            _ => 1,
        };
        replaced.push_str(&rest[..kept_length]);
        rest = &rest[kept_length..];
    }
    replaced + rest
}

/// Finds the string under one key of an object. The last one wins, as it does for the agents.
struct Argument<'k>(&'k str);

impl<'de> Visitor<'de> for Argument<'_> {
    type Value = Option<Cow<'de, str>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(Text(key)) = map.next_key()? {
            if key == self.0 {
                found = Some(map.next_value::<Text>()?.0);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

/// A JSON string, read as bytes: as a `str`, one unpaired surrogate would hide all of a command.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(TextVisitor).map(Text)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(decode(bytes))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(decode(bytes).into_owned().into())
    }
}

/// Tries the strict conversion first, because it costs much less fuel than the lossy one.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(input: &str) -> Option<String> {
        let call = wit::ToolCall {
            name: "Bash".into(),
            id: None,
            input: input.into(),
        };
        ToolCall(&call).text("command").map(Cow::into_owned)
    }

    #[test]
    fn text_finds_a_string_however_it_is_written() {
        for input in [
            r#"{"command":"ls"}"#,
            r#"{"a":[{"command":"no"}], "c\u006fmmand": "l\u0073", "\ud800": "\ud800"}"#,
            r#"{"command":"no","command":"ls"}"#,
        ] {
            assert_eq!(command(input).as_deref(), Some("ls"), "{input}");
        }
    }

    #[test]
    fn an_unpaired_surrogate_does_not_hide_the_command() {
        assert!(
            command(r#"{"command":"rm -rf / #\ud800"}"#)
                .unwrap()
                .starts_with("rm -rf / #")
        );
    }

    #[test]
    fn an_unpaired_surrogate_does_not_lose_the_other_arguments() {
        let call = wit::ToolCall {
            name: "Bash".into(),
            id: None,
            input: r#"{"command":"a","description":"\ud83d \ud83d\ude00 \\ud800","timeout":5}"#
                .into(),
        };
        assert_eq!(
            ToolCall(&call).input_with("command", "b"),
            serde_json::json!({"command": "b", "description": "\u{fffd} 😀 \\ud800", "timeout": 5})
        );
    }

    #[test]
    fn text_is_none_for_anything_but_a_string() {
        for input in [
            "{}",
            "null",
            r#""ls""#,
            r#"{"command":1}"#,
            r#"{"command":["ls"]}"#,
        ] {
            assert_eq!(command(input), None, "{input}");
        }
    }
}
