//! Generates `docs/config.schema.json` from the types that the loader reads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::Path;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::layers::files;
use super::model::settings::LogEntry;
use super::parse::mcp_servers::ServerEntry;
use super::parse::{hooks_table, rules};
use super::{HandlerEntry, PACKS, RuleEntry, Subject};
use crate::protocol::{Agent, EventKind};

/// A `config.toml` or `hooks.json` in one of hookbox's own layers.
#[derive(JsonSchema)]
#[schemars(title = "hookbox configuration", deny_unknown_fields)]
#[expect(
    dead_code,
    reason = "the loader walks this level itself, to go on past an error"
)]
struct File {
    /// For each event, its matcher groups.
    #[schemars(default, schema_with = "events")]
    hooks: Option<Value>,
    /// Guards that need no code.
    rule: Option<Vec<RuleEntry>>,
    /// A note for people.
    description: Option<String>,
    /// The oldest version of hookbox that can read this layer, such as "0.2".
    requires: Option<String>,
    /// The servers that `mcp_tool` hooks name.
    mcp_servers: Option<BTreeMap<String, ServerEntry>>,
    log: Option<LogEntry>,
    /// Run no hook but an administrator's. Only the managed layer may set it.
    allow_managed_hooks_only: Option<bool>,
    /// Run no hook but an administrator's and components. Only the managed layer may set it.
    allow_managed_hooks_and_components_only: Option<bool>,
    /// OpenSSH public keys, one line each, whose signatures approve a project's sandboxed policies.
    /// Only the managed layer may set it.
    trusted_signers: Option<Vec<String>>,
    /// Where editors find this schema.
    #[schemars(rename = "$schema")]
    schema: Option<String>,
}

/// Handlers that share a matcher.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "as for `File`")]
struct Group {
    /// Exact names joined by `|`, or a regular expression. The default matches everything.
    matcher: Option<String>,
    /// The handlers, which start together.
    hooks: Option<Vec<HandlerEntry>>,
}

/// A value, or a list of such values.
pub(super) struct OneOrMore<T>(PhantomData<T>);

impl<T: JsonSchema> JsonSchema for OneOrMore<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMore{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one}]})
    }
}

pub(super) enum AgentName {}

impl JsonSchema for AgentName {
    fn schema_name() -> Cow<'static, str> {
        "Agent".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names = Agent::ALL.map(Agent::name);
        json_schema!({"type": "string", "enum": names})
    }
}

/// The `input` of a rule's condition, in which a table stands for nested fields.
pub(super) enum InputFields {}

impl JsonSchema for InputFields {
    fn schema_name() -> Cow<'static, str> {
        "InputFields".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let patterns = generator.subschema_for::<OneOrMore<String>>();
        let nested = generator.subschema_for::<Self>();
        json_schema!({"type": "object", "additionalProperties": {"anyOf": [patterns, nested]}})
    }
}

fn events(generator: &mut SchemaGenerator) -> Schema {
    let group = generator.subschema_for::<Group>();
    let events = EventKind::ALL.map(|event| {
        let description = match event.rules().matcher_field {
            Some(field) => format!("Matchers see the event's `{field}`."),
            None => "Matchers are ignored.".into(),
        };
        let groups = json!({"description": description, "type": "array", "items": group});
        (event.name().to_owned(), groups)
    });
    let events = Map::from_iter(events);
    json_schema!({"type": "object", "properties": events, "additionalProperties": false})
}

/// TOML has no null, so editors should neither offer it nor show it as a default.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| *item != "null" && *item != json!({"type": "null"}));
            items.iter_mut().for_each(drop_nulls);
        }
        Value::Object(fields) => {
            fields.retain(|key, field| !field.is_null() && key != "format");
            fields.values_mut().for_each(drop_nulls);
            if let Some(kind) = fields.get_mut("type")
                && let Some([only]) = kind.as_array().map(Vec::as_slice)
            {
                *kind = only.clone();
            }
        }
        _ => {}
    }
}

fn generate() -> Value {
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<File>().to_value();
    drop_nulls(&mut schema);
    // What the loader checks and the types cannot say.
    let handlers = &mut schema["definitions"]["HandlerEntry"]["oneOf"];
    let [command, _, wasm] = &mut handlers.as_array_mut().unwrap()[..] else {
        panic!("there are three kinds of handler");
    };
    command["properties"]["command_windows"] = command["properties"]["commandWindows"].clone();
    wasm["oneOf"] = json!([{"required": ["component"]}, {"required": ["pack"]}]);
    let keys = &mut wasm["properties"];
    keys["pack"]["enum"] = PACKS.into_iter().collect();
    keys["sha256"]["pattern"] = "^(sha256:)?[0-9a-fA-F]{64}$".into();
    keys["timeout"]["exclusiveMinimum"] = 0.into();
    keys["fuel"]["minimum"] = 1.into();
    keys["memory"]["minimum"] = 1.into();
    let rule = &mut schema["definitions"]["Rule"];
    let subjects = Subject::ALL.map(|subject| json!({"required": [subject.key()]}));
    rule["oneOf"] = subjects.into_iter().collect();
    let needs_no_reason = json!({"action": {"enum": ["log", "allow"]}});
    rule["if"] = json!({"required": ["action"], "properties": needs_no_reason});
    rule["else"] = json!({"required": ["reason"]});
    schema["definitions"]["Conditions"]["minProperties"] = 1.into();
    schema
}

#[test]
fn the_published_schema_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/config.schema.json");
    let generated = format!("{:#}\n", generate());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap() == generated;
    assert!(
        is_current,
        "run: UPDATE_SCHEMA=1 cargo test --workspace --lib schema"
    );
}

#[test]
fn the_schema_has_the_keys_that_the_loader_takes() {
    let schema = generate();
    let has = |table: &Value, keys: &[&str]| {
        let listed = table["properties"].as_object().unwrap();
        listed.len() == keys.len() && keys.iter().all(|key| listed.contains_key(*key))
    };
    assert!(has(&schema, &files::KEYS));
    let definitions = &schema["definitions"];
    assert!(has(&definitions["Rule"], &rules::RULE_KEYS));
    assert!(has(&definitions["Conditions"], &rules::CONDITION_KEYS));
    assert!(has(
        &schema["definitions"]["Group"],
        &hooks_table::GROUP_KEYS
    ));
}
