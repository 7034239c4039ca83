//! Quotes and backslashes.

use super::lexer::Lexer;
use super::words::push_quoted;
use super::{Expansion, Part, RawWord, Unreadable};

impl<'a> Lexer<'a> {
    /// Reads as in double quotes, past `closer` or else to the end.
    pub fn quoted(&mut self, closer: Option<u8>, parts: &mut RawWord) -> Result<(), Unreadable> {
        loop {
            let stops = |byte| matches!(byte, b'$' | b'`' | b'\\' | b'"') || Some(byte) == closer;
            let text = self.take_until(stops);
            // An empty string is still a word, but `"$@"` may be none.
            if !text.is_empty() || parts.is_empty() && self.peek() == closer {
                push_quoted(parts, text);
            }
            match self.rest.as_bytes() {
                [] if closer.is_some() => return Err(Unreadable::Syntax),
                [] => return Ok(()),
                [byte, ..] if Some(*byte) == closer => {
                    self.take(1);
                    return Ok(());
                }
                [b'"', ..] if closer.is_some() => {
                    self.take(1);
                    self.quoted(Some(b'"'), parts)?;
                }
                [b'$', ..] => self.dollar(true, parts)?,
                [b'`', ..] => parts.push(self.backquoted(true)?),
                [b'\\', b'\n', ..] => self.skip(2),
                [b'\\', byte, ..]
                    if matches!(byte, b'$' | b'`' | b'\\')
                        || closer.is_some_and(|closer| *byte == closer || *byte == b'"') =>
                {
                    push_quoted(parts, &self.take(2)[1..]);
                }
                _ => push_quoted(parts, self.take(1)),
            }
        }
    }

    pub fn single_quoted(&mut self) -> Result<&'a str, Unreadable> {
        let (text, rest) = self.rest[1..].split_once('\'').ok_or(Unreadable::Syntax)?;
        self.rest = rest;
        Ok(text)
    }

    /// What lies between the next byte and the first `closer` that no backslash escapes.
    pub fn escaped_until(&mut self, closer: u8) -> Result<&'a str, Unreadable> {
        let mut escaped = true;
        let end = self.rest.bytes().position(|byte| {
            let closes = !escaped && byte == closer;
            escaped = !escaped && byte == b'\\';
            closes
        });
        let end = end.ok_or(Unreadable::Syntax)?;
        Ok(&self.take(end + 1)[1..end])
    }

    pub fn backquoted(&mut self, quoted: bool) -> Result<Part, Unreadable> {
        self.count_part()?;
        let mut text = String::new();
        let mut characters = self.escaped_until(b'`')?.chars().peekable();
        while let Some(character) = characters.next() {
            let is_special = |it: &char| matches!(it, '$' | '`' | '\\') || quoted && *it == '"';
            let escaped = (character == '\\').then(|| characters.next_if(is_special));
            text.push(escaped.flatten().unwrap_or(character));
        }
        let of = Box::new(Expansion::Backquoted(text));
        Ok(Part::Expansion { quoted, of })
    }
}

/// Decodes the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub(in crate::shell) fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, escape)) = text.split_once('\\') {
        plain.push_str(before);
        let number = |skipped: usize, radix: u32, most: usize| {
            let digits = escape[skipped..].chars().take(most);
            let end = skipped + digits.take_while(|digit| digit.is_digit(radix)).count();
            let code = u32::from_str_radix(&escape[skipped..end], radix).ok()?;
            Some((char::from_u32(code)?, end))
        };
        let decoded = match escape.bytes().next() {
            Some(b'n') => Some(('\n', 1)),
            Some(b't') => Some(('\t', 1)),
            Some(b'r') => Some(('\r', 1)),
            Some(byte @ (b'\\' | b'\'' | b'"')) => Some((byte.into(), 1)),
            Some(b'x') => number(1, 16, 2),
            Some(b'u') => number(1, 16, 4),
            Some(b'U') => number(1, 16, 8),
            Some(b'0'..=b'7') => number(0, 8, 3),
            _ => None,
        };
        let (character, length) = decoded.unwrap_or(('\\', 0));
        plain.push(character);
        text = &escape[length..];
    }
    plain + text
}
