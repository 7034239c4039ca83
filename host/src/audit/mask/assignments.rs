//! Values that follow a secret's name: `NAME=value`, `"name": "value"` and `--name value`.

use std::ops::Range;

use super::names::{self, MAX_NAME_BYTES, Secrecy};
use super::text::{Text, is_one_of, is_ordinary_number, looks_random};

/// Where the value of a name starts.
pub(super) struct Assignment {
    pub start: usize,
    pub quote: Option<u8>,
    /// It is written as in a shell. Other forms also occur in code (`token = next`) and in prose.
    is_shell_form: bool,
}

/// The value of the name that ends at `name_end`, if the name says that it is secret.
pub(super) fn secret_value(text: &Text<'_>, name_end: usize) -> Option<Range<usize>> {
    if !b"=:\"'\\ \t".contains(text.bytes.get(name_end)?) {
        return None;
    }
    let name = name_before(text.bytes, name_end);
    let assignment = assignment(text, name_end).or_else(|| flag_argument(text, name, name_end))?;
    let secrecy = names::secrecy(name)?;
    let value = text.peek_literal(assignment.start);
    let is_path_or_flag = value.first().is_some_and(|first| b"-./~".contains(first));
    let is_setting = is_one_of(value, &["true", "false", "null", "none"]);
    let is_given = assignment.quote.is_some()
        || assignment.is_shell_form && value.len() >= 4 && !is_path_or_flag && !is_setting;
    let is_secret = match secrecy {
        Secrecy::Certain => is_given || looks_random(value, 8),
        Secrecy::Likely if is_path_or_flag || is_ordinary_number(value) => false,
        Secrecy::Likely => is_given || looks_random(value, 8),
        Secrecy::Possible => looks_random(value, 7) && !is_path_or_flag && !value.contains(&b'.'),
    };
    is_secret.then(|| text.value(assignment.start, assignment.quote))
}

/// What follows a name that is given a value with `=` or `:`.
pub(super) fn assignment(text: &Text<'_>, name_end: usize) -> Option<Assignment> {
    let (_, after_name) = text.skip_quote(name_end);
    let sign = text.skip_spaces(after_name);
    let after_sign = match text.bytes[sign..] {
        [b':', b'=', ..] | [b'=', b'>', ..] if sign > name_end => sign + 2,
        [b'=' | b':', ..] => sign + 1,
        _ => return None,
    };
    let is_shell_form = sign == name_end && text.bytes[sign] == b'=';
    // In `TOKEN= make`, what follows the space is a command.
    let value = if sign == after_name && text.bytes[sign] == b'=' {
        after_sign
    } else {
        text.skip_spaces(after_sign)
    };
    let (quote, start) = text.skip_quote(value);
    Some(Assignment {
        start,
        quote,
        is_shell_form,
    })
}

/// The argument after `--name`, or after a setting's name as in `aws configure set a_secret value`.
fn flag_argument(text: &Text<'_>, name: &[u8], name_end: usize) -> Option<Assignment> {
    let is_flag = name.starts_with(b"-");
    let is_setting = text.bytes[..name_end - name.len()].ends_with(b" set ");
    let value = text.skip_spaces(name_end);
    let (quote, start) = text.skip_quote(value);
    ((is_flag || is_setting) && value > name_end).then_some(Assignment {
        start,
        quote,
        is_shell_form: is_flag,
    })
}

fn name_before(text: &[u8], end: usize) -> &[u8] {
    let before = &text[end.saturating_sub(MAX_NAME_BYTES)..end];
    let is_outside = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte);
    let start = before.iter().rposition(is_outside).map_or(0, |at| at + 1);
    match before[..start].last() {
        // The first letter belongs to an escape, as in `printf`.
        Some(b'\\') => &before[start + 1..],
        _ => &before[start..],
    }
}
