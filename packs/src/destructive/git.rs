//! git commands that discard uncommitted work wholesale.

use hookbox_sdk::shell::{Git, Options};

use super::Rule;
use super::places::Places;
use crate::guard::Finding;

pub(super) fn discards(git: &Git<'_>, places: &Places) -> Option<Finding<Rule>> {
    const WHOLE_TREE: &str = "Restoring the whole working tree discards all uncommitted changes.";
    const FORCED: &str = "A forced checkout discards uncommitted changes.";
    let options = git.options("-b -B -c -C -e -s --exclude --source --orphan --conflict");
    let forced = || options.is_on("-f --f[orce] --discard-changes", "--no-force");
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
        "clean" if (forced() || needs_no_force(git)) && !is_dry_run(&options) => (
            Rule::GitClean,
            "A forced `git clean` deletes untracked files for good.",
        ),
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
    (!options.has("-h --help")).then(|| Finding {
        rule,
        path: git.cwd(),
        what: what.to_owned(),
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
fn names_whole_tree(git: &Git<'_>, options: &Options<'_>, places: &Places) -> bool {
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
            && !rest.contains(hookbox_sdk::shell::UNKNOWN)
            && (cwd.is_within(&path) || places.project.is_within(&path))
    };
    pathspecs().any(is_everything) || pathspecs().next().is_some() && pathspecs().all(is_exclusion)
}
