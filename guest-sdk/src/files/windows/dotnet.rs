//! Which arguments of a .NET method are files.

use crate::files::Access::{self, Delete, Move, Permissions, Read, Write};
use crate::files::List;
use crate::shell::{Command, Options, Word};

/// The start of a method's name, and what it does to each of its first arguments. The first row
/// that fits applies.
const METHODS: [(&str, &[Option<Access>]); 21] = [
    ("[system.io.file]::read", &[Some(Read)]),
    ("[system.io.file]::openwrite", &[Some(Write)]),
    ("[system.io.file]::open", &[Some(Read)]),
    ("[system.io.file]::write", &[Some(Write)]),
    ("[system.io.file]::append", &[Some(Write)]),
    ("[system.io.file]::create", &[Some(Write)]),
    ("[system.io.file]::copy", &[Some(Read), Some(Write)]),
    ("[system.io.file]::move", &[Some(Move), Some(Write)]),
    ("[system.io.file]::replace", &[Some(Move), Some(Write)]),
    ("[system.io.file]::delete", &[Some(Delete)]),
    ("[system.io.file]::set", &[Some(Permissions)]),
    ("[system.io.directory]::delete", &[Some(Delete)]),
    ("[system.io.directory]::move", &[Some(Move), Some(Write)]),
    ("[system.io.streamreader]::new", &[Some(Read)]),
    ("[system.io.streamwriter]::new", &[Some(Write)]),
    (
        "[system.io.compression.zipfile]::",
        &[Some(Read), Some(Write)],
    ),
    (
        "[microsoft.visualbasic.fileio.filesystem]::delete",
        &[Some(Delete)],
    ),
    (".downloadfile", &[None, Some(Write)]),
    (".uploadfile", &[None, Some(Read)]),
    (".load", &[Some(Read)]),
    (".save", &[Some(Write)]),
];

/// What a file's own methods do to it, as in `(Get-Item x).Delete()`.
const OWN_METHODS: [(&str, Access); 5] = [
    (".delete", Delete),
    (".moveto", Move),
    (".copyto", Read),
    (".opentext", Read),
    (".openread", Read),
];

/// Gives whether the command is a .NET call, and not a program with such a name.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    let (name, args) = (command.program(), command.args());
    if command.program_dir().is_some() {
        return false;
    }
    // `Delete(path, $true)` takes all that is in a directory.
    let recursive = name.ends_with("deletedirectory")
        || name.ends_with("delete") && args.last().is_some_and(|last| last == "True");
    if let Some((_, access)) = OWN_METHODS.iter().find(|(own, _)| *own == name) {
        for path in command.stdin().as_str().lines() {
            let mut path = Word::new(path);
            path.glob = command.stdin().is_glob();
            list.add_tree(*access, &path, recursive);
        }
    }
    let first = list.files.len();
    let method = METHODS.iter().find(|(start, _)| name.starts_with(start));
    for (access, path) in method.into_iter().flat_map(|it| it.1).zip(args) {
        if let Some(access) = access {
            list.add_tree(*access, path, recursive);
        }
    }
    if let [_, text, ..] = args
        && (name.ends_with("alltext") || name.ends_with("alllines"))
    {
        list.set_text_from(first, text.as_str());
    }
    true
}

/// `New-Object IO.StreamReader x`
pub(super) fn list_new_object(options: &Options<'_>, list: &mut List<'_>) {
    let name = options.value("-TypeName").map_or("", Word::as_str);
    let access = match name.to_ascii_lowercase().rsplit('.').next() {
        Some("streamreader" | "filestream") => Read,
        Some("streamwriter") => Write,
        _ => return,
    };
    list.add_all(access, options.values("-ArgumentList").next());
}
