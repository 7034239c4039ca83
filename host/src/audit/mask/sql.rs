//! Passwords in SQL: `CREATE USER a PASSWORD '...'` and `IDENTIFIED BY '...'`.

use std::ops::Range;

use super::text::{LOOKAHEAD_BYTES, Text, is_one_of};

/// The string after `word`, if that is the keyword before an account's password.
pub(super) fn password(text: &Text<'_>, word: Range<usize>) -> Option<Range<usize>> {
    // Without a word of its statement before it, the keyword may be prose or a search pattern.
    let earlier_words: &[&str] = match &text.bytes[word.clone()] {
        keyword if is_one_of(keyword, &["password"]) => &["alter", "create"],
        keyword if is_one_of(keyword, &["by"]) => &["identified"],
        _ => return None,
    };
    let value = text.skip_spaces(word.end);
    let (quote, start) = text.skip_quote(value);
    let before = &text.bytes[word.start.saturating_sub(LOOKAHEAD_BYTES)..word.start];
    let statement = before.rsplit(|byte| b";&|".contains(byte)).next()?;
    let mut words = statement.split(|byte| !byte.is_ascii_alphanumeric());
    let is_password = value > word.end
        && quote == Some(b'\'')
        && words.any(|word| is_one_of(word, earlier_words));
    is_password.then(|| text.value(start, quote))
}
