//! Whether a call writes nothing, and reads nothing outside the project.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Word};

use crate::commands::{directory_of, is_option};
use crate::rules::call::Call;
use crate::rules::{files, glob};

/// Each path takes facts, and hookbox fails a run that asks for too many. With more paths than
/// this, the agent's prompt stays.
const MAX_PATHS: usize = 200;

/// The arguments of these are text, apart from the files that the SDK lists.
const TEXT_PROGRAMS: [&str; 6] = ["echo", "printf", "tr", "sed", "jq", "write-output"];

pub(super) fn only_reads_project(call: &Call<'_>) -> bool {
    let files = call.files();
    if files.iter().any(|it| !it.is_read() || it.place.is_remote) {
        return false;
    }
    let mut paths: Vec<Path> = files.iter().map(|it| it.place.path.clone()).collect();
    for command in call.commands() {
        if command.args().iter().any(may_expand_to_parent) {
            return false;
        }
        paths.extend([command.cwd().clone(), directory_of(command)]);
        paths.extend(possible_paths(command));
    }
    paths.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    paths.dedup();
    paths.len() <= MAX_PATHS
        && paths.iter().all(|path| call.project().contains(path))
        && stay_inside(&paths, call)
}

/// The SDK lists only the files whose contents are used. `ls ~/.ssh` reads outside the project too.
fn possible_paths(command: &Command) -> impl Iterator<Item = Path> {
    let takes_text = TEXT_PROGRAMS.contains(&command.program()) || files::is_search(command);
    let args = command.args().iter().map(Word::as_str);
    args.filter(move |_| !takes_text)
        .map(|text| {
            if is_option(text) {
                attached_value(text)
            } else {
                text
            }
        })
        .filter(|text| !matches!(*text, "" | "/dev/null"))
        .map(|text| match text.strip_prefix('~') {
            // Some programs expand `~` themselves, and `~name` is another user's home.
            Some(_) => Path::new(text),
            None => command.cwd().join(text),
        })
}

/// `../a` in `--file=../a` and in `-f../a`.
fn attached_value(option: &str) -> &str {
    match option.split_once('=') {
        Some((_, value)) => value,
        None => option.trim_start_matches(|it: char| it == '-' || it.is_ascii_alphanumeric()),
    }
}

/// In older shells, `.*` also stands for `..`.
fn may_expand_to_parent(word: &Word) -> bool {
    let may_be_parent = |name: &str| {
        name.starts_with('.')
            && glob::has_wildcard(name)
            && glob::matches_without_braces(name, "..")
    };
    word.is_glob() && word.as_str().split('/').any(may_be_parent)
}

/// Whether no symbolic link leads one of the paths out of the project.
fn stay_inside(paths: &[Path], call: &Call<'_>) -> bool {
    let project = call.project();
    paths
        .iter()
        .filter(|path| **path != project.root)
        .all(|path| {
            call.event.real_path(path).is_ok_and(|real| {
                let is_in_real_root = || {
                    call.event
                        .real_path(&project.root)
                        .is_ok_and(|root| real.is_within(&root))
                };
                real == *path || is_in_real_root() || project.contains(&real)
            })
        })
}
