//! Edits to a `hooks.json`, in the indentation and line ends that it has.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::{Edit, Place, Table};

pub(super) fn edit(text: &str, edit: Edit<'_>) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    let events = (root.object_value_or_create()?).object_value_or_create("hooks")?;
    let find = |place: Place| -> Option<(CstNode, Vec<CstNode>)> {
        let groups = events.array_value(place.event.name())?.elements();
        let group = groups.get(place.group)?;
        let handlers = group.as_object()?.array_value("hooks")?.elements();
        Some((group.clone(), handlers))
    };
    match edit {
        Edit::Append(event, group) => {
            (events.array_value_or_create(event.name())?).append(object(group));
        }
        Edit::Set(place, key, value) => {
            let handler = find(place)?.1.get(place.handler)?.as_object()?;
            match handler.get(key) {
                Some(property) => property.set_value(input(value)),
                None => drop(handler.append(key, input(value))),
            }
        }
        Edit::Remove(place) => match find(place)? {
            (group, handlers) if handlers.len() == 1 => group.remove(),
            (_, handlers) => handlers.get(place.handler)?.clone().remove(),
        },
    }
    Some(root.to_string())
}

fn object(table: &Table) -> CstInputValue {
    let pairs = table.iter().map(|(key, value)| (key.clone(), input(value)));
    CstInputValue::Object(pairs.collect())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(table) => object(table),
    }
}
