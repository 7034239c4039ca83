//! `protect-hooks`

mod commands;
mod places;

use std::cell::LazyCell;

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::shell::Command;
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use self::places::Places;
use crate::guard::{Finding, guard, quoted, reaches, rules};

const SUBJECTS: &[&str] = &[
    "hookbox",
    ".codex",
    ".claude",
    ".ax-code",
    "etc/codex",
    "etc/claude-code",
];

guard! {
    /// Keeps the agent from changing the hooks that guard it.
    pub struct ProtectHooks {
        /// More paths to protect, such as the scripts that command hooks run.
        paths: Vec<String>,
        /// The `hookbox` commands to refuse, in place of all that change which hooks run.
        commands: Option<Vec<String>>,
    }
}

const ASK_A_PERSON: &str = "Only a person may do that: describe the change that you want, and why.";

rules! {
    /// Changing hookbox's configuration, or what `paths` names.
    HookboxConfig: Block => ASK_A_PERSON,
    /// Changing hookbox's trust store, log, cache or program.
    HookboxState: Block => ASK_A_PERSON,
    /// A `hookbox` command that changes which hooks run.
    HookboxCommand: Block => ASK_A_PERSON,
    /// Changing the settings, hooks or plugins of Codex, Claude Code or AX Code.
    AgentConfig: Block => ASK_A_PERSON,
}

impl Policy for ProtectHooks {
    const DESCRIPTION: Description = Description::new(
        "protect-hooks",
        "Keeps the agent from changing the hooks that guard it",
    )
    .matcher(tools::CHANGES);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let of_commands = guard
            .commands()
            .iter()
            .filter_map(|command| command_finding(command, self.commands.as_deref()));
        let places = LazyCell::new(|| Places::of(event, guard.commands()));
        let files = guard.files();
        let changed = files.iter().filter(|file| file.access() != Access::Read);
        let of_files = changed.filter_map(|file| {
            let rule = if self.paths.iter().any(|it| reaches(event, it, file)) {
                Rule::HookboxConfig
            } else {
                places
                    .rule_for(file)
                    .filter(|_| !event.is_temporary(file.path()))?
            };
            Some(file_finding(rule, file))
        });
        guard.verdict(of_commands.chain(of_files), SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

fn command_finding(command: &Command, hookbox_verbs: Option<&[String]>) -> Option<Finding<Rule>> {
    let start = commands::changing_command(command, hookbox_verbs)?;
    let is_agent = matches!(command.program(), "claude" | "codex");
    Some(Finding {
        rule: if is_agent {
            Rule::AgentConfig
        } else {
            Rule::HookboxCommand
        },
        what: format!(
            "{} could switch off the hooks that guard this session.",
            quoted(start)
        ),
        path: command.cwd().clone(),
    })
}

fn file_finding(rule: Rule, file: &File) -> Finding<Rule> {
    let verb = match file.access() {
        Access::Delete => "Deleting",
        Access::Move => "Moving",
        _ => "Changing",
    };
    let contents = match rule {
        Rule::HookboxState => "hookbox's program or its records",
        Rule::AgentConfig => "an agent's settings, hooks or plugins",
        _ => "hookbox's configuration",
    };
    Finding {
        rule,
        what: format!(
            "{verb} {} would affect {contents}, and could switch off the hooks that guard this \
             session.",
            quoted(file.path())
        ),
        path: file.path().clone(),
    }
}
