//! AX Code's tools and arguments, and their names in hookbox's events.

use serde_json::Value;

/// AX Code's name first.
const TOOLS: [(&str, &str); 11] = [
    ("bash", "Bash"),
    ("monitor", "Monitor"),
    ("read", "Read"),
    ("write", "Write"),
    ("edit", "Edit"),
    ("multiedit", "MultiEdit"),
    ("notebook_edit", "NotebookEdit"),
    ("grep", "Grep"),
    ("glob", "Glob"),
    ("webfetch", "WebFetch"),
    ("task", "Agent"),
];

fn argument_names(tool: &str) -> &'static [(&'static str, &'static str)] {
    match tool {
        "read" | "write" | "edit" | "multiedit" => &[
            ("filePath", "file_path"),
            ("oldString", "old_string"),
            ("newString", "new_string"),
            ("replaceAll", "replace_all"),
        ],
        "apply_patch" => &[("patchText", "command")],
        "grep" => &[("include", "glob")],
        _ => &[],
    }
}

pub(super) fn common_name(tool: &str) -> &str {
    let known = TOOLS.iter().find(|(own, _)| *own == tool);
    known.map_or(tool, |(_, common)| common)
}

pub(super) fn own_name(tool: &str) -> &str {
    let known = TOOLS.iter().find(|(_, common)| *common == tool);
    known.map_or(tool, |(own, _)| own)
}

/// A tool's arguments under the names that policies know.
pub(super) fn in_common_words(tool: &str, args: Value) -> Value {
    renamed(args, argument_names(tool))
}

/// A rewritten input under the names that AX Code's tool takes.
pub(crate) fn in_own_words(tool: &str, input: Value) -> Value {
    let names = argument_names(tool).iter();
    let reversed: Vec<_> = names.map(|&(own, common)| (common, own)).collect();
    renamed(input, &reversed)
}

fn renamed(args: Value, names: &[(&str, &str)]) -> Value {
    let Value::Object(fields) = args else {
        return args;
    };
    // The tool ignores an argument under the other name, so it must not stand in for the real one.
    let is_decoy =
        |key: &str| (names.iter()).any(|(from, to)| key == *to && fields.contains_key(*from));
    let decoys: Vec<_> = fields.keys().filter(|key| is_decoy(key)).cloned().collect();
    let fields = fields.into_iter().filter(|(key, _)| !decoys.contains(key));
    let rename = |(key, value): (String, Value)| match (
        names.iter().find(|(from, _)| *from == key),
        value,
    ) {
        (Some((_, to)), value) => ((*to).to_owned(), value),
        (None, Value::Array(edits)) if key == "edits" => (
            key,
            edits.into_iter().map(|edit| renamed(edit, names)).collect(),
        ),
        (None, value) => (key, value),
    };
    fields.map(rename).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_go_there_and_back() {
        let own = json!({"filePath": "a", "edits": [{"filePath": "b", "oldString": "x"}]});
        let common = json!({"file_path": "a", "edits": [{"file_path": "b", "old_string": "x"}]});
        assert_eq!(in_common_words("multiedit", own.clone()), common);
        assert_eq!(in_own_words("multiedit", common), own);
        assert_eq!(in_common_words("github_get", own.clone()), own);
    }

    #[test]
    fn an_argument_that_the_tool_ignores_hides_nothing() {
        let args = json!({"filePath": ".env", "file_path": "harmless"});
        assert_eq!(in_common_words("read", args), json!({"file_path": ".env"}));
    }
}
