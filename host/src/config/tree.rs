//! JSON and TOML as one kind of tree, in which everything knows its place in the text.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const MAX_JSON_DEPTH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Toml,
}

#[derive(Debug)]
pub(super) struct Node<'a> {
    /// An offset into the text.
    pub at: usize,
    pub value: Shape<'a>,
}

#[derive(Debug)]
pub(super) enum Shape<'a> {
    Null,
    Bool(bool),
    /// As JSON spelt it, or for TOML in its shortest form.
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// In the order written, with any repeated key.
    Table(Vec<Field<'a>>),
}

#[derive(Debug)]
pub(super) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub at: usize,
    pub node: Node<'a>,
}

/// What is wrong at an offset of the text.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Fault {
    pub at: Option<usize>,
    pub message: String,
}

impl Fault {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self {
            at: Some(at),
            message: message.into(),
        }
    }
}

impl<'a> Node<'a> {
    pub fn parse(text: &'a str, format: Format) -> Result<Self, Fault> {
        match format {
            Format::Json => {
                let raw = serde_json::from_str(text).map_err(|it| json_fault(text, text, &it))?;
                from_json(text, raw, 0)
            }
            Format::Toml => {
                let table = DeTable::parse(text).map_err(|error| Fault {
                    at: error.span().map(|span| span.start),
                    message: format!("not valid TOML: {}", error.message()),
                })?;
                from_toml(Spanned::new(0..0, DeValue::Table(table.into_inner())))
            }
        }
    }

    /// Empty unless this is a table.
    pub fn fields(&self) -> &[Field<'a>] {
        match &self.value {
            Shape::Table(fields) => fields,
            _ => &[],
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node<'a>] {
        match &self.value {
            Shape::List(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node<'a>> {
        let field = self.fields().iter().find(|field| field.name == name);
        field.map(|field| &field.node)
    }

    /// The first answer that `test` gives for this node or one inside it.
    pub fn find<'n, T>(&'n self, test: &impl Fn(&'n Self) -> Option<T>) -> Option<T> {
        let values = self.fields().iter().map(|field| &field.node);
        test(self).or_else(|| values.chain(self.items()).find_map(|node| node.find(test)))
    }

    /// A key that this table has twice, which only JSON lets through.
    pub fn repeated_key(&self) -> Option<Fault> {
        let mut seen = HashSet::new();
        let mut fields = self.fields().iter();
        (fields.find(|field| !seen.insert(&field.name))).map(Field::repeated)
    }
}

impl Field<'_> {
    pub fn repeated(&self) -> Fault {
        Fault::new(self.at, format!("`{}` is given twice", self.name))
    }
}

fn from_toml(value: Spanned<DeValue<'_>>) -> Result<Node<'_>, Fault> {
    let at = value.span().start;
    let out_of_range = || Fault::new(at, "not valid TOML: this number is out of range");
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
            let finite = serde_json::Number::from_f64(number).map(|it| it.to_string());
            Shape::Number(finite.unwrap_or_else(|| number.to_string()).into())
        }
        DeValue::Array(items) => {
            Shape::List(items.into_iter().map(from_toml).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let fields = table.into_iter().map(|(name, value)| {
                Ok(Field {
                    at: name.span().start,
                    name: name.into_inner(),
                    node: from_toml(value)?,
                })
            });
            Shape::Table(fields.collect::<Result<_, _>>()?)
        }
    };
    Ok(Node { at, value })
}

/// serde_json keeps no positions, but a raw value is a slice of the text, which is as good.
fn from_json<'a>(text: &'a str, raw: &'a RawValue, depth: usize) -> Result<Node<'a>, Fault> {
    let part = raw.get();
    let at = offset(text, part);
    if depth > MAX_JSON_DEPTH {
        let message = format!("JSON is nested over the limit of {MAX_JSON_DEPTH} levels");
        return Err(Fault::new(at, message));
    }
    let fault = |error| json_fault(text, part, &error);
    let value = match part.as_bytes().first() {
        Some(b'{') => {
            let Members(members) = serde_json::from_str(part).map_err(fault)?;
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
            let items: Vec<&RawValue> = serde_json::from_str(part).map_err(fault)?;
            let items = items.into_iter().map(|it| from_json(text, it, depth + 1));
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

fn json_string<'a>(text: &str, quoted: &'a str) -> Result<Cow<'a, str>, Fault> {
    if !quoted.contains('\\') {
        return Ok(quoted.trim_matches('"').into());
    }
    serde_json::from_str(quoted).map_err(|error| json_fault(text, quoted, &error))
}

fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Places an error from parsing `part`, and names the slips that people make in JSON.
fn json_fault(text: &str, part: &str, error: &serde_json::Error) -> Fault {
    if text.trim().is_empty() {
        return Fault::new(0, "the file is empty, and JSON needs at least `{}`");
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
        Some('\'' | '“' | '”' | '‘' | '’') => " (JSON needs straight double quotes)",
        Some('\u{a0}') => " (there is a no-break space)",
        _ => "",
    };
    let message = format!("not valid JSON: {cause}{hint}");
    Fault::new(offset(text, part) + within, message)
}

/// An object's keys and values, still as text.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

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
