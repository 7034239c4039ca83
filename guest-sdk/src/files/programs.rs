//! Which arguments of a program are files.

use super::Access::{self, Delete, Move, Permissions, Read, Write};
use super::list::MAX_PATH_LENGTH;
use super::searches::MAX_DIRECTORIES;
use super::{List, calls, git, guess, patch, searches, text_tools, transfers, windows};
use crate::shell::find::Find;
use crate::shell::search::Search;
use crate::shell::{Command, Options, UNKNOWN, Word, interpreters};

pub(super) fn list(command: &Command, list: &mut List<'_>) {
    let args = command.args();
    match command.program() {
        "xargs" => list.add_all(
            Read,
            command.options("-a --arg-file").value("-a --arg-file"),
        ),
        "dotenv" | "dotenvx" => list.add_all(Read, command.options("-e -f").values("-e -f")),
        _ if command.is_wrapper => {}
        _ if windows::list(command, list) => {}
        // These take names or text, and open no file.
        "" | "echo" | "printf" | "ls" | "dir" | "tree" | "eza" | "exa" | "stat" | "file" | "du"
        | "df" | "test" | "[" | "[[" | "let" | "cd" | "pushd" | "popd" | "basename" | "dirname"
        | "realpath" | "readlink" | "which" | "whereis" | "type" | "command" | "man" | "help"
        | "locate" | "export" | "local" | "declare" | "typeset" | "readonly" | "unset" | "set"
        | "read" | "alias" | "true" | "false" | ":" | "exit" | "return" | "tr" | "expr" | "seq"
        | "sleep" | "kill" | "pgrep" | "pkill" | "printenv" | "logger" | "lsof" | "getfacl"
        | "lsattr" | "mkdir" | "mktemp" | "virtualenv" | "compgen" | "ssh" | "say"
        | "notify-send" | "cowsay" | "figlet" | "banner" | "yes" => {}
        "fd" | "fdfind" => fd(command, list),
        "cat" | "head" | "tail" | "less" | "more" | "wc" | "source" | "." => {
            operands(command, "", Read, list);
        }
        "rm" | "grm" | "unlink" | "rmdir" | "rimraf" | "trash" | "trash-put" => {
            remove(command, list)
        }
        "find" => {
            let find = Find::parse(args);
            list.add_all(Delete, find.matches.iter().filter(|_| find.deletes));
        }
        "tee" | "sponge" => {
            let first = list.files.len();
            operands(command, "", Write, list);
            if !command.stdin().as_str().trim_matches(UNKNOWN).is_empty() {
                list.set_text_from(first, command.stdin().as_str());
            }
        }
        "vi" | "vim" | "nvim" | "nano" | "emacs" | "ed" | "ex" | "sudoedit" | "dos2unix"
        | "unix2dos" => operands(command, "", Write, list),
        "touch" | "truncate" | "shred" => {
            operands(
                command,
                "-d -t -r -s -n --date --reference --size",
                Write,
                list,
            );
        }
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => permissions(command, list),
        "cp" | "install" | "ln" => copy(command, Read, list),
        "mv" => copy(command, Move, list),
        "ddrescue" => input_and_output(command, "-b -c -i -o -r -s", list),
        "uniq" => input_and_output(
            command,
            "-f -s -w --skip-fields --skip-chars --check-chars",
            list,
        ),
        // Its long options have one hyphen, so with any of those we cannot count its operands.
        "xxd"
            if args
                .iter()
                .all(|it| !it.as_str().starts_with('-') || it.as_str().len() == 2) =>
        {
            input_and_output(command, "-c -g -l -n -o -s -R", list);
        }
        "dd" | "gdd" | "dcfldd" | "dc3dd" => {
            for arg in args {
                match arg.as_str().split_once('=') {
                    Some(("if", path)) => list.add(Read, &arg.with_text(path)),
                    Some(("of", path)) => list.add(Write, &arg.with_text(path)),
                    _ => {}
                }
            }
        }
        "apply_patch" | "applypatch" => {
            patch::list(args.first().unwrap_or(command.stdin()).as_str(), list);
        }
        "patch" => {
            patch::list_unified(command.stdin().as_str(), list);
            let options = command.options("-p -i -d -o --input");
            list.add_all(Write, options.operands().first().copied());
        }
        "git" => {
            if let Some(git) = command.git() {
                git::list(&git, command.stdin(), list);
            }
        }
        program => {
            if let Some(search) = Search::of(command) {
                searches::list(command, &search, list);
            } else if let Some(invocation) = interpreters::invocation(program, args) {
                calls::list(command, &invocation, list);
            } else if !text_tools::list(command, list) && !transfers::list(command, list) {
                guess::list(program, args, list);
            }
        }
    }
}

fn operands(command: &Command, valued: &str, access: Access, list: &mut List<'_>) {
    list.add_all(access, command.options(valued).operands().iter().copied());
}

/// The first operand is read, and the second is written.
fn input_and_output(command: &Command, valued: &str, list: &mut List<'_>) {
    let options = command.options(valued);
    for (access, operand) in [Read, Write].into_iter().zip(options.operands()) {
        list.add(access, operand);
    }
}

fn remove(command: &Command, list: &mut List<'_>) {
    let options = command.options("");
    if options.has("--help --version") {
        return;
    }
    let first = list.files.len();
    let recursive = options.has("-r -R --r[ecursive]") || command.program() == "rimraf";
    for operand in options.operands() {
        list.add_tree(Delete, operand, recursive);
    }
    // It removes only empty directories, at whatever depth `find` has found them.
    if command.program() == "rmdir" {
        for file in &mut list.files[first..] {
            file.recursive = false;
        }
    }
}

fn permissions(command: &Command, list: &mut List<'_>) {
    let options = command.options("");
    // A mode such as `-w` reads as an option, so a first operand that looks like a path is one.
    let paths = match options.operands() {
        [setting, paths @ ..] if !paths.is_empty() && !setting.as_str().starts_with(['/', '.']) => {
            paths
        }
        paths => paths,
    };
    for path in paths {
        list.add_tree(Permissions, path, options.has("-R --rec[ursive]"));
    }
}

fn copy(command: &Command, source_access: Access, list: &mut List<'_>) {
    let options = command.options("-t -S -m -o -g --target-directory --suffix --mode");
    let (target, sources) = match (options.value("-t --target-directory"), options.operands()) {
        (Some(target), sources) => (target, sources),
        (None, [sources @ .., target]) => (*target, sources),
        (None, []) => return,
    };
    let recursive = command.program() == "cp" && options.has("-r -R -a --recursive --archive");
    for source in sources {
        list.add_tree(source_access, source, recursive);
    }
    list.add(Write, target);
    // `target` may be a directory, in which each source keeps its name.
    for copy in sources.iter().filter_map(|it| path_inside(target, it)) {
        list.add_tree(Write, &copy, recursive);
    }
}

/// The path that a copy of `source` gets in `directory`.
pub(super) fn path_inside(directory: &Word, source: &Word) -> Option<Word> {
    // Repeating a longer text for each source would take quadratic memory.
    if directory == "" || directory.as_str().len() > MAX_PATH_LENGTH {
        return None;
    }
    let source_path = source.as_str().trim_end_matches('/');
    let name = source_path.rsplit(['/', ':']).next()?;
    Some(source.with_text(&format!("{directory}/{name}")))
}

/// `fd` only lists, unless it is given a command.
fn fd(command: &Command, list: &mut List<'_>) {
    let is_exec = |arg: &Word| matches!(arg.as_str(), "-x" | "-X" | "--exec" | "--exec-batch");
    let mut parts = command.args().splitn(2, is_exec);
    let (Some(own), Some([program, ..])) = (parts.next(), parts.next()) else {
        return;
    };
    let access = match program.as_str() {
        "ls" | "echo" | "stat" | "du" | "rmdir" => return,
        "rm" | "unlink" | "trash" => Delete,
        _ => Read,
    };
    let tests = "-S --size --changed-before --changed-within --older --newer";
    let valued = format!("-e -t -E -d --extension --type --exclude --max-depth {tests}");
    let options = Options::parse(own, &valued);
    let mut operands = options.operands().iter().map(|it| it.as_str());
    let pattern = operands.next().filter(|it| !matches!(*it, "" | "." | ".*"));
    let only_empty = options
        .values("-t --type")
        .any(|it| it == "e" || it == "empty");
    let name = match (pattern, options.value("-e --extension")) {
        _ if only_empty => return,
        (Some(pattern), _) => pattern.replace(['^', '$', '\\'], ""),
        (None, Some(extension)) => format!("*.{extension}"),
        (None, None) if options.has(tests) => UNKNOWN.to_string(),
        (None, None) => "*".to_owned(),
    };
    let first = operands.next().unwrap_or(".");
    for directory in [first].into_iter().chain(operands).take(MAX_DIRECTORIES) {
        list.add_pattern(access, directory, &name);
    }
}
