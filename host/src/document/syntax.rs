//! Parsing JSON and TOML into a tree, and saying where and why that fails.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::tree::{Field, Format, Node, Shape, SpannedError};

/// Below serde_json's limit of 128 levels, so that an entry still parses inside the trust store.
const MAX_DEPTH: usize = 100;

const CODE_FENCE_HINT: &str = " (the line has a Markdown code fence)";

pub(crate) fn parse(text: &str, format: Format) -> Result<Node<'_>, SpannedError> {
    match format {
        Format::Json => {
            let raw = serde_json::from_str(text).map_err(|error| json_error(text, text, &error))?;
            from_json(text, raw, 0)
        }
        Format::Toml => {
            let table = DeTable::parse(text).map_err(|error| toml_error(text, &error))?;
            from_toml(Spanned::new(0..0, DeValue::Table(table.into_inner())), 0)
        }
    }
}

fn check_depth(at: usize, depth: usize) -> Result<(), SpannedError> {
    if depth > MAX_DEPTH {
        let message = format!("values are nested over the limit of {MAX_DEPTH} levels");
        return Err(SpannedError::new(at, message));
    }
    Ok(())
}

fn from_toml(value: Spanned<DeValue<'_>>, depth: usize) -> Result<Node<'_>, SpannedError> {
    let at = value.span().start;
    check_depth(at, depth)?;
    let out_of_range = || SpannedError::new(at, "not valid TOML: this number is out of range");
    let value = match value.into_inner() {
        DeValue::String(text) => Shape::Text(text),
        DeValue::Boolean(flag) => Shape::Bool(flag),
        DeValue::Datetime(time) => Shape::Text(time.to_string().into()),
        DeValue::Integer(number) => {
            let number = i64::from_str_radix(number.as_str(), number.radix());
            Shape::Number(number.map_err(|_| out_of_range())?.to_string().into())
        }
        DeValue::Float(number) => {
            let number: f64 = number.as_str().parse().map_err(|_| out_of_range())?;
            let finite = serde_json::Number::from_f64(number).map(|number| number.to_string());
            Shape::Number(finite.unwrap_or_else(|| number.to_string()).into())
        }
        DeValue::Array(items) => {
            let items = items.into_iter().map(|item| from_toml(item, depth + 1));
            Shape::List(items.collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let fields = table.into_iter().map(|(name, value)| {
                Ok(Field {
                    at: name.span().start,
                    name: name.into_inner(),
                    node: from_toml(value, depth + 1)?,
                })
            });
            Shape::Table(fields.collect::<Result<_, _>>()?)
        }
    };
    Ok(Node { at, value })
}

/// serde_json keeps no positions, but a raw value is a slice of the text, so its address gives one.
fn from_json<'a>(text: &'a str, raw: &'a RawValue, depth: usize) -> Result<Node<'a>, SpannedError> {
    let part = raw.get();
    let at = offset(text, part);
    check_depth(at, depth)?;
    let error = |error| json_error(text, part, &error);
    let value = match part.as_bytes().first() {
        Some(b'{') => {
            let Members(members) = serde_json::from_str(part).map_err(error)?;
            let fields = members.into_iter().map(|(name, value)| {
                Ok(Field {
                    at: offset(text, name.get()),
                    name: json_string(text, name.get())?,
                    node: from_json(text, value, depth + 1)?,
                })
            });
            Shape::Table(fields.collect::<Result<_, _>>()?)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(part).map_err(error)?;
            let items = items
                .into_iter()
                .map(|item| from_json(text, item, depth + 1));
            Shape::List(items.collect::<Result<_, _>>()?)
        }
        Some(b'"') => Shape::Text(json_string(text, part)?),
        Some(b'n') => Shape::Null,
        Some(b't') => Shape::Bool(true),
        Some(b'f') => Shape::Bool(false),
        _ => Shape::Number(part.into()),
    };
    Ok(Node { at, value })
}

fn json_string<'a>(text: &str, quoted: &'a str) -> Result<Cow<'a, str>, SpannedError> {
    if !quoted.contains('\\') {
        return Ok(quoted.trim_matches('"').into());
    }
    serde_json::from_str(quoted).map_err(|error| json_error(text, quoted, &error))
}

/// Where `part`, which is a slice of `text`, starts in it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Finds the position of an error from parsing `part`, and adds a hint for common mistakes.
fn json_error(text: &str, part: &str, error: &serde_json::Error) -> SpannedError {
    if text.trim().is_empty() {
        return SpannedError::new(0, "the file is empty, and JSON needs at least `{}`");
    }
    // Skipping over a value gives vaguer errors than reading it, so an error is worth a new parse.
    let exact = serde_json::from_str::<serde_json::Value>(part).err();
    let error = exact.as_ref().unwrap_or(error);
    let earlier = part
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let within = earlier.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let described = error.to_string();
    let cause = described.split(" at line ").next().unwrap_or_default();
    let hint = match part.get(within..).and_then(|rest| rest.chars().next()) {
        _ if error.is_eof() => " (the file seems cut short)",
        _ if cause == "invalid escape" => " (write a backslash as `\\\\`)",
        Some('/' | '#') => " (JSON has no comments)",
        Some('`') => CODE_FENCE_HINT,
        Some('\'') => " (JSON needs double quotes)",
        next => next.and_then(pasted_character_hint).unwrap_or_default(),
    };
    let message = format!("not valid JSON: {cause}{hint}");
    SpannedError::new(offset(text, part) + within, message)
}

fn toml_error(text: &str, error: &toml::de::Error) -> SpannedError {
    let at = error.span().map(|span| span.start);
    let line = at.and_then(|at| {
        let start = text.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
        text[start..].lines().next()
    });
    let hint = line.and_then(|line| {
        if line.starts_with("```") {
            Some(CODE_FENCE_HINT)
        } else if error.message().contains("escape") || error.message().contains("unicode") {
            Some(" (write a backslash as `\\\\`, or put the text in single quotes)")
        } else if error.message() == "duplicate key" && !line.starts_with('[') {
            Some(" (remove one, or start the next entry with its own header, such as `[[rule]]`)")
        } else {
            line.chars().find_map(pasted_character_hint)
        }
    });
    let (cause, hint) = (error.message(), hint.unwrap_or_default());
    let message = format!("not valid TOML: {cause}{hint}");
    SpannedError { at, message }
}

/// A hint for a character that comes from pasting out of a web page or a word processor.
fn pasted_character_hint(character: char) -> Option<&'static str> {
    match character {
        '“' | '”' | '‘' | '’' => Some(" (the line has curly quotes)"),
        '\u{a0}' => Some(" (the line has a no-break space)"),
        '\u{200b}' | '\u{feff}' => Some(" (the line has an invisible character)"),
        _ => None,
    }
}

/// An object's keys and values, still as text.
pub(super) struct Members<'a>(pub Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
