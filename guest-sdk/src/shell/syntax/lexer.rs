//! Splits text into operators, keywords and phrases, in one pass.

use super::cursor::ends_word;
use super::here_document::Pending;
use super::zsh::RepeatedBlock;
use super::{
    MAX_DEPTH, Part, Phrase, RawWord, Redirect, RedirectKind, Span, Token, Tokens, Unreadable,
};

/// The grammar reads each level of `case` twice when it meets an error.
const MAX_CASE_DEPTH: usize = 5;
/// These two keep the tree and the words of any text well inside the default memory.
const MAX_TOKENS: usize = 60_000;
const MAX_PARTS: usize = 600_000;

const OPERATORS: [&str; 10] = [";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|", "\n"];

pub(super) struct Lexer<'a> {
    /// What has not been read yet.
    pub rest: &'a str,
    pub depth: usize,
    pub in_substitution: bool,
    /// As in zsh, the `}` of `{ command }` needs no `;` before it.
    pub brace_ends_command: bool,
    /// The length of the text, if it is the call's own and its words therefore have spans.
    length: Option<u32>,
    parts: usize,
}

/// The tokens of one script or substitution so far.
#[derive(Default)]
pub(super) struct List {
    pub tokens: Vec<Token>,
    pub here_documents: Vec<Pending>,
    open: Vec<Open>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Subshell,
    Case,
    Block,
}

impl List {
    fn push_words(&mut self, words: Vec<RawWord>) {
        self.tokens.push(Token::Phrase(Phrase {
            words,
            ..Phrase::default()
        }));
    }

    fn ends_with_compound(&self) -> bool {
        match self.tokens.as_slice() {
            [.., Token::Keyword("fi" | "done" | "esac" | "}")] => true,
            // Not the `)` of `name()` or of a pattern.
            [.., before, Token::Operator(")")] => matches!(before, Token::Operator("\n")),
            _ => false,
        }
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            depth,
            in_substitution: false,
            brace_ends_command: false,
            length: u32::try_from(text.len()).ok().filter(|_| depth == 0),
            parts: 0,
        }
    }

    /// Reads to the end of the text or, in a substitution, past its `)`.
    pub fn list(&mut self, in_substitution: bool) -> Result<Tokens, Unreadable> {
        let outer = std::mem::replace(&mut self.in_substitution, in_substitution);
        let mut list = List::default();
        loop {
            self.skip_blanks();
            if list.tokens.len() > MAX_TOKENS {
                return Err(Unreadable::TooLarge);
            }
            match self.peek() {
                None if in_substitution => return Err(Unreadable::Syntax),
                None if !list.open.is_empty() => return Err(Unreadable::Syntax),
                None => break,
                Some(b')') if in_substitution && list.open.is_empty() => {
                    self.take(1);
                    break;
                }
                Some(b')') => {
                    self.take(1);
                    self.close(&mut list, Open::Subshell)?;
                    list.tokens.extend(["\n", ")"].map(Token::Operator));
                }
                Some(b'(') => self.parenthesis(&mut list)?,
                Some(b'&') if self.rest.starts_with("&>") => self.phrase(&mut list)?,
                Some(b';' | b'&' | b'|' | b'\n') => self.operator(&mut list)?,
                Some(_) => self.command(&mut list)?,
            }
        }
        // The lines that follow would be taken for commands, and could hide some.
        if in_substitution && !list.here_documents.is_empty() {
            return Err(Unreadable::Syntax);
        }
        self.in_substitution = outer;
        Ok(Tokens(list.tokens))
    }

    /// Reads what starts where a command may.
    fn command(&mut self, list: &mut List) -> Result<(), Unreadable> {
        if let Some(keyword) = self.keyword() {
            return self.clause(keyword, list);
        }
        match self.repeat_before_block() {
            None => return self.phrase(list),
            Some(RepeatedBlock::Group) => {}
            Some(RepeatedBlock::DoDone) => {
                // The body of `while true` is also walked once.
                self.clause("while", list)?;
                list.push_words(vec![vec![Part::Bare("true".into())]]);
                list.tokens.push(Token::Operator(";"));
            }
        }
        Ok(())
    }

    fn operator(&mut self, list: &mut List) -> Result<(), Unreadable> {
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator));
        let operator = operator.ok_or(Unreadable::Syntax)?;
        // zsh's `&!` and `&|` also start a job in the background.
        if operator == "&" && !self.eat_word("!") {
            self.eat("|");
        }
        if operator == "\n" {
            self.here_documents(list);
            if matches!(list.tokens.last(), None | Some(Token::Operator("\n"))) {
                return Ok(());
            }
        }
        list.tokens.push(Token::Operator(operator));
        if matches!(operator, ";;" | ";&" | ";;&") {
            self.pattern(list)?;
        }
        Ok(())
    }

    fn parenthesis(&mut self, list: &mut List) -> Result<(), Unreadable> {
        if matches!(list.tokens.last(), Some(Token::Phrase(_))) {
            // `name()`
            self.take(1);
            self.skip_blanks();
            self.expect(")")?;
            list.tokens.extend(["(", ")"].map(Token::Operator));
        } else if let Some(expression) = self.arithmetic() {
            list.push_words(vec![vec![Part::Bare("let".into())], vec![expression]]);
        } else {
            self.take(1);
            self.open(list, Open::Subshell)?;
            // The newline keeps the grammar from trying `( (` as arithmetic, at every level anew.
            list.tokens.extend(["(", "\n"].map(Token::Operator));
        }
        Ok(())
    }

    /// Takes the next word if it is reserved.
    fn keyword(&mut self) -> Option<&'static str> {
        const KEYWORDS: [&str; 20] = [
            "if", "then", "else", "elif", "fi", "for", "select", "while", "until", "do", "done",
            "case", "esac", "function", "{", "}", "[[", "!", "time", "coproc",
        ];
        // Nine bytes are more than the longest keyword has.
        let letters = self
            .rest
            .bytes()
            .take(9)
            .take_while(|byte| !ends_word(*byte));
        let (word, after) = self.rest.split_at_checked(letters.count())?;
        let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == word)?;
        // With options, `time` is read as the program.
        if keyword == "time" && after.trim_start_matches([' ', '\t']).starts_with('-') {
            return None;
        }
        self.rest = after;
        Some(keyword)
    }

    fn clause(&mut self, keyword: &'static str, list: &mut List) -> Result<(), Unreadable> {
        match keyword {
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

    fn loop_header(&mut self, list: &mut List) -> Result<(), Unreadable> {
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
            self.phrase(list)?;
        }
        Ok(())
    }

    /// The `a|b)` that starts an item of a `case`, or the `esac` in its place.
    fn pattern(&mut self, list: &mut List) -> Result<(), Unreadable> {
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

    /// `[[ ... ]]` becomes a simple command, without the operators inside it.
    fn condition(&mut self, list: &mut List) -> Result<(), Unreadable> {
        let mut words = vec![vec![Part::Bare("[[".into())]];
        loop {
            self.skip_lines(list);
            if self.eat_word("]]") {
                return self.phrase_from(words, list);
            }
            match self.word()? {
                Some(word) => words.push(word),
                None if self.rest.is_empty() => return Err(Unreadable::Syntax),
                None => drop(self.take(1)),
            }
        }
    }

    fn phrase(&mut self, list: &mut List) -> Result<(), Unreadable> {
        // The grammar expects an operator here. The phrase holds the real ones.
        if list.ends_with_compound() {
            list.tokens.push(Token::Operator("<"));
        }
        self.phrase_from(Vec::new(), list)
    }

    fn phrase_from(&mut self, words: Vec<RawWord>, list: &mut List) -> Result<(), Unreadable> {
        let has_spans = words.is_empty();
        let mut phrase = Phrase {
            words,
            ..Phrase::default()
        };
        loop {
            self.skip_blanks();
            if self.brace_ends_command && !list.open.is_empty() && self.starts_with_word("}") {
                list.tokens
                    .extend([Token::Phrase(phrase), Token::Operator(";")]);
                return Ok(());
            }
            let start = self.position();
            if let Some((descriptor, operator, kind)) = self.redirection() {
                let target = if matches!(operator, "<<" | "<<-") {
                    let place = (list.tokens.len(), phrase.redirects.len());
                    list.here_documents
                        .push(self.delimiter(place, operator == "<<-")?);
                    Vec::new()
                } else {
                    self.required_word()?
                };
                phrase.redirects.push(Redirect {
                    descriptor,
                    kind,
                    target,
                });
            } else if let Some(word) = self.word()? {
                phrase.words.push(word);
                if has_spans && let (Some(start), Some(end)) = (start, self.position()) {
                    phrase.spans.push(Span { start, end });
                }
            } else {
                list.tokens.push(Token::Phrase(phrase));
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

    fn open(&mut self, list: &mut List, what: Open) -> Result<(), Unreadable> {
        list.open.push(what);
        if list.open.iter().filter(|open| **open == Open::Case).count() > MAX_CASE_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.descend()
    }

    fn close(&mut self, list: &mut List, what: Open) -> Result<(), Unreadable> {
        if list.open.pop() != Some(what) {
            return Err(Unreadable::Syntax);
        }
        self.depth -= 1;
        Ok(())
    }

    pub fn descend(&mut self) -> Result<(), Unreadable> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        Ok(())
    }

    pub fn count_part(&mut self) -> Result<(), Unreadable> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(Unreadable::TooLarge);
        }
        Ok(())
    }

    fn skip_lines(&mut self, list: &mut List) {
        self.skip_blanks();
        while self.eat("\n") {
            self.here_documents(list);
            self.skip_blanks();
        }
    }
}
