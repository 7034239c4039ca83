//! `protect-work`

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Git, UNKNOWN, Word};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use self::Rule::*;
use crate::commands::{self, Invocation, Row, row};
use crate::guard::{Finding, guard, quoted, rules};
use crate::places::is_file;

guard! {
    /// Asks before git commands that can lose work, or that skip the repository's checks.
    pub struct ProtectWork {}
}

rules! {
    /// `git checkout` or `git restore` that overwrites a directory or a glob.
    OverwriteChanges: Ask => "Name the files that you mean, or use `git stash` to keep a copy.",
    /// `git stash drop`.
    DropStash: Ask => "Leave the stash there, or use `git stash pop`, which applies it first.",
    /// `git worktree remove --force`.
    RemoveWorktree: Ask => "Without `--force`, git removes a worktree only if nothing is lost.",
    /// `git reflog expire` and `git gc --prune=now`.
    PruneHistory: Ask => "A plain `git gc` frees space and keeps recent work.",
    /// A push that deletes a remote branch or tag.
    DeleteRemoteRef: Ask => "Check first that it is merged, and that nobody else uses it.",
    /// git's `--no-verify`, `commit -n` and `-c core.hooksPath=`.
    SkipHooks: Ask => "Fix what the hooks report, or tell the user why they fail.",
    unreadable = Ask
}

const DELETES_REF: &str = "delete a branch or a tag from the remote, for everyone";
const SKIPS_HOOKS: &str = "skip the checks in the repository's git hooks";

#[rustfmt::skip]
const COMMANDS: &[Row<Rule>] = &[
    row(DropStash, "git stash drop", "delete a stash, which may be the only copy of its changes"),
    row(RemoveWorktree, "git worktree remove -f|--f[orce]", "delete the worktree's uncommitted changes"),
    row(PruneHistory, "git reflog expire", "erase the record that lost commits are recovered from"),
    row(PruneHistory, "git gc --prune=now|--prune=all", "delete the commits that no branch leads to"),
    row(DeleteRemoteRef, "git push -d|--de[lete]|--pru[ne]", DELETES_REF),
    row(DeleteRemoteRef, "git push ... :?*|+:?*", DELETES_REF),
    row(SkipHooks, "git commit|push|merge|pull|rebase|am|cherry-pick|revert --no-veri[fy]", SKIPS_HOOKS),
    row(SkipHooks, "git commit -n", SKIPS_HOOKS),
    row(SkipHooks, "git -c=core.hooksPath=*", SKIPS_HOOKS).unless("git status|diff|log|show|rev-parse|ls-files"),
];

const SUBJECTS: &[&str] = &[
    "git stash drop",
    "git worktree remove",
    "git reflog expire",
    "git push --delete",
    "git --no-verify",
];

impl Policy for ProtectWork {
    const DESCRIPTION: Description = Description::new(
        "protect-work",
        "Asks before git commands that can lose work or skip checks",
    )
    .matcher(tools::SHELLS);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let invocations = guard.commands().iter().filter_map(Invocation::of);
        let findings = invocations.flat_map(|invocation| findings(&invocation, event));
        guard.verdict(findings, SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

fn findings(invocation: &Invocation<'_>, event: &Event) -> Vec<Finding<Rule>> {
    let Some(git) = invocation.command.git() else {
        return Vec::new();
    };
    let mut findings: Vec<_> = commands::matching(COMMANDS, invocation)
        .map(|row| row.finding(invocation))
        .collect();
    if invocation.matches("git checkout|restore") && !invocation.is_dry_run() {
        findings.extend(overwritten_directories(&git));
    }
    findings.retain(|finding| !is_temporary(invocation, &finding.path, event));
    findings
}

/// Whether all that the command affects is temporary. A temporary repository's remote is not.
fn is_temporary(invocation: &Invocation<'_>, path: &Path, event: &Event) -> bool {
    let operand = |index: usize| invocation.operands().get(index).map(|it| it.as_str());
    if invocation.matches("git push") {
        let remote = operand(1).filter(|remote| remote.starts_with(['/', '.']));
        remote.is_some_and(|remote| event.is_temporary(&path.join(remote)))
    } else if invocation.matches("git worktree remove") {
        event.is_temporary(&path.join(operand(2).unwrap_or(".")))
    } else if let Some(repository) = invocation.values("--git-dir --work-tree").pop() {
        event.is_temporary(&path.join(repository))
    } else {
        event.is_temporary(path)
    }
}

fn overwritten_directories(git: &Git<'_>) -> Vec<Finding<Rule>> {
    let cwd = git.cwd();
    let finding = |pathspec: &Word| Finding {
        rule: OverwriteChanges,
        path: cwd.join(pathspec.as_str()),
        what: format!(
            "`git {}` would overwrite every uncommitted change in {}.",
            git.subcommand(),
            quoted(pathspec)
        ),
    };
    overwritten_pathspecs(git)
        .into_iter()
        .filter(|pathspec| is_directory_or_glob(pathspec.as_str(), &cwd))
        .map(finding)
        .collect()
}

/// The paths that `checkout` or `restore` would overwrite in the working tree.
fn overwritten_pathspecs<'a>(git: &Git<'a>) -> Vec<&'a Word> {
    let options = git.options("-b -B -s --source --orphan --conflict --pathspec-from-file");
    let operands = options.operands().iter().copied();
    let only_index = options.has("-S --st[aged]") && !options.has("-W --w[orktree]");
    match git.subcommand() {
        _ if options.has("-p --patch") => Vec::new(),
        "restore" if !only_index => operands.collect(),
        "checkout" => match git.args().iter().position(|arg| arg == "--") {
            Some(dashes) => git.args()[dashes + 1..].iter().collect(),
            // Without a final slash, `docs/install` may be a branch.
            None => operands.filter(|it| ends_with_slash(it.as_str())).collect(),
        },
        _ => Vec::new(),
    }
}

fn is_directory_or_glob(pathspec: &str, cwd: &Path) -> bool {
    let exclusions = [":!", ":^", ":(exclude)"];
    if pathspec.is_empty() || exclusions.iter().any(|it| pathspec.starts_with(it)) {
        return false;
    }
    // Brackets are no sign of a glob: web frameworks name files such as `[id].tsx`.
    if ends_with_slash(pathspec) || pathspec.contains(['*', '?']) {
        return true;
    }
    let path = cwd.join(pathspec);
    !path.name().contains(UNKNOWN) && !is_file(&path)
}

fn ends_with_slash(pathspec: &str) -> bool {
    pathspec.ends_with(['/', '\\'])
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_pattern_names_a_known_tool() {
        crate::commands::assert_tools_are_known(super::COMMANDS);
    }
}
