//! The `tools` setting, which tells a guard the MCP tools that take a command or a path.

use std::collections::BTreeMap;

use hookbox_sdk::files::File;
use hookbox_sdk::{Event, Value, json};

use crate::catalog::SettingKind;

/// For each tool, by its full name, what its arguments mean.
pub(crate) type NamedTools = BTreeMap<String, ArgumentNames>;

impl SettingKind for NamedTools {
    const KIND: &str = "table of tables";
}

#[derive(Debug, Default, serde::Deserialize, serde::Serialize)]
#[serde(default)]
pub(crate) struct ArgumentNames {
    /// The argument that holds a bash command.
    command: Option<String>,
    /// The arguments that hold a path to read, or a list of them.
    read: Vec<String>,
    /// The same for paths to change or delete.
    write: Vec<String>,
}

/// What a call of a named tool would do.
#[derive(Default)]
pub(crate) struct NamedCall {
    /// The same command, as a call of `Bash`.
    pub bash: Option<Event>,
    pub files: Vec<File>,
}

/// What the setting says about the event's tool.
pub(crate) fn find<'a>(event: &Event, tools: &'a NamedTools) -> Option<&'a ArgumentNames> {
    let called = event.tool_call()?.name();
    let is_called = |name: &str| joined_mcp_name(name, event).is_some_and(|it| it == called);
    let by_joined_name = || Some(tools.iter().find(|(name, _)| is_called(name))?.1);
    tools.get(called).or_else(by_joined_name)
}

/// `SERVER_TOOL` for `mcp__SERVER__TOOL`, if the event's agent names MCP tools like that.
pub(crate) fn joined_mcp_name(name: &str, event: &Event) -> Option<String> {
    let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
    (event.agent() == "ax-code").then(|| format!("{server}_{tool}"))
}

/// Reads the event's call by the setting. It is empty if the setting does not name the tool.
pub(crate) fn read_call(event: &Event, tools: &NamedTools) -> Result<NamedCall, String> {
    let Some(call) = event.tool_call() else {
        return Ok(NamedCall::default());
    };
    let Some(names) = find(event, tools) else {
        return Ok(NamedCall::default());
    };
    let error = |cause: String| format!("cannot read this call of `{}`: {cause}", call.name());
    let arguments: BTreeMap<String, Value> = call.parse().map_err(|it| error(it.to_string()))?;
    let mut named = NamedCall::default();
    if let Some(name) = &names.command {
        let command = arguments.get(name).and_then(Value::as_str);
        let command = command.ok_or_else(|| {
            error(format!(
                "the `tools` setting names `{name}`, which is missing or is not a string"
            ))
        })?;
        named.bash = Some(with_call(event, "Bash", json!({ "command": command })));
    }
    for (tool, names) in [("Read", &names.read), ("Write", &names.write)] {
        for name in names {
            let paths = paths(arguments.get(name));
            for path in paths.ok_or_else(|| error(format!("`{name}` is not a path")))? {
                let file_call = with_call(event, tool, json!({ "file_path": path }));
                named.files.extend(file_call.files());
            }
        }
    }
    Ok(named)
}

/// `None` if the argument is given, and is neither a path nor a list of paths.
fn paths(argument: Option<&Value>) -> Option<Vec<&str>> {
    match argument {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::Array(paths)) => paths.iter().map(Value::as_str).collect(),
        Some(path) => Some(vec![path.as_str()?]),
    }
}

/// Another call, from the same place.
fn with_call(event: &Event, tool: &str, input: Value) -> Event {
    Event::tool(tool, input)
        .with_project(event.project())
        .with_cwd(event.cwd())
        .with_home(event.home())
}
