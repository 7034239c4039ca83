//! Small jobs on text: decoding it, suggesting the name that was meant, and quoting it for a person.

use std::borrow::Cow;

#[derive(Debug, thiserror::Error)]
#[error("is not valid UTF-8 (line {line}): save it as UTF-8")]
pub(crate) struct NotText {
    line: usize,
}

/// Decodes UTF-8, or whatever a byte order mark announces.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, NotText> {
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, true) => {
            let valid_part = text.split(char::REPLACEMENT_CHARACTER).next();
            let line = valid_part.unwrap_or_default().split('\n').count();
            Err(NotText { line })
        }
        // An event can be 64 MiB, so the usual case keeps its buffer.
        (Cow::Borrowed(text), ..) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(|_| NotText { line: 1 })
        }
        (text, ..) => Ok(text.into_owned()),
    }
}

/// The valid name that `name` is probably a misspelling of, if one is really close. Case and
/// separators aside, it may have one typing mistake (two in a long name), or a short extra ending.
pub(crate) fn did_you_mean<'a>(
    name: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const MAX_NAME_BYTES: usize = 128;
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let normalize = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let name = normalize(name);
    let (_, closest) = valid
        .into_iter()
        .filter_map(|candidate| Some((distance_if_close(&name, &normalize(candidate))?, candidate)))
        .min_by_key(|(distance, _)| *distance)?;
    Some(closest)
}

fn distance_if_close(name: &str, valid: &str) -> Option<usize> {
    let length = valid.chars().count();
    let allowed = if length > 4 && name.starts_with(valid) {
        // Room for a unit, as in `timeoutSec`.
        3
    } else if length >= 8 {
        2
    } else {
        1
    };
    // This runs while a file is loaded, and counting is much quicker than comparing.
    if name.chars().count().abs_diff(length) > allowed {
        return None;
    }
    let distance = strsim::osa_distance(name, valid);
    (distance <= allowed).then_some(distance)
}

/// What to tell someone who wrote `name` in place of one of `valid`: the name that they probably
/// meant, or else all of them.
pub(crate) fn suggest(name: &str, valid: &[&str]) -> String {
    match did_you_mean(name, valid.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected one of `{}`", valid.join("`, `")),
    }
}

/// Says that `name` is not a known `what`, such as a key or an event, and what to write instead.
pub(crate) fn unknown_name(what: &str, name: &str, valid: &[&str]) -> String {
    format!(
        "unknown {what} `{}`: {}",
        excerpt(name, 64),
        suggest(name, valid)
    )
}

/// The start of `text`, for quoting in a message.
pub(crate) fn excerpt(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `word` as a person would type it into a shell, for the commands that messages suggest.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    // Only a word with a NUL cannot be quoted. The user has to fill that one in.
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("KEY"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: &[&str] = &[
        "PreToolUse",
        "PostToolUse",
        "PostCompact",
        "SessionStart",
        "Stop",
        "timeout",
        "onFailure",
        "env",
    ];

    #[test]
    fn a_close_name_is_suggested() {
        for (typed, meant) in [
            ("pre_tool_use", "PreToolUse"),
            ("PosToolUse", "PostToolUse"),
            ("Sotp", "Stop"),
            ("onFalure", "onFailure"),
            ("timeoutSec", "timeout"),
            ("envs", "env"),
        ] {
            assert_eq!(did_you_mean(typed, NAMES.iter().copied()), Some(meant));
        }
    }

    #[test]
    fn another_word_is_not_taken_for_a_misspelling() {
        for typed in [
            "Notification",
            "SessionStop",
            "Setup",
            "StopFailure",
            "if",
            "url",
            "",
        ] {
            assert_eq!(did_you_mean(typed, NAMES.iter().copied()), None, "{typed}");
        }
        assert_eq!(
            unknown_name("key", "shell", &["env", "timeout"]),
            "unknown key `shell`: expected one of `env`, `timeout`"
        );
    }

    #[test]
    fn a_byte_order_mark_is_followed_and_bad_bytes_name_their_line() {
        assert_eq!(decode(b"\xef\xbb\xbfa".into()).unwrap(), "a");
        assert_eq!(decode(b"\xff\xfea\0".into()).unwrap(), "a");
        assert_eq!(decode(b"a\nb\n\xe9".into()).unwrap_err().line, 3);
    }

    #[test]
    fn an_excerpt_counts_characters() {
        assert_eq!(excerpt("日本語", 2), "日本…");
        assert_eq!(excerpt("日本語", 3), "日本語");
    }
}
