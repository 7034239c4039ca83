//! Changes to a TOML text that leave the rest of it as it was written.

use serde_json::Value;
use toml_edit::{Decor, DocumentMut, Item, Table};

/// Sets the member or element `last` of the container at `parents`, or with `None` removes it.
pub(super) fn change(
    text: &str,
    parents: &[&str],
    last: &str,
    value: Option<&Value>,
) -> Option<String> {
    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().ok()?;
    let mut parent = document.as_item_mut();
    for step in parents {
        parent = match step.parse::<usize>() {
            Ok(index) => parent.get_mut(index)?,
            Err(_) => parent.get_mut(step)?,
        };
    }
    let mut orphaned = String::new();
    match (parent, value) {
        (Item::ArrayOfTables(tables), Some(value)) => tables.push(table(value, 3)?),
        (Item::ArrayOfTables(tables), None) => {
            let index = last.parse().ok()?;
            keep_comments(tables.get(index)?, &mut orphaned);
            tables.remove(index);
        }
        (Item::Value(toml_edit::Value::Array(array)), Some(value)) => array.push(inline(value)?),
        (Item::Value(toml_edit::Value::Array(array)), None) => {
            array.remove(last.parse().ok().filter(|index| *index < array.len())?);
        }
        (parent, Some(value)) => {
            let mut new = match parent.is_table() {
                true => item(value, parents.len() + 1)?,
                false => Item::Value(inline(value)?),
            };
            let slot = parent.get_mut(last)?;
            if let (Some(old), Some(new)) = (slot.as_value(), new.as_value_mut()) {
                *new.decor_mut() = old.decor().clone();
            }
            *slot = new;
        }
        (parent, None) => {
            if let Item::Table(table) = parent.as_table_like_mut()?.remove(last)? {
                keep_comments(&table, &mut orphaned);
            }
        }
    }
    orphaned += document.trailing().as_str().unwrap_or_default();
    document.set_trailing(orphaned);
    let changed = document.to_string();
    Some(match text.contains("\r\n") {
        true => changed.replace('\n', "\r\n"),
        false => changed,
    })
}

/// Comments above a header are the user's, whoever wrote the table.
fn keep_comments(table: &Table, kept: &mut String) {
    let above = |decor: &Decor| Some(decor.prefix()?.as_str()?.to_owned());
    *kept += &(above(table.decor()).filter(|text| text.contains('#'))).unwrap_or_default();
}

/// Sections and `[[hooks.Event]]` get headers. Whatever lies deeper is written inline.
fn item(value: &Value, depth: usize) -> Option<Item> {
    Some(match (value, depth) {
        (Value::Object(_), 1) => Item::Table(table(value, depth)?),
        (Value::Array(groups), 2) => {
            let groups = groups.iter().map(|group| table(group, depth + 1));
            Item::ArrayOfTables(groups.collect::<Option<_>>()?)
        }
        _ => Item::Value(inline(value)?),
    })
}

fn table(value: &Value, depth: usize) -> Option<Table> {
    let mut table = Table::new();
    table.set_implicit(true);
    table.set_position(Some(isize::MAX));
    for (name, value) in value.as_object()? {
        table.insert(name, item(value, depth + 1)?);
    }
    Some(table)
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => number.as_i64()?.into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Option<_>>()?,
        Value::Object(members) => (members.iter())
            .map(|(name, value)| Some((name, inline(value)?)))
            .collect::<Option<_>>()?,
    })
}
