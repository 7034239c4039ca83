//! How `grep` and the programs like it read their arguments, and which files they would name.

use super::{Command, Options, UNKNOWN, Word};

/// The options that take a value.
const GREP: &str = "-e -f -A -B -C -m -d -D --regexp --file --include --exclude --exclude-dir \
    --exclude-from --max-count --context --after-context --before-context --label";
const RIPGREP: &str = "-e -f -A -B -C -m -g -t -T -j -M -E -r -d --regexp --file --glob --iglob \
    --type --type-not --type-add --replace --max-count --max-depth --context --ignore \
    --ignore-file --color --sort --max-columns --max-filesize --after-context --before-context \
    -G --file-search-regex --ignore-dir";
const GIT_LS_FILES: &str = "-x -X --exclude --exclude-from --format";

/// A `grep`, `rg`, `ag` or `ack` command.
pub(crate) struct Search<'a> {
    pub options: Options<'a>,
    pub is_grep: bool,
}

impl<'a> Search<'a> {
    pub fn of(command: &'a Command) -> Option<Self> {
        let is_grep = match command.program() {
            "grep" | "egrep" | "fgrep" | "zgrep" | "ggrep" => true,
            "rg" | "ag" | "ack" => false,
            _ => return None,
        };
        let options = command.options(if is_grep { GREP } else { RIPGREP });
        Some(Self { options, is_grep })
    }

    pub fn paths(&self) -> &[&'a Word] {
        searched_paths(&self.options, "-e -f --regexp --file --files")
    }

    pub fn is_recursive(&self) -> bool {
        let recursive = "-r -R --recursive --dereference-recursive";
        !self.is_grep || self.options.has(recursive)
    }
}

/// The operands without the first, which is the pattern unless one of `pattern_options` gave it.
pub(crate) fn searched_paths<'o, 'a>(
    options: &'o Options<'a>,
    pattern_options: &str,
) -> &'o [&'a Word] {
    if options.has(pattern_options) {
        options.operands()
    } else {
        options.operands().get(1..).unwrap_or_default()
    }
}

/// What `grep -rl` or `git ls-files` prints, if it names directories: unknown names inside them.
pub(super) fn listed_files(command: &Command) -> Option<Vec<Word>> {
    if let Some(search) = Search::of(command) {
        let lists_names = search.options.has("-l --files-with-matches --files");
        if !lists_names || !search.is_recursive() {
            return None;
        }
        return names_inside(search.paths());
    }
    let git = command.git().filter(|git| git.subcommand() == "ls-files")?;
    names_inside(git.options(GIT_LS_FILES).operands())
}

fn names_inside(directories: &[&Word]) -> Option<Vec<Word>> {
    let name_inside = |directory: &&Word| {
        let path = directory.as_str().trim_end_matches('/');
        // A pattern, git's `:!name` or the current directory says nothing about where a file is.
        if matches!(path, "" | "." | "-") || path.contains(['*', '?', ':', UNKNOWN]) {
            return None;
        }
        let mut name = directory.with_text(&format!("{path}/{UNKNOWN}"));
        name.glob = true;
        Some(name)
    };
    if directories.is_empty() {
        return None;
    }
    directories.iter().map(name_inside).collect()
}
