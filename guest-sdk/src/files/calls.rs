//! Interpreters: their scripts, their arguments, and the paths in their one-liners.

use super::{Access, List, guess};
use crate::shell::interpreters::{Invocation, Language, Source};
use crate::shell::one_liner::{self, Call};
use crate::shell::{Command, Options, Word};

pub(super) fn list(command: &Command, invocation: &Invocation<'_>, list: &mut List<'_>) {
    if let Source::File(script) = &invocation.source {
        list.add(Access::Read, script);
    }
    let makes_environment = command
        .args()
        .iter()
        .any(|arg| arg == "venv" || arg == "virtualenv");
    if invocation.edits_in_place {
        let options = Options::parse(invocation.args, "");
        list.add_all(Access::Write, options.operands().iter().copied());
    } else if invocation.language == Language::Shell && command.code().is_some() {
        // The script lists what the code does with its arguments.
        return;
    } else if !makes_environment {
        guess::list(command.program(), invocation.args, list);
    }
    for call in one_liner::calls(command.code().map_or("", Word::as_str), invocation.language) {
        list_call(&call, list);
    }
}

fn list_call(call: &Call<'_>, list: &mut List<'_>) {
    use Access::{Delete, Move, Permissions, Read, Write};
    let on_files = matches!(call.qualifier, "os" | "File" | "IO" | "Bun" | "Deno" | "fs");
    let (accesses, recursive): (&[Access], bool) = match call.name {
        "chdir" => {
            let target = call.args.first().map_or("~", String::as_str);
            return list.cwd = super::join_with_home(&list.cwd, target, list.home);
        }
        "<" | "readLines" | "read_to_string" => (&[Read], false),
        "input" | "lines" if matches!(call.qualifier, "fileinput" | "io") => (&[Read], false),
        ">" => (&[Write], false),
        "open" | "openSync" | "fopen" => return open(call, list),
        "read" | "readlines" | "foreach" | "binread" | "read_text" | "read_bytes" | "readFile"
        | "readFileSync" | "createReadStream" | "readTextFile" | "readTextFileSync" | "file"
        | "file_get_contents" | "readfile" | "parse_ini_file" | "read_file" | "load"
        | "load_dotenv" | "dotenv_values" | "loadEnvFile" | "config" => (&[Read], false),
        "write_text" | "write_bytes" | "touch" | "truncate" | "writeFile" | "writeFileSync"
        | "appendFile" | "appendFileSync" | "createWriteStream" | "writeTextFile"
        | "writeTextFileSync" | "file_put_contents" | "set_key" => (&[Write], false),
        "write" if on_files => (&[Write], false),
        "copy" | "copy2" | "copyfile" | "copyFile" | "copyFileSync" | "cp" | "cpSync" => {
            (&[Read, Write], call.recursive)
        }
        "copytree" | "cp_r" => (&[Read, Write], true),
        "rename" | "renameSync" | "move" | "mv" => (&[Move, Write], false),
        "replace" if on_files => (&[Move, Write], false),
        "unlink" | "unlinkSync" | "rm" | "rmSync" | "rm_f" | "rmdir" | "rmdirSync" => {
            (&[Delete], call.recursive)
        }
        "remove" | "delete" if on_files => (&[Delete], call.recursive),
        "rmtree" | "rm_rf" | "rm_r" | "remove_tree" | "remove_dir" | "remove_entry"
        | "removeSync" | "rimraf" | "rimrafSync" => (&[Delete], true),
        "chmod" | "chmodSync" | "chown" | "chownSync" => (&[Permissions], false),
        _ => return,
    };
    for (access, path) in accesses.iter().zip(&call.args) {
        list.add_text(*access, path, recursive);
        // `rmtree` fails on a file, so its path must be a directory.
        if let ("rmtree", Some(file)) = (call.name, list.files.last_mut()) {
            file.known_directory = true;
        }
    }
}

/// The mode follows the path, or in Perl comes before it or is part of it.
fn open(call: &Call<'_>, list: &mut List<'_>) {
    let is_mode =
        |arg: &&String| arg.len() <= 3 && arg.bytes().all(|it| b"rwaxbt+<>".contains(&it));
    let writes = |text: &str| text.contains(['w', 'a', 'x', '+', '>']);
    let in_write_mode = call.args.iter().filter(is_mode).any(|mode| writes(mode));
    for arg in call.args.iter().take(3).filter(|arg| !is_mode(arg)) {
        let path = arg.trim_start_matches(['<', '>', '+', ' ']);
        let is_write = in_write_mode || writes(&arg[..arg.len() - path.len()]);
        let access = if is_write {
            Access::Write
        } else {
            Access::Read
        };
        list.add_text(access, path, false);
    }
}
