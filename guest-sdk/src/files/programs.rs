//! Which arguments of a program are files.

use super::Access::{self, Delete, Move, Permissions, Read, Write};
use super::{List, calls, git, guess, patch, text_tools, transfers};
use crate::shell::find::Find;
use crate::shell::{Command, Word, interpreters};

pub(super) fn list(command: &Command, list: &mut List<'_>) {
    let args = command.args();
    match command.program() {
        "xargs" => list.add_all(
            Read,
            command.options("-a --arg-file").value("-a --arg-file"),
        ),
        "dotenv" | "dotenvx" => list.add_all(Read, command.options("-e -f").values("-e -f")),
        _ if command.delegates => {}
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
        "rm" | "unlink" | "rmdir" | "rimraf" | "trash" | "trash-put" => {
            let options = command.options("");
            let recursive = options.has("-r -R --r[ecursive]") || command.program() == "rimraf";
            for operand in options.operands() {
                list.add_tree(Delete, operand, recursive);
            }
        }
        "find" => {
            let find = Find::parse(args);
            list.add_all(Delete, find.matches.iter().filter(|_| find.deletes));
        }
        "tee" | "sponge" | "vi" | "vim" | "nvim" | "nano" | "emacs" | "ed" | "ex" | "sudoedit"
        | "dos2unix" | "unix2dos" => operands(command, "", Write, list),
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
        "ddrescue" => {
            let options = command.options("-b -c -i -o -r -s");
            for (access, operand) in [Read, Write].into_iter().zip(options.operands()) {
                list.add(access, operand);
            }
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
        "git" => command
            .git()
            .iter()
            .for_each(|it| git::list(it, command.stdin(), list)),
        program => {
            if let Some(invocation) = interpreters::invocation(program, args) {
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

fn permissions(command: &Command, list: &mut List<'_>) {
    let options = command.options("");
    // A mode such as `-w` reads as an option, so a first operand that looks like a path is one.
    let is_setting = |first: &&Word| !first.as_str().starts_with(['/', '.']);
    let has_setting =
        options.operands().first().is_some_and(is_setting) && options.operands().len() > 1;
    for operand in &options.operands()[usize::from(has_setting)..] {
        list.add_tree(Permissions, operand, options.has("-R --rec[ursive]"));
    }
}

fn copy(command: &Command, of_sources: Access, list: &mut List<'_>) {
    let options = command.options("-t -S -m -o -g --target-directory --suffix --mode");
    let (target, sources) = match (options.value("-t --target-directory"), options.operands()) {
        (Some(target), sources) => (target, sources),
        (None, [sources @ .., target]) => (*target, sources),
        (None, []) => return,
    };
    list.add_all(of_sources, sources.iter().copied());
    write_into(target, sources, list);
}

/// `target` may be a directory, in which each source keeps its name.
pub(super) fn write_into(target: &Word, sources: &[&Word], list: &mut List<'_>) {
    list.add(Write, target);
    // No directory has a longer name, and a copy for each source would take quadratic memory.
    if target.as_str().len() > 4096 {
        return;
    }
    for source in sources {
        let name = source
            .as_str()
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next();
        let path = format!("{target}/{}", name.unwrap_or_default());
        list.add(Write, &source.with_text(&path));
    }
}

/// `fd` only lists, unless it is given a command.
fn fd(command: &Command, list: &mut List<'_>) {
    let options = command.options("-x -X --exec --exec-batch -e -t -E -d --exclude");
    let only_names = |program: &Word| matches!(program.as_str(), "ls" | "echo" | "stat" | "du");
    if (options.value("-x -X --exec --exec-batch")).is_some_and(|program| !only_names(program))
        && let Some(pattern) = options.operands().first()
    {
        list.add_pattern(Read, ".", &pattern.as_str().replace(['^', '$', '\\'], ""));
    }
}
