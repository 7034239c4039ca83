//! The programs that come with Windows. Their options start with a slash.

use super::{below, with_slashes, write_into};
use crate::files::Access::{Delete, Move, Permissions, Read, Write};
use crate::files::List;
use crate::shell::{Command, Word};

/// A command's arguments, with its options in lower case and without their slashes.
struct Arguments {
    options: Vec<String>,
    operands: Vec<Word>,
}

/// Gives whether the program is one of these.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    let read: fn(&Arguments, &mut List<'_>) = match command.program() {
        "robocopy" => robocopy,
        "xcopy" => xcopy,
        "findstr" => findstr,
        "icacls" | "cacls" => icacls,
        "takeown" | "attrib" => owner_or_attributes,
        "where" => return true,
        _ => return false,
    };
    let arguments = Arguments::of(command.args());
    if !arguments.has("?") {
        read(&arguments, list);
    }
    true
}

impl Arguments {
    fn of(args: &[Word]) -> Self {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut are_exclusions = false;
        for arg in args {
            // Git Bash turns `//s` into `/s`.
            let option = arg
                .as_str()
                .strip_prefix('/')
                .map(|it| it.trim_start_matches('/'));
            let name = option.and_then(|option| option.split(':').next());
            match name.filter(|name| !name.is_empty() && !name.contains(['/', '\\'])) {
                Some(name) => {
                    let name = name.to_ascii_lowercase();
                    // robocopy leaves out the names that follow these.
                    are_exclusions = matches!(name.as_str(), "xd" | "xf");
                    options.push(name);
                }
                None if are_exclusions => {}
                None => operands.push(with_slashes(arg)),
            }
        }
        Self { options, operands }
    }

    fn has(&self, names: &str) -> bool {
        let mut names = names.split(' ');
        names.any(|name| self.options.iter().any(|option| option == name))
    }
}

/// `robocopy source destination [names]`. Mirroring deletes what the source does not have.
fn robocopy(arguments: &Arguments, list: &mut List<'_>) {
    let [source, destination, names @ ..] = arguments.operands.as_slice() else {
        return;
    };
    if arguments.has("l") {
        return;
    }
    let is_deep = arguments.has("s e mir");
    let mut accesses = vec![(Read, source), (Write, destination)];
    if arguments.has("mov move") {
        accesses.push((Move, source));
    }
    if arguments.has("mir purge") {
        accesses.push((Delete, destination));
    }
    for (access, directory) in accesses {
        if names.is_empty() || directory.as_str().len().saturating_mul(names.len()) > 1 << 20 {
            list.add_tree(access, directory, access != Write);
            continue;
        }
        for name in names {
            list.add(access, &below(directory, name.as_str(), is_deep));
        }
    }
}

fn xcopy(arguments: &Arguments, list: &mut List<'_>) {
    if let [source, rest @ ..] = arguments.operands.as_slice()
        && !arguments.has("l")
    {
        list.add_tree(Read, source, true);
        let target = rest.first().cloned().unwrap_or_else(|| Word::new("."));
        write_into(&target, std::slice::from_ref(source), false, list);
    }
}

/// The first operand is the pattern, unless `/c:` or `/g:` gives it. `/m` prints only names.
fn findstr(arguments: &Arguments, list: &mut List<'_>) {
    let first = list.files.len();
    let operands = arguments
        .operands
        .iter()
        .filter(|it| !it.as_str().starts_with('-'));
    let patterns = if arguments.has("c g") { 0 } else { 1 };
    list.add_all(Read, operands.skip(patterns));
    if arguments.has("m") {
        list.hide_contents_from(first);
    }
}

fn icacls(arguments: &Arguments, list: &mut List<'_>) {
    if let Some(path) = arguments.operands.first()
        && arguments.has("grant deny remove reset setowner inheritance restore g p r d")
    {
        list.add_tree(Permissions, path, arguments.has("t"));
    }
}

/// `takeown /f path [/r]`, and `attrib +r path [/s]`, which without a `+` or `-` only prints.
fn owner_or_attributes(arguments: &Arguments, list: &mut List<'_>) {
    let is_attribute = |word: &&Word| word.as_str().starts_with(['+', '-']);
    let mut operands = arguments.operands.iter();
    let changes = arguments.has("f") || operands.clone().any(|it| is_attribute(&it));
    if let Some(path) = operands.find(|it| changes && !is_attribute(it)) {
        list.add_tree(Permissions, path, arguments.has("r s"));
    }
}
