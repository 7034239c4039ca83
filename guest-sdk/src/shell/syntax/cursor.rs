//! The lexer's steps through the text.

use super::Unreadable;
use super::lexer::Lexer;

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>'
    )
}

impl<'a> Lexer<'a> {
    pub fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    /// Takes `length` bytes, or as many more as finish a character.
    pub fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.ceil_char_boundary(length));
        taken
    }

    pub fn skip(&mut self, length: usize) {
        self.take(length);
    }

    pub fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(stops).unwrap_or(self.rest.len()))
    }

    /// Takes `text` if it comes next, and returns whether it did.
    pub fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    pub fn starts_with_word(&self, word: &str) -> bool {
        let after = self.rest.strip_prefix(word);
        after.is_some_and(|after| after.bytes().next().is_none_or(ends_word))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.starts_with_word(word) && self.eat(word)
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Unreadable> {
        self.eat(text).then_some(()).ok_or(Unreadable::Syntax)
    }

    /// Skips blanks, line continuations and a comment. CRLF counts as a newline.
    pub fn skip_blanks(&mut self) {
        loop {
            match self.rest.as_bytes() {
                [b' ' | b'\t', ..] | [b'\r', b'\n', ..] | [b'\r'] => self.take(1),
                [b'\\', b'\n', ..] => self.take(2),
                [b'#', ..] => self.take_until(|byte| byte == b'\n'),
                _ => return,
            };
        }
    }
}
