//! Secrets in URLs and in HTTP headers.

use std::ops::Range;

use super::assignments::assignment;
use super::text::{Text, count_leading, is_one_of, looks_random};

/// After these, even a plain word is taken for credentials.
const SCHEMES: &[&str] = &[
    "apikey", "api-key", "basic", "bearer", "bot", "key", "token",
];

pub(super) const SLACK_WEBHOOKS: &[u8] = b"hooks.slack.com/";

/// The last part of the path that follows [`SLACK_WEBHOOKS`] at `start`.
pub(super) fn slack_webhook(text: &Text<'_>, start: usize) -> Option<Range<usize>> {
    let ahead = text.ahead(start);
    let path = &ahead[..count_leading(ahead, |byte| byte.is_ascii_alphanumeric() || byte == b'/')];
    let last = path.iter().rposition(|&byte| byte == b'/')? + 1;
    looks_random(&path[last..], 24).then_some(start + last..start + path.len())
}

/// The password in `user:password@host`, or the token in `token@host`, at `start`.
pub(super) fn url_password(text: &Text<'_>, start: usize) -> Vec<Range<usize>> {
    let Some(password) = find_url_password(text, start) else {
        return Vec::new();
    };
    let bytes = &text.bytes[password.clone()];
    if is_variable(bytes) {
        return Vec::new();
    }
    let string = text.data_string(password.start);
    if string.is_some_and(|string| password.end <= string.end) {
        return vec![password];
    }
    // Here a shell may act on an operator, so it stays. What follows the last `&` runs into
    // `@host`, which makes it no program's name.
    let literal_from = |start: usize| {
        let dollars = count_leading(&text.bytes[start..password.end], |byte| byte == b'$');
        start + dollars..text.literal(start + dollars).end.min(password.end)
    };
    let mut parts = vec![literal_from(password.start)];
    if let Some(ampersand) = bytes.iter().rposition(|&byte| byte == b'&') {
        let last = literal_from(password.start + ampersand + 1);
        if last.end == password.end && !text.bytes[last.clone()].contains(&b'/') {
            parts.push(last);
        }
    }
    parts
}

fn find_url_password(text: &Text<'_>, start: usize) -> Option<Range<usize>> {
    let ahead = text.ahead(start);
    let url = &ahead[..count_leading(ahead, |byte| byte > b' ' && !b"\"'`\\".contains(&byte))];
    let user = &url[..count_leading(url, |byte| !b":/?#".contains(&byte))];
    if url.get(user.len()) != Some(&b':') {
        let token = &user[..user.iter().position(|&byte| byte == b'@')?];
        return looks_random(token, 20).then_some(start..start + token.len());
    }
    let rest = &url[user.len() + 1..];
    let first_at = rest.iter().position(|&byte| byte == b'@')?;
    // In `host:8080/a@b`, `host:$PORT/a@b` and `[::1]/a@b`, the `@` is in the path.
    let digits = count_leading(rest, |byte| byte.is_ascii_digit());
    let before_path = &rest[..count_leading(rest, |byte| byte != b'/')];
    let is_port = b"/?#;|)".contains(&rest[digits]) && digits > 0 || is_variable(before_path);
    if is_port || user.starts_with(b"[") || rest[first_at..].starts_with(b"@sha256:") {
        return None;
    }
    let host_end = first_at + count_leading(&rest[first_at..], |byte| !b"/?,;|".contains(&byte));
    let length = rest[..host_end].iter().rposition(|&byte| byte == b'@')?;
    let password = start + user.len() + 1;
    Some(password..password + length)
}

/// `$NAME`, `${...}` or `$(...)`.
fn is_variable(text: &[u8]) -> bool {
    let in_name = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
    match text {
        [b'$', b'{' | b'(', ..] => true,
        [b'$', name @ ..] => name.iter().all(in_name),
        _ => false,
    }
}

/// The credentials of an `Authorization` header, with any scheme or none.
pub(super) fn authorization(text: &Text<'_>, name_end: usize) -> Option<Range<usize>> {
    let start = assignment(text, name_end)?.start;
    let first = text.peek_literal(start);
    let first_end = start + first.len();
    let second_start = text.skip_spaces(first_end);
    // In `AUTHORIZATION=token make`, what follows the space is a command.
    let may_have_scheme = text.bytes[start - 1] != b'=' && second_start > first_end;
    if may_have_scheme && !first.is_empty() {
        let second = text.peek_literal(second_start);
        if is_one_of(first, SCHEMES) || first.len() <= 16 && looks_random(second, 8) {
            return Some(text.literal(second_start));
        }
    }
    looks_random(first, 8).then(|| text.literal(start))
}

/// The credentials after `Bearer` or `Basic`, where no header's name precedes them.
pub(super) fn after_scheme(text: &Text<'_>, scheme: Range<usize>) -> Option<Range<usize>> {
    // In `AUTH=basic python3.12`, what follows the space is a command.
    let is_assigned = text.bytes[..scheme.start].ends_with(b"=");
    if is_assigned || text.bytes.get(scheme.end) != Some(&b' ') {
        return None;
    }
    let start = scheme.end + 1;
    looks_random(text.peek_literal(start), 8).then(|| text.literal(start))
}

/// The values in a `Cookie` header that look random.
pub(super) fn cookies(text: &Text<'_>, name_end: usize) -> Vec<Range<usize>> {
    const MAX_COOKIES: usize = 32;
    let mut values = Vec::new();
    let Some(header) = assignment(text, name_end) else {
        return values;
    };
    let mut at = header.start;
    for _ in 0..MAX_COOKIES {
        let cookie = text.peek_literal(at);
        let Some(equals) = cookie.iter().position(|&byte| byte == b'=') else {
            break;
        };
        if looks_random(&cookie[equals + 1..], 8) {
            values.push(text.literal(at + equals + 1));
        }
        at = values.last().map_or(0, |it| it.end).max(at + cookie.len());
        if text.bytes.get(at) != Some(&b';') || text.data_string(at).is_none() {
            break;
        }
        at = text.skip_spaces(at + 1);
    }
    values
}
