//! `grep` and the programs like it.

use super::Access::Read;
use super::List;
use crate::shell::search::Search;
use crate::shell::{Command, Word};

/// The options that select files by name.
const FILTERS: &str = "--include -g --glob --iglob";

/// The options with which a search prints only names or counts, or nothing.
pub(super) const PRINTS_NO_LINE: &str = "-q -c -l --quiet --silent --count --count-matches \
    --files-with-matches --files-without-match --files-without-matches --name-only";

/// Filters are paired with this many of a search's directories, so that the list stays short.
pub(super) const MAX_DIRECTORIES: usize = 16;

pub(super) fn list(command: &Command, search: &Search<'_>, list: &mut List<'_>) {
    let options = &search.options;
    if options.has("--files") {
        return;
    }
    list.add_all(Read, options.values("-f --file"));
    let (paths, recursive) = (search.paths(), search.is_recursive());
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
    let searches_directory =
        recursive && paths.is_empty() && (search.is_grep || command.stdin() == "");
    if searches_directory
        && !options.has(FILTERS)
        && !options.has("--version -V --help --type-list")
    {
        list.add_tree(Read, &Word::new("."), true);
    }
    // For ripgrep, `-L` follows links.
    let lists_other_files = command.program() != "rg" && options.has("-L");
    if options.has(PRINTS_NO_LINE) || lists_other_files || command.discards_output {
        list.hide_contents_from(0);
    }
}
