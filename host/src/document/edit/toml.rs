//! Edits to a TOML text. `toml_edit` only finds the positions: printing its document would make
//! all line ends alike, and drop the comments around whatever was removed.

use std::ops::Range;

use serde_json::{Value as Json, json};
use toml_edit::{Document, Item, Table, Value};

use super::text::{self, Splice, SyntaxError, delete, insert, leading_space, line_end, line_start};
use super::toml_writer::{inline, list_of_tables, pair, sections};

pub(super) fn parse(text: &str) -> Result<Json, SyntaxError> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.map(|before| before.split('\n').count());
        (line, format!("is not valid TOML: {}", error.message()))
    })
}

/// Writes the value at `path`, or with `None` removes it.
pub(super) fn edit(text: &str, path: &[String], new: Option<&Json>) -> Option<String> {
    if !text.is_empty() && !text.ends_with('\n') {
        // Edits work on whole lines, so the last line gets an end for the time of the edit.
        let ended = format!("{text}{}", text::newline_near(text, text.len()));
        let edited = edit(&ended, path, new)?;
        let without_end = edited.strip_suffix("\r\n").or(edited.strip_suffix('\n'));
        return Some(without_end.unwrap_or(&edited).to_owned());
    }
    let document = Document::parse(text).ok()?;
    let root = document.as_item();
    let splices = match (find(root, path), new) {
        (None, None) => return None,
        (None, Some(new)) => vec![add(text, root, path, new)?],
        (Some(_), None) => remove(text, root, path)?,
        (Some(old), Some(new)) if old.is_value() && !is_dotted(old) => {
            vec![(old.span()?, inline(new)?.to_string())]
        }
        // The old value is spread over lines of its own.
        (Some(_), Some(_)) => {
            let without_old = text::apply(text, remove(text, root, path)?)?;
            return edit(&without_old, path, new);
        }
    };
    text::apply(text, splices)
}

pub(super) fn encloses_comment(text: &str, path: &[String]) -> bool {
    let Ok(document) = Document::parse(text) else {
        return false;
    };
    find(document.as_item(), path).is_some_and(|item| has_comment_in_brackets(text, item))
}

fn has_comment_in_brackets(text: &str, item: &Item) -> bool {
    match item {
        Item::None => false,
        Item::Value(value) => count_hashes(text, value) > count_hashes_in_strings(text, value),
        Item::Table(table) => table
            .iter()
            .any(|(_, item)| has_comment_in_brackets(text, item)),
        Item::ArrayOfTables(tables) => tables
            .iter()
            .flatten()
            .any(|(_, item)| has_comment_in_brackets(text, item)),
    }
}

fn count_hashes(text: &str, value: &Value) -> usize {
    value
        .span()
        .map_or(0, |span| text[span].matches('#').count())
}

fn count_hashes_in_strings(text: &str, value: &Value) -> usize {
    let count = |value| count_hashes_in_strings(text, value);
    match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::InlineTable(table) => table.iter().map(|(_, value)| count(value)).sum(),
        _ => count_hashes(text, value),
    }
}

fn find<'a>(root: &'a Item, path: &[String]) -> Option<&'a Item> {
    path.iter().try_fold(root, |item, step| {
        if is_list(item) {
            item.get(step.parse::<usize>().ok()?)
        } else {
            item.get(step)
        }
    })
}

fn is_list(item: &Item) -> bool {
    item.is_array() || item.is_array_of_tables()
}

/// Whether `item` is a table that exists only through dotted keys, as `a` does in `a.b = 1`.
fn is_dotted(item: &Item) -> bool {
    item.as_table_like().is_some_and(|table| table.is_dotted())
}

/// Adds a value at `path`, where there is none yet.
fn add(text: &str, root: &Item, path: &[String], new: &Json) -> Option<Splice> {
    let (last, parent_path) = path.split_last()?;
    let parent = find(root, parent_path)?;

    // In a dotted table, the new key repeats the table's dotted name.
    let mut key_start = parent_path.len();
    while key_start > 0 && is_dotted(find(root, &path[..key_start])?) {
        key_start -= 1;
    }
    let key = &path[key_start..];

    match parent {
        Item::Value(Value::Array(items)) => {
            add_in_brackets(parent, items.iter(), &inline(new)?.to_string())
        }
        Item::Value(Value::InlineTable(table)) => {
            let values = table.get_values().into_iter().map(|(_, value)| value);
            add_in_brackets(parent, values, &pair(key, new)?)
        }
        Item::ArrayOfTables(_) => add_sections(text, parent_path, &json!([new])),
        Item::Table(table) => {
            let is_root = parent_path.is_empty();
            // A header cannot name one element of a list.
            let in_list = (0..path.len()).any(|end| find(root, &path[..end]).is_some_and(is_list));
            if !in_list && (list_of_tables(new).is_some() || (is_root && new.is_object())) {
                add_sections(text, path, new)
            } else if is_root || table.is_dotted() || !table.is_implicit() {
                let at = end_of_last_pair(text, table, is_root)?;
                Some(insert(at, format!("{}\n", pair(key, new)?)))
            } else {
                add_sections(text, parent_path, &json!({last: new}))
            }
        }
        _ => None,
    }
}

/// Adds a last member to an array or an inline table.
fn add_in_brackets<'a>(
    container: &Item,
    members: impl Iterator<Item = &'a Value>,
    new: &str,
) -> Option<Splice> {
    Some(
        match members.filter_map(Value::span).map(|span| span.end).max() {
            Some(end) => insert(end, format!(", {new}")),
            None => insert(container.span()?.start + 1, new),
        },
    )
}

/// New sections go at the end of the file, where they cannot capture any of the user's keys.
fn add_sections(text: &str, path: &[String], new: &Json) -> Option<Splice> {
    let sections = sections(path, new)?;
    let sections = if text.is_empty() {
        sections.trim_start()
    } else {
        &sections
    };
    Some(insert(text.len(), sections))
}

/// Where a new `key = value` line of `table` goes.
fn end_of_last_pair(text: &str, table: &Table, is_root: bool) -> Option<usize> {
    let spans = table
        .get_values()
        .into_iter()
        .filter_map(|(_, value)| value.span());
    match spans.map(|span| span.end).max() {
        Some(end) => Some(line_end(text, end)),
        None if is_root => Some(0),
        None => Some(line_end(text, table.span()?.start)),
    }
}

fn remove(text: &str, root: &Item, path: &[String]) -> Option<Vec<Splice>> {
    let (last, parent_path) = path.split_last()?;
    let item = find(root, path)?;
    match find(root, parent_path)? {
        Item::Value(Value::InlineTable(table)) => {
            remove_from_brackets(text, table.key(last)?.span()?.start..item.span()?.end)
        }
        Item::Value(_) => remove_from_brackets(text, item.span()?),
        _ => remove_lines(text, item),
    }
}

/// Removes a member of an array or an inline table, with one of the commas beside it.
fn remove_from_brackets(text: &str, member: Range<usize>) -> Option<Vec<Splice>> {
    let before = text[..member.start].trim_end_matches([' ', '\t']);
    if let Some(before_comma) = before.strip_suffix(',') {
        return Some(vec![delete(before_comma.len()..member.end)]);
    }
    let mut rest = text[member.end..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    let next = text.len() - rest.len();
    Some(if !rest.starts_with(',') {
        vec![cut(text, member)]
    } else if next == member.end {
        vec![cut(text, member.start..next + 1)]
    } else {
        vec![delete(member), delete(next..next + 1)]
    })
}

/// Removes the headers and the `key = value` lines that make up `item`. Comments stay.
fn remove_lines(text: &str, item: &Item) -> Option<Vec<Splice>> {
    let from_line_start = |span: Range<usize>| cut(text, line_start(text, span.start)..span.end);
    let mut splices = Vec::new();
    match item {
        Item::None => {}
        Item::Value(value) => splices.push(from_line_start(value.span()?)),
        Item::ArrayOfTables(tables) => {
            for index in 0..tables.len() {
                splices.extend(remove_lines(text, item.get(index)?)?);
            }
        }
        Item::Table(table) => {
            if !table.is_implicit() && !table.is_dotted() {
                let (mut header, _) = from_line_start(table.span()?);
                // The blank line above a header goes with it.
                let above = line_start(text, header.start.saturating_sub(1));
                if text[above..header.start].trim().is_empty() {
                    header.start = above;
                }
                splices.push(delete(header));
            }
            for (_, item) in table {
                splices.extend(remove_lines(text, item)?);
            }
        }
    }
    Some(splices)
}

/// Removes `range` and the spaces after it, or its whole line if nothing else is on it.
fn cut(text: &str, range: Range<usize>) -> Splice {
    let line = line_start(text, range.start)..line_end(text, range.end);
    let (before, after) = (&text[line.start..range.start], &text[range.end..line.end]);
    if before.trim().is_empty() && after.trim().is_empty() {
        delete(line)
    } else {
        delete(range.start..range.end + leading_space(after).len())
    }
}
