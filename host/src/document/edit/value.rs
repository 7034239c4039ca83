//! JSON pointers, and what an edit is meant to do to a file's value.

use serde_json::Value;

/// The keys and indices that `pointer` is made of.
pub(super) fn steps(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(unescape).collect()
}

pub(super) fn unescape(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

/// The pointer to `key` in the table at `pointer`.
pub(super) fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A copy of `root` with the value at `pointer` written, or with `None` removed.
pub(super) fn edited(root: &Value, pointer: &str, new: Option<&Value>) -> Option<Value> {
    let mut root = root.clone();
    let (parent, last) = pointer.rsplit_once('/')?;
    match (root.pointer_mut(parent)?, new) {
        (Value::Object(table), Some(new)) => drop(table.insert(unescape(last), new.clone())),
        (Value::Object(table), None) => drop(table.remove(&unescape(last))),
        (Value::Array(items), new) => {
            let index: usize = last.parse().ok().filter(|index| *index <= items.len())?;
            let end = items.len().min(index + 1);
            items.splice(index..end, new.cloned());
        }
        _ => return None,
    }
    Some(root)
}

/// Whether `value` is a list or table with nothing in it.
pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(table) => table.is_empty(),
        _ => false,
    }
}

/// Equality that ignores keys with empty values. In TOML, a table or a list of tables can vanish
/// with its last member.
pub(super) fn same_content(a: &Value, b: &Value) -> bool {
    without_empty_members(a) == without_empty_members(b)
}

fn without_empty_members(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_empty_members).collect(),
        Value::Object(table) => table
            .iter()
            .map(|(key, member)| (key, without_empty_members(member)))
            .filter(|(_, member)| !is_empty(member))
            .collect(),
        _ => value.clone(),
    }
}
