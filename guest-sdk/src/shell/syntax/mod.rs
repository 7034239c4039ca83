//! From text to a syntax tree.
//!
//! The grammar is brush-parser's. Its tokenizer is not used: it recurses without a bound, ends a
//! `$(` at the first pattern of a `case`, and scrambles a `${name}` that follows `<<EOF` on its
//! line. Our lexer makes one token of each simple command and refuses what would take the grammar
//! exponential time.

mod cursor;
mod here_document;
mod keywords;
mod lexer;
mod quoting;
mod simple_command;
mod words;
mod zsh;

use std::rc::Rc;

use brush_parser::{ParserOptions, SourceSpan, ast};

pub(super) use quoting::unescape;

use super::Unreadable;

/// How deep commands, substitutions and shells may nest, all counted together.
pub(super) const MAX_DEPTH: usize = 48;

/// The tokens of a script, or of one substitution in it.
#[derive(Debug, Default)]
pub(super) struct Tokens(Vec<Token>);

#[derive(Debug)]
enum Token {
    Operator(&'static str),
    Keyword(&'static str),
    /// A simple command, or the words of a `for` or a `case`.
    SimpleCommand(SimpleCommand),
}

/// Words and redirections that no operator separates.
#[derive(Debug, Default)]
pub(super) struct SimpleCommand {
    pub words: Vec<RawWord>,
    /// Where each word stands. Empty unless the simple command is in the call's own text.
    pub spans: Vec<Span>,
    pub redirects: Vec<Redirect>,
}

/// A range of bytes in the call's text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Debug)]
pub(super) struct Redirect {
    /// The descriptor, where it is not the operator's own.
    pub descriptor: Option<u32>,
    pub kind: RedirectKind,
    pub target: RawWord,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RedirectKind {
    Read,
    Write,
    /// zsh's `>!`, which bash would take for a file named `!`.
    ZshWrite,
    ReadWrite,
    /// `<&`
    CopyInput,
    /// `>&`, whose target may also be a file.
    CopyOutput,
    /// A here-string or a here-document.
    Text,
}

/// A word before it is expanded.
pub(super) type RawWord = Vec<Part>;

#[derive(Debug)]
pub(super) enum Part {
    Bare(String),
    Quoted(String),
    /// An unquoted `{`, `,` or `}`.
    Brace(char),
    Expansion {
        quoted: bool,
        of: Box<Expansion>,
    },
    /// The `(a b)` of an assignment.
    Array(Vec<RawWord>),
}

#[derive(Debug)]
pub(super) enum Expansion {
    Variable {
        name: String,
        subscript: RawWord,
        modifier: Modifier,
        operand: RawWord,
    },
    /// `$(...)`
    Output(Rc<Tokens>),
    /// Like the shell, we parse what is between backquotes only when it runs.
    Backquoted(String),
    /// The body of a here-document whose delimiter is not quoted.
    Document(String),
    /// `$((...))` or `{1..9}`: only the substitutions inside matter.
    Computed(String),
    /// `<(...)`
    PipeFrom(Rc<Tokens>),
    /// `>(...)`
    PipeTo(Rc<Tokens>),
}

/// What `${name...}` does with the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Modifier {
    None,
    /// `:?`
    Required,
    /// `:-`
    Default,
    /// `:=`
    AssignDefault,
    /// `:+`
    Alternative,
    /// zsh's `:h`
    Directory,
    Other,
}

impl Tokens {
    /// `depth` is how deep the text itself is nested: 0 for the call's own text.
    pub fn of(text: &str, depth: usize) -> Result<Self, Unreadable> {
        match lexer::Lexer::new(text, depth).list(false) {
            Err(Unreadable::Syntax) if text.contains(" }") => {
                let mut lexer = lexer::Lexer::new(text, depth);
                lexer.brace_ends_command = true;
                lexer.list(false)
            }
            tokens => tokens,
        }
    }

    /// The simple command, if the tokens are one simple command and so need no grammar.
    pub fn only_simple_command(&self) -> Option<&SimpleCommand> {
        match self.0.as_slice() {
            [Token::SimpleCommand(simple)]
            | [Token::SimpleCommand(simple), Token::Operator("\n")] => Some(simple),
            _ => None,
        }
    }

    /// What parsing them costs, in bytes.
    pub fn weight(&self) -> usize {
        self.0.len() * 64
    }

    /// Each word of the tree stands for a simple command: see [`Self::simple_command`].
    pub fn parse(&self) -> Result<ast::Program, Unreadable> {
        use brush_parser::Token::{Operator, Word};
        let nowhere = SourceSpan::default();
        let tokens: Vec<_> = self
            .0
            .iter()
            .enumerate()
            .map(|(index, token)| match *token {
                Token::Operator(text) => Operator(text.to_owned(), nowhere.clone()),
                Token::Keyword(text) => Word(text.to_owned(), nowhere.clone()),
                // With the sign it is neither an assignment nor a descriptor.
                Token::SimpleCommand(_) => {
                    Word(["+", &index.to_string()].concat(), nowhere.clone())
                }
            })
            .collect();
        brush_parser::parse_tokens(&tokens, &ParserOptions::default())
            .map_err(|_| Unreadable::Syntax)
    }

    /// What a word of the tree stands for.
    pub fn simple_command(&self, word: &str) -> Result<&SimpleCommand, Unreadable> {
        match word.parse().ok().and_then(|index: usize| self.0.get(index)) {
            Some(Token::SimpleCommand(simple)) => Ok(simple),
            _ => Err(Unreadable::Syntax),
        }
    }
}

/// The parts of text that is expanded as if in double quotes, but in which a `"` is not special.
pub(super) fn document(text: &str, depth: usize) -> Result<RawWord, Unreadable> {
    let mut parts = Vec::new();
    lexer::Lexer::new(text, depth).quoted(None, &mut parts)?;
    Ok(parts)
}

/// The length of the variable's name with which `text` starts.
pub(super) fn name_length(text: &str) -> usize {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return 0;
    }
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}

/// The name that a word such as `name=value`, `name+=value` or `name[i]=value` assigns to.
pub(super) fn assigned_name(word: &[Part]) -> Option<&str> {
    let Some(Part::Bare(first)) = word.first() else {
        return None;
    };
    let (name, rest) = first.split_at(name_length(first));
    let closes_subscript = |part: &Part| matches!(part, Part::Bare(text) if text.contains("]="));
    let assigns = rest.starts_with('=')
        || rest.starts_with("+=")
        || rest.starts_with('[') && word.iter().any(closes_subscript);
    (assigns && !name.is_empty()).then_some(name)
}
