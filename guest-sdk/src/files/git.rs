//! The files whose contents a git command reads or changes.

use super::Access::{Delete, Move, Read, Write};
use super::searches::PRINTS_NO_LINE;
use super::{List, patch};
use crate::shell::search::searched_paths;
use crate::shell::{Git, Options, Word};

/// The options of `log` and its kin that take a value.
const HISTORY: &str = "-S -G -L -n --grep --author --format --pretty --since --until";
/// The options of `clone` that take a value.
const CLONE: &str = "-b -c -j -o -u --branch --config --depth --filter --jobs --origin --reference \
    --revision --separate-git-dir --shallow-exclude --shallow-since --template --upload-pack";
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
            let first = list.files.len();
            revision_paths(searched_paths(&options, "-e -f").iter().copied(), list);
            if options.has(PRINTS_NO_LINE) || options.has("-L") {
                list.hide_contents_from(first);
            }
            return;
        }
        "apply" => return patch::list_unified(stdin.as_str(), list),
        "clone" => return clone(&git.options(CLONE), list),
        "add" | "stage" | "hash-object" => (git.options(""), Read),
        "commit" | "tag" | "notes" => {
            let options = git.options("-m -F -C -c --message --file --author --date --trailer");
            list.add_all(Read, options.values("-F --file"));
            if git.subcommand() != "commit" {
                return;
            }
            (options, Read)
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
    if options.has("--dry-run --cached --help") || options.has("-n") && git.subcommand() != "commit"
    {
        return;
    }
    add_pathspecs(&options, access, list);
}

/// The new directory is the one that is named, or else it is called like the repository.
fn clone(options: &Options<'_>, list: &mut List<'_>) {
    match options.operands() {
        [repository] => {
            let url = repository.as_str().trim_end_matches('/');
            let name = url.rsplit(['/', ':']).next().unwrap_or_default();
            list.add(Write, &repository.with_text(name.trim_end_matches(".git")));
        }
        [_, directory] => list.add(Write, directory),
        _ => {}
    }
}

fn add_pathspecs(options: &Options<'_>, access: super::Access, list: &mut List<'_>) {
    let count = options.operands().len();
    // Restoring a directory restores all that is in it.
    let recursive = access == Write || options.has("-r");
    for (index, operand) in options.operands().iter().enumerate() {
        let access = if access == Move && index + 1 == count {
            Write
        } else {
            access
        };
        if let Some(path) = pathspec(operand) {
            list.add_tree(access, &path, recursive);
        }
    }
}

fn history(git: &Git<'_>, list: &mut List<'_>) {
    let options = git.options(HISTORY);
    let shows_patch = options.has("-p -u --patch -L");
    let shows_no_contents =
        git.subcommand() == "log" || options.has(NAMES_ONLY) || options.has("-e -t");
    if shows_patch || !shows_no_contents {
        let operands = options.operands().iter().copied();
        revision_paths(operands.chain(options.values("-L")), list);
    }
}

/// Each word is a pathspec, or `revision:path`.
fn revision_paths<'a>(words: impl Iterator<Item = &'a Word>, list: &mut List<'_>) {
    for word in words.filter_map(pathspec) {
        let path = word.as_str().rsplit(':').next().unwrap_or_default();
        list.add(Read, &word.with_text(path));
    }
}

/// The path that a pathspec names, or `None` if it excludes one. git expands a pathspec's
/// wildcards itself.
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
