//! `block-pipe-to-shell`

use std::cell::LazyCell;

use hookbox_sdk::shell::{Command, Word};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use crate::guard::{Finding, guard, quoted, rules};

#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "curl", "wget", "xh", "iex", "irm", "iwr", "Invoke-Expression", "Invoke-WebRequest",
    "Invoke-RestMethod", "DownloadString",
];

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
    .matcher(tools::SHELLS);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let Some(script) = &guard.script else {
            return guard.verdict(std::iter::empty(), &[]);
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
                    "This would have {} run a download that nobody has read, with all of the \
                     user's rights.",
                    quoted(command.program())
                ),
            });
        guard.verdict(findings, SUBJECTS)
    }
}

impl BlockPipeToShell {
    fn is_untrusted_download(&self, command: &Command) -> bool {
        let program = command.program().to_ascii_lowercase();
        let options = LazyCell::new(|| command.options("-O? --proto --retry"));
        let urls: Vec<&Word> = match program.as_str() {
            // Any other operand, an option's value included, could send the request elsewhere.
            "curl" | "wget" | "wget2" | "curlie" | "http" | "https" | "httpie" | "xh" | "xhs" => {
                options
                    .operands()
                    .iter()
                    .copied()
                    .filter(|it| *it != "-")
                    .collect()
            }
            "invoke-webrequest" | "invoke-restmethod" => options.values("-Uri").collect(),
            ".downloadstring" | ".downloaddata" | ".getstringasync" | ".openread" => {
                command.args().iter().collect()
            }
            "gh" | "glab" => return command.args().first().is_some_and(|it| it == "api"),
            _ => return false,
        };
        urls.is_empty() || !urls.iter().all(|url| self.is_trusted(url))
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
