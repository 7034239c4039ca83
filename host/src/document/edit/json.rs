//! Edits to a JSON text, in the indentation and line ends that it already has.

use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

use super::Syntax;
use super::text::{self, Splice, SyntaxError, delete, insert, leading_space, line_start};
use crate::document::comments;
use crate::document::syntax::{Members, offset};

/// Reads plain JSON, without comments or trailing commas.
pub(super) fn parse(text: &str) -> Result<Value, SyntaxError> {
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1));
        let byte = line.and_then(|line| line.as_bytes().get(error.column().checked_sub(1)?));
        let cause = match byte {
            Some(b'/' | b'#') => "it has a comment".into(),
            _ => error.to_string(),
        };
        (
            Some(error.line()),
            format!("is not valid JSON, so none of it can be used: {cause}"),
        )
    })
}

/// Writes the value at `path`, or with `None` removes it.
pub(super) fn edit(
    original: &str,
    syntax: Syntax,
    path: &[String],
    new: Option<&Value>,
) -> Option<String> {
    let text = &*syntax.to_standard(original);
    if text.trim_ascii().is_empty() {
        let with_object = text::apply(original, vec![insert(original.len(), "{}\n")])?;
        // The object may have become part of a comment in the last line.
        syntax.to_standard(&with_object).find('{')?;
        return edit(&with_object, syntax, path, new);
    }
    let (last, parents) = path.split_last()?;
    let mut container = Container::read(text, text.trim_ascii())?;
    for step in parents {
        let member = &container.members[container.find(step)?];
        container = Container::read(text, &text[member.value.clone()])?;
    }
    let splice = match (container.find(last), new) {
        (Some(index), Some(new)) => container.replace(index, new),
        (Some(index), None) => container.remove(index),
        (None, Some(new)) => container.append(last, new),
        (None, None) => return None,
    };
    text::apply(original, vec![keeping_comments(original, splice)])
}

/// `splice`, changed to write back the comments in the part of `text` that it replaces.
fn keeping_comments(text: &str, (range, mut new): Splice) -> Splice {
    let replaced = &text[range.clone()];
    for comment in comments::find(replaced) {
        new += &format!(" {}\n", replaced[comment].replace('\r', ""));
    }
    (range, new)
}

/// An object or an array, with the positions of its members in the whole text.
struct Container<'a> {
    text: &'a str,
    is_object: bool,
    /// What is between the brackets.
    inside: Range<usize>,
    members: Vec<Member>,
}

struct Member {
    /// The key, or for an array the index.
    name: String,
    /// Where the key starts, or for an array the value.
    start: usize,
    value: Range<usize>,
}

impl<'a> Container<'a> {
    /// `part` is a slice of `text`.
    fn read(text: &'a str, part: &'a str) -> Option<Self> {
        let range = |raw: &str| offset(text, raw)..offset(text, raw) + raw.len();
        let is_object = part.starts_with('{');
        let mut members = Vec::new();
        if is_object {
            let Members(pairs) = serde_json::from_str(part).ok()?;
            for (key, value) in pairs {
                members.push(Member {
                    name: serde_json::from_str(key.get()).ok()?,
                    start: offset(text, key.get()),
                    value: range(value.get()),
                });
            }
        } else {
            let elements: Vec<&RawValue> = serde_json::from_str(part).ok()?;
            for (index, value) in elements.into_iter().enumerate() {
                members.push(Member {
                    name: index.to_string(),
                    start: offset(text, value.get()),
                    value: range(value.get()),
                });
            }
        }
        let whole = range(part);
        Some(Self {
            text,
            is_object,
            inside: whole.start + 1..whole.end - 1,
            members,
        })
    }

    /// If a key is repeated, the last one counts.
    fn find(&self, name: &str) -> Option<usize> {
        self.members.iter().rposition(|member| member.name == name)
    }

    fn replace(&self, index: usize, new: &Value) -> Splice {
        let member = &self.members[index];
        (
            member.value.clone(),
            render(new, self.layout_of(member).as_ref()),
        )
    }

    fn remove(&self, index: usize) -> Splice {
        let member = &self.members[index];
        let starts_line = self.layout_of(member).is_some();
        match (self.members[..index].last(), self.members.get(index + 1)) {
            (_, Some(next)) if starts_line => delete(member.start..next.start),
            (Some(previous), _) => delete(previous.value.end..member.value.end),
            (None, Some(next)) => {
                // A line break after the comma belongs to the next member.
                let through_comma = self.text[..next.start].trim_ascii_end().len();
                let end = if self.layout_of(next).is_some() {
                    through_comma
                } else {
                    next.start
                };
                delete(member.start..end)
            }
            (None, None) => delete(self.inside.clone()),
        }
    }

    fn append(&self, name: &str, new: &Value) -> Splice {
        let key = if self.is_object {
            format!("{}: ", Value::from(name))
        } else {
            String::new()
        };
        if let Some(last) = self.members.last() {
            let layout = self.layout_of(last);
            let gap = match &layout {
                Some(layout) => format!("\n{}", layout.indent),
                None => " ".into(),
            };
            return insert(
                last.value.end,
                format!(",{gap}{key}{}", render(new, layout.as_ref())),
            );
        }
        let outer = self.layout_of_line(self.inside.start);
        let inner = outer.nested();
        let mut member = format!("\n{}{key}{}", inner.indent, render(new, Some(&inner)));
        if !self.text[self.inside.clone()].contains('\n') {
            member += &format!("\n{}", outer.indent);
        }
        insert(self.inside.start, member)
    }

    /// `None` unless the member starts a line.
    fn layout_of(&self, member: &Member) -> Option<Layout<'a>> {
        let before = &self.text[line_start(self.text, member.start)..member.start];
        before
            .trim_ascii()
            .is_empty()
            .then(|| self.layout_of_line(member.start))
    }

    fn layout_of_line(&self, offset: usize) -> Layout<'a> {
        let mut lines = self
            .text
            .lines()
            .filter(|line| !line.trim_ascii().is_empty());
        let first_indented = lines.find(|line| line.starts_with([' ', '\t']));
        Layout {
            indent: leading_space(&self.text[line_start(self.text, offset)..]).into(),
            unit: first_indented.map_or("  ", leading_space),
        }
    }
}

/// How to indent a value that is written over several lines.
struct Layout<'a> {
    /// The indentation of the line on which the value starts.
    indent: String,
    /// What each level adds.
    unit: &'a str,
}

impl Layout<'_> {
    fn nested(&self) -> Self {
        Self {
            indent: format!("{}{}", self.indent, self.unit),
            unit: self.unit,
        }
    }
}

/// Without a layout, the value is written on one line. So is a list of plain values.
fn render(value: &Value, layout: Option<&Layout<'_>>) -> String {
    let inner = layout.map(Layout::nested);
    let (open, members, close): (_, Vec<_>, _) = match value {
        Value::Object(table) => {
            let pair = |(key, member): (&String, &Value)| {
                format!(
                    "{}: {}",
                    Value::from(key.as_str()),
                    render(member, inner.as_ref())
                )
            };
            ('{', table.iter().map(pair).collect(), '}')
        }
        Value::Array(items) => (
            '[',
            items
                .iter()
                .map(|item| render(item, inner.as_ref()))
                .collect(),
            ']',
        ),
        _ => return value.to_string(),
    };
    let needs_lines = match value {
        Value::Array(items) => items.iter().any(|item| item.is_object() || item.is_array()),
        _ => !members.is_empty(),
    };
    match layout.zip(inner) {
        Some((outer, inner)) if needs_lines => {
            let members = members.join(&format!(",\n{}", inner.indent));
            format!("{open}\n{}{members}\n{}{close}", inner.indent, outer.indent)
        }
        _ => format!("{open}{}{close}", members.join(", ")),
    }
}
