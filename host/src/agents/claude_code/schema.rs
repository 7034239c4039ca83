//! The mistakes that make Claude Code ignore a whole settings file.
//!
//! Its schema is larger than the tables here, which have the common keys that were tried on
//! Claude Code 2.1.358. It forgives a wrong value in some others, so none is added untried.

use serde_json::Value;

use self::Type::{Boolean, Count, List, Object, OneOf, Positive, Text, TextList, TextMap, Url};
use crate::text::excerpt;

/// A mistake under any other event costs only the hook that has it.
const GUARD_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// Keys by their path from the top of the file.
const SETTINGS: &[(&str, Type)] = &[
    ("agent", Text),
    ("alwaysThinkingEnabled", Boolean),
    ("apiKeyHelper", Text),
    ("attribution.commit", Text),
    ("autoUpdatesChannel", OneOf(&["latest", "rc", "stable"])),
    ("availableModels", List),
    ("awsAuthRefresh", Text),
    ("cleanupPeriodDays", Count),
    ("companyAnnouncements", List),
    ("disableAllHooks", Boolean),
    ("enableAllProjectMcpServers", Boolean),
    ("enabledPlugins", Object),
    ("env", Object),
    ("includeCoAuthoredBy", Boolean),
    ("language", Text),
    ("model", Text),
    ("outputStyle", Text),
    ("permissions", Object),
    ("permissions.additionalDirectories", List),
    ("permissions.allow", List),
    ("permissions.ask", List),
    ("permissions.defaultMode", OneOf(PERMISSION_MODES)),
    ("permissions.deny", List),
    (
        "permissions.disableBypassPermissionsMode",
        OneOf(&["disable"]),
    ),
    ("plansDirectory", Text),
    ("respectGitignore", Boolean),
    ("sandbox", Object),
    ("sandbox.enabled", Boolean),
    ("skipDangerousModePermissionPrompt", Boolean),
    ("spinnerTipsEnabled", Boolean),
    ("statusLine", Object),
];

const PERMISSION_MODES: &[&str] = &[
    "acceptEdits",
    "auto",
    "bypassPermissions",
    "default",
    "dontAsk",
    "manual",
    "plan",
];

/// The keys that any handler may have.
const HANDLER_KEYS: Keys = &[
    ("timeout", Positive),
    ("statusMessage", Text),
    ("once", Boolean),
    ("if", Text),
];

const ON_FAILURE: (&str, Type) = ("onFailure", OneOf(&["block", "continue"]));

/// Each type of handler, with the keys that it must have, and the others that it may have.
const HANDLERS: [(&str, Keys, Keys); 5] = [
    (
        "command",
        &[("command", Text)],
        &[
            ("args", TextList),
            ("async", Boolean),
            ("asyncRewake", Boolean),
            ("shell", OneOf(&["bash", "powershell"])),
            ON_FAILURE,
        ],
    ),
    ("http", &[("url", Url)], &[("headers", TextMap), ON_FAILURE]),
    (
        "mcp_tool",
        &[("server", Text), ("tool", Text)],
        &[("input", Object), ON_FAILURE],
    ),
    ("prompt", &[("prompt", Text)], &[]),
    ("agent", &[("prompt", Text)], &[]),
];

type Keys = &'static [(&'static str, Type)];

#[derive(Clone, Copy)]
enum Type {
    Boolean,
    Count,
    List,
    Object,
    OneOf(&'static [&'static str]),
    Positive,
    Text,
    TextList,
    TextMap,
    Url,
}

#[derive(Debug)]
pub(super) struct Mistake {
    pub what: String,
    pub fix: String,
}

/// The first mistake in `settings` for which the file is ignored.
pub(super) fn fatal_mistake(settings: &Value) -> Option<Mistake> {
    check_hooks(settings)
        .and_then(|()| check_settings(settings))
        .err()
}

fn check_settings(settings: &Value) -> Result<(), Mistake> {
    for (path, expected) in SETTINGS {
        if let Some(value) = path
            .split('.')
            .try_fold(settings, |table, key| table.get(key))
        {
            check(path, Some(value), *expected)?;
        }
    }
    if let Some(line) = settings.get("statusLine") {
        check("statusLine.type", line.get("type"), OneOf(&["command"]))?;
        check("statusLine.command", line.get("command"), Text)?;
    }
    for (name, value) in settings["enabledPlugins"].as_object().into_iter().flatten() {
        // A list, which names versions, is valid too.
        if value.is_string() {
            check(&format!("enabledPlugins.{name}"), Some(value), Boolean)?;
        }
    }
    Ok(())
}

fn check_hooks(settings: &Value) -> Result<(), Mistake> {
    for event in GUARD_EVENTS {
        let is_misplaced = lists_groups(settings, event)
            || others(settings, "hooks").any(|value| holds_groups(value, event))
            || others(&settings["hooks"], event).any(|value| holds_groups(value, event));
        if is_misplaced {
            return Err(Mistake {
                what: format!("it has {event} hooks in the wrong place"),
                fix: format!("move them to `hooks.{event}`, or out of this file"),
            });
        }
        let (path, groups) = (format!("hooks.{event}"), &settings["hooks"][event]);
        if !groups.is_null() {
            check(&path, Some(groups), List)?;
        }
        for (index, group) in groups.as_array().into_iter().flatten().enumerate() {
            check_group(&format!("{path}[{index}]"), group)?;
        }
    }
    Ok(())
}

/// The values in `table`, apart from that of `key`.
fn others<'a>(table: &'a Value, key: &'a str) -> impl Iterator<Item = &'a Value> {
    let fields = table.as_object().into_iter().flatten();
    fields
        .filter(move |(name, _)| *name != key)
        .map(|(_, value)| value)
}

fn lists_groups(table: &Value, event: &str) -> bool {
    table[event][0].get("hooks").is_some()
}

fn holds_groups(value: &Value, event: &str) -> bool {
    let holds = |inner| holds_groups(inner, event);
    match value {
        Value::Object(fields) => lists_groups(value, event) || fields.values().any(holds),
        Value::Array(items) => items.iter().any(holds),
        _ => false,
    }
}

fn check_group(path: &str, group: &Value) -> Result<(), Mistake> {
    let Some(handlers) = group["hooks"].as_array() else {
        return Err(Mistake {
            what: format!("`{path}` is not a group"),
            fix: r#"write it as {"matcher": ..., "hooks": [...]}"#.into(),
        });
    };
    check_keys(path, group, &[], &[("matcher", Text)])?;
    for (index, handler) in handlers.iter().enumerate() {
        let (path, kind) = (format!("{path}.hooks[{index}]"), &handler["type"]);
        let Some((_, required, optional)) = HANDLERS.iter().find(|(name, ..)| kind == name) else {
            return Err(Mistake {
                what: format!("`{path}` has the type {}", quote(kind)),
                fix: "correct or remove it; a `wasm` handler belongs in .hookbox/config.toml"
                    .into(),
            });
        };
        check_keys(&path, handler, required, optional)?;
        check_keys(&path, handler, &[], HANDLER_KEYS)?;
    }
    Ok(())
}

fn check_keys(path: &str, table: &Value, required: Keys, optional: Keys) -> Result<(), Mistake> {
    let given = optional.iter().filter(|(key, _)| table.get(key).is_some());
    for (key, expected) in required.iter().chain(given) {
        check(&format!("{path}.{key}"), table.get(key), *expected)?;
    }
    Ok(())
}

fn check(path: &str, value: Option<&Value>, expected: Type) -> Result<(), Mistake> {
    let found = match value {
        Some(value) if expected.admits(value) => return Ok(()),
        Some(value) => quote(value),
        None => "missing".into(),
    };
    Err(Mistake {
        what: format!("`{path}` is {found}"),
        fix: format!("make it {}", expected.describe()),
    })
}

/// A list or an object is not shown, because it may hold a secret.
fn quote(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        _ => excerpt(&value.to_string(), 40),
    }
}

impl Type {
    fn admits(self, value: &Value) -> bool {
        match self {
            Boolean => value.is_boolean(),
            Count => value
                .as_f64()
                .is_some_and(|number| number >= 1.0 && number.fract() == 0.0),
            List => value.is_array(),
            Object => value.is_object(),
            OneOf(names) => names.iter().any(|name| value == name),
            Positive => value.as_f64().is_some_and(|number| number > 0.0),
            Text => value.is_string(),
            TextList => value
                .as_array()
                .is_some_and(|list| list.iter().all(Value::is_string)),
            TextMap => value
                .as_object()
                .is_some_and(|map| map.values().all(Value::is_string)),
            Url => value.as_str().is_some_and(|text| text.contains(':')),
        }
    }

    fn describe(self) -> String {
        let text = match self {
            Boolean => "true or false, without quotes",
            Count => "a whole number above 0",
            List => "a list",
            Object => "an object",
            OneOf(names) => return format!("one of {names:?}"),
            Positive => "a number above 0",
            Text => "a string",
            TextList => "a list of strings",
            TextMap => "an object of strings",
            Url => "a whole URL",
        };
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line has settings, and whether the real Claude Code ran a hook from that file.
    #[test]
    fn it_agrees_with_what_claude_code_did() {
        for line in include_str!("schema-cases.jsonl").lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let mistake = fatal_mistake(&case["settings"]);
            assert_eq!(case["loaded"], mistake.is_none(), "{line}: {mistake:?}");
        }
    }
}
