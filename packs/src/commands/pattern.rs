//! The syntax of command patterns.
//!
//! A pattern is words with spaces between them. The first is a tool's main name.
//!
//! | Word | Matches |
//! |---|---|
//! | `--force`, `-f` | That option, anywhere and in any form: in a cluster, or with a value |
//! | `--prune=now` | That option, with a value that matches the glob after `=` |
//! | `delete-*` | The next operand, as a glob. Of a list such as `pods,pvc`, one item is enough |
//! | `...` | Any number of operands |
//! | `a\|b` | Either of two options, or either of two globs |
//!
//! More operands may follow the last one of the pattern.

use hookbox_sdk::shell::{Options, Word};

use super::arguments::Arguments;

/// Whether arguments match the words that follow a pattern's tool.
pub(super) fn matches(words: &str, arguments: &Arguments<'_>) -> bool {
    let words = words.split_ascii_whitespace();
    let is_option = |word: &&str| word.starts_with('-');
    let globs = words.clone().filter(|word| !is_option(word));
    operands_match(globs, arguments.operands())
        && words
            .filter(is_option)
            .all(|word| word.split('|').any(|it| has_option(it, arguments)))
}

/// The same for a program that is no known tool. `valued` lists its options that take a value.
pub(crate) fn operands_and_options_match(words: &str, args: &[Word], valued: &str) -> bool {
    matches(words, &Arguments::Getopt(Options::parse(args, valued)))
}

fn has_option(option: &str, arguments: &Arguments<'_>) -> bool {
    match option.split_once('=') {
        Some((name, glob)) => {
            let values = arguments.values(name);
            values.iter().any(|value| glob_matches(glob, value))
        }
        None => arguments.is_on(option),
    }
}

fn operands_match<'a>(
    mut globs: impl Iterator<Item = &'a str> + Clone,
    operands: &[&Word],
) -> bool {
    match (globs.next(), operands) {
        (None, _) => true,
        (Some("..."), _) => {
            (0..=operands.len()).any(|skipped| operands_match(globs.clone(), &operands[skipped..]))
        }
        (Some(alternatives), [operand, rest @ ..]) => {
            let is_match = |item| alternatives.split('|').any(|it| glob_matches(it, item));
            operand.as_str().split(',').any(is_match) && operands_match(globs, rest)
        }
        (Some(_), []) => false,
    }
}

/// Whether `text` matches a glob, ignoring case. `*` is any text, and `?` any one byte.
pub(crate) fn glob_matches(glob: &str, text: &str) -> bool {
    let (mut glob, mut text) = (glob.as_bytes(), text.as_bytes());
    // What follows the last `*`, and the text that it was tried on.
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        (glob, text) = match (glob, text) {
            ([], []) | ([b'*'], _) => return true,
            ([b'*', after @ ..], _) => *retry.insert((after, text)),
            ([wanted, glob @ ..], [byte, text @ ..])
                if *wanted == b'?' || wanted.eq_ignore_ascii_case(byte) =>
            {
                (glob, text)
            }
            _ => match retry {
                Some((after, [_, shorter @ ..])) => *retry.insert((after, shorter)),
                _ => return false,
            },
        };
    }
}

#[cfg(test)]
mod tests {
    use hookbox_sdk::Event;

    use super::super::Invocation;
    use super::glob_matches;

    fn matches(pattern: &str, command: &str) -> bool {
        let script = Event::bash(command).shell().unwrap();
        let invocation = Invocation::of(&script.commands()[0]).unwrap();
        invocation.matches(pattern)
    }

    #[test]
    fn operands_match_in_order_from_the_first() {
        assert!(matches("git push", "git -C api push origin"));
        assert!(!matches("git push", "git stash push"));
        assert!(matches("git ... push", "git stash push"));
        assert!(matches("kubectl delete pv|pvc", "oc -n a delete pods,pvc"));
        assert!(!matches("docker", "docker-compose down"));
    }

    #[test]
    fn options_match_in_any_form() {
        assert!(matches("git commit -n", "git commit -anm text"));
        assert!(!matches("git commit -n", "git commit -m -n"));
        assert!(matches("gh api -X=delete", "gh api -XDELETE a"));
        assert!(matches("terraform -destroy", "tofu --destroy=true"));
        assert!(!matches("terraform -destroy", "tofu -destroy=false"));
    }

    #[test]
    fn a_star_is_any_text() {
        assert!(glob_matches("*a*b?", "xaAbab/B1"));
        assert!(glob_matches("a**", "a"));
        assert!(!glob_matches("*_test", "a_test2"));
        assert!(!glob_matches("?*", ""));
    }
}
