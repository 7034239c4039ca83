//! Splits text into operators, keywords and simple commands, in one pass.

use super::here_document::Pending;
use super::zsh::RepeatedBlock;
use super::{MAX_DEPTH, Part, RawWord, SimpleCommand, Token, Tokens, Unreadable};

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
    pub length: Option<u32>,
    parts: usize,
}

/// The tokens of one script or substitution so far.
#[derive(Default)]
pub(super) struct TokenList {
    pub tokens: Vec<Token>,
    pub here_documents: Vec<Pending>,
    pub open: Vec<Open>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Open {
    Subshell,
    Case,
    Block,
}

impl TokenList {
    pub fn push_words(&mut self, words: Vec<RawWord>) {
        self.tokens.push(Token::SimpleCommand(SimpleCommand {
            words,
            ..SimpleCommand::default()
        }));
    }

    pub fn ends_with_compound(&self) -> bool {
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
        let mut list = TokenList::default();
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
                Some(b'&') if self.rest.starts_with("&>") => self.simple_command(&mut list)?,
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
    fn command(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
        if let Some(keyword) = self.keyword() {
            return self.clause(keyword, list);
        }
        match self.repeat_before_block() {
            None => return self.simple_command(list),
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

    fn operator(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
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

    fn parenthesis(&mut self, list: &mut TokenList) -> Result<(), Unreadable> {
        if matches!(list.tokens.last(), Some(Token::SimpleCommand(_))) {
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

    pub fn open(&mut self, list: &mut TokenList, what: Open) -> Result<(), Unreadable> {
        list.open.push(what);
        if list.open.iter().filter(|open| **open == Open::Case).count() > MAX_CASE_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.descend()
    }

    pub fn close(&mut self, list: &mut TokenList, what: Open) -> Result<(), Unreadable> {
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

    pub fn skip_lines(&mut self, list: &mut TokenList) {
        self.skip_blanks();
        while self.eat("\n") {
            self.here_documents(list);
            self.skip_blanks();
        }
    }
}
