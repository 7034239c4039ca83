//! Programs that download, upload and archive.

use super::Access::{Read, Write};
use super::{List, programs};
use crate::shell::{Command, Word};

const CURL: &str = "-o -T -d -F -K -H -X -u -A -e -b -c -w -m -x --output --upload-file --data \
    --data-binary --data-ascii --data-urlencode --data-raw --json --form --config --header";
const RSYNC: &str = "-e -f --exclude --include --filter --exclude-from --rsh";

/// Gives whether the program is one of these.
pub(super) fn list(command: &Command, list: &mut List<'_>) -> bool {
    match command.program() {
        "curl" => curl(command, list),
        "wget" => {
            let options = command.options("-O -i --output-document --post-file --body-file");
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
                None => programs::guess(command.args(), list),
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
            programs::guess(parts.next().unwrap_or_default(), list);
        }
        _ => return false,
    }
    true
}

fn curl(command: &Command, list: &mut List<'_>) {
    let options = command.options(CURL);
    list.add_all(Write, options.values("-o --output"));
    list.add_all(Read, options.values("-T -K --upload-file --config"));
    let sent = "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header";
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
