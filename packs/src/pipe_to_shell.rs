//! `block-pipe-to-shell`

use hookbox_sdk::shell::{Command, Word};
use hookbox_sdk::{Description, Event, Policy, Verdict};

use crate::guard::{Finding, guard, quoted, rules};

guard! {
    /// Blocks running a download that nobody has read.
    pub struct BlockPipeToShell {
        /// URLs whose downloads may run. One that ends in `/` stands for all below it.
        trusted_urls: Vec<String>,
    }
}

rules! {
    /// A download that becomes the program of a shell or an interpreter.
    RunDownload: Block => "Install from a package manager, or save the script for the user to review.",
}

impl Policy for BlockPipeToShell {
    const DESCRIPTION: Description = Description::new(
        "block-pipe-to-shell",
        "Blocks running a download that nobody has read",
    )
    .matcher("Bash");

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let Some(script) = &guard.script else {
            return Verdict::pass();
        };
        let downloads = script.trace(|command| self.is_untrusted_download(command));
        let runs_download = |command: &&Command| {
            let code = command.code().or_else(|| remote_code(command));
            code.is_some_and(|code| downloads.reaches(code))
        };
        let findings = script
            .commands()
            .iter()
            .filter(runs_download)
            .map(|command| Finding {
                rule: Rule::RunDownload,
                path: command.cwd().clone(),
                what: format!(
                    "This would have {} run a download that nobody has read.",
                    quoted(command.program())
                ),
            });
        guard.verdict(findings, &["curl", "wget"])
    }
}

impl BlockPipeToShell {
    fn is_untrusted_download(&self, command: &Command) -> bool {
        if !matches!(command.program(), "curl" | "wget") {
            return false;
        }
        // Any other operand, an option's value included, could send the request elsewhere.
        let options = command.options("-O? --proto --retry");
        let mut urls = options
            .operands()
            .iter()
            .filter(|operand| **operand != "-")
            .peekable();
        urls.peek().is_none() || !urls.all(|url| self.is_trusted(url))
    }

    fn is_trusted(&self, url: &Word) -> bool {
        let is_below = |trusted: &str| {
            let rest = url
                .as_str()
                .strip_prefix(trusted)
                .filter(|_| trusted.ends_with('/'));
            rest.is_some_and(|rest| !rest.contains("..") && !rest.contains(['%', '{', '[']))
        };
        url.is_known()
            && self
                .trusted_urls
                .iter()
                .any(|it| url == it.as_str() || is_below(it))
    }
}

/// Standard input, if the command hands it to a shell on another machine or in a container.
fn remote_code(command: &Command) -> Option<&Word> {
    if !matches!(command.program(), "ssh" | "docker" | "podman" | "kubectl") {
        return None;
    }
    let words = command
        .args()
        .iter()
        .flat_map(|arg| arg.as_str().split(' '));
    let mut from_shell = words.skip_while(|word| {
        !matches!(
            word.rsplit('/').next(),
            Some("sh" | "bash" | "zsh" | "dash" | "ash")
        )
    });
    from_shell.next()?;
    matches!(from_shell.next(), None | Some("-s" | "-")).then(|| command.stdin())
}
