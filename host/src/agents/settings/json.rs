//! Changes to a JSON text that leave the rest of it as it was written.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

/// Sets the member or element `last` of the container at `parents`, or with `None` removes it.
pub(super) fn change(
    text: &str,
    parents: &[&str],
    last: &str,
    value: Option<&Value>,
) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    let mut parent: CstNode = root.object_value_or_create()?.into();
    for step in parents {
        parent = match parent.as_object() {
            Some(object) => member(&object, step)?.value()?,
            None => element(&parent, step)?,
        };
    }
    let value = value.map(input);
    if let Some(object) = parent.as_object() {
        match (member(&object, last), value) {
            (Some(member), Some(value)) => member.set_value(value),
            (None, Some(value)) => drop(object.append(last, value)),
            (member, None) => member?.remove(),
        }
    } else {
        match value {
            Some(value) => drop(parent.as_array()?.append(value)),
            None => element(&parent, last)?.remove(),
        }
    }
    Some(root.to_string())
}

/// Of a repeated name, the last is the one that counts.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    let mut members = object.properties().into_iter();
    members.rfind(|member| member.decoded_name().as_deref() == Some(name))
}

fn element(array: &CstNode, index: &str) -> Option<CstNode> {
    let mut elements = array.as_array()?.elements().into_iter();
    elements.nth(index.parse().ok()?)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            let members = (members.iter()).map(|(name, value)| (name.clone(), input(value)));
            CstInputValue::Object(members.collect())
        }
    }
}
