//! Strings, here-strings, words without quotes, and the variables in them.

use super::cursor::{
    Parser, ends_word, is_double_quote, is_line_break, is_name, is_quote, is_single_quote,
};
use super::{Expression, Parsed};
use crate::shell::Unreadable;

/// A string that is being read.
#[derive(Default)]
struct Pieces {
    done: Vec<Expression>,
    text: String,
}

impl Pieces {
    fn push_expansion(&mut self, expansion: Expression) {
        if !self.text.is_empty() {
            self.done
                .push(Expression::Text(std::mem::take(&mut self.text)));
        }
        self.done.push(expansion);
    }

    fn finish(mut self) -> Expression {
        if self.done.is_empty() {
            return Expression::Text(self.text);
        }
        self.done.push(Expression::Text(self.text));
        Expression::Interpolated(self.done)
    }
}

impl Parser<'_> {
    /// A string in either kind of quotes.
    pub fn string(&mut self) -> Parsed<Expression> {
        let mut pieces = Pieces::default();
        self.quoted(&mut pieces)?;
        Ok(pieces.finish())
    }

    /// A word that starts without a quote. It may have quoted stretches and variables in it.
    pub fn bare_word(&mut self) -> Parsed<Expression> {
        let (start, mut pieces) = (self.rest, Pieces::default());
        while let Some(next) = self.peek().filter(|next| !ends_word(*next)) {
            if is_quote(next) {
                self.quoted(&mut pieces)?;
            } else {
                self.expandable(&mut pieces)?;
            }
        }
        if self.since(start).is_empty() {
            return Err(Unreadable::Syntax);
        }
        Ok(pieces.finish())
    }

    /// From the `@` of `@'` or `@"`. It ends at a line that starts with the quote and an `@`.
    pub fn here_string(&mut self) -> Parsed<Expression> {
        self.next();
        let expands = self.next().is_some_and(is_double_quote);
        self.take_while(|it| it.is_whitespace() && !is_line_break(it));
        if !self.peek().is_some_and(is_line_break) {
            return Err(Unreadable::Syntax);
        }
        let is_closing = if expands {
            is_double_quote
        } else {
            is_single_quote
        };
        let (start, mut pieces) = (self.rest, Pieces::default());
        while let Some(next) = self.peek() {
            if is_line_break(next) {
                let line_end = self.rest;
                if !self.eat("\r\n") {
                    self.next();
                }
                if self.peek().is_some_and(is_closing) && self.peek_second() == Some('@') {
                    self.next();
                    self.next();
                    return Ok(pieces.finish());
                }
                if line_end.len() != start.len() {
                    pieces.text.push_str(self.since(line_end));
                }
            } else if expands && !(next == '`' && self.peek_second().is_some_and(is_line_break)) {
                self.expandable(&mut pieces)?;
            } else {
                self.next();
                pieces.text.extend((!expands).then_some(next));
            }
        }
        Err(Unreadable::Syntax)
    }

    /// From the `$`. Gives `None`, and takes nothing, if no name follows it.
    pub fn variable_name(&mut self) -> Parsed<Option<String>> {
        let start = self.rest;
        self.next();
        if self.eat("{") {
            let mut name = String::new();
            loop {
                match self.next().ok_or(Unreadable::Syntax)? {
                    '}' => return Ok(Some(name)),
                    '`' => name.extend(self.next()),
                    character => name.push(character),
                }
            }
        }
        if let Some(special @ ('$' | '?' | '^')) = self.peek() {
            self.next();
            return Ok(Some(special.into()));
        }
        let name_start = self.rest;
        let in_name = |it| is_name(it) || it == '?';
        while !self.take_while(in_name).is_empty()
            && self.peek_second().is_some_and(in_name)
            && self.eat(":")
        {}
        match self.since(name_start) {
            "" => {
                self.rest = start;
                Ok(None)
            }
            name => Ok(Some(name.to_owned())),
        }
    }

    fn quoted(&mut self, pieces: &mut Pieces) -> Parsed {
        let expands = self.next().is_some_and(is_double_quote);
        let is_closing = if expands {
            is_double_quote
        } else {
            is_single_quote
        };
        loop {
            let next = self.peek().ok_or(Unreadable::Syntax)?;
            if is_closing(next) {
                self.next();
                // A doubled quote stands for one.
                if !self.peek().is_some_and(is_closing) {
                    return Ok(());
                }
                pieces.text.extend(self.next());
            } else if expands {
                self.expandable(pieces)?;
            } else {
                pieces.text.push_str(self.take_while(|it| !is_closing(it)));
            }
        }
    }

    /// Takes one character, escape, variable or subexpression.
    fn expandable(&mut self, pieces: &mut Pieces) -> Parsed {
        if self.eat("$(") {
            pieces.push_expansion(self.group()?);
        } else if self.peek() == Some('$')
            && let Some(name) = self.variable_name()?
        {
            self.count_node()?;
            pieces.push_expansion(Expression::Variable(name));
        } else if self.eat("`") {
            pieces.text.push(self.escape()?);
        } else {
            pieces.text.extend(self.next());
        }
        Ok(())
    }

    /// What follows a backtick.
    fn escape(&mut self) -> Parsed<char> {
        Ok(match self.next().unwrap_or('`') {
            '0' => '\0',
            'a' => '\x07',
            'b' => '\x08',
            'e' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'u' if self.eat("{") => {
                let code = u32::from_str_radix(self.take_while(|it| it.is_ascii_hexdigit()), 16);
                self.expect("}")?;
                code.ok()
                    .and_then(char::from_u32)
                    .ok_or(Unreadable::Syntax)?
            }
            character => character,
        })
    }
}
