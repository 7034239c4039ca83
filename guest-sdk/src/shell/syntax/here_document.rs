//! Here-documents, whose bodies come after the line that asks for them.

use super::lexer::{Lexer, TokenList};
use super::{Expansion, Part, Token, Unreadable};

/// A here-document whose body is still to be read.
pub(super) struct Pending {
    /// The index of its token, and of its redirection there.
    place: (usize, usize),
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

impl Lexer<'_> {
    pub fn delimiter(
        &mut self,
        place: (usize, usize),
        strips_tabs: bool,
    ) -> Result<Pending, Unreadable> {
        let (mut delimiter, mut expands) = (String::new(), true);
        for part in self.required_word()? {
            match part {
                Part::Bare(text) => delimiter.push_str(&text),
                Part::Brace(brace) => delimiter.push(brace),
                Part::Quoted(text) => {
                    expands = false;
                    delimiter.push_str(&text);
                }
                Part::Expansion { .. } | Part::Array(_) => return Err(Unreadable::Syntax),
            }
        }
        Ok(Pending {
            place,
            delimiter,
            expands,
            strips_tabs,
        })
    }

    /// Reads the bodies that start here, after a newline.
    pub fn here_documents(&mut self, list: &mut TokenList) {
        for pending in list.here_documents.drain(..) {
            let body = self.body(&pending);
            let part = if pending.expands {
                let of = Box::new(Expansion::Document(body));
                Part::Expansion { quoted: true, of }
            } else {
                Part::Quoted(body)
            };
            let (token, redirect) = pending.place;
            if let Some(Token::SimpleCommand(simple)) = list.tokens.get_mut(token)
                && let Some(redirect) = simple.redirects.get_mut(redirect)
            {
                redirect.target = vec![part];
            }
        }
    }

    /// As in bash, the end of the text also ends a body.
    fn body(&mut self, pending: &Pending) -> String {
        let mut body = String::new();
        while !self.rest.is_empty() {
            if pending.strips_tabs {
                self.rest = self.rest.trim_start_matches('\t');
            }
            if self.in_substitution
                && let Some(rest) = self.rest.strip_prefix(&pending.delimiter)
                && rest.starts_with(')')
            {
                self.rest = rest;
                break;
            }
            let start = body.len();
            self.line(pending.expands, &mut body);
            if body[start..].trim_end_matches(['\r', '\n']) == pending.delimiter {
                body.truncate(start);
                break;
            }
        }
        body
    }

    fn line(&mut self, joins_lines: bool, body: &mut String) {
        loop {
            let line = self.take(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1));
            match line.strip_suffix("\\\n") {
                Some(start)
                    if joins_lines
                        && (start.len() - start.trim_end_matches('\\').len()).is_multiple_of(2) =>
                {
                    body.push_str(start);
                }
                _ => return body.push_str(line),
            }
        }
    }
}
