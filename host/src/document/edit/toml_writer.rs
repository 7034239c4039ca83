//! Writing new values as TOML. Each function gives `None` for what TOML cannot hold, such as `null`.

use serde_json::{Map, Value};
use toml_edit::Key;

/// The keys joined by dots, each in quotes if it needs them.
pub(super) fn dotted_key(keys: &[String]) -> String {
    let keys: Vec<_> = keys.iter().map(|key| Key::new(key).to_string()).collect();
    keys.join(".")
}

/// `key = value`, on one line.
pub(super) fn pair(keys: &[String], value: &Value) -> Option<String> {
    Some(format!("{} = {}", dotted_key(keys), inline(value)?))
}

/// The tables in `value`, if it is a list of tables and not empty.
pub(super) fn list_of_tables(value: &Value) -> Option<Vec<&Map<String, Value>>> {
    let items = value.as_array().filter(|items| !items.is_empty())?;
    items.iter().map(Value::as_object).collect()
}

/// A table under `[path]`, or a list of tables under `[[path]]`. Each header follows a blank line.
pub(super) fn sections(path: &[String], value: &Value) -> Option<String> {
    let name = dotted_key(path);
    if let Value::Object(table) = value {
        let (pairs, nested) = section_body(path, table)?;
        if pairs.is_empty() && !nested.is_empty() {
            return Some(nested);
        }
        return Some(format!("\n[{name}]\n{pairs}{nested}"));
    }
    let mut text = String::new();
    for table in list_of_tables(value)? {
        let (pairs, nested) = section_body(path, table)?;
        text += &format!("\n[[{name}]]\n{pairs}{nested}");
    }
    Some(text)
}

/// A table's `key = value` lines, and the sections of its lists of tables.
fn section_body(path: &[String], table: &Map<String, Value>) -> Option<(String, String)> {
    let (mut pairs, mut nested) = (String::new(), String::new());
    for (key, value) in table {
        let key = std::slice::from_ref(key);
        if list_of_tables(value).is_some() {
            nested += &sections(&[path, key].concat(), value)?;
        } else {
            pairs += &pair(key, value)?;
            pairs.push('\n');
        }
    }
    Some((pairs, nested))
}

/// The value on one line.
pub(super) fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) if number.is_f64() => number.as_f64()?.into(),
        Value::Number(number) => number.as_i64()?.into(),
        // A JSON string is also a TOML string, and it stays on one line.
        Value::String(text) if text.contains('\n') => value.to_string().parse().ok()?,
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Option<_>>()?,
        Value::Object(table) => table
            .iter()
            .map(|(key, member)| Some((key, inline(member)?)))
            .collect::<Option<_>>()?,
    })
}
