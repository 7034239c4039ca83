//! Programs whose first operand is a script or a query, and not a file.

use super::Access::{Read, Write};
use super::List;
use crate::shell::{Command, Word};

/// Gives whether the program is one of these.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    match command.program() {
        "sed" | "gsed" => sed(command, list),
        "sd" => list.add_all(
            Write,
            command.options("-f -n").operands().iter().copied().skip(2),
        ),
        "jq" | "yq" | "gojq" | "jaq" | "xq" | "tomlq" => query(command.args(), list),
        "dasel" | "json" => {
            let options = command.options("-f --file");
            let verb = options.operands().first().map_or("", |it| it.as_str());
            let edits = options.has("-I --in-place") || matches!(verb, "put" | "delete");
            list.add_all(
                if edits { Write } else { Read },
                options.values("-f --file"),
            );
        }
        "sort" => {
            let options = command.options("-o -k -t -S -T --output");
            list.add_all(Write, options.values("-o --output"));
            list.add_all(Read, options.operands().iter().copied());
        }
        "diff" => {
            let options = command.options("-x -I -U -C -L --exclude --label");
            for operand in options.operands() {
                list.add_tree(Read, operand, options.has("-r --recursive"));
            }
        }
        _ => return false,
    }
    true
}

fn sed(command: &Command, list: &mut List<'_>) {
    let options = command.options("-e -f -l -i? --expression --file");
    list.add_all(Read, options.values("-f --file"));
    // BSD's `-i` takes a suffix, most often an empty one.
    let mut operands = options.operands().iter().copied().filter(|it| *it != "");
    let script_operand = if options.has("-e -f --expression --file") {
        None
    } else {
        operands.next()
    };
    for script in options.values("-e --expression").chain(script_operand) {
        sed_script(script.as_str(), list);
    }
    let edits = options.has("-i --in-place");
    list.add_all(if edits { Write } else { Read }, operands);
}

/// The commands `r FILE` and `w FILE`, and the flag `w FILE` of `s`.
fn sed_script(script: &str, list: &mut List<'_>) {
    for (before, path) in script
        .split([';', '\n'])
        .filter_map(|it| it.trim().rsplit_once(' '))
    {
        let (address, access) = match (
            before.strip_suffix(['r', 'R']),
            before.strip_suffix(['w', 'W']),
        ) {
            (Some(address), _) => (address.trim_end(), Read),
            (_, Some(address)) => (address.trim_end(), Write),
            _ => continue,
        };
        let is_whole = match address.as_bytes() {
            [b's', b'/', ..] => address.matches('/').count() >= 3,
            [b'/', .., b'/'] => true,
            lines => lines.iter().all(|it| b"0123456789,$".contains(it)),
        };
        if is_whole {
            list.add_text(access, path, false);
        }
    }
}

/// Some of jq's options take two values.
fn query(mut args: &[Word], list: &mut List<'_>) {
    let (mut has_filter, mut access) = (false, Read);
    while let Some(arg) = args.split_off_first() {
        match arg.as_str() {
            "--arg" | "--argjson" => args = args.get(2..).unwrap_or_default(),
            "--rawfile" | "--slurpfile" => {
                list.add_all(Read, args.get(1));
                args = args.get(2..).unwrap_or_default();
            }
            "--indent" | "-o" | "-p" | "-I" | "-L" => drop(args.split_off_first()),
            "--args" | "--jsonargs" => return,
            "-f" | "--from-file" => has_filter = true,
            "-i" | "--inplace" | "--in-place" => access = Write,
            "e" | "eval" | "ea" | "eval-all" if !has_filter => {}
            option if option.starts_with('-') => {}
            _ if has_filter => list.add(access, arg),
            _ => has_filter = true,
        }
    }
}
