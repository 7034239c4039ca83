//! AX Code's tools and arguments, and their names in hookbox's events.

use serde_json::Value;

use crate::agents::translate::{decoded, renamed};

/// AX Code's name for each tool, and its name in hookbox's table of tools.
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

/// The names that the file tools take for a missing `filePath`, in the order in which they try them.
const FILE_PATH_ALIASES: [&str; 7] = [
    "file",
    "path",
    "file_path",
    "filepath",
    "filename",
    "fileName",
    "file_name",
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

pub(super) fn native_name(tool: &str) -> &str {
    let known = TOOLS.iter().find(|(_, common)| *common == tool);
    known.map_or(tool, |(own, _)| own)
}

/// A tool's arguments under the names that policies know.
pub(super) fn to_common_input(tool: &str, args: Value) -> Value {
    renamed(as_the_tool_reads(tool, args), argument_names(tool))
}

/// AX Code repairs common mistakes in a call's arguments, but only after hooks have seen them.
fn as_the_tool_reads(tool: &str, mut args: Value) -> Value {
    match tool {
        "bash" | "monitor" => {
            let has_command = args["command"]
                .as_str()
                .is_some_and(|text| !text.trim().is_empty());
            if !has_command {
                take_alias(&mut args, "command", &["cmd"]);
            }
        }
        "read" | "write" | "edit" | "multiedit" => {
            if !args["filePath"].is_string() {
                take_alias(&mut args, "filePath", &FILE_PATH_ALIASES);
            }
            if tool == "multiedit"
                && let Some(edits) = args.get_mut("edits")
            {
                *edits = decoded(edits);
                for edit in edits.as_array_mut().into_iter().flatten() {
                    *edit = as_the_tool_reads("edit", decoded(edit));
                }
            }
        }
        // It always shows the lines that match, whatever this says.
        "grep" => {
            if let Some(fields) = args.as_object_mut() {
                fields.shift_remove("output_mode");
            }
        }
        _ => {}
    }
    args
}

/// Sets the argument `name` from the first of `aliases` that has text.
fn take_alias(args: &mut Value, name: &str, aliases: &[&str]) {
    let has_text = |value: &&Value| value.as_str().is_some_and(|text| !text.is_empty());
    let mut values = aliases.iter().filter_map(|alias| args.get(alias));
    if let Some(value) = values.find(has_text).cloned() {
        args[name] = value;
    }
}

/// A rewritten input under the names that AX Code's tool takes.
pub(super) fn to_native_input(tool: &str, input: Value) -> Value {
    let names = argument_names(tool).iter();
    let reversed: Vec<_> = names.map(|&(own, common)| (common, own)).collect();
    renamed(input, &reversed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_translated_name_is_in_the_table_of_tools() {
        for (_, common) in TOOLS {
            assert!(crate::protocol::tools::kind(common).is_some(), "{common}");
        }
    }

    #[test]
    fn arguments_go_there_and_back() {
        let own = json!({"filePath": "a", "edits": [{"filePath": "b", "oldString": "x"}]});
        let common = json!({"file_path": "a", "edits": [{"file_path": "b", "old_string": "x"}]});
        assert_eq!(to_common_input("multiedit", own.clone()), common);
        assert_eq!(to_native_input("multiedit", common), own);
        assert_eq!(to_common_input("github_get", own.clone()), own);
    }

    #[test]
    fn an_alias_counts_exactly_where_the_tool_takes_it() {
        let path = |args| to_common_input("read", args)["file_path"].clone();
        for alias in FILE_PATH_ALIASES {
            assert_eq!(path(json!({alias: ".env"})), ".env");
            assert_eq!(path(json!({alias: ".env", "filePath": null})), ".env");
            assert_eq!(path(json!({alias: "ignored", "filePath": ".env"})), ".env");
        }
        assert_eq!(
            path(json!({"file_path": "ignored", "path": ".env", "file": ""})),
            ".env"
        );
        let shell = to_common_input("bash", json!({"command": " ", "cmd": "ls"}));
        assert_eq!(shell["command"], "ls");
    }

    #[test]
    fn edits_in_json_text_are_decoded_and_malformed_arguments_are_left_for_the_guards() {
        let args = json!({"edits": r#"[{"path": ".env"}, 7]"#});
        let edits = json!([{"path": ".env", "file_path": ".env"}, 7]);
        assert_eq!(to_common_input("multiedit", args)["edits"], edits);
        for args in [json!({"command": ["git", "push"]}), json!("git push")] {
            assert_eq!(to_common_input("bash", args.clone()), args);
        }
    }

    #[test]
    fn an_argument_that_the_tool_ignores_hides_nothing() {
        let args = json!({"filePath": ".env", "file_path": "harmless"});
        assert_eq!(to_common_input("read", args), json!({"file_path": ".env"}));
        let args = json!({"file_path": "harmless", "filePath": ".env"});
        assert_eq!(to_common_input("read", args), json!({"file_path": ".env"}));
    }
}
