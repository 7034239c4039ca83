//! `grep` and the programs like it.

use super::Access::Read;
use super::List;
use crate::shell::{Command, Options, Word};

/// The options that take a value.
const GREP: &str = "-e -f -A -B -C -m -d -D --regexp --file --include --exclude --exclude-dir \
    --exclude-from --max-count --context --after-context --before-context --label";
const RIPGREP: &str = "-e -f -A -B -C -m -g -t -T -j -M -E -r -d --regexp --file --glob --iglob \
    --type --type-not --type-add --replace --max-count --max-depth --context --ignore \
    --ignore-file --color --sort --max-columns --max-filesize --after-context --before-context \
    -G --file-search-regex --ignore-dir";

/// The options that select files by name.
const FILTERS: &str = "--include -g --glob --iglob";

/// The options with which a search prints only names or counts, or nothing.
pub(super) const PRINTS_NO_LINE: &str = "-q -c -l --quiet --silent --count --count-matches \
    --files-with-matches --files-without-match --files-without-matches --name-only";

/// Filters are paired with this many of a search's directories, so that the list stays short.
pub(super) const MAX_DIRECTORIES: usize = 16;

pub(super) fn is_search(program: &str) -> bool {
    matches!(
        program,
        "grep" | "egrep" | "fgrep" | "zgrep" | "ggrep" | "rg" | "ag" | "ack"
    )
}

pub(super) fn list(command: &Command, list: &mut List<'_>) {
    let program = command.program();
    let is_grep = program.ends_with("grep");
    let options = command.options(if is_grep { GREP } else { RIPGREP });
    if options.has("--files") {
        return;
    }
    list.add_all(Read, options.values("-f --file"));
    let paths = searched_paths(&options, "-e -f --regexp --file");
    let recursive = !is_grep || options.has("-r -R --recursive --dereference-recursive");
    for path in paths {
        list.add_tree(Read, path, recursive);
    }
    let mut directories: Vec<&str> = paths.iter().map(|path| path.as_str()).collect();
    if directories.is_empty() || directories.len() > MAX_DIRECTORIES {
        directories = vec!["."];
    }
    for filter in options.values(FILTERS) {
        for directory in &directories {
            list.add_pattern(Read, directory, filter.as_str());
        }
    }
    // Given no path, ripgrep searches its input if it has one, and else the directory.
    let searches_directory = recursive && paths.is_empty() && (is_grep || command.stdin() == "");
    if searches_directory
        && !options.has(FILTERS)
        && !options.has("--version -V --help --type-list")
    {
        list.add_tree(Read, &Word::new("."), true);
    }
    // For ripgrep, `-L` follows links.
    let lists_other_files = program != "rg" && options.has("-L");
    if options.has(PRINTS_NO_LINE) || lists_other_files || command.discards_output {
        list.hide_contents_from(0);
    }
}

/// The operands without the first, which is the pattern unless one of `pattern_options` gave it.
pub(super) fn searched_paths<'o, 'a>(
    options: &'o Options<'a>,
    pattern_options: &str,
) -> &'o [&'a Word] {
    if options.has(pattern_options) {
        options.operands()
    } else {
        options.operands().get(1..).unwrap_or_default()
    }
}
