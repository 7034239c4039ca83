//! Words, with their quotes, carets and variables.

use super::Parser;
use crate::shell::Unreadable;
use crate::shell::powershell::syntax::{Expression, MAX_NODES, Parsed};

/// A longer stretch between two `%` is not taken for a name.
const MAX_NAME: usize = 128;

impl Parser<'_> {
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Takes the next word if it is `keyword`, in any case.
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_spaces();
        let Some((word, rest)) = self.rest.split_at_checked(keyword.len()) else {
            return false;
        };
        let ends = rest.is_empty() || rest.starts_with(|it: char| it.is_whitespace() || it == '(');
        let found = ends && word.eq_ignore_ascii_case(keyword);
        if found {
            self.rest = rest;
        }
        found
    }

    pub(super) fn skip_spaces(&mut self) {
        let is_space = |it: char| it.is_whitespace() && it != '\n';
        self.rest = self.rest.trim_start_matches(is_space);
        while self.eat("^\r\n") || self.eat("^\n") {
            self.rest = self.rest.trim_start_matches(is_space);
        }
    }

    pub(super) fn at_end_of_command(&self) -> bool {
        self.rest.is_empty()
            || self.rest.starts_with(['\n', '&', '|'])
            || self.open_groups > 0 && self.rest.starts_with(')')
    }

    pub(super) fn word(&mut self) -> Parsed<Expression> {
        self.skip_spaces();
        let in_group = self.open_groups > 0;
        self.word_until(|it| {
            it.is_whitespace() || matches!(it, '&' | '|' | '<' | '>') || in_group && it == ')'
        })
    }

    /// Reads up to a character outside quotes that `ends` it. A quote need not be closed.
    pub(super) fn word_until(&mut self, ends: impl Fn(char) -> bool) -> Parsed<Expression> {
        let (mut parts, mut text, mut quoted) = (Vec::new(), String::new(), false);
        self.count_node()?;
        while let Some(next) = self.rest.chars().next()
            && next != '\n'
            && (quoted || !ends(next))
        {
            if let Some(variable) = self.variable() {
                self.count_node()?;
                parts.extend([Expression::Text(std::mem::take(&mut text)), variable]);
                continue;
            }
            self.rest = &self.rest[next.len_utf8()..];
            match next {
                '"' => quoted = !quoted,
                // A program reads `\"` as a quote, but `"C:\dir\"` is more often a path.
                '\\' if self.rest.starts_with('"') && self.escapes_quote() => {
                    self.eat("\"");
                    text.push('"');
                }
                '^' if !quoted => {
                    let mut rest = self.rest.chars();
                    text.extend(rest.next());
                    self.rest = rest.as_str();
                }
                _ => text.push(next),
            }
        }
        if parts.is_empty() {
            return Ok(Expression::Text(text));
        }
        parts.push(Expression::Text(text));
        Ok(Expression::Interpolated(parts))
    }

    fn escapes_quote(&self) -> bool {
        let after_quote = self.rest.chars().nth(1);
        after_quote.is_some_and(|it| !it.is_whitespace() && !matches!(it, '&' | '|' | ')'))
    }

    pub(super) fn count_node(&mut self) -> Parsed {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(Unreadable::TooLarge);
        }
        Ok(())
    }

    /// Takes `%NAME%`, `!NAME!`, or a loop's `%f`, `%%f` or `%~f`.
    fn variable(&mut self) -> Option<Expression> {
        let mark = self
            .rest
            .chars()
            .next()
            .filter(|it| matches!(it, '%' | '!'))?;
        let after = &self.rest[1..];
        let letter = after.strip_prefix('%').unwrap_or(after);
        let letter = letter.strip_prefix('~').unwrap_or(letter);
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '(' | ')');
        let length = after
            .chars()
            .take(MAX_NAME)
            .take_while(|it| is_in_name(*it))
            .count();
        if length > 0
            && let Some(rest) = after[length..].strip_prefix(mark)
        {
            self.rest = rest;
            return Some(Expression::Variable(format!("env:{}", &after[..length])));
        }
        let name = letter.chars().next()?;
        if mark == '%' && self.loop_variables.contains(&name) {
            self.rest = &letter[name.len_utf8()..];
            return Some(Expression::Variable(name.into()));
        }
        None
    }
}
