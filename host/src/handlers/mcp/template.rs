//! Filling the `${a.b}` placeholders of a hook's `input` from the event.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use serde_json::{Map, Value};

use crate::protocol::{Event, parse_lossy};
use crate::text::excerpt;

/// Keys, and text that came from the event, are never expanded.
pub(crate) fn fill(
    input: &Map<String, Value>,
    event: &Event,
) -> Result<Map<String, Value>, String> {
    let parsed = HashMap::new();
    Fields { event, parsed }.object(input)
}

/// An event's fields, each parsed when a placeholder first names it.
struct Fields<'a> {
    event: &'a Event,
    parsed: HashMap<&'a str, Value>,
}

impl<'a> Fields<'a> {
    fn object(&mut self, template: &'a Map<String, Value>) -> Result<Map<String, Value>, String> {
        template
            .iter()
            .map(|(key, value)| Ok((key.clone(), self.value(value)?)))
            .collect()
    }

    fn value(&mut self, template: &'a Value) -> Result<Value, String> {
        match template {
            Value::Object(object) => self.object(object).map(Value::Object),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::String(text) => self.text(text),
            other => Ok(other.clone()),
        }
    }

    fn text(&mut self, template: &'a str) -> Result<Value, String> {
        let (mut text, mut rest) = (String::new(), template);
        while let Some(place) = placeholder(rest) {
            let value = self.find(&rest[place.start + 2..place.end - 1])?;
            if place.len() == template.len() {
                return Ok(value.clone());
            }
            text += &rest[..place.start];
            match value {
                Value::String(value) => text += value,
                value => text += &value.to_string(),
            }
            rest = &rest[place.end..];
        }
        Ok((text + rest).into())
    }

    fn find(&mut self, path: &'a str) -> Result<&Value, String> {
        let (event, shown) = (self.event, || excerpt(path, 80));
        let missing = || {
            let (path, event) = (shown(), event.name());
            format!("its `input` needs `${{{path}}}`, which this {event} event does not have")
        };
        let mut names = path.split('.');
        let name = names.next().unwrap_or_default();
        let field = match self.parsed.entry(name) {
            Entry::Occupied(field) => field.into_mut(),
            Entry::Vacant(place) => {
                let copies = event.fields().filter(|(field, _)| *field == name);
                let (_, json) = copies.last().ok_or_else(missing)?;
                let value = parse_lossy(json)
                    .map_err(|error| format!("`${{{}}}` cannot be read: {error}", shown()))?;
                place.insert(value)
            }
        };
        names
            .try_fold(&*field, |value, name| value.get(name))
            .ok_or_else(missing)
    }
}

/// The first `${`, text without braces, and `}`.
fn placeholder(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(start, _)| {
        let path = &text[start + 2..];
        let length = path.find(['{', '}'])?;
        (length > 0 && path[length..].starts_with('}')).then(|| start..start + length + 3)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn filled(template: Value) -> Result<Value, String> {
        let event = r#"{"hook_event_name": "Stop", "model": "m", "none": null, "quoted": "${model}",
            "a": {"n": 1, "list": [true]}, "odd": {"text": "\ud83d\\ud83d\ud83d\ude00\udc00"}}"#;
        let input = Map::from_iter([("x".to_owned(), template)]);
        fill(&input, &Event::parse(event).unwrap()).map(|mut input| input["x"].take())
    }

    #[test]
    fn a_whole_placeholder_keeps_its_type_and_any_other_becomes_text() {
        for (template, wanted) in [
            (json!("${a}"), json!({"n": 1, "list": [true]})),
            (
                json!([{"${model}": "${a.n}"}, 2]),
                json!([{"${model}": 1}, 2]),
            ),
            (json!("${none}"), json!(null)),
            (
                json!("é${model}${none} ${a}"),
                json!(r#"émnull {"n":1,"list":[true]}"#),
            ),
            (
                json!("$${model} ${} ${x${model}} ${"),
                json!("$m ${} ${xm} ${"),
            ),
            (json!("${quoted}!"), json!("${model}!")),
            (json!("${odd.text}"), json!("\u{fffd}\\ud83d😀\u{fffd}")),
        ] {
            assert_eq!(filled(template), Ok(wanted));
        }
    }

    #[test]
    fn a_missing_field_is_named() {
        for path in [
            "gone", "a.gone", "a.list.0", "model.x", ".", "*", "$", "event", " model",
        ] {
            let error = filled(json!(format!("${{{path}}}"))).unwrap_err();
            assert!(
                error.contains(&format!("`${{{path}}}`, which this Stop event")),
                "{error}"
            );
        }
    }
}
