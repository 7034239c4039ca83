//! The statements in a client's input that lose data, or that change the database in use.

use hookbox_sdk::shell::UNKNOWN;

use super::Rule;
use super::table::DROPS;
use super::tokens::Token::{self, ClientCommand, Quoted, Symbol, Word};
use super::tokens::{Language, tokenize};

/// What `ALTER TABLE ... DROP` can remove without losing data.
const NOT_COLUMNS: &[&str] = &[
    "CONSTRAINT",
    "NOT",
    "DEFAULT",
    "INDEX",
    "KEY",
    "PRIMARY",
    "FOREIGN",
    "CHECK",
    "IDENTITY",
    "EXPRESSION",
];

/// How many `DELETE` and `UPDATE` clauses of one `WITH` are checked. Each check reads the rest of
/// the statement. Any further clause counts as one without `WHERE`.
const MAX_CLAUSES: usize = 32;

pub(super) enum Statement<'a> {
    /// The statements that follow work on this database.
    Use(&'a str),
    Loss {
        rule: Rule,
        /// What it does, in words that follow "would".
        effect: &'static str,
        /// The database, if the statement names one.
        database: Option<&'a str>,
    },
}

pub(super) fn read(text: &str, language: Language) -> Vec<Statement<'_>> {
    match language {
        Language::Redis => text.lines().filter_map(redis).collect(),
        Language::JavaScript => {
            let tokens = tokenize(text, language);
            let starts = 0..tokens.len();
            starts.filter_map(|at| mongodb(&tokens[at..])).collect()
        }
        _ => split_sql(&tokenize(text, language), language)
            .into_iter()
            .filter_map(|statement| sql(statement, language))
            .collect(),
    }
}

fn loss<'a>(rule: Rule, effect: &'static str) -> Statement<'a> {
    Statement::Loss {
        rule,
        effect,
        database: None,
    }
}

fn redis(line: &str) -> Option<Statement<'_>> {
    let command = Word(line.split_whitespace().next()?);
    command
        .is_any(&["FLUSHALL", "FLUSHDB"])
        .then(|| loss(Rule::Drop, DROPS))
}

/// The call that starts at the first of `tokens`.
fn mongodb<'a>(tokens: &[Token<'a>]) -> Option<Statement<'a>> {
    let effect = match tokens {
        [Word("use"), Word(name), ..]
        | [
            Word("use" | "getSiblingDB" | "getDB"),
            Symbol('('),
            Quoted(name),
            ..,
        ] => {
            return Some(Statement::Use(name));
        }
        [Word("dropDatabase"), Symbol('(' | ':'), ..] => return Some(loss(Rule::Drop, DROPS)),
        [Symbol('.'), Word("drop"), Symbol('('), ..] => "drop a collection, with its documents",
        [
            Word("deleteMany" | "remove"),
            Symbol('('),
            Symbol('{'),
            Symbol('}'),
            ..,
        ]
        | [Word("deleteMany"), Symbol('('), Symbol(')'), ..] => {
            "delete every document of a collection"
        }
        _ => return None,
    };
    Some(loss(Rule::DestructiveStatement, effect))
}

fn split_sql<'t, 'a>(tokens: &'t [Token<'a>], language: Language) -> Vec<&'t [Token<'a>]> {
    let mut statements = Vec::new();
    let mut start = 0;
    // The body of a trigger or a procedure is only stored, so it stays in its `CREATE` statement.
    let mut in_body = false;
    for (index, token) in tokens.iter().enumerate() {
        if token.is("BEGIN") && tokens[start].is("CREATE") {
            in_body = true;
        } else if token.is("END") {
            in_body = false;
        }
        let starts_anew = match tokens[..index].last() {
            _ if in_body => false,
            Some(Symbol(';') | ClientCommand(_)) => true,
            Some(previous) if language == Language::TransactSql => {
                starts_without_semicolon(*previous, &tokens[index..])
            }
            _ => matches!(token, ClientCommand(_)),
        };
        if starts_anew {
            statements.push(&tokens[start..index]);
            start = index;
        }
    }
    statements.push(&tokens[start..]);
    statements
}

/// SQL Server needs no semicolon between statements.
fn starts_without_semicolon(previous: Token<'_>, tokens: &[Token<'_>]) -> bool {
    let continues = matches!(previous, Symbol('(' | ','))
        || previous.is_any(&[
            "ON", "FOR", "AFTER", "OF", "THEN", "AS", "GRANT", "DENY", "REVOKE",
        ]);
    let is_statement = match tokens {
        [first, second, ..] if first.is("DROP") => second.is_any(&["TABLE", "DATABASE"]),
        [first, ..] => first.is_any(&[
            "SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "ALTER", "USE",
        ]),
        [] => false,
    };
    previous.is("GO") || is_statement && !continues
}

fn sql<'a>(tokens: &[Token<'a>], language: Language) -> Option<Statement<'a>> {
    let (first, rest) = tokens.split_first()?;
    let keyword = match first {
        ClientCommand(line) => return client_command(line),
        Word(word) => word.to_ascii_uppercase(),
        _ => return None,
    };
    let effect = match keyword.as_str() {
        "USE" => return Some(Statement::Use(rest.first()?.name()?)),
        "DROP" if is_harmless_drop(rest) => return None,
        "DROP" => "run a `DROP` statement, which deletes what it names and any data in it",
        "TRUNCATE" => "run a `TRUNCATE` statement, which deletes every row of a table",
        "ALTER" if drops_column(rest) => "drop a column, with the data in it",
        "DELETE" if lacks_where(rest) => "run a `DELETE` without `WHERE`, which deletes every row",
        "UPDATE" if lacks_where(rest) => "run an `UPDATE` without `WHERE`, which changes every row",
        "WITH" if has_clause_without_where(rest) => "change or delete every row of a table",
        // `EXPLAIN ANALYZE` runs the statement that it explains.
        "EXPLAIN" if rest.iter().take(4).any(|it| it.is("ANALYZE")) => {
            let start = rest
                .iter()
                .position(|it| it.is_any(&["DELETE", "UPDATE"]))?;
            let is_query = rest[..start]
                .iter()
                .any(|it| it.is_any(&["SELECT", "INSERT"]));
            return sql(&rest[start..], language).filter(|_| !is_query);
        }
        _ => return None,
    };
    Some(Statement::Loss {
        rule: Rule::DestructiveStatement,
        effect,
        database: named_database(rest, language),
    })
}

fn client_command(line: &str) -> Option<Statement<'_>> {
    let mut words = line.split_whitespace();
    let changes_database = matches!(words.next()?, r"\c" | r"\connect" | ".open");
    let name = words.find(|word| !word.starts_with('-'))?;
    changes_database.then(|| Statement::Use(name.trim_matches(['\'', '"', ';'])))
}

/// An index can be built again, and a temporary table belongs to this connection.
fn is_harmless_drop(rest: &[Token<'_>]) -> bool {
    rest.first()
        .is_none_or(|it| it.is_any(&["INDEX", "TEMPORARY"]))
        || rest.contains(&Symbol('#'))
}

/// The word `COLUMN` is optional in PostgreSQL, MySQL and SQLite.
fn drops_column(rest: &[Token<'_>]) -> bool {
    rest.first().is_some_and(|it| it.is("TABLE"))
        && rest
            .windows(2)
            .any(|pair| pair[0].is("DROP") && !pair[1].is_any(NOT_COLUMNS))
}

/// Whether what follows `DELETE` or `UPDATE` has no `WHERE` of its own. A subquery's does not count.
fn lacks_where(rest: &[Token<'_>]) -> bool {
    let mut depth = 0_usize;
    for pair in rest.windows(2) {
        match pair[1] {
            Symbol('(') => depth += 1,
            Symbol(')') if depth == 0 => break,
            Symbol(')') => depth -= 1,
            token if depth == 0 && (token.is("WHERE") || may_be_clause(pair[0], token)) => {
                return false;
            }
            _ => {}
        }
    }
    true
}

/// Whether `token` is a shell variable that stands where a `WHERE` clause could.
fn may_be_clause(previous: Token<'_>, token: Token<'_>) -> bool {
    matches!(token, Word(word) if word.starts_with(UNKNOWN))
        && previous.name().is_some()
        && !previous.is_any(&["FROM", "SET"])
}

fn has_clause_without_where(rest: &[Token<'_>]) -> bool {
    let starts_clause = |&index: &usize| {
        matches!(rest[index - 1], Symbol('(' | ')')) && rest[index].is_any(&["DELETE", "UPDATE"])
    };
    (1..rest.len())
        .filter(starts_clause)
        .enumerate()
        .any(|(count, index)| count >= MAX_CLAUSES || lacks_where(&rest[index + 1..]))
}

/// The name in `DROP DATABASE name`, or the database that the full name of each table starts with.
fn named_database<'a>(rest: &[Token<'a>], language: Language) -> Option<&'a str> {
    let is_mysql = language == Language::MySql;
    let kind = rest.first()?;
    let keywords = ["DATABASE", "SCHEMA", "TABLE", "FROM", "IF", "EXISTS"];
    let start = rest.iter().position(|token| !token.is_any(&keywords))?;
    let database = |item: &[Token<'a>]| match item {
        [name, ..] if kind.is("DATABASE") || is_mysql && kind.is("SCHEMA") => name.name(),
        [name, Symbol('.'), _, Symbol('.'), ..] => name.name(),
        [name, Symbol('.'), ..] if is_mysql => name.name(),
        _ => None,
    };
    let first = database(&rest[start..])?;
    // In `ALTER` and `UPDATE`, commas separate changes and not tables.
    let is_list = !rest.iter().any(|it| it.is_any(&["DROP", "SET"]));
    let mut items = rest[start..].split(|it| *it == Symbol(','));
    (!is_list || items.all(|it| database(it) == Some(first))).then_some(first)
}
