//! Whether a command reveals a file that it reads, or only uses it.
//!
//! Countless programs take a key in order to use it, and few print, copy or upload a file. So the
//! lists here name the latter, and an unknown program passes.

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::shell::{Command, Script};

use crate::commands::Invocation;
use crate::lists;

/// Programs that print, copy or upload the files that they are given.
const REVEALING: &str = "cat bat batcat tac nl head tail less more most view zcat strings xxd od \
    hexdump base64 base32 basenc rev cut paste sort uniq shuf fold fmt pr column expand comm join \
    diff sdiff colordiff delta iconv tr tee envsubst dd pv sed gsed awk gawk mawk grep egrep fgrep \
    ggrep zgrep rg ag ack findstr jq yq gojq jaq xq tomlq dasel json.tool json_pp plutil sqlite3 \
    perl gpg certutil cp gcp install ditto rsync scp rclone tar gtar bsdtar zip 7z 7za gzip \
    bzip2 xz zstd xcopy robocopy curl wget http https xh nc mail pbcopy xclip xsel wl-copy clip \
    get-content select-string copy-item compress-archive format-hex import-csv invoke-webrequest \
    invoke-restmethod";

/// The same, for tools that do so only in some of their commands.
const REVEALING_COMMANDS: &[&str] = &[
    "git show|diff|log|blame|grep|cat-file",
    "gh gist|release|secret",
    "aws s3 cp|sync",
    "aws s3api put-object",
    "gcloud ... cp|scp|rsync",
    "gsutil cp|rsync",
    "az storage ... upload*",
    "docker cp",
    "docker compose|container cp",
    "kubectl cp|create",
    "openssl rsa|pkey|ec|pkcs8|base64|enc",
];

/// Exceptions to that list.
const USING_COMMANDS: &[&str] = &["openssl -pubout", "openssl -noout -check|-modulus"];

/// Programs that may be given a credential on standard input, because they do not pass it on.
const USING: &str = "ssh-add ssh-keygen wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum \
    measure-object";

/// Options whose value is a credential for the program's own use.
const USING_OPTIONS: &str = "--kubeconfig --netrc-file --key --ssh-key-file --sftp-key-file \
    --config -K";

pub(super) fn reveals(command: &Command, file: &File, script: &Script) -> bool {
    if is_option_for_own_use(command, file) {
        return false;
    }
    let program = command.program();
    if program == "cat" && pipe_reader(command, script).is_some_and(only_uses_input) {
        return false;
    }
    if is_search(command) && is_output_discarded(command, script) {
        return false;
    }
    let is_revealing_command = |invocation: Invocation<'_>| {
        let matches = |pattern: &&str| invocation.matches(pattern);
        REVEALING_COMMANDS.iter().any(matches) && !USING_COMMANDS.iter().any(matches)
    };
    lists::has(REVEALING, program)
        || Invocation::of(command).is_some_and(is_revealing_command)
        || is_opened_by_code(command, file)
        || is_redirected(command, file) && !only_uses_input(command)
}

fn is_option_for_own_use(command: &Command, file: &File) -> bool {
    let is_use = |(option, value): (&str, &str)| {
        lists::has(USING_OPTIONS, option) && command.cwd().join(value) == *file.path()
    };
    let args = command.args();
    let attached = args.iter().filter_map(|arg| arg.as_str().split_once('='));
    let separate = args.windows(2).map(|it| (it[0].as_str(), it[1].as_str()));
    attached.chain(separate).any(is_use)
}

/// A one-liner, `python -m json.tool`, or a .NET call such as `[IO.File]::ReadAllText`.
fn is_opened_by_code(command: &Command, file: &File) -> bool {
    let name = file.path().name();
    command.code().is_some_and(|it| it.as_str().contains(name))
        || command.args().iter().any(|arg| arg == "json.tool")
        || command.program().contains("::")
}

/// A file that no argument names comes from a redirection such as `< ~/.netrc`.
fn is_redirected(command: &Command, file: &File) -> bool {
    let name = file.path().name();
    let mut args = command.args().iter();
    !file.is_glob() && !file.is_recursive() && !args.any(|arg| arg.as_str().contains(name))
}

fn is_search(command: &Command) -> bool {
    matches!(command.program(), "grep" | "egrep" | "fgrep" | "rg")
}

/// Whether its output goes to `/dev/null`, and so not to the transcript, a file or a pipe.
fn is_output_discarded(command: &Command, script: &Script) -> bool {
    let is_command = |it: &Command| std::ptr::eq(it, command);
    let files = script.files_of(command);
    let mut written = files
        .iter()
        .filter(|it| it.access() == Access::Write)
        .peekable();
    written.peek().is_some()
        && written.all(|file| file.path().as_str() == "/dev/null")
        && script.printed_source(is_command, |_| false).is_none()
        && pipe_reader(command, script).is_none()
}

fn only_uses_input(command: &Command) -> bool {
    let is_quiet_search = is_search(command) && command.options("-e").has("-q -c --quiet --count");
    is_quiet_search || lists::has(USING, command.program())
}

/// The command that reads this one's output on standard input.
fn pipe_reader<'a>(command: &Command, script: &'a Script) -> Option<&'a Command> {
    let output = script.trace(|it| std::ptr::eq(it, command));
    let mut commands = script.commands().iter();
    commands.find(|it| !it.is_wrapper() && output.reaches(it.stdin()))
}
