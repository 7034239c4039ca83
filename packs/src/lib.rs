//! hookbox's built-in policies, as one component.

use hookbox_sdk::{Description, Event, Policy, Verdict};

#[derive(serde::Deserialize)]
struct LogBashCommands;

impl Policy for LogBashCommands {
    const DESCRIPTION: Description = Description::new(
        "log-bash-commands",
        "Puts each shell command in the audit log",
    )
    .matcher("Bash");

    fn judge(&self, event: &Event) -> Verdict {
        match event.tool_call().and_then(|call| call.text("command")) {
            Some(command) => Verdict::pass().note(command),
            None => Verdict::pass(),
        }
    }
}

hookbox_sdk::export!(LogBashCommands);
