//! Splits a database client's input into tokens, so that comments and strings are not taken for
//! statements.

use hookbox_sdk::shell::UNKNOWN;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    /// SQL as PostgreSQL reads it.
    Sql,
    MySql,
    Sqlite,
    TransactSql,
    /// That of the MongoDB shell.
    JavaScript,
    Redis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword, a name or a number.
    Word(&'a str),
    /// A string or a quoted name, without its quotes.
    Quoted(&'a str),
    /// A line for the client itself, such as psql's `\connect shop` or sqlite3's `.open a.db`.
    ClientCommand(&'a str),
    Symbol(char),
}

impl<'a> Token<'a> {
    /// Whether it is one of `keywords`, in any case.
    pub fn is_any(self, keywords: &[&str]) -> bool {
        matches!(self, Self::Word(word) if keywords.iter().any(|it| it.eq_ignore_ascii_case(word)))
    }

    pub fn is(self, keyword: &str) -> bool {
        self.is_any(&[keyword])
    }

    pub fn name(self) -> Option<&'a str> {
        match self {
            Self::Word(name) | Self::Quoted(name) => Some(name),
            Self::ClientCommand(_) | Self::Symbol(_) => None,
        }
    }
}

pub(super) fn tokenize(mut text: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        if let Some(rest) = after_comment(text, language) {
            text = rest;
            continue;
        }
        let starts_statement = matches!(
            tokens.last(),
            None | Some(Token::Symbol(';') | Token::ClientCommand(_))
        );
        let Some((token, rest)) = next_token(text, language, starts_statement) else {
            return tokens;
        };
        tokens.push(token);
        text = rest;
    }
}

fn after_comment(text: &str, language: Language) -> Option<&str> {
    let end = match (text.as_bytes(), language) {
        ([b'/', b'*', ..], _) => "*/",
        ([b'/', b'/', ..], Language::JavaScript) | ([b'#', ..], Language::MySql) => "\n",
        ([b'-', b'-', ..], _) if language != Language::JavaScript => "\n",
        _ => return None,
    };
    Some(split_at_end(text, end).1)
}

fn next_token(text: &str, language: Language, starts_statement: bool) -> Option<(Token<'_>, &str)> {
    let first = text.chars().next()?;
    let after_first = &text[first.len_utf8()..];
    let is_dot_command = first == '.' && language == Language::Sqlite && starts_statement;
    if is_dot_command || first == '\\' && language == Language::Sql {
        let (line, rest) = split_at_end(text, "\n");
        return Some((Token::ClientCommand(line), rest));
    }
    let (contents, rest) = match first {
        '\'' | '"' | '`' => {
            let has_escapes = matches!(language, Language::MySql | Language::JavaScript);
            quoted(after_first, first, has_escapes)
        }
        // PostgreSQL's string with escapes.
        'E' | 'e' if after_first.starts_with('\'') => quoted(&after_first[1..], '\'', true),
        '[' if language == Language::TransactSql => split_at_end(after_first, "]"),
        '$' if language == Language::Sql => match dollar_quote(text) {
            Some(quote) => split_at_end(&text[quote.len()..], quote),
            None => return Some((Token::Symbol('$'), after_first)),
        },
        _ if is_word_character(first) => {
            let length = text.find(|it| !is_word_character(it));
            let (word, rest) = text.split_at(length.unwrap_or(text.len()));
            return Some((Token::Word(word), rest));
        }
        _ => return Some((Token::Symbol(first), after_first)),
    };
    Some((Token::Quoted(contents), rest))
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == UNKNOWN
}

/// The text before the closing `quote`, and the text after it. A doubled quote needs no care: it
/// reads as two strings in a row.
fn quoted(text: &str, quote: char, has_escapes: bool) -> (&str, &str) {
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return (&text[..index], &text[index + 1..]);
        } else if character == '\\' && has_escapes {
            characters.next();
        }
    }
    (text, "")
}

/// PostgreSQL's `$$` or `$tag$`, if the text starts with one.
fn dollar_quote(text: &str) -> Option<&str> {
    let after_tag = text[1..].trim_start_matches(is_word_character);
    let rest = after_tag.strip_prefix('$')?;
    Some(&text[..text.len() - rest.len()])
}

fn split_at_end<'a>(text: &'a str, end: &str) -> (&'a str, &'a str) {
    text.split_once(end).unwrap_or((text, ""))
}
