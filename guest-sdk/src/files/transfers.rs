//! Programs that download, upload and archive.

use super::Access::{Delete, Read, Write};
use super::list::MAX_PATH_LENGTH;
use super::programs::path_inside;
use super::{List, guess};
use crate::shell::{Command, Options, UNKNOWN, Word};

/// The options that take a value.
const CURL: &str = "-o -T -d -F -K -H -X -u -A -e -b -c -w -m -x --output --upload-file --data \
    --data-binary --data-ascii --data-urlencode --data-raw --json --form --config --header \
    --output-dir";
const RSYNC: &str = "-e -f -T --exclude --include --filter --exclude-from --include-from --rsh \
    --files-from --rsync-path --chmod --chown --link-dest --backup-dir --log-file --timeout";
const RSYNC_DELETES: &str = "--del --delete --delete-before --delete-during --delete-delay \
    --delete-after --delete-excluded";

/// Gives whether the program is one of these.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    match command.program() {
        "curl" => curl(command, list),
        "wget" => {
            let options = command
                .options("-O -i -P --output-document --directory-prefix --post-file --body-file");
            if !options.has("-O --output-document --spider") {
                save_under_own_names(&options, options.value("-P --directory-prefix"), list);
            }
            list.add_all(Write, options.values("-O --output-document"));
            list.add_all(Read, options.values("-i --post-file --body-file"));
        }
        "scp" => {
            let options = command.options("-i -P -o -F -J -l -c");
            remote_copy(options.operands(), options.has("-r"), list);
        }
        "rsync" => rsync(command, list),
        "docker" | "podman" | "kubectl" | "aws" | "gsutil" | "gcloud" | "rclone" => {
            let options = command.options("-n -c -f --namespace --container --exclude");
            let is_copy = |operand: &&Word| matches!(operand.as_str(), "cp" | "copy" | "sync");
            match options.operands().iter().take(3).position(is_copy) {
                Some(index) => remote_copy(&options.operands()[index + 1..], true, list),
                None => guess::list(command.program(), command.args(), list),
            }
            for pattern in command.options("--include").values("--include") {
                list.add_pattern(Read, ".", pattern.as_str());
            }
            // The source of `-v source:target`.
            for volume in command.options("-v --volume").values("-v --volume") {
                let source = volume.as_str().split(':').next().unwrap_or_default();
                list.add(Read, &volume.with_text(source));
            }
        }
        "tar" | "gtar" | "bsdtar" => tar(command, list),
        "zip" | "unzip" => zip(command, list),
        _ => return false,
    }
    true
}

fn curl(command: &Command, list: &mut List<'_>) {
    let options = command.options(CURL);
    list.add_all(Write, options.values("-o --output"));
    if options.has("-O --remote-name --remote-name-all") {
        save_under_own_names(&options, options.value("--output-dir"), list);
    }
    for value in options.values("--data-urlencode") {
        if let Some((name, path)) = value.as_str().split_once('@')
            && !name.contains('=')
        {
            list.add(Read, &value.with_text(path));
        }
    }
    list.add_all(Read, options.values("-T -K --upload-file --config"));
    let sent = "-d -F -H --data --data-binary --data-ascii --json --form --header";
    for value in options.values(sent) {
        let text = value.as_str();
        let file = text
            .strip_prefix('@')
            .or_else(|| text.split_once('=')?.1.strip_prefix(['@', '<']));
        if let Some(path) = file.and_then(|file| file.split(';').next()) {
            list.add(Read, &value.with_text(path));
        }
    }
    for url in options.operands() {
        if let Some(path) = url.as_str().strip_prefix("file://") {
            list.add(Read, &url.with_text(path));
        }
    }
}

/// Each URL is saved under the last part of its path.
fn save_under_own_names(options: &Options<'_>, directory: Option<&Word>, list: &mut List<'_>) {
    // Repeating a longer text for each URL would take quadratic memory.
    let directory = directory
        .map(Word::as_str)
        .filter(|it| it.len() <= MAX_PATH_LENGTH);
    for url in options.operands() {
        let address = url.as_str().split(['?', '#']).next().unwrap_or_default();
        let path = address
            .split_once("://")
            .and_then(|(_, rest)| rest.rsplit_once('/'));
        if let Some((_, name)) = path {
            list.add_text(
                Write,
                &format!("{}/{name}", directory.unwrap_or(".")),
                false,
            );
        }
    }
}

fn tar(command: &Command, list: &mut List<'_>) {
    let mut args = command.args().to_vec();
    // In the old style, as in `tar xzf`, the first options have no dash.
    if let Some(first) = args.first_mut()
        && first.as_str().bytes().all(|it| it.is_ascii_alphabetic())
    {
        // There, the letters after `f` are more options and not its value.
        let letters = first.as_str().replace('f', "");
        let archive = if first.as_str().contains('f') {
            "f"
        } else {
            ""
        };
        *first = first.with_text(&format!("-{letters}{archive}"));
    }
    let options = Options::parse(&args, "-f -C -X -T --file --directory --exclude");
    if options.has("-t --list") {
        return;
    }
    let extracts = options.has("-x --extract");
    let (archive_access, member_access) = if extracts {
        (Read, Write)
    } else {
        (Write, Read)
    };
    list.add_all(archive_access, options.values("-f --file"));
    if let Some(directory) = options.value("-C --directory") {
        if extracts {
            list.add_tree(Write, directory, true);
        }
        list.cwd = list.cwd.join(directory.as_str());
    }
    for member in options.operands() {
        list.add_tree(member_access, member, true);
    }
}

fn zip(command: &Command, list: &mut List<'_>) {
    // Everything after `-x` is a pattern to leave out.
    let mut parts = command
        .args()
        .split(|arg| arg == "-x" || arg == "--exclude");
    let args = parts.next().unwrap_or_default();
    if command.program() == "unzip" {
        let options = Options::parse(args, "-d -P");
        list.add_all(Read, options.operands().iter().copied());
        if let Some(directory) = options.value("-d") {
            list.add_tree(Write, directory, true);
        }
    } else {
        let options = Options::parse(args, "-P -b -n");
        for operand in options.operands() {
            list.add_tree(Read, operand, options.has("-r --recurse-paths"));
        }
    }
}

fn rsync(command: &Command, list: &mut List<'_>) {
    let options = command.options(RSYNC);
    if options.has("-n --dry-run --list-only --help") {
        return;
    }
    let mut operands: Vec<Word> = options.operands().iter().map(|it| local_path(it)).collect();
    let Some(target) = operands.pop().filter(|_| !operands.is_empty()) else {
        return;
    };
    let recursive = options.has("-r -a --recursive --archive");
    for source in &operands {
        list.add_tree(Read, source, recursive);
    }
    list.add(Write, &target);
    for source in &operands {
        // A final slash stands for the directory's contents, which go straight into the target.
        let copy = if source.as_str().ends_with('/') {
            path_inside(&target, &Word::new("."))
        } else {
            path_inside(&target, source)
        };
        let Some(copy) = copy else { continue };
        list.add_tree(Write, &copy, recursive);
        // Of the entries that a glob names, only the directories lose anything.
        if options.has(RSYNC_DELETES) && !copy.is_glob() {
            list.add_tree(Delete, &copy, true);
        }
    }
    for pattern in options.values("--include") {
        list.add_pattern(Read, ".", pattern.as_str());
    }
}

fn remote_copy(operands: &[&Word], recursive: bool, list: &mut List<'_>) {
    let paths: Vec<_> = operands.iter().map(|it| local_path(it)).collect();
    let Some((target, sources)) = paths.split_last() else {
        return;
    };
    for source in sources {
        list.add_tree(Read, source, recursive);
    }
    list.add(Write, target);
    for copy in sources.iter().filter_map(|it| path_inside(target, it)) {
        list.add_tree(Write, &copy, recursive);
    }
}

/// A path on another machine, `host:path`, is listed below a directory that is not known.
fn local_path(word: &Word) -> Word {
    match word.as_str().split_once(':') {
        // One letter is a drive.
        Some((host, path)) if host.len() > 1 && !host.contains('/') => {
            word.with_text(&format!("{UNKNOWN}/{path}"))
        }
        _ => word.clone(),
    }
}
