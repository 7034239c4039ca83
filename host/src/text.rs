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
