//! Reads the text of Windows' `cmd` into PowerShell's tree.
//!
//! A built-in becomes the cmdlet that does the same, so that policies need to know only one set of
//! names, and `%NAME%` becomes `$env:NAME`.

mod builtins;
mod statements;
mod words;

use super::Word;
use super::interpreters::Source;
use super::powershell::syntax::{Expression, Parsed, ScriptBlock};

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    /// How many parentheses are open. Outside them, `)` is an ordinary character.
    open_groups: usize,
    /// The letters that the `for` loops around this place use as variables.
    loop_variables: Vec<char>,
    nodes: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            depth,
            open_groups: 0,
            loop_variables: Vec::new(),
            nodes: 0,
        }
    }
}

/// Gives the statements before the first error, and that error.
pub(super) fn parse(text: &str, depth: usize) -> (ScriptBlock, Parsed) {
    let mut script = ScriptBlock::default();
    let parsed = Parser::new(text, depth).lines(&mut script.statements);
    (script, parsed)
}

/// Splits a program's command line, in which `&`, `|` and `>` mean nothing.
pub(super) fn arguments(text: &str) -> Parsed<Vec<Expression>> {
    let mut parser = Parser::new(text.trim_start(), 0);
    let mut arguments = Vec::new();
    while !parser.rest.is_empty() {
        arguments.push(parser.word_until(char::is_whitespace)?);
        parser.rest = parser.rest.trim_start();
    }
    Ok(arguments)
}

/// Where `cmd` with these arguments gets its text.
pub(super) fn source(args: &[Word]) -> Source {
    for (index, arg) in args.iter().enumerate() {
        // Git Bash turns `//c` into `/c`.
        let Some(option) = arg.as_str().strip_prefix('/') else {
            continue;
        };
        let option = option.trim_start_matches('/');
        if option == "?" {
            return Source::Elsewhere;
        }
        if let Some(attached) = option.strip_prefix(['c', 'C', 'k', 'K', 'r', 'R']) {
            let first = Some(arg.with_text(attached)).filter(|it| it != "");
            let words: Vec<_> = first.iter().chain(&args[index + 1..]).cloned().collect();
            return Source::Inline(command_line(&words));
        }
    }
    Source::Stdin
}

/// The caller puts quotes around each word that has spaces. If the line then starts with a quote,
/// `cmd` takes off that one and the last, unless they hold the path of a program.
fn command_line(words: &[Word]) -> Word {
    let quoted = |word: &Word| match word.as_str() {
        text if text.is_empty() || text.contains(' ') && !text.contains('"') => {
            word.with_text(&format!("\"{text}\""))
        }
        _ => word.clone(),
    };
    let line = Word::join(&words.iter().map(quoted).collect::<Vec<_>>(), " ");
    let Some((inner, after)) = line
        .as_str()
        .strip_prefix('"')
        .and_then(|it| it.rsplit_once('"'))
    else {
        return line;
    };
    let first_word = inner.split([' ', '"']).next().unwrap_or_default();
    let is_wholly_quoted = after.is_empty() && !inner.contains('"');
    if first_word.contains(['\\', '%']) && !is_wholly_quoted {
        return line;
    }
    line.with_text(&[inner, after].concat())
}
