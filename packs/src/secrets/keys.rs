//! Finds keys in text.

use std::ops::Range;

use super::Rule;

const KEY_PREFIXES: &[(&str, usize, usize, &str)] =
    include!("../../../host/assets/key_prefixes.rs");

/// No shorter word is taken for a key.
const MIN_KEY_LENGTH: usize = 17;

/// How many characters must follow a prefix from the settings.
const MIN_CUSTOM_LENGTH: usize = 16;

/// The lines of a private key are at least this long, except for the last.
const MIN_KEY_LINE_LENGTH: usize = 40;

/// How much may stand between two lines of a private key, such as `grep`'s file name.
const MAX_KEY_LINE_GAP: usize = 300;

/// A key, and where it stands in the text.
pub(super) struct Key {
    pub place: Range<usize>,
    pub rule: Rule,
}

/// The keys that have a known prefix or one of `prefixes`, then the private keys, and then the
/// secrets in Slack's webhook URLs.
pub(super) fn find<'a>(text: &'a str, prefixes: &'a [String]) -> impl Iterator<Item = Key> + 'a {
    let words = runs(text, is_key_byte).filter(|word| word.len() >= MIN_KEY_LENGTH);
    let keys = words.filter_map(move |word| key_in(text, word, prefixes));
    keys.chain(private_keys(text)).chain(slack_webhooks(text))
}

/// AWS's secret keys and session tokens have no prefix, so these are found by the name before them.
pub(super) fn aws_secrets(text: &str) -> impl Iterator<Item = Key> + '_ {
    const SECRET_KEY_LENGTH: usize = 40;
    const MIN_TOKEN_LENGTH: usize = 100;
    runs(text, is_base64_byte).filter_map(|place| {
        let names: &[&str] = match place.len() {
            SECRET_KEY_LENGTH => &["secret_access_key", "SecretAccessKey", "aws_secret_key"],
            MIN_TOKEN_LENGTH.. => &["aws_session_token", "aws_security_token", "SessionToken"],
            _ => return None,
        };
        let before = text[..place.start].trim_end_matches([' ', '\t', '=', ':', '"', '\'', '\\']);
        let is_named = names.iter().any(|name| {
            let end = before.get(before.len().saturating_sub(name.len())..);
            end.is_some_and(|end| end.eq_ignore_ascii_case(name))
        });
        let after_padding = text[place.end..].trim_start_matches('=');
        is_named.then_some(Key {
            place: place.start..text.len() - after_padding.len(),
            rule: Rule::Aws,
        })
    })
}

/// The last part of each webhook's path, unless it is a placeholder such as `XXXXXXXX`.
fn slack_webhooks(text: &str) -> impl Iterator<Item = Key> + '_ {
    const MIN_LENGTH: usize = 24;
    text.match_indices("hooks.slack.com/")
        .filter_map(|(start, host)| {
            let rest = &text[start + host.len()..];
            let after = rest.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '/');
            let path = &rest[..rest.len() - after.len()];
            let (_, secret) = path.rsplit_once('/')?;
            let is_mixed =
                secret.contains(char::is_lowercase) && !secret.chars().all(char::is_lowercase);
            let end = text.len() - after.len();
            (secret.len() >= MIN_LENGTH && is_mixed).then_some(Key {
                place: end - secret.len()..end,
                rule: Rule::Slack,
            })
        })
}

/// Each longest stretch of bytes that `is_part` accepts. It must accept only ASCII.
fn runs(text: &str, is_part: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|it| is_part(*it))?;
        end = start + bytes[start..].iter().take_while(|it| is_part(**it)).count();
        Some(start..end)
    })
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// The key that this word of the text is, or starts.
fn key_in(text: &str, word: Range<usize>, prefixes: &[String]) -> Option<Key> {
    let Range { start, end } = word;
    let word = without_escape(&text[..start], &text[start..end]).trim_start_matches(['_', '-']);
    let start = end - word.len();
    let is_custom = |prefix: &String| {
        let rest = word.strip_prefix(prefix);
        rest.is_some_and(|rest| rest.len() >= MIN_CUSTOM_LENGTH)
    };
    let (place, rule) = if prefixes.iter().any(is_custom) {
        (start..end, Rule::Custom)
    } else if word.starts_with("eyJ") && text[end..].starts_with(".eyJ") {
        (start..end_of_part(text, end_of_part(text, end)), Rule::Jwt)
    } else {
        match well_known_key(&text[..start], &text[start..end_of_part(text, end)])? {
            (_, Rule::Aws) if !is_aws_key(word.trim_end_matches(['_', '-'])) => return None,
            (prefix, rule) if prefix.ends_with('.') => {
                (start - prefix.len()..end_of_part(text, end), rule)
            }
            (_, rule) => (start..end, rule),
        }
    };
    Some(Key { place, rule })
}

/// The word without the end of an escape that runs into it: `\n`, `%3D` or a terminal's colour.
fn without_escape<'a>(before: &str, word: &'a str) -> &'a str {
    let rest = match before.as_bytes() {
        [.., b'\\'] => word.strip_prefix(['n', 'r', 't']),
        [.., b'%'] if word.starts_with(|it: char| it.is_ascii_digit()) => word.get(2..),
        [.., b'\x1b', b'['] | [.., b'0'..=b'9', b';'] => word
            .trim_start_matches(|it: char| it.is_ascii_digit())
            .strip_prefix(['m', 'K']),
        _ => None,
    };
    // The word as it stands may be a key too, as in `C:\keys\npm_...`.
    rest.filter(|_| well_known_key("", word).is_none())
        .unwrap_or(word)
}

/// Where a key ends that may go on after a dot at `end`.
fn end_of_part(text: &str, end: usize) -> usize {
    let rest = text[end..].strip_prefix('.').unwrap_or_default();
    match rest.bytes().take_while(|it| is_key_byte(*it)).count() {
        0 => end,
        length => end + 1 + length,
    }
}

/// The prefix and the rule of the row that fits a word, given the text before it. `parts` is that
/// word, and the next one if a dot joins them.
fn well_known_key(before: &str, parts: &str) -> Option<(&'static str, Rule)> {
    let word = parts.split('.').next()?;
    KEY_PREFIXES
        .iter()
        .find_map(|&(prefix, length, run, rule)| {
            // A dot ends a word, so a prefix such as `ya29.` stands before it. A name in code can stand
            // there too, but seldom has digits.
            let rest = if prefix.ends_with('.') {
                let is_key =
                    before.ends_with(prefix) && parts.contains(|it: char| it.is_ascii_digit());
                is_key.then_some(parts)?
            } else {
                word.strip_prefix(prefix)?
            };
            let has_run = rest.split(['_', '-', '.']).any(|it| it.len() >= run);
            // Where `-` and `_` are among a key's random characters, they may break up every run.
            let may_lack_run = run < length && rest.len() >= length;
            let is_key = has_run || may_lack_run && looks_random(rest);
            Some((prefix, is_key.then(|| Rule::named(rule))??))
        })
}

/// Whether the text mixes capitals, small letters and digits more often than a name does.
fn looks_random(text: &str) -> bool {
    const MAX_CHARACTERS_PER_CHANGE: usize = 6;
    let is_change = |pair: &&[u8]| {
        matches!(
            pair,
            [b'a'..=b'z', b'A'..=b'Z' | b'0'..=b'9']
                | [b'A'..=b'Z', b'0'..=b'9']
                | [b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z']
        )
    };
    let changes = text.as_bytes().windows(2).filter(is_change).count();
    let has_both_cases = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    has_both_cases && changes * MAX_CHARACTERS_PER_CHANGE >= text.len()
}

fn is_aws_key(word: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    word.len() == 20 && word.bytes().all(is_allowed)
}

/// Each PEM header of a private key that some of the key follows. A header alone is no secret.
fn private_keys(text: &str) -> impl Iterator<Item = Key> + '_ {
    text.match_indices("-----BEGIN ")
        .filter_map(|(start, begin)| {
            let (label, after) = text[start + begin.len()..].split_once("-----")?;
            if !label.contains("PRIVATE KEY") {
                return None;
            }
            let end = text.len() - after.len() + private_key_length(after)?;
            Some(Key {
                place: start..end,
                rule: Rule::PrivateKey,
            })
        })
}

/// How much of the text after a PEM header belongs to the key. Its end may be cut off.
fn private_key_length(after: &str) -> Option<usize> {
    let starts_key =
        |run: &str| run.len() >= 20 || run.starts_with("MII") || run.starts_with("b3Bl");
    let start = &after[..after.floor_char_boundary(MAX_KEY_LINE_GAP)];
    let first = runs(start, is_base64_byte).find(|run| starts_key(&after[run.clone()]))?;
    let mut end = first.end;
    for run in runs(after, is_base64_byte).skip_while(|run| run.start < first.start) {
        if run.start > end + MAX_KEY_LINE_GAP {
            break;
        }
        if after[..run.start].ends_with("-----") {
            let footer = after[run.start..].strip_prefix("END ");
            let rest = footer.and_then(|it| Some(it.split_once("-----")?.1));
            return Some(rest.map_or(end, |rest| after.len() - rest.len()));
        }
        if run.len() >= MIN_KEY_LINE_LENGTH || run.start == first.start {
            end = run.end;
        }
    }
    Some(end)
}
