//! Reserved words, and the headers of the compound commands that they start.

use super::cursor::ends_word;
use super::lexer::{Lexer, Open, TokenList};
use super::{Part, Token, Unreadable};

const KEYWORDS: [&str; 20] = [
    "if", "then", "else", "elif", "fi", "for", "select", "while", "until", "do", "done", "case",
    "esac", "function", "{", "}", "[[", "!", "time", "coproc",
];

/// Whether an option or a program's name comes next. `time` is then read as a wrapper, like `nice`.
fn starts_with_argument(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '\t']);
    let length = text.bytes().take_while(|byte| !ends_word(*byte)).count();
    let word = text.get(..length).unwrap_or_default();
    word.starts_with('-') || !(word.is_empty() || word.contains('=') || KEYWORDS.contains(&word))
}

impl Lexer<'_> {
    /// Takes the next word if it is reserved.
    pub fn keyword(&mut self) -> Option<&'static str> {
        // Nine bytes are more than the longest keyword has.
        let letters = self
            .rest
            .bytes()
            .take(9)
            .take_while(|byte| !ends_word(*byte));
        let (word, after) = self.rest.split_at_checked(letters.count())?;
        let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == word)?;
        if keyword == "time" && starts_with_argument(after) {
            return None;
        }
        self.rest = after;
        Some(keyword)
    }

    pub fn clause(
        &mut self,
        keyword: &'static str,
        list: &mut TokenList,
    ) -> Result<(), Unreadable> {
        match keyword {
            // A negation matters only before a test, where it changes what the test selects.
            "!" if self.starts_with_test() => {}
            "!" | "time" | "coproc" => return Ok(()),
            "[[" => return self.condition(list),
            "for" | "select" => return self.loop_header(list),
            "function" => {
                list.push_words(vec![self.required_word()?]);
                self.skip_blanks();
                let after_parenthesis = self.rest.strip_prefix('(');
                if !after_parenthesis.is_some_and(|it| it.trim_start().starts_with(')')) {
                    list.tokens.extend(["(", ")"].map(Token::Operator));
                }
                return Ok(());
            }
            "case" => {
                self.open(list, Open::Case)?;
                list.tokens.push(Token::Keyword("case"));
                list.push_words(vec![self.required_word()?]);
                self.skip_lines(list);
                self.expect("in")?;
                list.tokens.push(Token::Keyword("in"));
                return self.pattern(list);
            }
            "esac" => {
                self.close(list, Open::Case)?;
                // The grammar would read a last item without it twice.
                list.tokens.push(Token::Operator(";;"));
            }
            "if" | "while" | "until" | "{" => self.open(list, Open::Block)?,
            "fi" | "done" | "}" => {
                self.close(list, Open::Block)?;
                if self.brace_ends_command && list.ends_with_compound() {
                    list.tokens.push(Token::Operator(";"));
                }
            }
            _ => {}
        }
        list.tokens.push(Token::Keyword(keyword));
        Ok(())
    }

    /// Whether a test comes next, or a group that may hold one.
    fn starts_with_test(&self) -> bool {
        let next = self.rest.trim_start_matches([' ', '\t']);
        next.starts_with(['[', '(', '{']) || next.starts_with("test ")
    }

    fn loop_header(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
        self.open(list, Open::Block)?;
        list.tokens.push(Token::Keyword("for"));
        self.skip_blanks();
        let variable = match self.arithmetic() {
            Some(expression) => vec![expression],
            None => self.required_word()?,
        };
        list.push_words(vec![variable]);
        self.skip_lines(list);
        if self.eat_word("in") {
            list.tokens.push(Token::Keyword("in"));
            self.simple_command(list)?;
        }
        Ok(())
    }

    /// The `a|b)` that starts an item of a `case`, or the `esac` in its place.
    pub fn pattern(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
        self.skip_lines(list);
        if self.eat_word("esac") {
            list.tokens.push(Token::Keyword("esac"));
            return self.close(list, Open::Case);
        }
        self.eat("(");
        let mut patterns = Vec::new();
        while patterns.is_empty() || self.eat("|") {
            patterns.push(self.required_word()?);
            self.skip_blanks();
        }
        self.expect(")")?;
        list.push_words(patterns);
        list.tokens.push(Token::Operator(")"));
        Ok(())
    }

    /// `[[ ... ]]` becomes a simple command, without the operators inside it other than `||`.
    fn condition(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
        let mut words = vec![vec![Part::Bare("[[".into())]];
        loop {
            self.skip_lines(list);
            if self.eat_word("]]") {
                return self.simple_command_from(words, list);
            }
            if self.eat("||") {
                words.push(vec![Part::Bare("||".into())]);
                continue;
            }
            match self.word()? {
                Some(word) => words.push(word),
                None if self.rest.is_empty() => return Err(Unreadable::Syntax),
                None => self.skip(1),
            }
        }
    }
}
