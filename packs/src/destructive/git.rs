//! git commands that discard uncommitted work wholesale.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Git, Options, UNKNOWN, Word};
use hookbox_sdk::{Event, Value};

use super::Rule;
use super::places::Places;
use crate::guard::Finding;
use crate::places::is_file;

pub(super) fn discards(command: &Command, places: &Places<'_>) -> Option<Finding<Rule>> {
    const WHOLE_TREE: &str = "Restoring the whole working tree discards all uncommitted changes.";
    const FORCED: &str = "A forced checkout discards uncommitted changes.";
    let git = &command.git()?;
    let options = git.options("-b -B -c -C -e -s --exclude --source --orphan --conflict");
    let forced = || options.is_on("-f --f[orce] --di[scard-changes]", "--no-force");
    let whole_tree = || !options.has("-p --patch") && names_whole_tree(git, &options, places);
    let (rule, what) = match git.subcommand() {
        "reset" if options.has("--ha[rd]") => (
            Rule::GitReset,
            "`git reset --hard` discards all uncommitted changes.",
        ),
        "read-tree" if options.has("--reset") && options.has("-u") => (
            Rule::GitReset,
            "`git read-tree --reset -u` discards all uncommitted changes.",
        ),
        "clean" if is_dry_run(&options) || are_files(options.operands().iter().copied()) => {
            return None;
        }
        "clean" if forced() || needs_no_force(git) => (
            Rule::GitClean,
            "A forced `git clean` deletes untracked files for good.",
        ),
        "checkout" if are_files(git.args().iter().skip_while(|it| *it != "--").skip(1)) => {
            return None;
        }
        "checkout" | "switch" if forced() => (Rule::GitCheckout, FORCED),
        "checkout-index" if forced() && options.has("-a --all") && !options.has("--prefix") => {
            (Rule::GitCheckout, FORCED)
        }
        "checkout" if whole_tree() => (Rule::GitCheckout, WHOLE_TREE),
        "restore" if changes_working_tree(&options) && whole_tree() => {
            (Rule::GitCheckout, WHOLE_TREE)
        }
        "stash" if git.args().first().is_some_and(|action| action == "clear") => {
            (Rule::GitStashClear, "`git stash clear` drops every stash.")
        }
        _ => return None,
    };
    let path = working_tree(command, git, rule);
    if options.has("-h --help") || places.event.is_temporary(&path) {
        return None;
    }
    Some(Finding {
        rule,
        path,
        what: what.to_owned(),
    })
}

/// Finds a call of Claude Code's `ExitWorktree` that removes the worktree with the work in it.
pub(super) fn discards_worktree(event: &Event) -> Option<Finding<Rule>> {
    let call = event
        .tool_call()
        .filter(|call| call.name() == "ExitWorktree")?;
    let is_harmless = call.parse::<Value>().is_ok_and(|input| {
        let discards = !matches!(input["discard_changes"], Value::Null | Value::Bool(false));
        input.is_object() && (!discards || input["action"] == "keep")
    });
    (!is_harmless).then(|| Finding {
        rule: Rule::DiscardWorktree,
        path: event.path("."),
        what: "This would delete the worktree with its uncommitted changes and unmerged commits."
            .to_owned(),
    })
}

/// The directory whose work would be lost: where git runs, unless the call points it elsewhere.
fn working_tree(command: &Command, git: &Git<'_>, rule: Rule) -> Path {
    // Stashes are kept in the repository, and the other work in the working tree.
    let (option, variable) = if rule == Rule::GitStashClear {
        ("--git-dir", "GIT_DIR")
    } else {
        ("--work-tree", "GIT_WORK_TREE")
    };
    let options = command.options(option);
    match options.value(option).or(command.var(variable)) {
        Some(directory) => git.cwd().join(directory.as_str()),
        None => git.cwd(),
    }
}

/// Whether there are pathspecs, and each names one file.
fn are_files<'a>(pathspecs: impl Iterator<Item = &'a Word>) -> bool {
    let mut pathspecs = pathspecs.map(Word::as_str).peekable();
    pathspecs.peek().is_some()
        && pathspecs.all(|pathspec| {
            // A path such as `app/[id].tsx` has brackets without being a pattern.
            let is_pattern = pathspec.contains(['*', '?']) || pathspec.starts_with(':');
            !is_pattern
                && !pathspec.ends_with(['/', '\\'])
                && is_file(&Path::new(&pathspec.replace('\\', "/")))
        })
}

fn is_dry_run(options: &Options<'_>) -> bool {
    options.is_on("-n --d[ry-run]", "--no-dry-run")
}

fn needs_no_force(git: &Git<'_>) -> bool {
    git.config()
        .any(|(key, value)| key.eq_ignore_ascii_case("clean.requireForce") && value != "true")
}

fn changes_working_tree(options: &Options<'_>) -> bool {
    options.has("-W --w[orktree]") || !options.has("-S --st[aged]")
}

/// `.` counts in any directory, since any may be the top of a repository.
fn names_whole_tree(git: &Git<'_>, options: &Options<'_>, places: &Places<'_>) -> bool {
    let cwd = git.cwd();
    let is_exclusion = |it: &str| {
        [":!", ":^", ":(exclude)"]
            .iter()
            .any(|magic| it.starts_with(magic))
    };
    let pathspecs = || options.operands().iter().map(|operand| operand.as_str());
    let is_everything = |pathspec: &str| {
        let rest = pathspec
            .strip_prefix(":/")
            .or(pathspec.strip_prefix(":(top)"));
        let rest = rest.unwrap_or(pathspec).trim_end_matches('*');
        let path = cwd.join(rest);
        // Below a directory that is not known, an unknown word would equal it.
        !pathspec.is_empty()
            && !rest.contains(UNKNOWN)
            && (cwd.is_within(&path) || places.project.is_within(&path))
    };
    pathspecs().any(is_everything) || pathspecs().next().is_some() && pathspecs().all(is_exclusion)
}
