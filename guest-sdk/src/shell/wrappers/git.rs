//! The commands that git runs: those of an alias, `submodule foreach` and the like.

use super::{Inner, Wrapped};
use crate::shell::{Git, Options, UNKNOWN, Word};

/// git ignores an alias that has the name of one of its own commands. These are the usual ones.
const OWN_COMMANDS: &str = "add am apply bisect blame branch checkout cherry-pick clean clone \
    commit config diff fetch gc grep init log merge mv pull push rebase reflog remote reset \
    restore revert rm show stash status submodule switch tag worktree";

/// `words` are all the words of the command, with its program.
pub(super) fn unwrap(git: &Git<'_>, words: &[Word]) -> Option<Wrapped> {
    let operands = || Options::leading(git.args(), "--config", "").1;
    let mut subdirectory = String::from(".");
    let inner = match git.subcommand() {
        "submodule" => match operands() {
            [foreach, rest @ ..] if foreach == "foreach" => {
                subdirectory = format!("./{UNKNOWN}");
                Inner::text_or_command(Options::leading(rest, "", "").1.to_vec())
            }
            _ => return None,
        },
        "bisect" => match operands() {
            [run, rest @ ..] if run == "run" => Inner::Command(rest.to_vec()),
            _ => return None,
        },
        "for-each-repo" => Inner::Command([&[Word::new("git")], operands()].concat()),
        "rebase" => {
            let options = git.options("-x --exec");
            let lines: Vec<_> = options.values("-x --exec").cloned().collect();
            if lines.is_empty() {
                return None;
            }
            Inner::Text(Word::join(&lines, "\n"))
        }
        _ => {
            let alias = alias(git)?;
            let Some(text) = alias.strip_prefix('!') else {
                return Some(expand_alias(alias, git, words));
            };
            Inner::Script(Word::new(&format!("{text} \"$@\"")), git.args().to_vec())
        }
    };
    let mut wrapped = Wrapped::new(inner);
    wrapped.directory = Some(Word::new(git.cwd().join(&subdirectory).as_str()));
    Some(wrapped)
}

/// What the call has defined the subcommand to mean.
fn alias<'a>(git: &'a Git<'_>) -> Option<&'a str> {
    let is_for_subcommand = |key: &str| {
        key.split_once('.').is_some_and(|(section, name)| {
            section.eq_ignore_ascii_case("alias") && name.eq_ignore_ascii_case(git.subcommand())
        })
    };
    let (_, value) = git
        .config()
        .filter(|(key, _)| is_for_subcommand(key))
        .last()?;
    let is_ignored = OWN_COMMANDS.split(' ').any(|own| own == git.subcommand());
    (!is_ignored).then_some(value)
}

/// The same command, with the alias's words in place of its name.
fn expand_alias(alias: &str, git: &Git<'_>, words: &[Word]) -> Wrapped {
    let mut expanded = words[..words.len() - git.args().len() - 1].to_vec();
    let alias_words = alias.split_whitespace();
    expanded.extend(alias_words.map(|word| Word::new(word.trim_matches(['"', '\'']))));
    expanded.extend_from_slice(git.args());
    Wrapped::new(Inner::Command(expanded))
}
