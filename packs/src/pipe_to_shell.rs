//! `block-pipe-to-shell`

use std::cell::LazyCell;

use hookbox_sdk::shell::{Command, Script, UNKNOWN, Word};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use crate::guard::{Finding, guard, quoted, rules};

#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "curl", "wget", "xh", "iex", "irm", "iwr", "Invoke-Expression", "Invoke-WebRequest",
    "Invoke-RestMethod", "DownloadString",
];

/// Options whose value cannot send the request elsewhere.
const OPTIONS_WITHOUT_ADDRESS: &str = "-O? --proto --retry --retry-delay --retry-max-time \
    --max-time --connect-timeout --timeout --tries";

/// The words with which code runs a value as more code, in lower case.
const EVALUATING_WORDS: [&str; 4] = ["eval", "iex", "invoke-expression", "scriptblock"];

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
        let runners = self.commands_that_run_a_download(script);
        let findings = runners.into_iter().map(|command| Finding {
            rule: Rule::RunDownload,
            path: command.cwd().clone(),
            what: format!(
                "This would have {} run a download that nobody has read, with all of the user's \
                 rights.",
                quoted(command.program())
            ),
        });
        guard.verdict(findings, SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

impl BlockPipeToShell {
    fn commands_that_run_a_download<'a>(&self, script: &'a Script) -> Vec<&'a Command> {
        let downloads = script.trace(|command| self.is_untrusted_download(command));
        let mut runners = Vec::new();
        // A trace ends at a string that is handed to a shell. The commands in that string have no
        // span, and what is unknown in them may be the download: `sh -c "echo '$text' | sh"`.
        let mut is_in_string_with_download = false;
        for command in script.commands() {
            if command.span().is_some() {
                is_in_string_with_download = false;
            }
            let Some(code) = command.code() else { continue };
            if downloads.reaches(code) || is_in_string_with_download && !code.is_known() {
                is_in_string_with_download = true;
                if !has_only_unknown_values(code.as_str()) {
                    runners.push(command);
                }
            }
        }
        runners
    }

    fn is_untrusted_download(&self, command: &Command) -> bool {
        let program = command.program().to_ascii_lowercase();
        let options = LazyCell::new(|| command.options(OPTIONS_WITHOUT_ADDRESS));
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

/// Whether the call itself gives the program, and leaves only values in it unknown, as in
/// `python -c "print($count / 60)"`.
fn has_only_unknown_values(code: &str) -> bool {
    let starts_statement = |(index, _): (usize, &str)| {
        let before = code[..index].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(['\n', ';', '&', '|', '{'])
    };
    let mut words = code.split(|it: char| !it.is_ascii_alphanumeric() && it != '-');
    let is_evaluating = |word: &str| {
        EVALUATING_WORDS
            .iter()
            .any(|it| it.eq_ignore_ascii_case(word))
    };
    let evaluates = code.contains("exec(") || words.any(is_evaluating);
    code.contains(UNKNOWN) && !evaluates && !code.match_indices(UNKNOWN).any(starts_statement)
}
