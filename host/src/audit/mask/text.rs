//! The text that is being masked, and how far a value in it reaches.

use std::cell::OnceCell;
use std::ops::Range;

use super::quoting::{self, is_operator};

/// How far from a word the search looks before it decides.
pub(super) const LOOKAHEAD_BYTES: usize = 256;

/// The longest value with spaces or operators that is masked whole.
const MAX_QUOTED_BYTES: usize = 1024;

pub(super) struct Text<'a> {
    pub bytes: &'a [u8],
    /// Most texts hold no secret, and never need these.
    data_strings: OnceCell<Vec<Range<usize>>>,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            data_strings: OnceCell::new(),
        }
    }

    /// At most [`LOOKAHEAD_BYTES`] from `start` on.
    pub fn ahead(&self, start: usize) -> &'a [u8] {
        let rest = &self.bytes[start..];
        &rest[..rest.len().min(LOOKAHEAD_BYTES)]
    }

    /// The inside of the quoted string around `at`, if a shell certainly takes it as data.
    pub fn data_string(&self, at: usize) -> Option<&Range<usize>> {
        let strings = self
            .data_strings
            .get_or_init(|| quoting::data_strings(self.bytes));
        let index = strings.partition_point(|string| string.end <= at);
        strings.get(index).filter(|string| string.contains(&at))
    }

    /// The start of [`Self::literal`], which is enough to judge it by.
    pub fn peek_literal(&self, start: usize) -> &'a [u8] {
        let ahead = self.ahead(start);
        &ahead[..literal_length(ahead)]
    }

    /// From `start` to the first byte that is shell syntax. It is safe to mask in any context.
    pub fn literal(&self, start: usize) -> Range<usize> {
        start..start + literal_length(&self.bytes[start..])
    }

    /// The value at `start`: up to its closing `quote` where that is safe, or else its literal part.
    pub fn value(&self, start: usize, quote: Option<u8>) -> Range<usize> {
        match quote.and_then(|quote| self.quoted(start, quote)) {
            Some(value) if looks_like_command(&self.bytes[value.clone()]) => start..start,
            Some(value) => value,
            None => self.literal(start),
        }
    }

    fn quoted(&self, start: usize, quote: u8) -> Option<Range<usize>> {
        let string = self.data_string(start)?;
        let rest = &self.bytes[start..string.end.min(start + MAX_QUOTED_BYTES)];
        let is_outermost = self.bytes[string.start - 1] == quote
            && !self.bytes[..start].ends_with(&[b'\\', quote]);
        let length = if is_outermost {
            string.end - start
        } else {
            // Quotes within a string, as in JSON. The closing one may be escaped.
            let length = rest.iter().position(|&it| it == quote || it == b'\\')?;
            let end = &rest[length..];
            let is_closed = end.strip_prefix(b"\\").unwrap_or(end).starts_with(&[quote]);
            // Otherwise the first quote was probably a closing one.
            let starts_like_value = !b" ,;)+".contains(&rest[0]);
            (is_closed && starts_like_value).then_some(length)?
        };
        let value = rest.get(..length)?;
        let is_variable = quote == b'"' && value.starts_with(b"$");
        (!is_variable && !value.contains(&b'\n')).then_some(start..start + length)
    }

    /// The quote at `at`, which may be escaped, and the position after it.
    pub fn skip_quote(&self, at: usize) -> (Option<u8>, usize) {
        match self.bytes[at..] {
            [quote @ (b'"' | b'\''), ..] => (Some(quote), at + 1),
            [b'\\', quote @ (b'"' | b'\''), ..] => (Some(quote), at + 2),
            _ => (None, at),
        }
    }

    pub fn skip_spaces(&self, at: usize) -> usize {
        at + count_leading(self.ahead(at), |byte| byte == b' ' || byte == b'\t')
    }
}

/// A `$` within a word counts as part of it, unless it starts a substitution or splits the word.
fn literal_length(text: &[u8]) -> usize {
    let is_syntax = |at: usize| match text[at] {
        b'$' => {
            let after = &text[at + 1..];
            let substitutes = after.first().is_some_and(|it| b"({['\"".contains(it));
            at == 0 || substitutes || after.starts_with(b"IFS")
        }
        b'#' => at == 0,
        byte => byte <= b' ' || is_operator(byte) || b"\"'`\\{}".contains(&byte),
    };
    (0..text.len())
        .find(|&at| is_syntax(at))
        .unwrap_or(text.len())
}

/// Whether a quoted value reads like a command line, which something may yet run.
fn looks_like_command(value: &[u8]) -> bool {
    let substitutes = value.contains(&b'`') || value.windows(2).any(|pair| pair == b"$(");
    value.windows(2).any(|pair| match *pair {
        [b' ', next] => substitutes || is_operator(next) || b"-/~.".contains(&next),
        [previous, b' '] => is_operator(previous),
        _ => false,
    })
}

/// Long enough, and neither a word nor a number.
pub(super) fn looks_random(text: &[u8], min_length: usize) -> bool {
    let later = text.get(1..).unwrap_or_default();
    let mixed_case = later.iter().any(u8::is_ascii_uppercase) && !text.contains(&b'_');
    text.len() >= min_length
        && text.iter().any(u8::is_ascii_alphabetic)
        && (mixed_case || text.iter().any(u8::is_ascii_digit))
}

/// A count, a ratio, a port, or a pair of ports or ids.
pub(super) fn is_ordinary_number(text: &[u8]) -> bool {
    let mut parts = text.split(|byte| b".:".contains(byte));
    !text.is_empty() && parts.all(|part| part.len() <= 5 && part.iter().all(u8::is_ascii_digit))
}

pub(super) fn is_one_of(word: &[u8], choices: &[&str]) -> bool {
    choices
        .iter()
        .any(|choice| word.eq_ignore_ascii_case(choice.as_bytes()))
}

/// How many bytes at the start of `text` satisfy `belongs`.
pub(super) fn count_leading(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter()
        .position(|&byte| !belongs(byte))
        .unwrap_or(text.len())
}
