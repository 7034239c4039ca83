//! Whether a script is plain enough to approve.

use super::syntax::name_length;
use super::{Command, Script, Word};
use crate::access::Access;

/// Builtins that change what later commands mean, or that evaluate their arguments.
const NOT_PLAIN: &str = ". source eval exec trap alias unalias hash enable autoload set shopt \
    setopt unsetopt emulate export declare typeset local readonly unset read mapfile readarray \
    getopts let [[ print repeat wait";

/// The verbs of the cmdlets that only look at things or pass them on.
const PLAIN_VERBS: &str = "compare convertfrom convertto format get group join measure resolve \
    select sort split test write";

impl Script {
    /// Whether the call does nothing but run the programs that [`Self::commands`] lists, with the
    /// arguments shown. A policy that approves calls should require this, and then check every
    /// command, wrappers included, against the programs and options that it knows to be safe.
    ///
    /// A script is not plain if it:
    ///
    /// - cannot be read to its end;
    /// - has a substitution, or a variable other than `$HOME` and `$PWD`;
    /// - sets a variable, a shell option or git's configuration, or defines a function or an alias;
    /// - names a program by a path, a pattern or another spelling, such as `./ls` or `ls.cmd`;
    /// - redirects output anywhere but to `/dev/null` or, as with `2>&1`, another descriptor;
    /// - hands code to a shell or an interpreter, or arguments to a program by `xargs` or `find`;
    /// - runs a command on another machine or in a container;
    /// - in PowerShell, has an expression, a redirection, or a cmdlet that may change something.
    ///
    /// An argument may still be a glob: see [`Word::is_glob`].
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let is_plain = |text| Event::bash(text).shell().unwrap().is_plain();
    /// assert!(is_plain("cd src && ls -l | head -5 2>/dev/null"));
    /// assert!(!is_plain("LD_PRELOAD=./x.so ls"));
    /// assert!(!is_plain("./ls"));
    /// assert!(!is_plain("ls > listing.txt"));
    /// ```
    pub fn is_plain(&self) -> bool {
        self.is_literal && self.unreadable.is_empty() && self.commands.iter().all(is_plain)
    }
}

/// Whether `text` is free of the rare spellings that a shell reads in another way than we do.
pub(super) fn has_one_reading(text: &str) -> bool {
    let mut continued_lines = text.match_indices("\\\n");
    let splits_word = continued_lines.any(|(index, _)| !text[..index].ends_with([' ', '\t']));
    // In zsh these start a subscript, which can assign, or a modifier.
    let zsh_forms = ["$HOME[", "$PWD[", "~[", "$HOME:", "$PWD:"];
    // We take CRLF for the end of a line, and bash does not. We skip `coproc`, which sets variables.
    let mut other_forms = ["\r", "coproc"].iter().chain(&zsh_forms);
    !splits_word && !other_forms.any(|it| text.contains(it))
}

fn is_plain(command: &Command) -> bool {
    has_plain_program(command)
        && command.args().iter().all(is_plain_word)
        && command.redirections.iter().all(is_plain_redirection)
        && !names_descriptor(command)
        && command.env().next().is_none()
        && command.cwd().is_known()
        && command.code().is_none()
        && !command.is_remote()
}

fn has_plain_program(command: &Command) -> bool {
    let Some(written) = command.words.first() else {
        // Redirections alone.
        return true;
    };
    let program = command.program();
    if command.is_cmdlet() {
        return is_plain_cmdlet(command);
    }
    let has_arg = |start: &str| {
        command
            .args()
            .iter()
            .any(|it| it.as_str().starts_with(start))
    };
    let is_special = match program {
        // `-v` names a variable, and the shell evaluates a subscript in that name.
        // zsh does the same to the descriptor of `-t`.
        "test" | "[" => has_arg("-v") || has_arg("-t"),
        "printf" => has_arg("-v") || !command.args().iter().all(formats_only_strings),
        "git" => command.git().is_some_and(|git| git.is_reconfigured()),
        _ => written.is_glob() || NOT_PLAIN.split(' ').any(|name| name == program),
    };
    written == program && written.is_known() && !is_special
}

/// A drive such as `Env:` or `HKLM:` holds no files, so no policy would see what is done there.
fn is_plain_cmdlet(command: &Command) -> bool {
    let names_drive = |word: &Word| word.as_str().rfind(':').is_some_and(|index| index != 1);
    let verb = command.program().split('-').next().unwrap_or_default();
    let is_plain_verb = PLAIN_VERBS.split(' ').any(|it| it == verb);
    is_plain_verb && !command.args().iter().any(names_drive)
}

/// `%n` assigns to a variable, and zsh evaluates the argument of `%d`.
fn formats_only_strings(word: &Word) -> bool {
    let text = word.as_str().replace("%%", "");
    text.split('%').skip(1).all(|it| it.starts_with('s'))
}

/// `{name}>file` assigns a descriptor's number to the variable `name`.
fn names_descriptor(command: &Command) -> bool {
    command.args().iter().any(|word| {
        let inside = word
            .as_str()
            .strip_prefix('{')
            .and_then(|it| it.strip_suffix('}'));
        inside.is_some_and(|inside| name_length(inside) > 0 && !inside.contains([' ', ':']))
    })
}

/// In zsh, parentheses in a glob can hold code.
fn is_plain_word(word: &Word) -> bool {
    word.is_known() && !(word.is_glob() && word.as_str().contains('('))
}

fn is_plain_redirection((access, target): &(Access, Word)) -> bool {
    match target.as_str() {
        // Writing to `/dev/stdin` or `/dev/stdout` opens again whichever file that stream is.
        "/dev/null" => true,
        // `link/..` is not where it seems to be.
        path if path.split('/').any(|name| name == "..") => false,
        // bash opens a connection for `/dev/tcp/HOST/PORT`.
        path => *access == Access::Read && is_plain_word(target) && !path.starts_with("/dev/"),
    }
}
