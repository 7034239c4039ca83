//! `protect-hooks`

mod commands;
mod places;
mod switches;

use std::cell::LazyCell;

use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::Command;
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use self::places::Places;
use crate::guard::{Finding, guard, quoted, reaches, rules};

const SUBJECTS: &[&str] = &[
    "hookbox",
    ".codex",
    ".claude",
    ".ax-code",
    ".copilot",
    ".github/hooks",
    ".github/extensions",
    ".github/copilot/settings",
    ".gemini",
    ".opencode",
    ".config/opencode",
    "opencode.json",
    "etc/codex",
    "etc/claude-code",
    "etc/github-copilot",
    "etc/gemini-cli",
    "etc/opencode",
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
    /// Changing the settings, hooks or plugins of an agent, or starting one without its hooks.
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
        let of_startup_files = files.iter().filter_map(|file| startup_finding(event, file));
        guard.verdict(
            of_commands.chain(of_files).chain(of_startup_files),
            SUBJECTS,
        )
    }

    fn reads_content(&self, event: &Event) -> bool {
        let is_shell = event.tool_call().is_some_and(|call| call.is_shell());
        crate::guard::reads_content(event, &self.tools)
            || !is_shell && event.files().iter().any(switches::is_startup_file)
    }
}

fn command_finding(command: &Command, hookbox_verbs: Option<&[String]>) -> Option<Finding<Rule>> {
    let start = commands::changing_command(command, hookbox_verbs);
    let (rule, what) = if let Some(start) = start {
        let rule = if switches::is_agent(command) {
            Rule::AgentConfig
        } else {
            Rule::HookboxCommand
        };
        let start = quoted(start);
        (
            rule,
            format!("{start} could switch off the hooks that guard this session."),
        )
    } else {
        let switch = quoted(switches::switch_in_command(command)?);
        (
            Rule::AgentConfig,
            format!("{switch} could let an agent run without its hooks."),
        )
    };
    Some(Finding {
        rule,
        what,
        path: command.cwd().clone(),
    })
}

/// A project may keep such files for a container, and they start no shell of the user's.
fn startup_finding(event: &Event, file: &File) -> Option<Finding<Rule>> {
    let variable = switches::switch_in_file(file)?;
    let path = file.path();
    let is_in_project = path.is_within(&Path::new(event.project()));
    (!is_in_project && !event.is_temporary(path)).then(|| Finding {
        rule: Rule::AgentConfig,
        what: format!(
            "Setting `{variable}` in {} could let an agent run without its hooks.",
            quoted(path)
        ),
        path: path.clone(),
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
