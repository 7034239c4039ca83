//! Secrets that their own shape gives away.

use std::ops::Range;

use super::text::{LOOKAHEAD_BYTES, count_leading};

/// How well-known keys start. Masking uses the first two columns: the prefix, and how many
/// characters follow it at least.
pub(super) const KEY_PREFIXES: &[(&str, usize, usize, &str)] =
    include!("../../../assets/key_prefixes.rs");

/// The JSON web token, or the key with a well-known prefix, at `start`.
pub(super) fn well_known(text: &[u8], start: usize) -> Option<Range<usize>> {
    key_length(&text[start..]).map(|length| start..start + length)
}

fn key_length(text: &[u8]) -> Option<usize> {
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

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The lines of the PEM block whose opening marker has `PRIVATE` just before `at`. Each is masked
/// by itself, so whatever stands between them stays: headers, line breaks, and any command.
pub(super) fn pem_lines(text: &[u8], mut at: usize) -> Vec<Range<usize>> {
    let markers = [b" KEY-----".as_slice(), b" KEY BLOCK-----"];
    let mut lines: Vec<Range<usize>> = Vec::new();
    let Some(marker) = markers.iter().find(|it| text[at..].starts_with(it)) else {
        return lines;
    };
    at += marker.len();
    let mut search_end = at + LOOKAHEAD_BYTES;
    while at < text.len().min(search_end) && !text[at..].starts_with(b"-----") {
        let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
        let run = at..at + count_leading(&text[at..], is_base64);
        let follows_line = lines.last().is_some_and(|line| run.start - line.end <= 16);
        if is_key_material(&text[run.clone()], follows_line) {
            search_end = run.end + LOOKAHEAD_BYTES;
            lines.push(run.clone());
        }
        at = match text[at] {
            b'\\' => at + 2,
            _ => run.end.max(at + 1),
        };
    }
    lines
}

/// Base64 of random bytes is two fifths capitals, which names and paths are not.
fn is_key_material(run: &[u8], follows_line: bool) -> bool {
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_full_line = run.len() >= 60 && capitals > 0 && !run.starts_with(b"/");
    let is_short_line = run.len() >= 16 && capitals * 4 >= run.len();
    let is_last_line =
        follows_line && run.len().is_multiple_of(4) && (capitals > 0 || run.ends_with(b"="));
    is_full_line || is_short_line || is_last_line
}
