//! Finding the common shapes of keys and passwords in text.
//!
//! This runs in every `hookbox hook` process, where compiling a regular expression would cost more
//! than the rest of the call. It is one pass that looks a bounded way ahead of each word.

use std::borrow::Cow;
use std::ops::Range;

pub(super) const MASK: &str = "[masked]";

/// How well-known keys start. Masking uses the first two columns: the prefix, and how many
/// characters follow it at least.
const KEY_PREFIXES: &[(&str, usize, usize, &str)] = include!("../../assets/key_prefixes.rs");

/// How far past the start of a word the search looks before it decides.
const LOOKAHEAD_BYTES: usize = 256;

/// How the names of variables, flags and fields end when their values are secret.
const SECRET_NAMES: [&str; 10] = [
    "accesskey",
    "accountkey",
    "apikey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "token",
];

/// `text` with each secret replaced. It is borrowed exactly when there was none.
pub(super) fn secrets(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut masked, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(&byte) = bytes.get(at) {
        if !byte.is_ascii_alphanumeric() {
            // The letter of an escape, as in `printf`, is no part of the next word.
            let escape = byte == b'\\' && matches!(bytes.get(at + 1), Some(b'n' | b'r' | b't'));
            at += if escape { 2 } else { 1 };
            continue;
        }
        let word = at..at + count_leading(&bytes[at..], |byte| byte.is_ascii_alphanumeric());
        at = match secret_at(bytes, word.clone()) {
            Some(secret) => {
                masked += &text[copied..secret.start];
                masked += MASK;
                copied = secret.end;
                secret.end
            }
            None => word.end,
        };
    }
    match copied {
        0 => Cow::Borrowed(text),
        _ => Cow::Owned(masked + &text[copied..]),
    }
}

/// Whether `name` ends like one of [`SECRET_NAMES`], in any case and however its words are joined.
pub(super) fn is_secret_name(name: &[u8]) -> bool {
    let ends_with = |ending: &str| {
        let mut letters = name.iter().rev().take(16).filter(|c| !b"_-".contains(c));
        let mut wanted = ending.bytes().rev();
        wanted.all(|wanted| letters.next().map(u8::to_ascii_lowercase) == Some(wanted))
    };
    // Most words are ruled out by their last letter, which is much quicker to check.
    let last = name.last().map(u8::to_ascii_lowercase);
    SECRET_NAMES
        .into_iter()
        .any(|ending| ending.bytes().last() == last && ends_with(ending))
}

/// The secret that starts with `word`, or that follows it as its value. The range starts and ends
/// on character boundaries.
fn secret_at(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let (before, rest) = text.split_at(word.end);
    if let Some(length) = known_key_length(&text[word.start..]) {
        return Some(word.start..word.start + length);
    }
    let found = match &text[word.clone()] {
        _ if rest.starts_with(b"://") => url_password(rest),
        b"Bearer" | b"bearer" | b"Basic" => credentials(rest),
        b"token" if before.ends_with(b": token") => credentials(rest),
        b"PRIVATE" => private_key(rest),
        b"u" | b"user" if before[..word.start].ends_with(b"-") => login_password(rest),
        _ if is_secret_name(before) => assigned_value(rest, before[..word.start].ends_with(b"-")),
        _ => None,
    }?;
    (!found.is_empty()).then(|| word.end + found.start..word.end + found.end)
}

/// The length of the JSON web token, or the key with a well-known prefix, that `text` starts with.
fn known_key_length(text: &[u8]) -> Option<usize> {
    let ahead = &text[..text.len().min(LOOKAHEAD_BYTES)];
    let dotted = |byte| is_key_byte(byte) || byte == b'.';
    if text.starts_with(b"eyJ") {
        let mut web_token = ahead[..count_leading(ahead, dotted)].windows(4);
        return web_token
            .any(|part| part == b".eyJ")
            .then(|| count_leading(text, dotted));
    }
    let (prefix, min_length, ..) = KEY_PREFIXES.iter().find(|(prefix, ..)| {
        prefix.as_bytes()[0] == text[0] && text.starts_with(prefix.as_bytes())
    })?;
    let allowed = |byte| is_key_byte(byte) || byte == b'.' && prefix.ends_with('.');
    let tail = &ahead[prefix.len()..];
    let tail = &tail[..count_leading(tail, allowed)];
    // `npm_config_registry_for_this_project` and `sk-learn-pipeline-examples` are only names.
    let is_name = tail
        .iter()
        .all(|c| c.is_ascii_lowercase() || b"_-".contains(c))
        && tail.iter().any(|c| b"_-".contains(c));
    (tail.len() >= *min_length && !is_name).then(|| count_leading(text, allowed))
}

/// The password in `://user:password@host`.
fn url_password(text: &[u8]) -> Option<Range<usize>> {
    let in_authority = |byte| is_literal(byte) && !b"/?#".contains(&byte);
    let authority = &text[..3 + count_leading(&text[3..], in_authority)];
    let end = authority.iter().rposition(|&byte| byte == b'@')?;
    let colon = 3 + authority[3..end].iter().position(|&byte| byte == b':')?;
    Some(colon + 1..end)
}

/// The password in `curl -u user:password`, but not in `docker run -u 1000:1000` or `-u root:root`.
fn login_password(text: &[u8]) -> Option<Range<usize>> {
    let start = count_leading(text, |byte| b" =\"'".contains(&byte));
    let login = &text[start..text.len().min(start + LOOKAHEAD_BYTES)];
    let login = &login[..count_leading(login, is_literal)];
    let colon = login.iter().position(|&byte| byte == b':')?;
    let password = start + colon + 1;
    (start > 0 && looks_random(&login[colon + 1..], 6) && login[colon + 1] != b'/')
        .then(|| password..password + count_leading(&text[password..], is_literal))
}

/// The value after the scheme in an `Authorization` header.
fn credentials(text: &[u8]) -> Option<Range<usize>> {
    let value = text.strip_prefix(b" ")?;
    let length = count_leading(value, |byte| is_key_byte(byte) || b".~+/=".contains(&byte));
    looks_random(&value[..length], 8).then_some(1..1 + length)
}

/// The body of a PEM block. It ends at anything but Base64, so that no command can hide in it.
fn private_key(text: &[u8]) -> Option<Range<usize>> {
    let markers = [b" KEY-----".as_slice(), b" KEY BLOCK-----"];
    let body = markers.iter().find_map(|it| text.strip_prefix(*it))?;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\".contains(&byte);
    let length = count_leading(body, |byte| is_base64(byte) || byte.is_ascii_whitespace());
    let start = text.len() - body.len();
    let mut lines = body[..length].split(u8::is_ascii_whitespace);
    lines
        .any(|line| line.len() >= 16)
        .then_some(start..start + length)
}

/// The value after a secret's name: `=value`, `": "value"`, or a flag's ` value`.
fn assigned_value(text: &[u8], is_flag: bool) -> Option<Range<usize>> {
    let start = count_leading(text, |byte| b"\\\"' =:".contains(&byte));
    let (separator, value) = text.split_at(start);
    if !(separator.contains(&b'=')
        || separator.contains(&b':')
        || is_flag && separator.starts_with(b" "))
    {
        return None;
    }
    let length = match separator.last()? {
        quote @ (b'"' | b'\'') => {
            let length = count_leading(value, |byte| byte != *quote && !b"\\\n`".contains(&byte));
            let expands = *quote == b'"' && value[..length].contains(&b'$');
            // `grep "password=" file` has a closing quote here, not an opening one.
            if expands || value.get(length).is_none_or(|end| b"\n`".contains(end)) {
                return None;
            }
            length
        }
        _ => {
            // Without quotes, code (`token = next`) and prose look like assignments too.
            let ahead =
                &value[..count_leading(&value[..value.len().min(LOOKAHEAD_BYTES)], is_literal)];
            let plain = separator == b"=" || is_flag && separator == b" ";
            let is_value = ahead.len() >= 4 && !b"-./~".contains(&ahead[0]);
            if !(plain && is_value || looks_random(ahead, 8)) {
                return None;
            }
            count_leading(value, is_literal)
        }
    };
    Some(start..start + length)
}

/// Long enough, and neither a word nor a number.
fn looks_random(text: &[u8], min_length: usize) -> bool {
    let later = text.get(1..).unwrap_or_default();
    let mixed_case = later.iter().any(u8::is_ascii_uppercase) && !text.contains(&b'_');
    text.len() >= min_length
        && text.iter().any(u8::is_ascii_alphabetic)
        && (mixed_case || text.iter().any(u8::is_ascii_digit))
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// A byte that has no special meaning to a shell.
fn is_literal(byte: u8) -> bool {
    byte > b' ' && !b"\"'`$\\;&|<>()".contains(&byte)
}

/// How many bytes at the start of `text` satisfy `belongs`.
fn count_leading(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter()
        .position(|&byte| !belongs(byte))
        .unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_each_issuers_keys() {
        for (prefix, min_length, ..) in KEY_PREFIXES {
            let key = format!("{prefix}{}", &"A1b2".repeat(20)[..*min_length]);
            let text = format!("é '{key}' a\\n{key}");
            assert_eq!(secrets(&text), "é '[masked]' a\\n[masked]");
        }
    }

    #[test]
    fn masks_what_its_surroundings_give_away() {
        for (template, secret) in [
            ("export DB_PASSWORD={}; ls", "hunter"),
            ("AWS_SECRET_ACCESS_KEY={} aws", "wJalr/K7MDENG+bPx"),
            ("SECRET_KEY='{}' run", "two wörds $x"),
            ("login --password {} -v", "hunter2"),
            ("login --api-key={}", "abcdef"),
            (r#"-d '{"apiKey": "{}"}'"#, "abc"),
            (r#"-d "{\"token\":\"{}\"}""#, "abc"),
            ("-H 'X-Api-Key: {}'", "0a1b2c3d4e"),
            ("-H 'Authorization: Bearer {}'", "abc.123-def"),
            ("-H 'Authorization: Basic {}'", "dXNlcjpwYXNz"),
            ("-H 'Authorization: token {}'", "0a1b2c3d4e"),
            ("psql postgres://app:{}@db/x", "p@ss"),
            ("curl -u admin:{} host", "hunter2"),
            ("curl 'host?access_token={}&a=1'", "abcdef"),
            ("jwt {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
            (
                "-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----\nls",
                "\nMIIEowIBAAKCAQEA0+/a\nbc==\n",
            ),
        ] {
            let text = template.replace("{}", secret);
            assert_eq!(secrets(&text), template.replace("{}", MASK));
        }
    }

    #[test]
    fn leaves_ordinary_commands_whole() {
        for text in [
            "git commit -m 'Basic authentication: refresh the token when it ends'",
            "GITHUB_TOKEN=$(gh auth token) TOKEN=\"$T\" PASSWORD= make",
            "grep -rn \"password=\" src",
            "curl -H \"Authorization: Bearer $TOKEN\" https://host:8080/a@b",
            "docker run -u 1000:1000 --user root:root --secret ./file image",
            "git push -u origin main:release2",
            "pip install sk-learn-pipeline-examples-for-all; max_tokens=1000",
            "git show 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567 ssh://git@host/repo",
            "let token = next_token(); task-0123456789012345678901234",
            "grep -- '-----BEGIN PRIVATE KEY-----' file",
        ] {
            assert!(
                matches!(secrets(text), Cow::Borrowed(_)),
                "{}",
                secrets(text)
            );
        }
    }
}
