//! The parser's place in the text, and PowerShell's classes of characters.

use super::Parsed;
use crate::shell::Unreadable;
use crate::shell::syntax::MAX_DEPTH;

/// The tree is many times the size of its text, so its nodes are counted.
pub const MAX_NODES: usize = 200_000;

pub(super) struct Parser<'a> {
    pub rest: &'a str,
    depth: usize,
    nodes: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            depth,
            nodes: 0,
        }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn peek_second(&self) -> Option<char> {
        self.rest.chars().nth(1)
    }

    pub fn next(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Takes `text`, which may be on a later line.
    pub fn expect(&mut self, text: &str) -> Parsed {
        self.skip_lines();
        self.eat(text).then_some(()).ok_or(Unreadable::Syntax)
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|it| !belongs(it));
        let taken;
        (taken, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        taken
    }

    /// The text that has been read since `start` was the rest.
    pub fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    /// Takes a keyword, which may be on a later line. Otherwise nothing is taken.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.rest;
        self.skip_lines();
        let found = self.keyword().eq_ignore_ascii_case(keyword);
        if !found {
            self.rest = start;
        }
        found
    }

    /// Takes a word of letters alone. Gives an empty one where the word runs on, as `do-it` does.
    pub fn keyword(&mut self) -> &'a str {
        let word = self.take_while(|it| it.is_ascii_alphabetic());
        let runs_on = |next| !ends_word(next) && !is_quote(next) && !matches!(next, '$' | '[');
        if self.peek().is_some_and(runs_on) {
            ""
        } else {
            word
        }
    }

    /// Skips spaces, comments and escaped line breaks, up to the end of the line.
    pub fn skip_spaces(&mut self) {
        loop {
            self.take_while(|it| it.is_whitespace() && !is_line_break(it));
            if self.rest.starts_with('#') {
                self.take_while(|it| !is_line_break(it));
            } else if self.eat("<#") {
                // An unfinished comment leaves an error for whatever reads on.
                self.rest = self.rest.split_once("#>").map_or("<", |(_, rest)| rest);
            } else if self.peek() == Some('`')
                && self.peek_second().is_some_and(char::is_whitespace)
            {
                self.next();
                if !self.eat("\r\n") {
                    self.next();
                }
            } else {
                return;
            }
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_spaces();
        while !self.take_while(is_line_break).is_empty() {
            self.skip_spaces();
        }
    }

    pub fn skip_lines_and_semicolons(&mut self) {
        self.skip_lines();
        while self.eat(";") {
            self.skip_lines();
        }
    }

    pub fn at_end_of_statement(&self) -> bool {
        self.peek()
            .is_none_or(|next| is_line_break(next) || matches!(next, ';' | ')' | '}' | '|' | '&'))
    }

    pub fn count_node(&mut self) -> Parsed {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(Unreadable::TooLarge);
        }
        Ok(())
    }

    /// A copy of the text read since `start`. Blocks nest, so their copies count as nodes.
    pub fn copy_since(&mut self, start: &'a str) -> Parsed<String> {
        self.nodes += self.since(start).len() / size_of::<super::Expression>();
        self.count_node()?;
        Ok(self.since(start).to_owned())
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}

pub(super) fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

/// Whether it ends a word that has no quotes.
pub(super) fn ends_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, '&' | '(' | ')' | ',' | ';' | '{' | '}' | '|')
}

pub(super) fn is_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// PowerShell takes a word processor's dashes and quotes for the plain ones.
pub(super) fn is_dash(character: char) -> bool {
    matches!(character, '-' | '\u{2013}'..='\u{2015}')
}

pub(super) fn is_single_quote(character: char) -> bool {
    matches!(character, '\'' | '\u{2018}'..='\u{201b}')
}

pub(super) fn is_double_quote(character: char) -> bool {
    matches!(character, '"' | '\u{201c}'..='\u{201e}')
}

pub(super) fn is_quote(character: char) -> bool {
    is_single_quote(character) || is_double_quote(character)
}
