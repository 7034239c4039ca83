//! Edits to a `config.toml`, made on its text. Printing a changed document would unify its line
//! ends, and drop the comments around whatever was removed.

use std::ops::Range;

use serde_json::Value as Json;
use toml_edit::{Document, InlineTable, Item, Value};

use super::{Edit, Place, Table};

/// Text to put in place of a range.
type Splice = (Range<usize>, String);

pub(super) fn edit(text: &str, edit: Edit<'_>) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let events = document.get("hooks");
    let group = |place: Place| events?.get(place.event.name())?.get(place.group);
    let handler = |place: Place| group(place)?.get("hooks")?.get(place.handler);
    let mut splices = match edit {
        Edit::Append(event, group) => vec![append(text, events, event.name(), group)?],
        Edit::Set(place, key, value) => set(text, handler(place)?, key, &inline(value)?)?,
        Edit::Remove(place) => {
            let group = group(place)?;
            // Comments between the brackets of an inline group or list would go with it.
            let inline = [group, group.get("hooks")?]
                .into_iter()
                .find(|it| it.is_value());
            let has_comments = inline
                .and_then(Item::span)
                .is_some_and(|it| text[it].contains('#'));
            match has_comments || group.get("hooks")?.get(1).is_some() {
                true => remove(text, handler(place)?)?,
                false => remove(text, group)?,
            }
        }
    };
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut result = text.to_owned();
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    for (range, new) in splices.into_iter().rev() {
        result.replace_range(range, &new.replace('\n', newline));
    }
    Some(result)
}

fn append(text: &str, events: Option<&Item>, event: &str, group: &Table) -> Option<Splice> {
    let as_value = || inline(&group.clone().into());
    if let Some(groups) = events.and_then(|events| events.get(event)?.as_array()) {
        return extend(groups.span()?, groups.iter(), &as_value()?.to_string());
    }
    if let Some(events) = events.and_then(Item::as_inline_table) {
        return extend_table(events, &format!("{event} = [{}]", as_value()?));
    }
    let mut new = match text.lines().last() {
        Some(_) if !text.ends_with('\n') => "\n\n",
        Some(last) if !last.trim().is_empty() => "\n",
        _ => "",
    }
    .to_owned();
    let pairs = |table: &Table| -> Option<String> {
        let pairs = table.iter().filter(|(key, _)| *key != "hooks");
        (pairs.map(|(key, value)| Some(format!("{key} = {}\n", inline(value)?)))).collect()
    };
    new += &format!("[[hooks.{event}]]\n{}", pairs(group)?);
    for handler in group.get("hooks")?.as_array()? {
        let pairs = pairs(handler.as_object()?)?;
        new += &format!("\n[[hooks.{event}.hooks]]\n{pairs}");
    }
    Some((text.len()..text.len(), new))
}

fn set(text: &str, handler: &Item, key: &str, value: &Value) -> Option<Vec<Splice>> {
    match (handler, handler.get(key)) {
        (_, Some(Item::Value(old))) if !old.as_inline_table().is_some_and(|it| it.is_dotted()) => {
            Some(vec![(old.span()?, value.to_string())])
        }
        (Item::Table(table), old) => {
            // The old value is spread over lines of its own, if there is one.
            let mut splices = old.map_or(Some(Vec::new()), |old| remove_lines(text, old))?;
            let values = table.iter().filter_map(|(_, item)| item.as_value()?.span());
            let after = line_end(text, values.map(|span| span.end).max()?);
            let unended = if text[..after].ends_with('\n') {
                ""
            } else {
                "\n"
            };
            splices.push((after..after, format!("{unended}{key} = {value}\n")));
            Some(splices)
        }
        (_, None) => {
            let pair = format!("{key} = {value}");
            Some(vec![extend_table(handler.as_inline_table()?, &pair)?])
        }
        (_, Some(_)) => None,
    }
}

fn extend_table(table: &InlineTable, pair: &str) -> Option<Splice> {
    let values = table.get_values().into_iter().map(|(_, value)| value);
    extend(table.span()?, values, pair)
}

/// Adds a last member to an array or an inline table.
fn extend<'a>(
    brackets: Range<usize>,
    members: impl Iterator<Item = &'a Value>,
    new: &str,
) -> Option<Splice> {
    Some(match members.filter_map(|it| Some(it.span()?.end)).max() {
        Some(end) => (end..end, format!(", {new}")),
        None => (brackets.start + 1..brackets.start + 1, new.to_owned()),
    })
}

/// Removes a member of an array, in either of its forms.
fn remove(text: &str, member: &Item) -> Option<Vec<Splice>> {
    if !member.is_value() {
        return remove_lines(text, member);
    }
    let span = member.span()?;
    let mut rest = text[span.end..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    let next = text.len() - rest.len();
    // An array may end in a comma, so its last member leaves the one before it.
    Some(match rest.starts_with(',') {
        true if next == span.end => vec![cut(text, span.start..next + 1)],
        true => vec![(span, String::new()), (next..next + 1, String::new())],
        false => vec![cut(text, span)],
    })
}

/// Removes the headers and the `key = value` lines that make up `item`.
fn remove_lines(text: &str, item: &Item) -> Option<Vec<Splice>> {
    let lines = |span: Range<usize>| cut(text, line_start(text, span.start)..span.end);
    let mut splices = Vec::new();
    match item {
        Item::None => {}
        Item::Value(value) => splices.push(lines(value.span()?)),
        Item::ArrayOfTables(tables) => {
            for index in 0..tables.len() {
                splices.extend(remove_lines(text, item.get(index)?)?);
            }
        }
        Item::Table(table) => {
            if !table.is_implicit() && !table.is_dotted() {
                let (mut header, _) = lines(table.span()?);
                // The blank line above a header goes with it.
                let above = line_start(text, header.start.saturating_sub(1));
                if text[above..header.start].trim().is_empty() {
                    header.start = above;
                }
                splices.push((header, String::new()));
            }
            for (_, item) in table {
                splices.extend(remove_lines(text, item)?);
            }
        }
    }
    Some(splices)
}

/// Removes `range`, and its line if nothing else is there.
fn cut(text: &str, range: Range<usize>) -> Splice {
    let line = line_start(text, range.start)..line_end(text, range.end);
    let (before, after) = (&text[line.start..range.start], &text[range.end..line.end]);
    if before.trim().is_empty() && after.trim().is_empty() {
        return (line, String::new());
    }
    let padding = after.len() - after.trim_start_matches([' ', '\t']).len();
    (range.start..range.end + padding, String::new())
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// Just past the line's `\n`.
fn line_end(text: &str, offset: usize) -> usize {
    (text[offset..].find('\n')).map_or(text.len(), |end| offset + end + 1)
}

/// `None` for what TOML cannot say, such as `null`.
fn inline(value: &Json) -> Option<Value> {
    Some(match value {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) if number.is_f64() => number.as_f64()?.into(),
        Json::Number(number) => number.as_i64()?.into(),
        // A JSON string is also a TOML string, and stays on one line.
        Json::String(text) if text.contains('\n') => value.to_string().parse().ok()?,
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(inline).collect::<Option<_>>()?,
        Json::Object(table) => (table.iter())
            .map(|(key, value)| Some((key, inline(value)?)))
            .collect::<Option<_>>()?,
    })
}
