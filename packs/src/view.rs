//! What a call would do, as JSON. Shell text is parsed only inside the sandbox, so hookbox asks
//! this policy whenever it wants to show how a call was read. It is no pack.

use std::collections::BTreeMap;

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::shell::{Command, Script, UNKNOWN, Word};
use hookbox_sdk::{Description, Event, Policy, Value, Verdict, json};
use serde::Deserialize;

/// Passes every call, with its view as the context.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct View {
    /// More programs that run their arguments as a command.
    wrappers: Vec<String>,
}

impl Policy for View {
    const DESCRIPTION: Description = Description::new("view", "Shows what a call would do");
    const IS_INTERNAL: bool = true;

    fn judge(&self, event: &Event) -> Verdict {
        Verdict::pass().context(self.of(event).to_string())
    }
}

impl View {
    fn of(&self, event: &Event) -> Value {
        let script = event.shell_with_wrappers(&self.wrappers);
        let commands = script.as_ref().map_or(&[][..], Script::commands);
        let files = script.as_ref().map_or_else(|| event.files(), Script::files);
        let unreadable = script.as_ref().and_then(Script::unreadable);
        // A redirection alone is a command without a program, and only its file matters.
        let commands = commands.iter().filter(|it| !it.program().is_empty());
        json!({
            "commands": commands.map(command_view).collect::<Value>(),
            "files": files.iter().map(file_view).collect::<Value>(),
            "unreadable": unreadable.map(|cause| format!("the command {cause}")),
        })
    }
}

fn command_view(command: &Command) -> Value {
    let args: Vec<_> = command.args().iter().map(Word::as_str).collect();
    let env: BTreeMap<_, _> = command
        .env()
        .map(|(name, value)| (name, value.as_str()))
        .collect();
    let positions = command.args().iter().enumerate();
    let unknown_args: Vec<_> = positions
        .filter(|(_, arg)| !arg.is_known())
        .map(|(position, _)| position)
        .collect();
    let unknown_env: Vec<_> = command
        .env()
        .filter(|(_, value)| !value.is_known())
        .map(|(name, _)| name)
        .collect();
    json!({
        "program": command.program(),
        "args": args,
        "env": env,
        "dir": command.cwd().as_str(),
        "unknown": {
            "program": command.program().contains(UNKNOWN),
            "args": unknown_args,
            "env": unknown_env,
            "dir": !command.cwd().is_known(),
        },
        "wrapper": command.is_wrapper(),
        "remote": command.is_remote(),
    })
}

fn file_view(file: &File) -> Value {
    let access = match file.access() {
        Access::Read => "read",
        Access::Delete => "delete",
        Access::Move => "move",
        Access::Permissions => "permissions",
        _ => "write",
    };
    json!({
        "path": file.path().as_str(),
        "access": access,
        "unknown": !file.path().is_known(),
        "glob": file.is_glob(),
        "recursive": file.is_recursive(),
        "remote": file.is_remote(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(event: &Event) -> Value {
        View::default().of(event)
    }

    #[test]
    fn a_command_has_its_variables_its_directory_and_its_unknown_words() {
        let view = view(&Event::bash("cd web; A=$B C=1 aws s3 $WHAT > out.txt"));
        let aws = &view["commands"][1];
        assert_eq!(aws["program"], "aws");
        assert_eq!(aws["args"], json!(["s3", "\u{fffd}"]));
        assert_eq!(aws["env"], json!({"A": "\u{fffd}", "C": "1"}));
        assert_eq!(aws["dir"], "/repo/web");
        assert_eq!(
            aws["unknown"],
            json!({"program": false, "args": [1], "env": ["A"], "dir": false})
        );
        let files = view["files"].as_array().unwrap();
        let written = files.iter().find(|file| file["access"] == "write");
        assert_eq!(written.unwrap()["path"], "/repo/web/out.txt");
        assert_eq!(view["unreadable"], Value::Null);
    }

    #[test]
    fn a_file_tool_has_files_and_no_commands() {
        let view = view(&Event::tool("Read", json!({"file_path": "a.txt"})));
        assert_eq!(view["commands"], json!([]));
        assert_eq!(view["files"][0]["path"], "/repo/a.txt");
        assert_eq!(view["files"][0]["access"], "read");
    }

    #[test]
    fn text_that_cannot_be_parsed_says_why() {
        let view = view(&Event::bash("((( psql"));
        assert_eq!(view["unreadable"], "the command has a syntax error");
    }
}
