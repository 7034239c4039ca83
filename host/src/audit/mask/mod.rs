//! Replacing the common shapes of keys and passwords in text.
//!
//! The log exists to show what ran, so a mask must never cover a command. It covers spaces and
//! shell operators only inside a string that is certainly data (see `quoting`). Anywhere else it
//! ends before the first of them, even if that leaves part of a secret in the log.
//!
//! This runs in every `hookbox hook` process, where compiling a regular expression would cost more
//! than the rest of the call. It is one pass that looks a bounded way around each word.

mod assignments;
mod flags;
mod http;
mod keys;
mod names;
mod quoting;
mod sql;
#[cfg(test)]
mod tests;
mod text;

use std::borrow::Cow;
use std::ops::Range;

use self::flags::PasswordFlags;
pub(super) use self::names::is_secret_name;
use self::text::{Text, count_leading};

pub(super) const MASK: &str = "[masked]";

/// `text` with each secret replaced. It is borrowed exactly when there was none.
pub(super) fn secrets(text: &str) -> Cow<'_, str> {
    let mut secrets = find(&Text::new(text.as_bytes()));
    secrets.retain(|secret| !secret.is_empty());
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut copied) = (String::new(), 0);
    for secret in secrets {
        let overlaps_previous = secret.start < copied;
        if !overlaps_previous {
            masked += &text[copied..secret.start];
            masked += MASK;
        }
        copied = copied.max(secret.end);
    }
    Cow::Owned(masked + &text[copied..])
}

/// Where the secrets are. Each range starts and ends on a character boundary.
fn find(text: &Text<'_>) -> Vec<Range<usize>> {
    let bytes = text.bytes;
    let mut flags = PasswordFlags::default();
    let (mut secrets, mut at) = (Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        if !byte.is_ascii_alphanumeric() {
            flags.see_punctuation(text, at);
            // The letter of an escape, as in `printf`, is no part of the next word.
            let is_escape = byte == b'\\' && matches!(bytes.get(at + 1), Some(b'n' | b'r' | b't'));
            at += if is_escape { 2 } else { 1 };
            continue;
        }
        let word = at..at + count_leading(&bytes[at..], |byte| byte.is_ascii_alphanumeric());
        let known = secrets.len();
        if let Some(key) = keys::well_known(bytes, word.start) {
            secrets.push(key);
        } else if let Some(password) = flags.see_word(text, word.clone()) {
            secrets.push(password);
        } else {
            secrets.extend(introduced_by(text, word.clone()));
        }
        at = match &secrets[known..] {
            [only] => only.end.max(word.end),
            // The text between several secrets may hold others.
            _ => word.end,
        };
    }
    secrets
}

/// The secrets that follow `word`, which says what they are.
fn introduced_by(text: &Text<'_>, word: Range<usize>) -> Vec<Range<usize>> {
    let is = |name: &str| text.bytes[word.clone()].eq_ignore_ascii_case(name.as_bytes());
    if text.bytes[word.end..].starts_with(b"://") {
        http::url_password(text, word.end + "://".len())
    } else if text.bytes[word.start..].starts_with(http::SLACK_WEBHOOKS) {
        Vec::from_iter(http::slack_webhook(
            text,
            word.start + http::SLACK_WEBHOOKS.len(),
        ))
    } else if is("private") {
        keys::pem_lines(text.bytes, word.end)
    } else if is("cookie") {
        http::cookies(text, word.end)
    } else if is("authorization") {
        Vec::from_iter(http::authorization(text, word.end))
    } else if is("bearer") || is("basic") {
        Vec::from_iter(http::after_scheme(text, word))
    } else {
        let value = assignments::secret_value(text, word.end);
        Vec::from_iter(value.or_else(|| sql::password(text, word)))
    }
}
