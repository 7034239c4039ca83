//! Programs that download, upload and archive.

use super::Access::{Read, Write};
use super::{List, guess, programs};
use crate::shell::{Command, Options, Word};

const CURL: &str = "-o -T -d -F -K -H -X -u -A -e -b -c -w -m -x --output --upload-file --data \
    --data-binary --data-ascii --data-urlencode --data-raw --json --form --config --header --output-dir";
const RSYNC: &str = "-e -f --exclude --include --filter --exclude-from --rsh";

/// Gives whether the program is one of these.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    match command.program() {
        "curl" => curl(command, list),
        "wget" => {
            let options = command.options("-O -i -P --output-document --post-file --body-file");
            if !options.has("-O --output-document --spider") {
                save_under_own_names(&options, options.value("-P --directory-prefix"), list);
            }
            list.add_all(Write, options.values("-O --output-document"));
            list.add_all(Read, options.values("-i --post-file --body-file"));
        }
        "scp" => remote_copy(command.options("-i -P -o -F -J -l -c").operands(), list),
        "rsync" => {
            let options = command.options(RSYNC);
            remote_copy(options.operands(), list);
            for pattern in options.values("--include") {
                list.add_pattern(Read, ".", pattern.as_str());
            }
        }
        "docker" | "podman" | "kubectl" | "aws" | "gsutil" | "gcloud" | "rclone" => {
            let options = command.options("-n -c -f --namespace --container --exclude");
            let is_copy = |operand: &&Word| *operand == "cp" || *operand == "copy";
            match options.operands().iter().take(3).position(is_copy) {
                Some(index) => remote_copy(&options.operands()[index + 1..], list),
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
        "tar" | "gtar" | "bsdtar" => {
            let options = command.options("-f -C -X -T --file --directory --exclude");
            let is_old_style =
                |first: &Word| first.as_str().bytes().all(|it| it.is_ascii_alphabetic());
            let letters = command
                .args()
                .first()
                .filter(|it| is_old_style(it))
                .map_or("", Word::as_str);
            if !options.has("-t --list") && !letters.contains('t') {
                let extracts = options.has("-x --extract") || letters.contains('x');
                list.add_all(
                    if extracts { Read } else { Write },
                    options.values("-f --file"),
                );
                list.add_all(Write, options.values("-C --directory").filter(|_| extracts));
                let members = options
                    .operands()
                    .iter()
                    .copied()
                    .skip(usize::from(!letters.is_empty()));
                list.add_all(if extracts { Write } else { Read }, members);
            }
        }
        // Everything after `-x` is a pattern to leave out.
        "zip" | "unzip" => {
            let mut parts = command
                .args()
                .split(|arg| arg == "-x" || arg == "--exclude");
            guess::list(command.program(), parts.next().unwrap_or_default(), list);
        }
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
    // No directory has a longer name, and a copy for each URL would take quadratic memory.
    let directory = directory.map(Word::as_str).filter(|it| it.len() <= 4096);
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

/// A path on another machine is listed below a directory that is not known.
fn remote_copy(operands: &[&Word], list: &mut List<'_>) {
    let local = |word: &&Word| match word.as_str().split_once(':') {
        Some((host, path)) if host.len() > 1 && !host.contains('/') => {
            word.with_text(&format!("{}/{path}", crate::shell::UNKNOWN))
        }
        _ => (*word).clone(),
    };
    let words: Vec<_> = operands.iter().map(local).collect();
    if let Some((target, sources)) = words.split_last() {
        list.add_all(Read, sources);
        programs::write_into(target, &sources.iter().collect::<Vec<_>>(), list);
    }
}
