//! `protect-credentials`

mod environment;
mod files;
mod readers;

use hookbox_sdk::files::{File, Path};
use hookbox_sdk::shell::{Command, Script};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use self::Rule::PrintSecret;
use crate::commands::{self, Invocation, Row, row};
use crate::guard::{Finding, Guard, guard, quoted, reaches, rules};

guard! {
    /// Keeps keys, tokens and passwords out of the transcript.
    pub struct ProtectCredentials {
        /// More paths that hold credentials.
        paths: Vec<String>,
    }
}

rules! {
    /// Printing, copying or uploading an SSH key or a credential file.
    ReadFile: Block => "Let the tool that needs it read it, as `ssh -i` does. To check a login, \
        use the tool's own status command.",
    /// A command that prints a token or a password, such as `gh auth token`.
    PrintSecret: Ask => "Pass it straight to the program that needs it, by a pipe or a variable.",
    /// Printing all environment variables, or those that are named as secrets.
    PrintEnvironment: Ask => "Print only the variables that you need, or only their names, as \
        `env | cut -d= -f1` does.",
}

const TOKEN: &str = "put a token in the transcript";
const PASSWORD: &str = "put a password in the transcript";

#[rustfmt::skip]
const COMMANDS: &[Row<Rule>] = &[
    row(PrintSecret, "gh auth token", TOKEN),
    row(PrintSecret, "gh auth status -t|--show-token", TOKEN),
    row(PrintSecret, "gcloud ... print-access-token|print-identity-token", TOKEN),
    row(PrintSecret, "aws configure get *secret_access_key|*session_token", TOKEN),
    row(PrintSecret, "aws configure export-credentials", TOKEN),
    row(PrintSecret, "kubectl config view --raw|--flatten", TOKEN),
    row(PrintSecret, "security find-generic-password|find-internet-password -w|-g", PASSWORD),
    row(PrintSecret, "op read", PASSWORD).unless("op -o|--out-file"),
    row(PrintSecret, "pass show *", PASSWORD).unless("pass -c|--clip"),
    // `show` is the default command of `pass`.
    row(PrintSecret, "pass */?*", PASSWORD).unless("pass -c|--clip"),
];

#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    ".ssh/id_*", ".aws/credentials", ".kube/config", ".netrc", ".git-credentials", ".envrc",
    ".dev.vars",
];

impl Policy for ProtectCredentials {
    const DESCRIPTION: Description = Description::new(
        "protect-credentials",
        "Keeps keys, tokens and passwords out of the transcript",
    )
    .matcher(tools::FILES);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let mut findings = Vec::new();
        if let Some(script) = &guard.script {
            for command in script.commands() {
                let mut files = self.protected_reads(&script.files_of(command), event);
                files.retain(|file| readers::reveals(command, file, script));
                findings.extend(files.iter().map(file_finding));
            }
            // Only the first command that prints is found, so it must not be one that is excepted.
            findings.extend(printed_secret(script, &guard));
            let counts = |command: &Command| guard.applies(&environment_finding(command));
            findings.extend(environment::printed_listing(script, counts).map(environment_finding));
        }
        let tool_files = match &guard.script {
            Some(_) => guard.named_files.iter().flatten().cloned().collect(),
            None => guard.files(),
        };
        let tool_files = self.protected_reads(&tool_files, event);
        findings.extend(tool_files.iter().map(file_finding));
        guard.verdict(findings.into_iter(), SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

impl ProtectCredentials {
    /// Those of one command's or one tool's files that it must not show.
    fn protected_reads(&self, files: &[File], event: &Event) -> Vec<File> {
        // A search of a directory with a filter on names reads only what the filter selects.
        let is_narrowed = |directory: &File| {
            let is_filter = |file: &File| {
                let rest = file.path().below(directory.path());
                file.is_glob() && rest.is_some_and(|rest| rest.starts_with("**/"))
            };
            files.iter().any(is_filter)
        };
        files
            .iter()
            .filter(|file| self.is_protected_read(file, event) && !is_narrowed(file))
            .cloned()
            .collect()
    }

    fn is_protected_read(&self, file: &File, event: &Event) -> bool {
        if !file.shows_contents() {
            return false;
        }
        let home = event.home().map(Path::new);
        files::holds_credentials(file, home.as_ref()) && !event.is_temporary(file.path())
            || self.paths.iter().any(|it| reaches(event, it, file))
    }
}

fn file_finding(file: &File) -> Finding<Rule> {
    Finding {
        rule: Rule::ReadFile,
        path: file.path().clone(),
        what: format!(
            "This would show or copy {}, and the credentials in it would have to be replaced.",
            quoted(file.path())
        ),
    }
}

fn printed_secret(script: &Script, guard: &Guard<'_, Rule>) -> Option<Finding<Rule>> {
    let finding = |command: &Command| {
        let invocation = Invocation::of(command)?;
        let row = commands::matching(COMMANDS, &invocation).next()?;
        Some(row.finding(&invocation)).filter(|it| guard.applies(it))
    };
    finding(script.printed_source(|command| finding(command).is_some(), |_| false)?)
}

fn environment_finding(command: &Command) -> Finding<Rule> {
    Finding {
        rule: Rule::PrintEnvironment,
        path: command.cwd().clone(),
        what: format!(
            "{} would put the values of variables in the transcript, secret ones included.",
            quoted(command.program())
        ),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_pattern_names_a_known_tool() {
        crate::commands::assert_tools_are_known(super::COMMANDS);
    }
}
