//! Finding the command patterns that no single command can match.
//!
//! Each error is the rest of a sentence that starts by quoting the pattern.

use super::patterns::{self, USE_A_LIST, is_curly_quote};

/// `allows` says that it is the pattern of an `allow` rule.
pub(super) fn check(pattern: &str, allows: bool) -> Result<(), String> {
    let words = split(pattern.trim_ascii())?;
    let program = words.first().map_or("", String::as_str);
    patterns::not_blank(program)?;
    check_program(program, allows)?;
    words.iter().try_for_each(|word| check_word(word))?;
    // Other programs do have operands such as `test:*`.
    let subcommand = words.get(1).filter(|_| program == "git");
    if program.ends_with(":*") || subcommand.is_some_and(|it| it.ends_with(":*")) {
        return Err("has Claude Code's `:*`, but more words may always follow: remove it".into());
    }
    let mut globs = words.iter().filter(|it| !matches!(it.as_str(), "[" | "[["));
    globs.try_for_each(|word| patterns::glob(word))
}

/// The words, without their quotes. What a shell would act on is refused unless it is quoted.
fn split(pattern: &str) -> Result<Vec<String>, String> {
    if pattern.contains('\n') {
        return Err(format!("has several lines: {USE_A_LIST}"));
    }
    patterns::visible(pattern)?;
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (Some(_), _) => word.get_or_insert_default().push(character),
            (None, '\'' | '"') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, ' ') => words.extend(word.take()),
            (None, _) => {
                let word = word.get_or_insert_default();
                check_unquoted(word, character, characters.peek().copied())?;
                word.push(character);
            }
        }
    }
    if quote.is_some() {
        return Err("has a quote that is not closed: close it".into());
    }
    words.extend(word);
    Ok(words)
}

/// `before` is the part of its word that comes before `character`.
fn check_unquoted(before: &str, character: char, next: Option<char>) -> Result<(), String> {
    let ends_word = matches!(next, None | Some(' '));
    let starts_name = next.is_some_and(|it| it.is_ascii_alphabetic() || matches!(it, '_' | '{'));
    Err(match character {
        '|' | '&' | ';' => format!(
            "has `{character}`, but each command of a pipeline or a list is matched by itself: \
             name one, or {USE_A_LIST}"
        ),
        '<' | '>' => "has a redirection, which is no part of a command: use `read` or `write` for \
                      its file"
            .into(),
        '(' | ')' | '`' => format!(
            "has `{character}`, but a pattern is only a program and its words, as in \"git push\": \
             remove it, or put its word in quotes"
        ),
        '#' if before.is_empty() && ends_word => {
            "has a comment inside its quotes: move it after them".into()
        }
        '$' if starts_name => {
            "has a variable, which is not expanded: write its value, or `*`".into()
        }
        '$' if next.is_none() => patterns::not_a_regex(),
        '^' if before.is_empty() => patterns::not_a_regex(),
        ',' if ends_word => format!("is read as one command: {USE_A_LIST}"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' if matches!(before, "" | "-") => {
            format!("has the dash `{character}` where a flag has hyphens: type `-` or `--`")
        }
        _ if is_curly_quote(character) && (before.is_empty() || ends_word) => {
            "has curly quotes: type straight ones".into()
        }
        _ if character.is_whitespace() => {
            let code = u32::from(character);
            format!("has an unusual space (U+{code:04X}): type it again")
        }
        _ => return Ok(()),
    })
}

fn check_word(word: &str) -> Result<(), String> {
    if word.starts_with('{') && (word.starts_with("{-") || word.contains(",-")) {
        Err(format!(
            "has flags in braces, where they are read as an operand: {USE_A_LIST}"
        ))
    } else if word.contains(".*--") || word.starts_with("-.*") {
        Err(patterns::not_a_regex())
    } else if matches!(word, "..." | "…") {
        Err(format!(
            "has `{word}`, but more words may always follow: remove it"
        ))
    } else {
        Ok(())
    }
}

fn check_program(program: &str, allows: bool) -> Result<(), String> {
    let problem = if program.starts_with('-') {
        "starts with a flag: write the program first, or `*` for any"
    } else if program.contains('=') {
        "starts with a variable: name the command alone, and add `when = { env = { NAME = \"value\" } }`"
    } else if program.starts_with('!') {
        "starts with `!`, which does not negate: narrow the pattern, or use `unless`"
    } else if program == "$" {
        "starts with a shell's prompt: remove the `$`"
    } else if program.contains('\\') || program.ends_with('/') {
        "does not start with a program's name: write that alone, without its directory"
    } else if allows && program.contains('/') {
        "has a directory, and `allow` never applies to a program with one: write its name alone"
    } else {
        return Ok(());
    };
    Err(problem.into())
}
