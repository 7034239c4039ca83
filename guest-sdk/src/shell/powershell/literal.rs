//! PowerShell text that is nothing but commands and their words.

/// Whether `text` has only words, simple quotes, and `|`, `;` and `&&` between its commands.
///
/// Quotes may hold no more than a bare word may, and spaces: Windows hands the arguments of a
/// program such as `npm.cmd` to cmd, which would take a `|` in them for a pipe.
pub(super) fn is_literal(text: &str) -> bool {
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            // Two quotes in a row stand for one in the word.
            (Some(open), _) if character == open && characters.peek() != Some(&open) => {
                quote = None
            }
            (None, '|' | ';' | '\n') => {}
            (None, '&') if characters.next() == Some('&') => {}
            _ if character.is_ascii_alphanumeric() || " _-./\\:=,+*?~".contains(character) => {}
            _ => return false,
        }
    }
    // These are statements, and so are not listed as commands.
    let is_keyword = |word: &str| {
        ["using", "exit", "return", "throw"]
            .iter()
            .any(|it| word.eq_ignore_ascii_case(it))
    };
    let mut commands = text.split(['|', ';', '\n', '&']);
    !commands.any(|it| it.split_whitespace().next().is_some_and(is_keyword))
}
