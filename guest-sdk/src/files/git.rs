//! The files whose contents a git command reads or changes.

use super::Access::{Delete, Move, Read, Write};
use super::{List, patch};
use crate::shell::{Git, Options, Word};

const HISTORY: &str = "-S -G -L -n --grep --author --format --pretty --since --until";
const NAMES_ONLY: &str =
    "--stat --numstat --shortstat --name-only --name-status --quiet -s --no-patch";

pub(super) fn list(git: &Git<'_>, stdin: &Word, list: &mut List<'_>) {
    list.cwd = git.cwd();
    let (options, access) = match git.subcommand() {
        "show" | "diff" | "cat-file" | "blame" | "annotate" | "difftool" | "archive" | "log" => {
            return history(git, list);
        }
        "grep" => {
            let options = git.options("-e -f -A -B -C -m");
            let skipped = usize::from(!options.has("-e -f"));
            return revision_paths(options.operands().iter().copied().skip(skipped), list);
        }
        "apply" => return patch::list_unified(stdin.as_str(), list),
        "add" | "stage" | "hash-object" => (git.options(""), Read),
        "commit" | "tag" | "notes" => {
            let options = git.options("-m -F -C -c --message --file --author --date --trailer");
            list.add_all(Read, options.values("-F --file"));
            (
                Some(options)
                    .filter(|_| git.subcommand() == "commit")
                    .unwrap_or_default(),
                Read,
            )
        }
        "stash" => (git.options("-m --message"), Write),
        "checkout" => (git.options("-b -B --orphan"), Write),
        "restore" => match git.options("-s --source") {
            options if options.has("-S --staged") && !options.has("-W --worktree") => return,
            options => (options, Write),
        },
        "clean" => (git.options("-e --exclude"), Delete),
        "rm" => (git.options(""), Delete),
        "mv" => (git.options(""), Move),
        _ => return,
    };
    // For `commit`, `-n` skips the hooks.
    if options.has("--dry-run --cached") || options.has("-n") && git.subcommand() != "commit" {
        return;
    }
    add_pathspecs(&options, access, list);
}

fn add_pathspecs(options: &Options<'_>, access: super::Access, list: &mut List<'_>) {
    let count = options.operands().len();
    for (index, operand) in options.operands().iter().enumerate() {
        let access = if access == Move && index + 1 == count {
            Write
        } else {
            access
        };
        if let Some(path) = pathspec(operand) {
            list.add_tree(access, &path, options.has("-r"));
        }
    }
}

fn history(git: &Git<'_>, list: &mut List<'_>) {
    let options = git.options(HISTORY);
    let shows_patch = options.has("-p -u --patch -L");
    if shows_patch || git.subcommand() != "log" && !options.has(NAMES_ONLY) && !options.has("-e -t")
    {
        revision_paths(
            options
                .operands()
                .iter()
                .copied()
                .chain(options.values("-L")),
            list,
        );
    }
}

/// Each word is a pathspec, or `revision:path`.
fn revision_paths<'a>(words: impl Iterator<Item = &'a Word>, list: &mut List<'_>) {
    for word in words.filter_map(pathspec) {
        let path = word.as_str().rsplit(':').next().unwrap_or_default();
        list.add(Read, &word.with_text(path));
    }
}

/// `None` for one that excludes. git expands a pathspec's wildcards itself.
fn pathspec(word: &Word) -> Option<Word> {
    let text = word.as_str();
    if text.starts_with(":!")
        || text.starts_with(":^")
        || text.starts_with(":(") && text.contains("exclude")
    {
        return None;
    }
    let mut path = word.with_text(text.strip_prefix(":/").unwrap_or(text));
    path.glob |= text.contains(['*', '?']);
    Some(path)
}
