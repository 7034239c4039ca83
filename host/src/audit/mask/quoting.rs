//! Which quoted strings of a shell command are certainly data.
//!
//! This is no parser: the shell's grammar stays out of the host process. It follows plain quoting,
//! and vouches for nothing after the first construct that has quoting rules of its own.

use std::ops::Range;

use super::text::{count_leading, is_one_of};

/// Programs that run their arguments as a command line.
const RUN_ARGUMENTS: &[&str] = &["alias", "cmd", "parallel", "ssh", "trap", "watch"];

/// Programs that run code from a pipe, or from the argument of a flag such as `-c`.
const INTERPRETERS: &[&str] = &[
    "bash", "dash", "fish", "ksh", "node", "perl", "php", "pwsh", "python", "python3", "ruby",
    "sh", "su", "zsh",
];

/// What the words so far say about the rest of a command.
#[derive(Clone, Copy, PartialEq)]
enum Arguments {
    Data,
    OfInterpreter,
    Code,
}

pub(super) fn is_operator(byte: u8) -> bool {
    b";&|<>()".contains(&byte)
}

/// The insides of those strings, in order.
pub(super) fn data_strings(text: &[u8]) -> Vec<Range<usize>> {
    let mut strings = Vec::new();
    let (mut arguments, mut reads_pipe) = (Arguments::Data, false);
    let (mut at, mut starts_word) = (0, true);
    while at < text.len() {
        let rest = &text[at..];
        let length = match rest {
            [b'`', ..] | [b'<', b'<', ..] | [b'$', b'\'', ..] => break,
            [b'$', b'{', ..] if !is_plain_variable(rest) => break,
            [b'\\', ..] => 2,
            [b'#', ..] if starts_word => count_leading(rest, |byte| byte != b'\n'),
            [b'\'' | b'"', ..] => {
                let Some(closing) = closing_quote(rest) else {
                    break;
                };
                if arguments != Arguments::Code {
                    strings.push(at + 1..at + closing);
                }
                closing + 1
            }
            [separator @ (b';' | b'&' | b'|' | b'\n'), ..] => {
                (arguments, reads_pipe) = (Arguments::Data, *separator == b'|');
                1
            }
            _ => {
                let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
                let word = &rest[..count_leading(rest, in_word)];
                let is_interpreter = is_one_of(word, INTERPRETERS);
                if word == b"eval" || is_interpreter && reads_pipe {
                    // Any string of the text may end up there.
                    return Vec::new();
                }
                arguments = match arguments {
                    _ if is_one_of(word, RUN_ARGUMENTS) => Arguments::Code,
                    Arguments::Data if is_interpreter => Arguments::OfInterpreter,
                    Arguments::OfInterpreter if is_code_flag(word) => Arguments::Code,
                    unchanged => unchanged,
                };
                word.len().max(1)
            }
        };
        starts_word = rest[0].is_ascii_whitespace() || is_operator(rest[0]);
        at += length;
    }
    strings
}

/// Where the string that `text` starts with is closed. `None` if it holds a substitution.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let quote = text[0];
    let mut at = 1;
    loop {
        at += match text.get(at..)? {
            [] => return None,
            [byte, ..] if *byte == quote => return Some(at),
            _ if quote == b'\'' => 1,
            [b'`', ..] | [b'$', b'(', ..] => return None,
            rest @ [b'$', b'{', ..] if !is_plain_variable(rest) => return None,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

/// Whether `text` starts with `${NAME}`.
fn is_plain_variable(text: &[u8]) -> bool {
    let name = &text["${".len()..];
    let length = count_leading(name, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    name.get(length) == Some(&b'}')
}

/// `-c`, `-lc`, `-e` and their like.
fn is_code_flag(word: &[u8]) -> bool {
    matches!(word, [b'-', .., b'c' | b'e'] if word[1] != b'-')
        || is_one_of(word, &["-r", "--eval", "-command", "--command"])
}
