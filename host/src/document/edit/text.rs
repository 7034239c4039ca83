//! Lines, and replacing parts of a text. All positions are byte offsets.

use std::ops::Range;

/// A range of the text, and what to put in its place. In that, `\n` stands for the file's line end.
pub(super) type Splice = (Range<usize>, String);

/// The line of a syntax error, if it is known, and the message.
pub(super) type SyntaxError = (Option<usize>, String);

pub(super) fn insert(at: usize, new: impl Into<String>) -> Splice {
    (at..at, new.into())
}

pub(super) fn delete(range: Range<usize>) -> Splice {
    (range, String::new())
}

/// `None` if two splices overlap.
pub(super) fn apply(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, new) in splices {
        result += text.get(copied..range.start)?;
        result += &new.replace('\n', newline_near(text, range.start));
        copied = range.end;
    }
    Some(result + text.get(copied..)?)
}

/// The line end of the line at `offset`, or of the one before it. A file may mix both kinds.
pub(super) fn newline_near(text: &str, offset: usize) -> &'static str {
    let through_line = &text[..line_end(text, offset)];
    match through_line.rfind('\n') {
        Some(end) if through_line[..end].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// The offset just past the line's `\n`.
pub(super) fn line_end(text: &str, offset: usize) -> usize {
    text[offset..]
        .find('\n')
        .map_or(text.len(), |end| offset + end + 1)
}

/// The spaces and tabs that `text` starts with.
pub(super) fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}
