//! Which parameters of a cmdlet are files.

use super::{below, with_slashes, write_into};
use crate::files::Access::{self, Delete, Move, Permissions, Read, Write};
use crate::files::List;
use crate::files::list::MAX_PATH_LENGTH;
use crate::shell::{Command, Options, UNKNOWN, Word};

/// Cmdlets, one of their parameters, and what they do to its files.
const PARAMETERS: [(&str, &str, Access); 14] = [
    ("set-content add-content clear-content", "-Path", Write),
    ("set-item export-csv export-clixml", "-Path", Write),
    ("start-transcript", "-Path", Write),
    ("out-file tee-object", "-FilePath", Write),
    ("remove-item", "-Path", Delete),
    ("move-item rename-item", "-Path", Move),
    (
        "set-acl set-itemproperty unblock-file",
        "-Path",
        Permissions,
    ),
    ("invoke-webrequest invoke-restmethod", "-OutFile", Write),
    ("invoke-webrequest invoke-restmethod", "-InFile", Read),
    ("start-bitstransfer", "-Destination", Write),
    ("compress-archive expand-archive", "-Path", Read),
    ("compress-archive expand-archive", "-DestinationPath", Write),
    ("start-process", "-RedirectStandardInput", Read),
    ("start-process", "-RedirectStandardOutput", Write),
];

/// What any other cmdlet is taken to read.
const READ: &str = "-Path -FilePath -InputFile -Attachments";

/// These take paths, and open no file.
const NAMES_ONLY: &str = "get-childitem get-item get-itemproperty get-itempropertyvalue get-acl \
    test-path resolve-path convert-path join-path split-path set-location push-location mkdir";

/// Drives that hold no files.
const OTHER_DRIVES: &str = "env alias function variable cert wsman hklm hkcu registry";

/// A cmdlet with more filters than this is taken to have none.
const MAX_FILTERS: usize = 64;

pub(super) fn list(command: &Command, list: &mut List<'_>) {
    let (name, options) = (command.program(), command.options(""));
    if options.has("-WhatIf -?") || is_in(NAMES_ONLY, name) {
        return;
    }
    if name == "new-object" {
        return super::dotnet::list_new_object(&options, list);
    }
    if name == "new-item" {
        return new_item(command, &options, list);
    }
    let first = list.files.len();
    let mut rows: Vec<_> = PARAMETERS.iter().filter(|row| is_in(row.0, name)).collect();
    if rows.is_empty() {
        rows.push(&("", READ, Read));
    }
    for (_, parameter, access) in rows {
        let takes_all = options.has("-Recurse") || name == "compress-archive" && *access == Read;
        for path in paths(&options, parameter) {
            list.add_tree(*access, &path, takes_all);
        }
    }
    match name {
        "copy-item" | "move-item" => destination(&options, list),
        "rename-item" => new_name(&options, list),
        "select-string" => search(&options, first, list),
        "get-filehash" => list.hide_contents_from(first),
        "set-content" | "add-content" | "out-file" | "tee-object" => {
            note_text(command, &options, first, list);
        }
        _ => {}
    }
}

/// The files of a parameter, narrowed by `-Filter` and `-Include`.
fn paths(options: &Options<'_>, parameter: &str) -> Vec<Word> {
    let is_on_other_drive = |path: &Word| {
        let drive = path.as_str().split_once(':');
        drive.is_some_and(|(drive, _)| is_in(OTHER_DRIVES, drive))
    };
    let paths = options
        .values(parameter)
        .filter(|it| !is_on_other_drive(it));
    let paths = paths.map(with_slashes);
    let filters: Vec<_> = options.values("-Filter -Include").collect();
    let is_long = |word: &Word| word.as_str().len() > MAX_PATH_LENGTH;
    if filters.is_empty() || filters.len() > MAX_FILTERS || filters.iter().any(|it| is_long(it)) {
        return paths.collect();
    }
    let (mut selected, at_any_depth) = (Vec::new(), options.has("-Recurse"));
    for path in paths {
        if selected.len() > MAX_FILTERS * MAX_FILTERS || is_long(&path) {
            selected.push(path);
        } else {
            selected.extend(
                filters
                    .iter()
                    .map(|it| below(&path, it.as_str(), at_any_depth)),
            );
        }
    }
    selected
}

fn search(options: &Options<'_>, first: usize, list: &mut List<'_>) {
    // Unlike bash's, PowerShell's `*.name` also selects `.name`.
    for path in paths(options, "-Path").iter().filter(|it| it.is_glob()) {
        let (directory, name) = path
            .as_str()
            .rsplit_once('/')
            .unwrap_or((".", path.as_str()));
        if let Some(rest) = name.strip_prefix("*.") {
            list.add(Read, &path.with_text(&format!("{directory}/.{rest}")));
        }
    }
    if options.has("-Quiet") {
        list.hide_contents_from(first);
    }
}

fn destination(options: &Options<'_>, list: &mut List<'_>) {
    let sources = paths(options, "-Path");
    let target = options.value("-Destination").map(with_slashes);
    let target = target.unwrap_or_else(|| Word::new("."));
    write_into(&target, &sources, options.has("-Recurse"), list);
}

fn new_name(options: &Options<'_>, list: &mut List<'_>) {
    if let (Some(path), Some(name)) = (options.value("-Path"), options.value("-NewName")) {
        let name = name.as_str().rsplit(['/', '\\']).next().unwrap_or_default();
        list.add(Write, &Word::new(&format!("{path}/../{name}")));
    }
}

fn new_item(command: &Command, options: &Options<'_>, list: &mut List<'_>) {
    let is_directory = |kind: &Word| kind.as_str().starts_with(['d', 'D']);
    if options.value("-ItemType").is_some_and(is_directory) {
        return;
    }
    let (first, paths) = (list.files.len(), paths(options, "-Path"));
    match (options.value("-Name"), paths.first()) {
        (Some(name), Some(directory)) => {
            list.add(Write, &Word::new(&format!("{directory}/{name}")))
        }
        (Some(name), None) => list.add(Write, name),
        (None, _) => list.add_all(Write, &paths),
    }
    note_text(command, options, first, list);
}

fn note_text(command: &Command, options: &Options<'_>, first: usize, list: &mut List<'_>) {
    let mut lines: Vec<_> = options.values("-Value -InputObject").cloned().collect();
    if lines.is_empty() {
        lines.push(command.stdin().clone());
    }
    let text = Word::join(&lines, "\n");
    if !text.as_str().trim_matches([UNKNOWN, '\n']).is_empty() {
        list.set_text_from(first, text.as_str());
    }
}

fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it.eq_ignore_ascii_case(name))
}
