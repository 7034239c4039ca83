//! `log-bash-commands`

use hookbox_sdk::{Description, Event, Policy, Verdict};

use crate::catalog::pack;

pack! {
    /// Puts each shell command in the audit log.
    pub struct LogBashCommands {
        /// How many characters of a command are kept.
        max_length: usize,
    }
    rules = &[];
}

impl Default for LogBashCommands {
    fn default() -> Self {
        Self { max_length: 2000 }
    }
}

impl Policy for LogBashCommands {
    const DESCRIPTION: Description = Description::new(
        "log-bash-commands",
        "Puts each shell command in the audit log",
    )
    .matcher("Bash|PowerShell");

    fn judge(&self, event: &Event) -> Verdict {
        let call = event.tool_call().filter(|call| call.is_shell());
        let Some(command) = call.and_then(|call| call.text("command")) else {
            return Verdict::pass();
        };
        Verdict::pass().note(match command.char_indices().nth(self.max_length) {
            Some((end, _)) => format!("{}…", &command[..end]),
            None => command.into_owned(),
        })
    }

    fn reads_content(&self, _: &Event) -> bool {
        false
    }
}
