//! `protect-branches`

mod heads;

use hookbox_sdk::facts::FactError;
use hookbox_sdk::shell::{Command, Git, Options, Script, UNKNOWN, Word};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

pub(crate) use self::heads::{Heads, is_elsewhere};
use crate::catalog::SettingKind;
use crate::commands::glob_matches;
use crate::force_push::{PUSH_OPTIONS, is_to_temporary_repository};
use crate::glob;
use crate::guard::{Finding, guard, quoted, rules};

const COMMIT_OPTIONS: &str = "-m -F -C -c -t --message --file --author --date --trailer";
const MERGE_OPTIONS: &str = "-m -F -s -X --message --file --strategy --strategy-option";
const PULL_OPTIONS: &str = "-s -X -o --strategy --strategy-option --depth --deepen --server-option";
/// With one of these, `merge`, `cherry-pick`, `revert` and `am` only drop what they had begun.
const GIVING_UP: &str = "--abort --quit --skip --show-current-patch";

guard! {
    /// Keeps commits, merges and pushes off the main branch.
    pub struct ProtectBranches {
        /// The protected branches, as globs.
        branches: Branches,
    }
}

rules! {
    /// `git commit`, `cherry-pick`, `revert` or `am` on a protected branch.
    Commit: Block => "Make a branch with `git switch -c NAME`, and commit there.",
    /// `git merge` on a protected branch.
    Merge: Block => "Push your branch and open a pull request. To catch up, use `git pull`.",
    /// A push that changes or deletes a protected branch.
    Push: Block => "Push to another branch, and open a pull request.",
}

#[derive(Debug, serde::Deserialize, serde::Serialize)]
#[serde(transparent)]
struct Branches(Vec<String>);

impl Default for Branches {
    fn default() -> Self {
        Self(vec!["main".into(), "master".into()])
    }
}

impl SettingKind for Branches {
    const KIND: &str = "list of strings";
}

impl Branches {
    fn contains(&self, branch: &str) -> bool {
        glob::any_matches_in_any_case(&self.0, branch)
    }
}

impl Policy for ProtectBranches {
    const DESCRIPTION: Description = Description::new(
        "protect-branches",
        "Blocks commits and merges on main, and pushes to it",
    )
    .matcher(tools::SHELLS)
    .needs_facts();

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let mut heads = Heads::new(event);
        let mut findings = Vec::new();
        let mut subjects = vec!["git push"];
        if let Some(script) = &guard.script {
            for command in script.commands() {
                findings.extend(self.finding(event, script, command, &mut heads));
                heads.follow(command);
            }
            let mentions_git = script.unreadable_mention("git").is_some();
            let branch = mentions_git.then(|| heads.branch_at(&event.path(".")));
            if branch
                .flatten()
                .is_some_and(|it| self.branches.contains(&it))
            {
                subjects.extend(["git commit", "git merge"]);
            }
        }
        let verdict = guard.verdict(findings.into_iter(), &subjects);
        match heads.failure() {
            Some((_, error @ FactError::NotGranted)) => Verdict::fail(error.to_string()),
            Some((directory, _)) if verdict == Verdict::pass() => verdict.warning(format!(
                "protect-branches cannot read the git branch at {}, so it let this call run.",
                quoted(directory)
            )),
            _ => verdict,
        }
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::named_tools::find(event, &self.tools).is_some()
    }
}

impl ProtectBranches {
    fn finding(
        &self,
        event: &Event,
        script: &Script,
        command: &Command,
        heads: &mut Heads<'_>,
    ) -> Option<Finding<Rule>> {
        let git = command.git()?;
        let rule = rule_for(&git)?;
        if git.subcommand() == "pull" && !self.pulls_other_branch(&git) {
            return None;
        }
        let what = if rule == Rule::Push {
            let options = git.options(PUSH_OPTIONS);
            if is_to_temporary_repository(&git, &options, event) {
                return None;
            }
            let branch = self.pushed_branch(script, &options, || heads.branch_of(command))?;
            format!(
                "This push would change the protected branch {}.",
                quoted(branch)
            )
        } else {
            let branch = heads.branch_of(command);
            let branch = branch.filter(|it| self.branches.contains(it))?;
            if git.subcommand() == "merge" && only_catches_up(&git, &branch) {
                return None;
            }
            let (subcommand, branch) = (git.subcommand(), quoted(branch));
            format!("`git {subcommand}` would change the protected branch {branch}.")
        };
        Some(Finding {
            rule,
            path: git.cwd(),
            what,
        })
    }

    /// Whether a pull names a branch that is not protected, which it then merges.
    fn pulls_other_branch(&self, git: &Git<'_>) -> bool {
        let options = git.options(PULL_OPTIONS);
        let refspecs = options.operands().iter().skip(1);
        refspecs.filter(|it| it.is_known()).any(|refspec| {
            let name = branch_name(refspec.as_str().split(':').next().unwrap_or_default());
            name != "HEAD" && !self.branches.contains(name)
        })
    }

    /// The first protected branch that a push would change.
    fn pushed_branch(
        &self,
        script: &Script,
        options: &Options<'_>,
        mut current: impl FnMut() -> Option<String>,
    ) -> Option<String> {
        let refspecs = options.operands().get(1..).unwrap_or_default();
        // A colon alone stands for every branch that the remote has too.
        let pushes_matching = refspecs.iter().any(|it| matches!(it.as_str(), ":" | "+:"));
        if pushes_matching || options.has("--all --branches --mirror") {
            return self.branches.0.first().cloned();
        }
        if refspecs.is_empty() && !options.has("--tags") {
            return current().filter(|it| self.branches.contains(it));
        }
        let is_current = |refspec: &Word, name: &str| {
            let is_substituted = name.strip_prefix(UNKNOWN) == Some("");
            matches!(name, "HEAD" | "@")
                || is_substituted && script.trace(prints_current_branch).reaches(refspec)
        };
        refspecs.iter().find_map(|refspec| {
            let name = branch_name(refspec.as_str().rsplit(':').next()?);
            if is_current(refspec, name) {
                current().filter(|it| self.branches.contains(it))
            } else if name.contains('*') {
                let mut protected = self.branches.0.iter().flat_map(|it| glob::alternatives(it));
                protected.find(|it| glob_matches(name, it))
            } else {
                self.branches.contains(name).then(|| name.to_owned())
            }
        })
    }
}

/// The branch that one side of a refspec names.
fn branch_name(side: &str) -> &str {
    let name = side.trim_start_matches('+');
    let name = name.strip_prefix("refs/").unwrap_or(name);
    name.strip_prefix("heads/").unwrap_or(name)
}

/// The rule that the command breaks if its branch is protected.
fn rule_for(git: &Git<'_>) -> Option<Rule> {
    let (rule, valued, harmless) = match git.subcommand() {
        "commit" => (
            Rule::Commit,
            COMMIT_OPTIONS,
            "--dr[y-run] --short --porcelain",
        ),
        "cherry-pick" | "revert" => (Rule::Commit, MERGE_OPTIONS, "-n --no-commit"),
        "am" => (Rule::Commit, "", ""),
        "merge" => (Rule::Merge, MERGE_OPTIONS, ""),
        "pull" => (Rule::Merge, PULL_OPTIONS, "--dr[y-run]"),
        "push" => (Rule::Push, PUSH_OPTIONS, "-n --dr[y-run]"),
        _ => return None,
    };
    let options = git.options(valued);
    let is_harmless = options.has(harmless) || options.has(GIVING_UP) || options.has("-h --help");
    (!is_harmless).then_some(rule)
}

/// Whether a merge only moves the branch to where its remote already is.
fn only_catches_up(git: &Git<'_>, branch: &str) -> bool {
    let options = git.options(MERGE_OPTIONS);
    let is_upstream = |name: &&Word| match name.as_str().split_once('/') {
        Some(("origin" | "upstream", remote_branch)) => remote_branch == branch,
        _ => matches!(name.as_str(), "@{u}" | "@{upstream}"),
    };
    options.has("--ff-only") && options.operands().iter().all(is_upstream)
}

fn prints_current_branch(command: &Command) -> bool {
    command.git().is_some_and(|git| {
        let options = git.options("");
        match git.subcommand() {
            "branch" => options.has("--show-current"),
            "rev-parse" | "symbolic-ref" => options.operands() == ["HEAD"],
            _ => false,
        }
    })
}
