//! Small jobs on text: decoding it, finding a near miss, and quoting it for a person.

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
            let sound = text.split(char::REPLACEMENT_CHARACTER).next();
            let line = sound.unwrap_or_default().split('\n').count();
            Err(NotText { line })
        }
        // An event can be 64 MiB, so the usual case keeps its buffer.
        (Cow::Borrowed(text), ..) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(|_| NotText { line: 1 })
        }
        (text, ..) => Ok(text.into_owned()),
    }
}

/// The valid name that `name` is most like.
pub(crate) fn nearest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(64).collect::<String>().to_lowercase();
    let distance = |valid: &&str| strsim::damerau_levenshtein(&name, &valid.to_lowercase());
    valid.into_iter().min_by_key(distance)
}

/// Whether `name` is likely a slip for `valid`.
pub(crate) fn is_near(name: &str, valid: &str) -> bool {
    name.len() <= 64
        && strsim::damerau_levenshtein(&name.to_lowercase(), &valid.to_lowercase()) <= 3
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
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("KEY"))
}
