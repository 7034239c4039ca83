//! An agent's tools and arguments, and their names in hookbox's events.

use serde_json::{Map, Value};

use crate::protocol::parse_lossy;
use crate::protocol::tools::{self, ToolKind};

/// A row in an agent's table of tools.
#[derive(Debug)]
pub(in crate::agents) struct Tool {
    native_names: &'static [&'static str],
    /// Its name in hookbox's table of tools.
    pub name: &'static str,
    /// The agent's name for an argument, and hookbox's.
    arguments: &'static [(&'static str, &'static str)],
    /// Arguments that a policy would act on, but the agent's tool does not.
    ignored: &'static [&'static str],
    /// The argument that says where a command runs.
    dir_argument: Option<&'static str>,
}

impl Tool {
    pub const fn new(native_names: &'static [&'static str], name: &'static str) -> Self {
        Self {
            native_names,
            name,
            arguments: &[],
            ignored: &[],
            dir_argument: None,
        }
    }

    pub const fn renaming(self, arguments: &'static [(&'static str, &'static str)]) -> Self {
        Self { arguments, ..self }
    }

    pub const fn ignoring(self, ignored: &'static [&'static str]) -> Self {
        Self { ignored, ..self }
    }

    pub const fn running_in(self, argument: &'static str) -> Self {
        let dir_argument = Some(argument);
        Self {
            dir_argument,
            ..self
        }
    }

    pub fn find<'a>(table: &'a [Self], native_name: &str) -> Option<&'a Self> {
        table
            .iter()
            .find(|tool| tool.native_names.contains(&native_name))
    }

    /// The agent's own names in `table` that a rule could use without being told hookbox's.
    #[cfg(test)]
    pub fn names_without_advice(table: &[Self]) -> Vec<&'static str> {
        let names = table.iter().flat_map(|tool| tool.native_names).copied();
        let has_advice = |name| tools::translated_name(name).or(tools::probably_meant(name));
        names
            .filter(|name| tools::kind(name).is_none() && has_advice(name).is_none())
            .collect()
    }

    /// The directory in which a call with `args` runs, if they name one.
    pub fn dir_of<'a>(&self, args: &'a Value) -> Option<&'a str> {
        args[self.dir_argument?].as_str()
    }

    /// The arguments under the names that policies know.
    pub fn common_input(&self, mut args: Value) -> Value {
        if let Value::Object(fields) = &mut args {
            fields.retain(|name, _| !self.ignored.contains(&name.as_str()));
        }
        renamed(args, self.arguments)
    }

    /// A rewritten input under the names that the tool takes. It runs where the `original` would
    /// have run, as that is where it was judged.
    pub fn native_input(&self, input: Value, original: &Value) -> Value {
        let names = self.arguments.iter();
        let reversed: Vec<_> = names.map(|&(native, common)| (common, native)).collect();
        let mut args = renamed(input, &reversed);
        if let Some((name, fields)) = self.dir_argument.zip(args.as_object_mut()) {
            match original.get(name) {
                Some(dir) => fields.insert(name.into(), dir.clone()),
                None => fields.shift_remove(name),
            };
        }
        args
    }
}

/// Makes a shell call's `workdir` the same as the `cwd` of its `event`, which is where it runs.
///
/// Policies start a command in its `workdir`, as Codex does. Left as the model wrote it, a relative
/// one would count twice, and one that the agent ignores would have the call judged elsewhere.
pub(in crate::agents) fn set_workdir_to_cwd(event: &mut Value) {
    let kind = event["tool_name"].as_str().and_then(tools::kind);
    let cwd = event["cwd"].clone();
    if matches!(kind, Some(ToolKind::Shell))
        && let Some(workdir) = event.pointer_mut("/tool_input/workdir")
    {
        *workdir = cwd;
    }
}

/// A list or an object that a model sent as JSON text. Some agents decode those for their tools.
pub(in crate::agents) fn decoded(value: &Value) -> Value {
    match value.as_str().map(parse_lossy) {
        Some(Ok(inner @ (Value::Array(_) | Value::Object(_)))) => inner,
        _ => value.clone(),
    }
}

/// `args` with the second name of each pair in place of the first, also in a list of `edits`.
pub(in crate::agents) fn renamed(args: Value, names: &[(&str, &str)]) -> Value {
    let Value::Object(fields) = args else {
        return args;
    };
    let mut result = Map::new();
    for (key, value) in fields {
        if let Some((_, new_name)) = names.iter().find(|(old_name, _)| *old_name == key) {
            result.insert((*new_name).to_owned(), value);
            continue;
        }
        let value = match value {
            Value::Array(edits) if key == "edits" => {
                edits.into_iter().map(|edit| renamed(edit, names)).collect()
            }
            value => value,
        };
        // The tool ignores an argument that already has the new name, so that one must never
        // replace the real one.
        result.entry(key).or_insert(value);
    }
    result.into()
}
