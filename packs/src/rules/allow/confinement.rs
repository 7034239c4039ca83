//! Whether a call writes nothing, and reads nothing outside the project.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Word};
use hookbox_sdk::{Event, Value};

use crate::commands::{directory_of, is_option};
use crate::glob;
use crate::lists;
use crate::rules::call::Call;
use crate::rules::files;

/// Each path takes facts, and hookbox fails a run that asks for too many. With more paths than
/// this, the agent's prompt stays.
const MAX_PATHS: usize = 200;

/// The arguments of these are text, apart from the files that the SDK lists.
const TEXT_PROGRAMS: [&str; 6] = ["echo", "printf", "tr", "sed", "jq", "write-output"];

/// The tools that list a directory, under their names in the agents and in MCP servers.
const LISTING_TOOLS: &str = "Glob LS list_directory list_directory_with_sizes directory_tree \
    search_files get_file_info";

pub(super) fn only_reads_project(call: &Call<'_>) -> bool {
    let files = call.files();
    if files.iter().any(|it| !it.is_read() || it.place.is_remote) {
        return false;
    }
    let mut paths: Vec<Path> = files.iter().map(|it| it.place.path.clone()).collect();
    paths.extend(listed_by_tool(call));
    let mut steps_up = 0;
    for command in call.commands() {
        let args = command.args();
        steps_up += args.iter().map(count_steps_up).sum::<usize>();
        if steps_up > MAX_PATHS || args.iter().any(may_expand_to_parent) {
            return false;
        }
        paths.extend([command.cwd().clone(), directory_of(command)]);
        paths.extend(possible_paths(command, call.event));
    }
    paths.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    paths.dedup();
    paths.len() <= MAX_PATHS && paths.iter().all(|path| is_inside(path, call))
}

/// The SDK lists only the files whose contents are used. `ls ~/.ssh` reads outside the project too.
fn possible_paths(command: &Command, event: &Event) -> Vec<Path> {
    let takes_text = TEXT_PROGRAMS.contains(&command.program())
        || files::is_search(command) && !command.args().iter().any(|it| it == "--files");
    let mut paths = Vec::new();
    for word in command.args() {
        for text in possible_names(word.as_str()).filter(|it| !matches!(*it, "" | "/dev/null")) {
            let path = resolve(command.cwd(), text);
            let on_disk = resolve_on_disk(command.cwd(), text, event);
            // Without a link, this is the same path, which may be mere text.
            paths.extend(on_disk.filter(|it| *it != path));
            // The shell lists a directory to expand a glob, whatever the program is.
            if !takes_text || word.is_glob() {
                paths.push(path);
            }
        }
    }
    paths
}

/// The word, and `../a` in `--file=../a`, `-f../a` and `file=../a`.
fn possible_names(word: &str) -> impl Iterator<Item = &str> {
    let value = word.split_once('=').map(|(_, value)| value);
    let whole = match value {
        _ if !is_option(word) => Some(word),
        Some(_) => None,
        None => Some(word.trim_start_matches(|it: char| it == '-' || it.is_ascii_alphanumeric())),
    };
    let names = whole.into_iter().chain(value);
    names.map(|it| it.strip_prefix("file://").unwrap_or(it))
}

/// Some programs expand `~` themselves, and `~name` is another user's home. Both are left unknown.
fn resolve(directory: &Path, text: &str) -> Path {
    if text.starts_with('~') {
        Path::new(text)
    } else {
        directory.join(text)
    }
}

/// Where `text` really leads, if it has a `..`. That leaves the target of a link, and not the link.
fn resolve_on_disk(directory: &Path, text: &str, event: &Event) -> Option<Path> {
    if !text.split('/').any(|name| name == "..") {
        return None;
    }
    let mut path = directory.join(if text.starts_with('/') { "/" } else { "." });
    for name in text.split('/') {
        if name == ".." {
            // A path that cannot be looked up becomes an unknown one.
            path = event.real_path(&path).unwrap_or_else(|_| Path::new("."));
        }
        path = path.join(name);
    }
    Some(path)
}

fn count_steps_up(word: &Word) -> usize {
    word.as_str().matches("..").count()
}

/// In older shells, `.*` also stands for `..`. And `*/..` leaves a link that we cannot name.
fn may_expand_to_parent(word: &Word) -> bool {
    let may_be_parent = |name: &str| {
        name.starts_with('.')
            && glob::has_wildcard(name)
            && glob::matches_without_braces(name, "..")
    };
    let names = || word.as_str().split('/');
    let mut from_wildcard = names().skip_while(|it| !glob::has_wildcard(it));
    word.is_glob() && (names().any(may_be_parent) || from_wildcard.any(|it| it == ".."))
}

/// What a tool such as `Glob` would list.
fn listed_by_tool(call: &Call<'_>) -> Vec<Path> {
    let name = call.event.tool_call().map_or("", |it| it.name());
    let name = name.rsplit("__").next().unwrap_or(name);
    if !lists::has(LISTING_TOOLS, name) {
        return Vec::new();
    }
    let input = call.input();
    let directory = match &input["path"] {
        Value::Null => call.event.path("."),
        Value::String(path) => resolve(&call.event.path("."), path.trim()),
        _ => Path::new("."),
    };
    let patterns = input["pattern"].as_str().into_iter();
    let patterns = patterns.flat_map(glob::alternatives);
    let mut paths: Vec<_> = patterns.map(|it| resolve(&directory, it.trim())).collect();
    paths.push(directory);
    paths
}

/// Whether the path is in the project or a worktree, and no symbolic link leads it out.
fn is_inside(path: &Path, call: &Call<'_>) -> bool {
    let project = call.project();
    if *path == project.root {
        return true;
    }
    let real_path = |path| call.event.real_path(path).ok();
    project.contains(path)
        && real_path(path).is_some_and(|real| {
            real.is_within(&project.root)
                || real_path(&project.root).is_some_and(|root| real.is_within(&root))
                || project.contains(&real)
        })
}
