//! The words and redirections of a simple command.

use super::lexer::{Lexer, TokenList};
use super::{RawWord, Redirect, RedirectKind, SimpleCommand, Span, Token, Unreadable};

impl Lexer<'_> {
    pub fn simple_command(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
        // The grammar expects an operator here. The simple command holds the real ones.
        if list.ends_with_compound() {
            list.tokens.push(Token::Operator("<"));
        }
        self.simple_command_from(Vec::new(), list)
    }

    pub fn simple_command_from(
        &mut self,
        words: Vec<RawWord>,
        list: &mut TokenList,
    ) -> Result<(), Unreadable> {
        let has_spans = words.is_empty();
        let mut simple = SimpleCommand {
            words,
            ..SimpleCommand::default()
        };
        loop {
            self.skip_blanks();
            if self.brace_ends_command && !list.open.is_empty() && self.starts_with_word("}") {
                list.tokens
                    .extend([Token::SimpleCommand(simple), Token::Operator(";")]);
                return Ok(());
            }
            let start = self.position();
            if let Some((descriptor, operator, kind)) = self.redirection() {
                let target = if matches!(operator, "<<" | "<<-") {
                    let place = (list.tokens.len(), simple.redirects.len());
                    list.here_documents
                        .push(self.delimiter(place, operator == "<<-")?);
                    Vec::new()
                } else {
                    self.required_word()?
                };
                simple.redirects.push(Redirect {
                    descriptor,
                    kind,
                    target,
                });
            } else if let Some(word) = self.word()? {
                simple.words.push(word);
                if has_spans && let (Some(start), Some(end)) = (start, self.position()) {
                    simple.spans.push(Span { start, end });
                }
            } else {
                list.tokens.push(Token::SimpleCommand(simple));
                return Ok(());
            }
        }
    }

    /// How far into the call's own text the lexer is.
    fn position(&self) -> Option<u32> {
        self.length?
            .checked_sub(u32::try_from(self.rest.len()).ok()?)
    }

    fn redirection(&mut self) -> Option<(Option<u32>, &'static str, RedirectKind)> {
        use RedirectKind::{CopyInput, CopyOutput, Read, ReadWrite, Text, Write, ZshWrite};
        const REDIRECTIONS: [(&str, RedirectKind); 18] = [
            (">!", ZshWrite),
            (">>!", ZshWrite),
            (">>|", ZshWrite),
            (">&!", ZshWrite),
            ("&>!", ZshWrite),
            ("&>>!", ZshWrite),
            (">>", Write),
            (">|", Write),
            (">&", CopyOutput),
            (">", Write),
            ("<<<", Text),
            ("<<-", Text),
            ("<<", Text),
            ("<&", CopyInput),
            ("<>", ReadWrite),
            ("<", Read),
            ("&>>", Write),
            ("&>", Write),
        ];
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, rest) = self.rest.split_at(digits);
        match rest.as_bytes() {
            [b'<' | b'>', b'(', ..] => return None,
            [b'<' | b'>', ..] => {}
            [b'&', b'>', ..] if digits == 0 => {}
            _ => return None,
        }
        let (operator, kind) = REDIRECTIONS
            .into_iter()
            .find(|(it, _)| rest.starts_with(it))?;
        self.take(digits + operator.len());
        Some((number.parse().ok(), operator, kind))
    }
}
